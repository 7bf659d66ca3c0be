#include "client/openvx/run/execution.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/openvx/run/checks.h"

namespace tilewire::openvx {

void Execution::Begin() {
  status_ = OrderSteps(graph_, steps_);
  while (status_ == VX_SUCCESS && next_step_ < std::ssize(steps_)) status_ = Take(steps_[next_step_]);
  if (status_ != VX_SUCCESS) return;
  overlaps_ = !ran_anything_ && graph_.aging.empty() && !segment_.ReadsItsOutput();
  status_ = Send();
}

vx_status Execution::End() {
  if (status_ == VX_SUCCESS) status_ = Receive();
  if (status_ == VX_SUCCESS) graph_.streams.resize(std::min(graph_.streams.size(), streams_used_));
  if (rehearsal_) return status_;
  if (graph_.context().measures) Record(graph_.perf, begin_ns_, NowNs());
  if (status_ == VX_SUCCESS || abandoned_by_callback_) {
    for (const Ref<Delay>& delay : graph_.aging) delay->Age();
  }
  return status_;
}

vx_status Execution::Take(const Step& step) {
  if (!step.node->kernel->built_in()) return RunOnHost(step, {});
  // A recipe holds the values of these.
  for (size_t port = 0; port < step.values.size(); ++port) {
    const Data* value = step.values[port].get();
    if (!value || !step.node->ports()[port].reads() || value->type() == VX_TYPE_IMAGE ||
        value->type() == VX_TYPE_PYRAMID)
      continue;
    if (const vx_status status = segment_.Writes(*value) ? Flush() : VX_SUCCESS) return status;
  }
  Recipe recipe = Describe(step, rehearsal_);
  if (const vx_status status = segment_.CanTake(recipe) ? VX_SUCCESS : Flush()) return status;
  if (const vx_status status = ApplyRecipe(graph_, step, recipe)) {
    step.node->status = status;
    if (!rehearsal_) graph_.context().events.NodeEnded(graph_, *step.node);
    return status;
  }
  if (recipe.on_host) return RunOnHost(step, recipe);
  segment_.Add(step, std::move(recipe));
  ++next_step_;
  return step.node->callback && step.last_of_node ? Flush() : VX_SUCCESS;
}

vx_status Execution::RunOnHost(const Step& step, const Recipe& recipe) {
  if (const vx_status status = Flush()) return status;
  ++next_step_;
  Node& node = *step.node;
  if (const vx_status status = recipe.on_host ? VX_SUCCESS : SetUserValidRegions(graph_, step)) return status;
  if (rehearsal_) return VX_SUCCESS;
  const uint64_t begin_ns = NowNs();
  node.status = recipe.on_host ? recipe.on_host() : node.Invoke(node.kernel->function, step.values);
  if (node.status == VX_SUCCESS) return Complete(step, begin_ns);
  graph_.context().events.NodeEnded(graph_, node);
  return NodeFault(graph_, node, kNoPort, VX_ERROR_GRAPH_ABANDONED,
                   absl::StrCat("failed with status ", node.status));
}

vx_status Execution::Complete(const Step& step, uint64_t begin_ns) {
  Node& node = *step.node;
  node.status = VX_SUCCESS;
  if (!step.last_of_node) return VX_SUCCESS;
  if (graph_.context().measures) Record(node.perf, begin_ns, NowNs());
  graph_.context().events.NodeEnded(graph_, node);
  if (node.callback == nullptr) return VX_SUCCESS;
  const Graph::CallIntoProgram inside(&graph_);
  abandoned_by_callback_ = CallUnlocked(node.callback, node.handle()) == VX_ACTION_ABANDON;
  return abandoned_by_callback_ ? VX_ERROR_GRAPH_ABANDONED : VX_SUCCESS;
}

vx_status Execution::Send() {
  sent_ns_ = NowNs();
  Program program = segment_.Close(next_step_);
  if (program.graph.nodes.empty()) return VX_SUCCESS;
  program.frames_in_flight = graph_.queues.empty() ? 1 : kPipelineDepth;
  program.quick_start = graph_.hint != VX_HINT_PERFORMANCE_HIGH_SPEED &&
                        graph_.context().hint != VX_HINT_PERFORMANCE_HIGH_SPEED;
  absl::StrAppend(&program.key, ";", program.frames_in_flight, program.quick_start ? "" : " compiled");
  const size_t index = streams_used_++;
  graph_.streams.resize(std::max(graph_.streams.size(), streams_used_));
  // A stream may have broken while it was idle, so a second one is tried.
  for (bool again = false;; again = true) {
    if (const absl::Status open = graph_.context().cluster->Provide(program, graph_.streams[index]);
        !open.ok())
      return Report(open);
    if (rehearsal_) return VX_SUCCESS;
    client::Frame frame;
    if (const vx_status status = segment_.Load(frame))
      return graph_.Fault(graph_, status, "an input image has no memory");
    const absl::StatusOr<uint64_t> sequence = graph_.streams[index]->Push(std::move(frame));
    if (sequence.ok()) {
      stream_ = graph_.streams[index];
      sequence_ = *sequence;
      return VX_SUCCESS;
    }
    if (again) return Report(sequence.status());
  }
}

vx_status Execution::Receive() {
  const Segment segment = std::exchange(segment_, {});
  if (const std::shared_ptr<OpenStream> stream = std::exchange(stream_, nullptr)) {
    const absl::StatusOr<client::FrameResult> result = stream->Await(sequence_);
    if (!result.ok()) return Report(result.status());
    if (const vx_status status = segment.Store(*result))
      return graph_.Fault(graph_, status, "an output image cannot take its result");
  }
  if (rehearsal_) return VX_SUCCESS;
  for (const Step* step : segment.steps()) {
    if (const vx_status status = Complete(*step, sent_ns_)) return status;
  }
  return VX_SUCCESS;
}

vx_status Execution::Flush() {
  ran_anything_ = true;
  const vx_status status = Send();
  return status == VX_SUCCESS ? Receive() : status;
}

vx_status Execution::Report(const absl::Status& fault) {
  return graph_.Fault(graph_, absl::IsInvalidArgument(fault) ? VX_ERROR_INVALID_VALUE : VX_ERROR_NO_RESOURCES,
                      std::string(fault.message()));
}

}  // namespace tilewire::openvx
