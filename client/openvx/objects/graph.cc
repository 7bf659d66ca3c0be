#include "client/openvx/objects/graph.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>
#include <utility>

namespace tilewire::openvx {
namespace {

// A port may also name the type of a scalar's value.
bool Suits(const Port& port, const Data& value) {
  return port.type == VX_TYPE_REFERENCE || port.type == value.type() ||
         (value.type() == VX_TYPE_SCALAR && port.type == value.meta().element);
}

}  // namespace

Node::Node(Graph& owner, Ref<Kernel> kernel)
    : Object(&owner.context(), VX_TYPE_NODE),
      graph(&owner),
      kernel(std::move(kernel)),
      values(ports().size()),
      containers(ports().size()),
      valid_rectangles(ports().size()),
      local_bytes(this->kernel->local_bytes) {
  if (!owner.immediate) return;
  border = context().immediate_border;
  target = context().immediate_target;
}

vx_status Node::SetValue(uint32_t index, Ref<Data> value) {
  if (index >= values.size()) return VX_ERROR_INVALID_PARAMETERS;
  if (!value && !ports()[index].optional) return VX_ERROR_INVALID_REFERENCE;
  if (value && !Suits(ports()[index], *value)) return VX_ERROR_INVALID_TYPE;
  if (value && &value->context() != &context()) return VX_ERROR_INVALID_SCOPE;
  const Data* old = values[index].get();
  // Verification checks the values of a built-in kernel's scalars.
  const bool alike = old && value && old->meta() == value->meta() && !old->is_virtual() &&
                     !value->is_virtual() && !(value->type() == VX_TYPE_SCALAR && kernel->built_in());
  if (graph && !alike && old != value.get()) graph->SetVerified(false);
  containers[index] = value && !replicated.empty() && replicated[index] ? value->container : nullptr;
  values[index] = std::move(value);
  return VX_SUCCESS;
}

vx_status Node::Invoke(vx_kernel_f function, const std::vector<Ref<Data>>& with) {
  const std::vector<Ref<Data>> held(with.begin(), with.end());  // The program may change the node's own.
  std::vector<vx_reference> handles;
  for (const Ref<Data>& value : held) handles.push_back(value ? value->handle() : Handle());
  const Graph::CallIntoProgram inside(graph);
  return CallUnlocked(function, handle(), handles.data(), static_cast<vx_uint32>(handles.size()));
}

vx_status Node::ProvideLocalData() {
  if (local_bytes == 0 || local_data != nullptr) return VX_SUCCESS;
  provided_data_ = AllocateBytes(local_bytes);
  local_data = provided_data_.get();
  return local_data ? VX_SUCCESS : VX_ERROR_NO_MEMORY;
}

vx_status Node::Initialize() {
  may_set_local_data = kernel->local_bytes == 0;
  const vx_status outcome = kernel->initialize ? Invoke(kernel->initialize, values) : vx_status{VX_SUCCESS};
  may_set_local_data = false;
  initialized_ = outcome == VX_SUCCESS;
  return initialized_ ? ProvideLocalData() : outcome;
}

void Node::Deinitialize() {
  may_set_local_data = kernel->local_bytes == 0;
  if (std::exchange(initialized_, false) && kernel->deinitialize) Invoke(kernel->deinitialize, values);
  may_set_local_data = false;
  if (kernel->local_bytes > 0) return;
  provided_data_.reset();
  local_data = nullptr;
  local_bytes = 0;
}

Graph::CallIntoProgram::CallIntoProgram(Graph* graph) : graph_(graph) {
  if (graph_) ++graph_->calls_into_program;
}

Graph::CallIntoProgram::~CallIntoProgram() {
  if (graph_) --graph_->calls_into_program;
}

Graph::Graph(Context& context, bool immediate) : Object(&context, VX_TYPE_GRAPH), immediate(immediate) {
  context.graphs.insert(this);
}

void Graph::SetVerified(bool verified) {
  verified_ = verified;
  if (state != VX_GRAPH_STATE_RUNNING) state = verified ? VX_GRAPH_STATE_VERIFIED : VX_GRAPH_STATE_UNVERIFIED;
}

bool Graph::AwaitTurn() {
  if (OnThisThread()) return false;
  WaitUntil([&] { return !runner; });
  return true;
}

vx_status Graph::Fault(Object& about, vx_status status, std::string_view message) {
  const bool logged = !immediate && logging && context().Log(about, status, message);
  // No reading of the program would show what is wrong with a cluster.
  if (!logged && status == VX_ERROR_NO_RESOURCES)
    std::fprintf(stderr, "tilewire: %s\n", std::string(message).c_str());
  return status;
}

Handle Graph::FailedNode(vx_status status) {
  lost_a_node = loss_unnoticed = true;
  return handle().Failed(status);
}

void Graph::OnReleased() {
  WakeWaiters();  // Whoever waits for a queue gives up.
  AwaitTurn();
}

void Graph::OnUnused() {
  while (!nodes.empty()) {
    const Ref<Node> node = std::move(nodes.back());
    nodes.pop_back();
    node->Deinitialize();
    node->graph = nullptr;
    if (node->external_count() == 0) continue;
    UnreleasedNodes()[node->handle().bits()] = {&context(), node->external_count()};
    node->Release(node->external_count());
  }
  context().graphs.erase(this);
}

uint64_t NowNs() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void Record(vx_perf_t& perf, uint64_t begin_ns, uint64_t end_ns) {
  perf.beg = begin_ns;
  perf.end = end_ns;
  perf.tmp = end_ns - begin_ns;
  perf.sum += perf.tmp;
  perf.min = perf.num == 0 ? perf.tmp : std::min(perf.min, perf.tmp);
  perf.max = std::max(perf.max, perf.tmp);
  perf.avg = perf.sum / ++perf.num;
}

}  // namespace tilewire::openvx
