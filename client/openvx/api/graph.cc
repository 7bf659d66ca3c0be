#include <algorithm>

#include "client/openvx/api/common.h"
#include "client/openvx/run/runner.h"

namespace tilewire::openvx {
namespace {

Handle CreateGraph(vx_context handle, bool immediate) {
  TW_VX_ENTER_OR({}, Context, context, handle);
  return (new Graph(*context, immediate))->Export();
}

Data* ValueOfParameter(const Graph& graph, uint32_t index) {
  const Ref<Node> node = Find<Node>(graph.parameters[index].node);
  return node ? node->values[graph.parameters[index].index].get() : nullptr;
}

// A queued object must be able to take the place of the parameter's own with no new verification.
vx_status CheckQueued(const Graph& graph, uint32_t index, vx_reference reference) {
  const Ref<Data> data = Find<Data>(reference);
  if (!data) return VX_ERROR_INVALID_REFERENCE;
  const Data* current = ValueOfParameter(graph, index);
  const bool suits = current && !data->is_virtual() && &data->context() == &graph.context() &&
                     StandIn(*data, *current).meta() == current->meta();
  return suits ? VX_SUCCESS : VX_ERROR_INVALID_PARAMETERS;
}

vx_status CheckQueue(Graph& graph, const vx_graph_parameter_queue_params_t& queue) {
  const uint32_t index = queue.graph_parameter_index;
  if (index >= graph.parameters.size() || queue.refs_list_size == 0) return VX_ERROR_INVALID_PARAMETERS;
  if (queue.refs_list == nullptr) return VX_SUCCESS;
  vx_status status = ValueOfParameter(graph, index)
                         ? VX_SUCCESS
                         : vxSetGraphParameterByIndex(graph.handle(), index, queue.refs_list[0]);
  for (uint32_t i = 0; i < queue.refs_list_size && status == VX_SUCCESS; ++i)
    status = CheckQueued(graph, index, queue.refs_list[i]);
  return status;
}

}  // namespace

extern "C" {

vx_graph vxCreateGraph(vx_context context) { return CreateGraph(context, /*immediate=*/false); }
vx_graph vxTilewireCreateImmediateGraph(vx_context context) {
  return CreateGraph(context, /*immediate=*/true);
}

vx_status vxVerifyGraph(vx_graph handle) {
  TW_VX_ENTER(Graph, graph, handle);
  return Verify(*graph);
}

vx_bool vxIsGraphVerified(vx_graph handle) {
  TW_VX_ENTER_OR(vx_false_e, Graph, graph, handle);
  return graph->verified();
}

vx_status vxProcessGraph(vx_graph handle) {
  TW_VX_ENTER(Graph, graph, handle);
  return graph->queues.empty()
             ? Process(*graph)
             : graph->Fault(*graph, VX_ERROR_NOT_SUPPORTED, "a graph with queues runs from its queues");
}

vx_status vxScheduleGraph(vx_graph handle) {
  TW_VX_ENTER(Graph, graph, handle);
  if (graph->schedule_mode == VX_GRAPH_SCHEDULE_MODE_QUEUE_AUTO) return VX_ERROR_NOT_SUPPORTED;
  if (const vx_status status = graph->verified() ? VX_SUCCESS : Verify(*graph)) return status;
  const int due = graph->queues.empty() ? graph->runs_due + 1 : static_cast<int>(QueuedRuns(*graph));
  if (due == graph->runs_due)
    return graph->Fault(*graph, VX_ERROR_NOT_SUFFICIENT, "a queue of the graph has no object for a run");
  graph->runs_due = due;
  RunInBackground(*graph);
  return VX_SUCCESS;
}

vx_status vxWaitGraph(vx_graph handle) {
  TW_VX_ENTER(Graph, graph, handle);
  if (!graph->AwaitTurn()) return VX_ERROR_GRAPH_SCHEDULED;
  if (graph->queues.empty()) return graph->scheduled_status.value_or(VX_FAILURE);
  return std::exchange(graph->scheduled_status, std::nullopt).value_or(VX_SUCCESS);
}

vx_status vxQueryGraph(vx_graph handle, vx_enum attribute, void* ptr, vx_size size) {
  TW_VX_ENTER(Graph, graph, handle);
  switch (attribute) {
    case VX_GRAPH_NUMNODES: return Give<vx_uint32>(graph->nodes.size(), ptr, size);
    case VX_GRAPH_PERFORMANCE: return Give(graph->perf, ptr, size);
    case VX_GRAPH_NUMPARAMETERS: return Give<vx_uint32>(graph->parameters.size(), ptr, size);
    case VX_GRAPH_STATE: return Give(graph->state, ptr, size);
    case VX_GRAPH_SCHEDULE_MODE: return Give(graph->schedule_mode, ptr, size);
    default: return VX_ERROR_NOT_SUPPORTED;
  }
}

vx_status vxSetGraphAttribute(vx_graph handle, vx_enum /*attribute*/, const void* /*ptr*/, vx_size /*size*/) {
  TW_VX_ENTER(Graph, graph, handle);
  return VX_ERROR_NOT_SUPPORTED;  // All are read-only.
}

vx_status vxAddParameterToGraph(vx_graph handle, vx_parameter parameter_handle) {
  TW_VX_ENTER(Graph, graph, handle);
  const Ref<Parameter> parameter = Find<Parameter>(parameter_handle);
  if (!parameter) return VX_ERROR_INVALID_REFERENCE;
  const Ref<Node> node = Find<Node>(parameter->node);
  if (!node || node->graph != graph.get()) return VX_ERROR_INVALID_PARAMETERS;
  graph->parameters.push_back({parameter->node, parameter->index});
  return VX_SUCCESS;
}

vx_status vxSetGraphParameterByIndex(vx_graph handle, vx_uint32 index, vx_reference value) {
  TW_VX_ENTER(Graph, graph, handle);
  if (index >= graph->parameters.size()) return VX_ERROR_INVALID_PARAMETERS;
  return vxSetParameterByIndex(graph->parameters[index].node, graph->parameters[index].index, value);
}

vx_parameter vxGetGraphParameterByIndex(vx_graph handle, vx_uint32 index) {
  TW_VX_ENTER_OR(nullptr, Graph, graph, handle);
  if (index >= graph->parameters.size())
    return Refuse(graph->context(), VX_ERROR_INVALID_PARAMETERS, "a parameter with that index");
  return vxGetParameterByIndex(graph->parameters[index].node, graph->parameters[index].index);
}

vx_status vxRegisterAutoAging(vx_graph handle, vx_delay delay_handle) {
  TW_VX_ENTER(Graph, graph, handle);
  const Ref<Delay> delay = Find<Delay>(delay_handle);
  if (!delay) return VX_ERROR_INVALID_REFERENCE;
  if (std::ranges::count(graph->aging, delay.get(), &Ref<Delay>::get) == 0) graph->aging.push_back(delay);
  return VX_SUCCESS;
}

vx_status vxSetGraphScheduleConfig(vx_graph handle, vx_enum mode, uint32_t count,
                                   const vx_graph_parameter_queue_params_t queues[]) {
  TW_VX_ENTER(Graph, graph, handle);
  const bool queued =
      mode == VX_GRAPH_SCHEDULE_MODE_QUEUE_AUTO || mode == VX_GRAPH_SCHEDULE_MODE_QUEUE_MANUAL;
  if (queued ? count == 0 || !queues : mode != VX_GRAPH_SCHEDULE_MODE_NORMAL || count > 0)
    return VX_ERROR_INVALID_PARAMETERS;
  if (!graph->AwaitTurn()) return VX_ERROR_GRAPH_SCHEDULED;
  std::map<uint32_t, Graph::Queue> wanted;
  for (uint32_t i = 0; i < count; ++i) {
    if (const vx_status status = CheckQueue(*graph, queues[i])) return status;
    if (!wanted.try_emplace(queues[i].graph_parameter_index).second) return VX_ERROR_INVALID_PARAMETERS;
  }
  // After verification it may only name the objects of the queues that there are.
  const auto same_parameter = [](const auto& a, const auto& b) { return a.first == b.first; };
  if (mode == graph->schedule_mode && std::ranges::equal(wanted, graph->queues, same_parameter))
    return VX_SUCCESS;
  if (graph->verified())
    return graph->Fault(*graph, VX_FAILURE, "queues must be set before the graph is verified");
  graph->schedule_mode = mode;
  graph->queues = std::move(wanted);
  return VX_SUCCESS;
}

vx_status vxGraphParameterEnqueueReadyRef(vx_graph handle, vx_uint32 index, vx_reference* refs,
                                          vx_uint32 num_refs) {
  TW_VX_ENTER(Graph, graph, handle);
  if (const vx_status status = graph->verified() ? VX_SUCCESS : Verify(*graph)) return status;
  if (!graph->queues.contains(index) || refs == nullptr) return VX_ERROR_INVALID_PARAMETERS;
  for (vx_uint32 i = 0; i < num_refs; ++i) {
    if (const vx_status status = CheckQueued(*graph, index, refs[i])) return status;
  }
  for (vx_uint32 i = 0; i < num_refs; ++i) graph->queues[index].ready.push_back(Find<Data>(refs[i]));
  RunInBackground(*graph);
  return VX_SUCCESS;
}

vx_status vxGraphParameterDequeueDoneRef(vx_graph handle, vx_uint32 index, vx_reference* refs,
                                         vx_uint32 max_refs, vx_uint32* num_refs) {
  TW_VX_ENTER(Graph, graph, handle);
  if (!graph->queues.contains(index) || !refs || !num_refs || max_refs == 0)
    return VX_ERROR_INVALID_PARAMETERS;
  *num_refs = 0;
  const auto ready = [&] { return graph->queues.contains(index) && !graph->queues[index].done.empty(); };
  WaitUntil([&] { return ready() || graph->external_count() == 0 || graph->OnThisThread(); });
  for (; *num_refs < max_refs && ready(); graph->queues[index].done.pop_front())
    refs[(*num_refs)++] = graph->queues[index].done.front()->handle();
  return *num_refs > 0 ? VX_SUCCESS : VX_FAILURE;
}

vx_status vxGraphParameterCheckDoneRef(vx_graph handle, vx_uint32 index, vx_uint32* num_refs) {
  TW_VX_ENTER(Graph, graph, handle);
  if (!graph->queues.contains(index)) return VX_ERROR_INVALID_PARAMETERS;
  return Give<vx_uint32>(graph->queues[index].done.size(), num_refs, sizeof(*num_refs));
}

}  // extern "C"
}  // namespace tilewire::openvx
