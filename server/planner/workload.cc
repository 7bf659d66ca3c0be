#include "server/planner/workload.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/status_macros.h"
#include "kernels/ops/infer.h"
#include "server/planner/planner.h"
#include "server/planner/route.h"

namespace tilewire::planner {
namespace {

constexpr size_t kMostCachedNodes = 6000;

// How finely workers cut a task.
constexpr int64_t kLeastPiecePixels = 32 << 10;
constexpr int64_t kLeastStripPixels = 128 << 10;
constexpr int kLeastStepsForEachOfHalo = 8;
constexpr int64_t kMostStrips = 12;
constexpr int kMostThreads = 1024;  // Of a worker.

double ByOp(const std::map<std::string, double>& table, const std::string& op, double otherwise) {
  auto found = table.find(op);
  if (found == table.end()) found = table.find("*");
  return found == table.end() ? otherwise : found->second;
}

int64_t LargestImage(const graph::VerifiedGraph& graph, std::span<const int> inputs,
                     std::span<const int> outputs) {
  int64_t pixels = 0;
  for (const std::span<const int> values : {inputs, outputs}) {
    for (int value : values) {
      if (value == graph::kNone) continue;
      pixels = std::max(pixels, int64_t{graph.values[value].spec.width} * graph.values[value].spec.height);
    }
  }
  return pixels;
}

Group Measure(const LiveGraph& live, const Piece& piece) {
  Group group{.part = MakePart(live, piece), .nodes = piece.nodes};
  const graph::VerifiedGraph& graph = group.part.graph;
  const FusedKernel& kernel = group.part.program.kernel;
  group.memories = graph::MemoriesOf(graph);
  group.key = ContentKey(kernel);
  group.design = device::DesignKey(kernel);
  group.on_host = device::RunsOnHost(kernel);
  group.pixels = LargestImage(graph, graph.inputs, graph.outputs);
  for (const graph::VerifiedNode& node : graph.nodes) {
    Group::OpTotal& total = group.ops[node.op->name];
    ++total.nodes;
    total.pixels += static_cast<double>(LargestImage(graph, node.inputs, node.outputs));
  }
  group.runs_model = group.ops.contains(ops::kInferOp);
  group.halo_steps = kernel.HaloSteps();
  const int least = std::clamp(group.halo_steps, 1, kernel.steps());
  const RowRange middle = {(kernel.steps() - least) / 2, (kernel.steps() + least) / 2};
  group.counts = CountWork(kernel, {0, kernel.steps()});
  group.step_share = Dot(CountWork(kernel, middle), kTypicalWorkRates) / Dot(group.counts, kTypicalWorkRates);
  const std::vector<RowRange> first_rows = kernel.InputRows({0, 1});
  for (size_t input = 0; input < first_rows.size(); ++input) {
    const int height = kernel.pipeline.inputs[input].height;
    group.reads_whole |= height > 1 && first_rows[input].size() == height;
  }
  return group;
}

Job MakeJob(const Group& group, RowRange steps) {
  const FusedKernel& kernel = group.part.program.kernel;
  Job job{.group = &group,
          .share = static_cast<double>(steps.size()) / kernel.steps(),
          .counts = steps.size() == kernel.steps() ? group.counts : CountWork(kernel, steps),
          .steps = steps};
  const int64_t by_halo = steps.size() / std::max(1, kLeastStepsForEachOfHalo * group.halo_steps);
  const int64_t pixels = kernel.StepPixels() * steps.size();
  job.pieces = static_cast<int>(std::max<int64_t>(1, std::min(by_halo, pixels / kLeastPiecePixels)));
  if (group.runs_model) job.pieces = kMostThreads;
  job.strips =
      static_cast<int>(std::clamp<int64_t>(std::min(by_halo, pixels / kLeastStripPixels), 1, kMostStrips));
  return job;
}

double ArithmeticNs(WorkCounts counts) {
  counts[kFrameWork] = 0;
  return Dot(counts, kTypicalWorkRates);
}

int PortOf(const graph::VerifiedGraph& graph, std::span<const int> ports, const std::string& value) {
  const auto port = std::ranges::find_if(ports, [&](int index) { return graph.values[index].name == value; });
  return static_cast<int>(port - ports.begin());
}

// As a worker does, from the routes.
void MarkEnds(Shape& shape) {
  for (Job& job : shape.jobs) {
    job.resident_inputs.resize(job.group->part.graph.inputs.size());
    job.resident_outputs.resize(job.group->part.graph.outputs.size());
  }
  std::set<uint8_t*> leaving;
  for (const Route& route : shape.replica.routes) {
    Job* const from = route.from_task == kClient ? nullptr : &shape.jobs[route.from_task];
    Job* const to = route.to_task == kClient ? nullptr : &shape.jobs[route.to_task];
    const bool local = from && to && from->seat == to->seat;
    const bool stays = local && !from->group->on_host && !to->group->on_host;
    if (from && to && !local) from->in_strips = to->in_strips = true;
    if (stays)
      to->resident_inputs[PortOf(to->group->part.graph, to->group->part.graph.inputs, route.value)] = 1;
    if (!from) continue;
    const graph::VerifiedGraph& graph = from->group->part.graph;
    uint8_t& output = from->resident_outputs[PortOf(graph, graph.outputs, route.value)];
    if (!stays) leaving.insert(&output);
    output = !leaving.contains(&output);
  }
}

// Every strip is a call, which pays to start and computes its own halo.
double DeviceNs(const device::Mapping& mapping, const Job& job, int64_t longest_strip_ns) {
  const Residence residence{job.resident_inputs, job.resident_outputs};
  const double whole_ns = mapping.TimeNs(job.steps, residence);
  const double by_time = longest_strip_ns > 0 ? whole_ns / static_cast<double>(longest_strip_ns) : 1;
  const double calls =
      std::max<double>(job.in_strips ? job.strips : 1, std::min<double>(std::ceil(by_time), job.pieces));
  if (calls <= 1) return whole_ns;
  const int steps = static_cast<int>(std::ceil(job.steps.size() / calls));
  const int begin = job.steps.begin + (job.steps.size() - steps) / 2;
  return mapping.TimeNs({begin, begin + steps}, residence) * job.steps.size() / steps;
}

}  // namespace

const device::Mapping* MappingOf(const Worker& worker, const Group& group) {
  if (!worker.accelerator || group.on_host) return nullptr;
  const Mapped& mapped = group.On(*worker.accelerator);
  return mapped.ok() ? mapped->get() : nullptr;
}

double PriorNs(const Worker& worker, const Job& job, bool urgent) {
  const CostRates& rates = worker.rates;
  if (const device::Mapping* mapping = MappingOf(worker, *job.group))
    return DeviceNs(*mapping, job, urgent ? rates.step_ns : 0);
  // A model's time was measured, and calibration says nothing of its runtime.
  if (job.group->runs_model) return Dot(job.counts, kTypicalWorkRates);
  if (rates.op_pixel_ns.empty()) return Dot(job.counts, rates.work_ns);
  double ns = job.counts[kFrameWork] * rates.work_ns[kFrameWork];
  for (const auto& [op, total] : job.group->ops)
    ns += ByOp(rates.op_pixel_ns, op, 0) * total.pixels * job.share;
  return ns;
}

double AreaOf(const Worker& worker, const Group& group) {
  if (const device::Mapping* mapping = MappingOf(worker, group)) return mapping->footprint().area;
  if (worker.area <= 0 || worker.accelerator) return 0;
  double area = 0;
  for (const auto& [op, total] : group.ops) area += ByOp(worker.op_area, op, 1) * total.nodes;
  return area;
}

Workload::Workload(LiveGraph live) : live_(std::move(live)) {
  whole_ = MakeShape(std::vector<int>(live_.graph.nodes.size()), 1);
}

std::shared_ptr<const Group> Workload::GroupOf(const Piece& piece) const {
  {
    const absl::MutexLock lock(&mu_);
    if (const auto found = groups_.find(piece.nodes); found != groups_.end()) return found->second;
  }
  auto group = std::make_shared<const Group>(Measure(live_, piece));
  const absl::MutexLock lock(&mu_);
  if (cached_nodes_ > std::max(kMostCachedNodes, 2 * live_.graph.nodes.size())) {
    groups_.clear();
    cached_nodes_ = 0;
  }
  cached_nodes_ += piece.nodes.size();
  return groups_[piece.nodes] = std::move(group);
}

void Workload::AddGroups(const Piece& piece, const device::Accelerator* accelerator, Shape& shape,
                         std::vector<int>& seats) const {
  std::shared_ptr<const Group> group = GroupOf(piece);
  if (!accelerator || piece.nodes.size() == 1 || group->On(*accelerator).ok()) {
    shape.groups.push_back(std::move(group));
    seats.push_back(piece.seat);
    return;
  }
  const auto middle = piece.nodes.begin() + std::ssize(piece.nodes) / 2;
  AddGroups({piece.seat, piece.awaits, {piece.nodes.begin(), middle}}, accelerator, shape, seats);
  AddGroups({piece.seat, piece.awaits, {middle, piece.nodes.end()}}, accelerator, shape, seats);
}

std::shared_ptr<const Shape> Workload::MakeShape(
    std::span<const int> seat_of_node, int bands,
    std::span<const device::Accelerator* const> accelerators) const {
  const auto accelerator_at = [&](int seat) {
    return seat < accelerators.size() ? accelerators[seat] : nullptr;
  };
  if (whole_ && bands == 1 && !accelerator_at(0) &&
      std::ranges::count(seat_of_node, 0) == seat_of_node.size())
    return whole_;
  auto shape = std::make_shared<Shape>(
      Shape{.bands = bands, .seat_of_node = {seat_of_node.begin(), seat_of_node.end()}});
  std::vector<int> seats;  // By part.
  for (const Piece& piece : Cut(live_, seat_of_node))
    AddGroups(piece, accelerator_at(piece.seat), *shape, seats);
  std::vector<const Part*> parts;
  parts.reserve(seats.size());
  for (const auto& group : shape->groups) parts.push_back(&group->part);
  for (int band = 0; band < bands; ++band) {
    AddBand(live_, parts, {band, bands}, shape->replica);
    for (const Task& task : std::span(shape->replica.tasks).subspan(shape->jobs.size())) {
      Job& job = shape->jobs.emplace_back(MakeJob(*shape->groups[task.part], task.steps));
      job.seat = seats[task.part];
      job.band = band;
    }
  }
  MarkEnds(*shape);
  return shape;
}

const std::vector<Job>& Workload::NodeJobs() const {
  absl::call_once(nodes_once_, [&] {
    double apart_ns = 0;
    for (int node = 0; node < live_.graph.nodes.size(); ++node) {
      const Group& group =
          *node_groups_.emplace_back(std::make_shared<const Group>(Measure(live_, {.nodes = {node}})));
      node_jobs_.push_back(
          {.group = &group, .counts = group.counts, .steps = {0, group.part.program.kernel.steps()}});
      apart_ns += ArithmeticNs(group.counts);
    }
    double fused_ns = 0;
    for (const Job& job : whole_->jobs) fused_ns += ArithmeticNs(job.counts);
    for (Job& job : node_jobs_) {
      job.counts[kFrameWork] = 0;
      for (double& count : job.counts) count *= fused_ns / apart_ns;
    }
  });
  return node_jobs_;
}

absl::StatusOr<std::shared_ptr<const Workload>> Prepare(const graph::VerifiedGraph& graph,
                                                        std::span<const std::string> watched_nodes) {
  TW_ASSIGN_OR_RETURN(LiveGraph live, Prune(graph, watched_nodes));
  return std::make_shared<const Workload>(std::move(live));
}

}  // namespace tilewire::planner
