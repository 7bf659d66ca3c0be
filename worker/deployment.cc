#include "worker/deployment.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_format.h"
#include "core/base/arithmetic.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/rpc/convert.h"
#include "graph/program.h"
#include "graph/verifier.h"
#include "graph/wire/graph_proto.h"
#include "kernels/device/accelerator.h"
#include "tilewire/cluster/v1/cluster.pb.h"
#include "worker/deployment_control.h"

namespace tilewire::worker {
namespace {

// Enough that waiting for the next one delays a task by a sliver of a frame.
constexpr int kCheckpoints = 256;

constexpr absl::Duration kLongestSpan = absl::Hours(10'000);

absl::Status Require(bool holds, std::string_view what) {
  if (holds) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrFormat("the plan is not valid: %s", what));
}

bool Contains(RowRange outer, RowRange inner) { return outer.begin <= inner.begin && inner.end <= outer.end; }

std::vector<Checkpoint> MakeCheckpoints(const FusedKernel& kernel, RowRange steps) {
  std::vector<Checkpoint> checkpoints;
  const int stride = static_cast<int>(CeilDiv(steps.size(), kCheckpoints));
  for (int step = steps.begin; step < steps.end;) {
    step = std::min(step + stride, steps.end);
    Checkpoint& checkpoint = checkpoints.emplace_back(Checkpoint{.step = step});
    for (const RowRange rows : kernel.InputRows({steps.begin, step})) {
      checkpoint.input_ends.push_back(rows.empty() ? 0 : rows.end);
    }
  }
  return checkpoints;
}

class Reader {
 public:
  Reader(const cluster::v1::Deploy& deploy, const std::string& worker_name,
         std::shared_ptr<const graph::PluginOps> plugins)
      : deploy_(deploy),
        plugins_(std::move(plugins)),
        result_{.stream_id = deploy.stream_id(),
                .epoch = deploy.epoch(),
                .slots = deploy.frames_in_flight(),
                .cameras = deploy.cameras(),
                .strip_rows = deploy.strip_rows(),
                .quick_start = deploy.quick_start(),
                .contract = {.guaranteed = deploy.guaranteed(),
                             .period_ns = ReadSpan(deploy.period()).count(),
                             .deadline_ns = ReadSpan(deploy.deadline()).count(),
                             .drop_late = deploy.drop_late()},
                .parties = std::vector<v1::WorkerEndpoint>(kSelf + 1)} {
    result_.parties[kSelf].set_name(worker_name);
    for (const v1::WorkerEndpoint& worker : deploy.workers()) {
      if (worker.name() != worker_name) result_.parties.push_back(worker);
    }
  }

  absl::StatusOr<Deployment> Read() && {
    TW_RETURN_IF_ERROR(Require(result_.slots > 0 && result_.slots <= kMaxFramesInFlight &&
                                   result_.cameras > 0 && result_.cameras <= kMaxCameras &&
                                   result_.strip_rows >= 0,
                               "its frames in flight, cameras or strip rows are out of range"));
    const sched::Contract& contract = result_.contract;
    TW_RETURN_IF_ERROR(Require(!contract.guaranteed || (contract.period_ns > 0 && contract.deadline_ns > 0),
                               "it has a guarantee without a period and a deadline"));
    for (const v1::Task& task : deploy_.replica().tasks()) TW_RETURN_IF_ERROR(AddTask(task));
    for (const v1::Route& route : deploy_.replica().routes()) TW_RETURN_IF_ERROR(AddRoute(route));
    TW_RETURN_IF_ERROR(IndexControl(result_));
    for (Task& task : result_.tasks) {
      for (size_t i = 0; i < task.input_routes.size(); ++i) {
        TW_RETURN_IF_ERROR(OrderRoutes(task.input_routes[i], task.input_rows[i]));
      }
    }
    return std::move(result_);
  }

 private:
  // Where one of the replica's tasks runs.
  struct Place {
    Party party = kClient;
    int task = 0;  // If it is this worker's.
  };

  absl::StatusOr<int> AddValue(const graph::VerifiedValue& value) {
    const auto [entry, is_new] = value_indices_.emplace(value.name, result_.values.size());
    if (is_new) {
      const bool watched = std::ranges::count(deploy_.watched_values(), value.name) > 0;
      result_.values.push_back({value.name, value.spec, value.constant, watched});
    }
    TW_RETURN_IF_ERROR(
        Require(result_.values[entry->second].spec == value.spec.carrier(), "parts disagree about a value"));
    return entry->second;
  }

  absl::StatusOr<int> AddPart(int plan_index) {
    const auto known = std::ranges::find(result_.parts, plan_index, &Part::plan_index);
    if (known != result_.parts.end()) return known - result_.parts.begin();
    TW_RETURN_IF_ERROR(Require(deploy_.parts().contains(plan_index), "a task's part is missing"));
    const cluster::v1::Deploy::Part& proto = deploy_.parts().at(plan_index);
    Part part{.plan_index = plan_index, .awaits = {proto.awaits().begin(), proto.awaits().end()}};
    TW_ASSIGN_OR_RETURN(const graph::Graph graph, graph::FromProto(proto.graph()));
    TW_ASSIGN_OR_RETURN(part.graph,
                        graph::Verify(graph, {.require_sizes = true, .expanded = true}, plugins_));
    TW_RETURN_IF_ERROR(Require(graph::IsOneKernel(part.graph), "a part is more than one kernel"));
    for (const int value : part.graph.inputs) {
      TW_ASSIGN_OR_RETURN(part.inputs.emplace_back(), AddValue(part.graph.values[value]));
    }
    for (const int value : part.graph.outputs) {
      TW_ASSIGN_OR_RETURN(part.outputs.emplace_back(), AddValue(part.graph.values[value]));
    }
    graph::Program program = graph::BuildProgram(part.graph);
    part.kernel = std::move(program.kernel);
    part.line_buffer_bytes = program.summary.line_buffer_bytes;
    part.shape = ShapeOf(part.kernel);
    result_.parts.push_back(std::move(part));
    return result_.parts.size() - 1;
  }

  absl::Status AddTask(const v1::Task& proto) {
    const auto& parties = result_.parties;
    const auto worker =
        std::ranges::find(parties.begin() + kSelf, parties.end(), proto.worker(), &v1::WorkerEndpoint::name);
    TW_RETURN_IF_ERROR(Require(worker != parties.end(), "a task names an unknown worker"));
    places_.push_back({static_cast<Party>(worker - parties.begin()), static_cast<int>(result_.tasks.size())});
    if (places_.back().party != kSelf) return absl::OkStatus();

    Task task{.steps = {proto.steps().begin(), proto.steps().end()}};
    TW_ASSIGN_OR_RETURN(task.part, AddPart(proto.part()));
    const Part& part = result_.parts[task.part];
    TW_RETURN_IF_ERROR(Require(!task.steps.empty() && Contains({0, part.kernel.steps()}, task.steps),
                               "a task's steps are not its part's"));
    task.input_routes.resize(part.inputs.size());
    task.output_routes.resize(part.outputs.size());
    task.input_rows = part.kernel.InputRows(task.steps);
    task.checkpoints = MakeCheckpoints(part.kernel, task.steps);
    task.compute = ReadSpan(proto.compute());
    task.window = {ReadSpan(proto.budget().release()).count(), ReadSpan(proto.budget().deadline()).count()};
    // A task without a key reports no times.
    if (const int index = static_cast<int>(places_.size()) - 1;
        index < deploy_.cost_keys_size() && !deploy_.quick_start()) {
      const cluster::v1::CostKey& key = deploy_.cost_keys(index);
      task.cost_key = {key.group(), key.pixels(), key.prior_ns()};
    }
    result_.tasks.push_back(std::move(task));
    return absl::OkStatus();
  }

  absl::StatusOr<Place> PlaceOf(bool is_task, int task) const {
    if (!is_task) return Place{};
    TW_RETURN_IF_ERROR(Require(task >= 0 && task < std::ssize(places_), "a route names an unknown task"));
    return places_[task];
  }

  // Which of `ports` carries the route's value. Fills in `route.value`.
  absl::StatusOr<int> FindPort(const std::vector<int>& ports, const std::string& name, Route& route) const {
    const auto port =
        std::ranges::find_if(ports, [&](int value) { return result_.values[value].name == name; });
    TW_RETURN_IF_ERROR(Require(port != ports.end(), "a route's task has no value " + Quoted(name)));
    route.value = *port;
    const ImageSpec& spec = result_.values[route.value].spec;
    const int multiple = Info(spec.format).height_multiple;
    TW_RETURN_IF_ERROR(Require(!route.rows.empty() && Contains({0, spec.height}, route.rows) &&
                                   route.rows.begin % multiple == 0 && route.rows.end % multiple == 0,
                               "a route's rows do not fit " + Quoted(name)));
    return port - ports.begin();
  }

  absl::Status AddRoute(const v1::Route& proto) {
    TW_ASSIGN_OR_RETURN(const Place from, PlaceOf(proto.has_from_task(), proto.from_task()));
    TW_ASSIGN_OR_RETURN(const Place to, PlaceOf(proto.has_to_task(), proto.to_task()));
    const int index = static_cast<int>(result_.routes.size());
    Route route{.from = from.party,
                .to = to.party,
                .rows = {proto.rows().begin(), proto.rows().end()},
                .task = to.task};
    if (route.from == kSelf) {
      Task& task = result_.tasks[from.task];
      const Part& part = result_.parts[task.part];
      TW_ASSIGN_OR_RETURN(const int output, FindPort(part.outputs, proto.value(), route));
      TW_RETURN_IF_ERROR(Require(Contains(part.kernel.OutputRows(output, task.steps), route.rows),
                                 "a route takes rows that its task does not write"));
      task.output_routes[output].push_back(index);
      task.after_ns = std::max(task.after_ns, ReadSpan(proto.latency()).count());
    }
    if (route.to == kSelf) {
      Task& task = result_.tasks[to.task];
      TW_ASSIGN_OR_RETURN(route.input, FindPort(result_.parts[task.part].inputs, proto.value(), route));
      task.input_routes[route.input].push_back(index);
    }
    result_.routes.push_back(route);
    return absl::OkStatus();
  }

  // Sorts the routes of one input, and checks that they bring all that it needs.
  absl::Status OrderRoutes(std::vector<int>& routes, RowRange needed) {
    std::ranges::sort(routes, {}, [&](int route) { return result_.routes[route].rows.begin; });
    for (const int index : routes) {
      Route& route = result_.routes[index];
      route.gathered = routes.size() > 1;
      if (route.rows.begin <= needed.begin) needed.begin = std::max(needed.begin, route.rows.end);
    }
    return Require(needed.empty(), "a task reads rows that no route brings");
  }

  const cluster::v1::Deploy& deploy_;
  const std::shared_ptr<const graph::PluginOps> plugins_;
  Deployment result_;
  std::vector<Place> places_;
  std::map<std::string, int> value_indices_;
};

}  // namespace

bool Deployment::HasRoute(Party from, Party to) const {
  return std::ranges::any_of(routes,
                             [&](const Route& route) { return route.from == from && route.to == to; });
}

std::chrono::nanoseconds ReadSpan(const google::protobuf::Duration& proto) {
  return absl::ToChronoNanoseconds(std::clamp(rpc::FromProto(proto), absl::ZeroDuration(), kLongestSpan));
}

absl::StatusOr<Deployment> ReadDeployment(const cluster::v1::Deploy& deploy, const std::string& worker_name,
                                          std::shared_ptr<const graph::PluginOps> plugins) {
  return Reader(deploy, worker_name, std::move(plugins)).Read();
}

void Accelerate(Deployment& deployment) {
  deployment.accelerated = true;
  const auto on_device = [&](const Task& task) {
    return !device::RunsOnHost(deployment.parts[task.part].kernel);
  };
  for (Task& task : deployment.tasks) task.resident_inputs.resize(task.input_routes.size());
  for (Task& task : deployment.tasks) {
    for (const std::vector<int>& routes : task.output_routes) {
      bool all_stay = !routes.empty();
      for (const int index : routes) {
        const Route& route = deployment.routes[index];
        const bool stays = route.to == kSelf && !route.gathered && on_device(task) &&
                           on_device(deployment.tasks[route.task]);
        if (stays) deployment.tasks[route.task].resident_inputs[route.input] = 1;
        all_stay &= stays;
      }
      task.resident_outputs.push_back(all_stay);
    }
  }
}

}  // namespace tilewire::worker
