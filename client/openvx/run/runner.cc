#include "client/openvx/run/runner.h"

#include <algorithm>
#include <list>
#include <thread>
#include <utility>

#include "client/openvx/run/checks.h"
#include "client/openvx/run/execution.h"

namespace tilewire::openvx {
namespace {

// Keeps other threads from verifying or running the graph.
class Turn {
 public:
  explicit Turn(Graph& graph) : graph_(graph) { graph.runner = std::this_thread::get_id(); }
  ~Turn() {
    graph_.runner.reset();
    WakeWaiters();
    RunInBackground(graph_);
  }

 private:
  Graph& graph_;
};

vx_status Check(Graph& graph) {
  if (graph.loss_unnoticed || (graph.lost_a_node && graph.nodes.empty())) {
    return graph.Fault(graph, VX_ERROR_INVALID_NODE, "a node of the graph could not be created");
  }
  const std::vector<Ref<Node>> nodes = graph.nodes;
  for (const Ref<Node>& node : nodes) node->Deinitialize();
  for (auto& [index, queue] : graph.queues) queue.sockets.clear();
  std::vector<Step> steps;
  if (const vx_status status = OrderSteps(graph, steps)) return status;
  for (const Step& step : steps) {
    const vx_status status = step.node->kernel->built_in()
                                 ? ApplyRecipe(graph, step, Describe(step, /*verifying=*/true))
                                 : ValidateUserStep(graph, step);
    if (status != VX_SUCCESS) return status;
  }
  for (const Step& step : steps) {
    if (step.node->kernel->built_in() || !step.last_of_node) continue;
    if (const vx_status status = step.node->Initialize())
      return NodeFault(graph, *step.node, kNoPort, status, "could not be initialised");
  }
  if (graph.immediate) return VX_SUCCESS;  // It runs next, which shows the same faults.
  Execution rehearsal(graph, /*rehearsal=*/true);
  rehearsal.Begin();
  return rehearsal.End();
}

vx_status VerifyInTurn(Graph& graph) {
  const vx_status status = Check(graph);
  graph.SetVerified(status == VX_SUCCESS);
  return status;
}

vx_enum StateAfter(const Graph& graph, vx_status status) {
  if (!graph.verified()) return VX_GRAPH_STATE_UNVERIFIED;
  return status == VX_SUCCESS ? VX_GRAPH_STATE_COMPLETED : VX_GRAPH_STATE_ABANDONED;
}

void FindSockets(const Graph& graph, uint32_t parameter, Graph::Queue& queue) {
  const Graph::Socket socket = graph.parameters[parameter];
  const Ref<Node> owner = Find<Node>(socket.node);
  if (!owner) return;
  for (const Ref<Node>& node : graph.nodes) {
    for (uint32_t port = 0; port < node->values.size(); ++port) {
      const Data* value = node->values[port].get();
      if (value && value == owner->values[socket.index].get())
        queue.sockets.push_back({node->handle(), port});
    }
  }
}

// Puts the next object of each queue in its place.
std::vector<Ref<Data>> TakeQueued(Graph& graph) {
  for (auto& [parameter, queue] : graph.queues) {
    if (queue.sockets.empty()) FindSockets(graph, parameter, queue);
  }
  std::vector<Ref<Data>> taken;
  for (auto& [parameter, queue] : graph.queues) {
    const Ref<Data>& data = taken.emplace_back(std::move(queue.ready.front()));
    queue.ready.pop_front();
    for (const Graph::Socket& socket : queue.sockets) {
      const Ref<Node> node = Find<Node>(socket.node);
      if (node && node->values[socket.index])
        node->values[socket.index] = &StandIn(*data, *node->values[socket.index]);
    }
  }
  return taken;
}

bool HasRunsDue(const Graph& graph) {
  return graph.schedule_mode == VX_GRAPH_SCHEDULE_MODE_QUEUE_AUTO ? QueuedRuns(graph) > 0
                                                                  : graph.runs_due > 0;
}

void RunAllDue(Graph& graph) {
  struct Run {
    std::vector<Ref<Data>> taken;
    std::optional<Execution> execution;
    vx_status status = VX_SUCCESS;
  };
  std::list<Run> runs;
  while (HasRunsDue(graph) || !runs.empty()) {
    const bool room =
        runs.empty() || (!graph.queues.empty() && graph.verified() && runs.size() < kPipelineDepth &&
                         runs.back().execution && runs.back().execution->overlaps());
    if (room && HasRunsDue(graph)) {
      graph.runs_due = std::max(graph.runs_due - 1, 0);
      Run& run = runs.emplace_back(TakeQueued(graph));
      if (!graph.verified()) run.status = VerifyInTurn(graph);
      if (run.status == VX_SUCCESS) run.execution.emplace(graph, /*rehearsal=*/false).Begin();
      continue;
    }
    Run& run = runs.front();
    if (run.execution) run.status = run.execution->End();
    // A failure among queued runs must not be hidden by a later success.
    if (graph.queues.empty() || graph.scheduled_status.value_or(VX_SUCCESS) == VX_SUCCESS)
      graph.scheduled_status = run.status;
    auto taken = run.taken.begin();
    for (auto& [parameter, queue] : graph.queues) {
      queue.done.push_back(std::move(*taken++));
      graph.context().events.ParameterConsumed(graph, parameter);
    }
    graph.context().events.GraphCompleted(graph);
    runs.pop_front();
    WakeWaiters();
  }
  graph.state = StateAfter(graph, graph.scheduled_status.value_or(VX_SUCCESS));
}

}  // namespace

vx_status Verify(Graph& graph) {
  if (!graph.AwaitTurn()) return VX_ERROR_GRAPH_SCHEDULED;
  const Turn turn(graph);
  return VerifyInTurn(graph);
}

vx_status Process(Graph& graph) {
  if (!graph.AwaitTurn()) return VX_ERROR_GRAPH_SCHEDULED;
  const Turn turn(graph);
  if (const vx_status status = graph.verified() ? VX_SUCCESS : VerifyInTurn(graph)) return status;
  graph.state = VX_GRAPH_STATE_RUNNING;
  Execution execution(graph, /*rehearsal=*/false);
  execution.Begin();
  const vx_status status = execution.End();
  graph.state = StateAfter(graph, status);
  for (uint32_t parameter = 0; parameter < graph.parameters.size(); ++parameter)
    graph.context().events.ParameterConsumed(graph, parameter);
  graph.context().events.GraphCompleted(graph);
  return status;
}

size_t QueuedRuns(const Graph& graph) {
  size_t runs = graph.queues.empty() ? 0 : SIZE_MAX;
  for (const auto& [parameter, queue] : graph.queues) runs = std::min(runs, queue.ready.size());
  return runs;
}

Data& StandIn(Data& queued, const Data& current) {
  const auto* container = dynamic_cast<Container*>(&queued);
  return container && queued.type() != current.type() ? *container->items[0] : queued;
}

void RunInBackground(Graph& graph) {
  if (graph.runner || !HasRunsDue(graph)) return;
  graph.state = VX_GRAPH_STATE_RUNNING;
  graph.Hold();
  std::thread thread([&graph] {
    const ApiLock lock;
    RunAllDue(graph);
    graph.runner.reset();
    WakeWaiters();
    graph.Drop();
  });
  graph.runner = thread.get_id();
  thread.detach();
}

}  // namespace tilewire::openvx
