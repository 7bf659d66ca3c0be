#include "server/planner/price.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "core/base/stable_hash.h"
#include "server/planner/budgets.h"
#include "server/planner/timeline.h"

namespace tilewire::planner {
namespace {

// A stream that states no rate is taken to be busy for this share of the time.
constexpr double kUnratedDuty = 0.5;

// Queues grow without bound as the load nears 1. From here on the growth is a straight line, so that
// overloaded workers can still be compared.
constexpr double kKnee = 0.9;

constexpr double kWorstWaitOverMean = 3;

// A stream is taken to stay where it is put for this long.
constexpr double kUsualStaySeconds = 10;
constexpr double kUsualFrames = 300;

// How much longer than its thread time over its threads a task takes.
uint64_t StretchId(const Member& member) {
  return StableHash().Add("stretch", member.ids.target, member.threads).value();
}

// Pollaczek and Khinchine's mean wait.
double QueueNs(const Tally& tally, double capacity) {
  const double load = tally.threads / capacity;
  const double growth = load < kKnee ? 1 / (1 - load) : (1 + (load - kKnee) / (1 - kKnee)) / (1 - kKnee);
  return std::max(0.0, tally.threads_ns / capacity / capacity / 2 * growth);
}

class Pricer {
 public:
  Pricer(Cluster& cluster, const Layout& layout, const Request& request, Price& price)
      : cluster_(cluster),
        layout_(layout),
        request_(request),
        client_(End::OfClient(request)),
        price_(price) {}

  void PriceReplica(int replica) {
    const Shape& shape = *layout_.shape;
    ReplicaPrice& prices = price_.replicas[replica];
    prices.tasks.resize(shape.replica.tasks.size());
    prices.routes.resize(shape.replica.routes.size());
    for (int task = 0; task < prices.tasks.size(); ++task) {
      PriceTask(layout_.WorkerOf(replica, task), shape.jobs[task], prices.tasks[task]);
    }
    for (int route = 0; route < prices.routes.size(); ++route) {
      PriceRoute(replica, shape.replica.routes[route], prices.routes[route]);
    }
  }

  // A frame queues once at each resource.
  void AddWaits(ReplicaPrice& prices, bool guaranteed) {
    std::vector<bool> queued(price_.uses.size());
    const auto add = [&](Stage& stage) {
      stage.wait_ns = 0;
      if (stage.resource == nullptr) return;
      const size_t use = use_of_.at(stage.resource);
      if (!queued[use]) stage.wait_ns = WaitNs(*stage.resource, stage.mean_ns, guaranteed);
      queued[use] = true;
    };
    std::ranges::for_each(prices.tasks, add);
    std::ranges::for_each(prices.routes, add);
  }

 private:
  Use& Charge(const std::shared_ptr<Resource>& resource, Member& worker, Stage& stage) {
    const auto [entry, is_new] = use_of_.try_emplace(resource.get(), price_.uses.size());
    if (is_new) price_.uses.push_back({resource, &worker});
    Use& use = price_.uses[entry->second];
    stage.resource = resource.get();
    use.frame_ns += stage.mean_ns / layout_.replicas();
    use.step_ns = std::max(use.step_ns, stage.step_ns);
    return use;
  }

  void PriceTask(const std::shared_ptr<Member>& member, const Job& job, TaskPrice& task) {
    const CostRates& rates = member->worker.rates;
    task.key = cluster_.KeyOf(*member, job, /*urgent=*/request_.deadline_ns > 0);
    const Correction correction = cluster_.costs.Correct(member->ids, task.key);
    const double margin = std::max(rates.margin, correction.spread);
    task.compute_ns = static_cast<double>(task.key.prior_ns) * correction.mean;
    task.fixed_ns = static_cast<double>(rates.task_ns);
    task.mean_ns = (task.compute_ns + task.fixed_ns) * request_.cameras;
    task.high_ns = task.mean_ns * margin;
    // An accelerator's strips are never so short as to be mostly halo.
    const double step_share =
        member->worker.accelerator ? 1.0 / job.pieces : job.group->step_share / job.share;
    const double one_step_ns = task.compute_ns * margin * step_share;
    const double longest_ns = task.high_ns / request_.cameras;
    task.step_ns =
        rates.step_ns > 0 ? std::min(longest_ns, std::max(member->step_ns, one_step_ns)) : longest_ns;
    if (job.group->runs_model) task.step_ns = task.high_ns / member->threads;
    const double threads =
        std::min<double>(member->threads, static_cast<double>(job.pieces) * request_.cameras);
    task.wall_ns = (task.mean_ns - task.fixed_ns) / (threads * member->peak_speed) *
                   cluster_.costs.Factor(StretchId(*member));

    Use& use = Charge(member, *member, task);
    use.memory_bytes +=
        static_cast<double>(job.group->part.program.summary.line_buffer_bytes) * member->threads;
    const graph::VerifiedGraph& graph = job.group->part.graph;
    for (const graph::Memory& memory : job.group->memories) {
      use.memory_bytes += static_cast<double>(graph.values[memory.kept].spec.PackedBytes()) *
                          memory.images() * request_.cameras;
    }
    if (member->worker.accelerator) {
      ChargeDevice(*member, *job.group, use);
    } else {
      use.area += AreaOf(member->worker, *job.group);
    }
  }

  void ChargeDevice(const Member& member, const Group& group, Use& use) {
    const Mapped& mapped = group.On(*member.worker.accelerator);
    if (!mapped.ok()) {
      use.declined = &group;
      return;
    }
    const device::Footprint& footprint = (*mapped)->footprint();
    use.device_bytes +=
        static_cast<double>(footprint.memory_bytes) * request_.frames_in_flight * request_.cameras;
    if (footprint.area == 0 || !use.designs.emplace(group.design, footprint.area).second) return;
    if (!member.loaded_designs.contains(group.design)) use.load_ns += footprint.load_ns;
    price_.load_ns = std::max(price_.load_ns, use.load_ns);
  }

  void PriceRoute(int replica, const Route& route, RoutePrice& price) {
    Member* from = route.from_task == kClient ? nullptr : layout_.WorkerOf(replica, route.from_task).get();
    Member* to = route.to_task == kClient ? nullptr : layout_.WorkerOf(replica, route.to_task).get();
    const End& source = from ? from->end : client_;
    const End& sink = to ? to->end : client_;
    const double bytes = static_cast<double>(route.bytes) * request_.cameras;
    price.hop = from == to ? Hop{} : cluster_.Between(source, sink);
    price.resource = nullptr;
    price.fixed_ns = route.bytes > 0 ? price.hop.cost.latency_ns : 0;
    price.wall_ns = price.mean_ns = bytes * price.hop.cost.byte_ns;
    Member* const near = to ? to : from;
    if (near == nullptr) return;
    price.high_ns = price.mean_ns * near->worker.rates.margin;
    price.step_ns = std::min<double>(price.high_ns, sched::kStripBoundNs);
    if (price.mean_ns > 0) Charge(cluster_.Link(source, sink), *near, price);

    // A worker holds what it writes, unless into the client's memory, and a copy of what comes by gRPC.
    const bool copied = price.hop.kind == LinkKind::kGrpc;
    if (from && (to || copied)) Hold(*from, bytes);
    if (to && copied) Hold(*to, bytes);
  }

  void Hold(Member& worker, double bytes) {
    price_.uses[use_of_.at(&worker)].memory_bytes += bytes * request_.frames_in_flight;
  }

  Cluster& cluster_;
  const Layout& layout_;
  const Request& request_;
  const End client_;
  Price& price_;
  absl::flat_hash_map<const Resource*, size_t> use_of_;
};

int64_t Rounded(double ns) { return std::llround(std::min(ns, 1e18)); }

}  // namespace

double Use::AddedArea() const {
  double added = area;
  for (const auto& [design, share] : designs) added += worker->design_users.contains(design) ? 0 : share;
  return added;
}

std::vector<const device::Accelerator*> AcceleratorsOf(std::span<const std::shared_ptr<Member>> crew) {
  std::vector<const device::Accelerator*> accelerators;
  for (const std::shared_ptr<Member>& member : crew) accelerators.push_back(member->worker.accelerator.get());
  return accelerators;
}

double ShareOfOpening(double ns, const Request& request) {
  if (request.frame_rate > 0) return ns / std::max(1.0, request.frame_rate * kUsualStaySeconds);
  return request.frames_in_flight == 1 ? ns : ns / kUsualFrames;  // The first is how a single frame is run.
}

double WaitNs(const Resource& resource, double frame_ns, bool guaranteed) {
  const double capacity = resource.capacity();
  const double behind_all_ns =
      QueueNs(resource.all, capacity) + kUnratedDuty * resource.all.unrated * frame_ns / capacity;
  if (!guaranteed) return behind_all_ns;
  // Best-effort work holds a guaranteed frame up for the rest of a step at most.
  const double behind_peers_ns = QueueNs(resource.guaranteed, capacity);
  return behind_peers_ns + std::clamp(behind_all_ns - behind_peers_ns, 0.0, resource.step_ns / 2);
}

void SetPrice(Cluster& cluster, const Layout& layout, const Request& request, bool guaranteed, Price& price) {
  price = {.replicas = std::move(price.replicas)};
  price.replicas.resize(layout.replicas());
  Pricer pricer(cluster, layout, request, price);
  for (int replica = 0; replica < price.replicas.size(); ++replica) {
    ReplicaPrice& prices = price.replicas[replica];
    pricer.PriceReplica(replica);
    pricer.AddWaits(prices, guaranteed);
    const Replica& flow = layout.shape->replica;
    price.latency_ns = std::max(price.latency_ns, LatencyNs(layout, replica, prices, Terms::kAll));
    price.bound_ns =
        std::max(price.bound_ns, LongestPathNs(flow, prices, [](const Stage& stage, double release_ns) {
                   return release_ns + AloneNs(stage);
                 }));
    double wait_ns = 0;
    for (const Stage& stage : prices.tasks) wait_ns += stage.wait_ns;
    for (const Stage& stage : prices.routes) wait_ns += stage.wait_ns;
    price.wait_ns = std::max(price.wait_ns, wait_ns / layout.shape->bands);
  }
  price.loaded_bound_ns = std::max(price.latency_ns, price.bound_ns + kWorstWaitOverMean * price.wait_ns);
}

double BusiestLoad(const Price& price, double frame_rate) {
  double load = 0;
  for (const Use& use : price.uses) {
    load = std::max(load, use.resource->load() + use.frame_ns * frame_rate / 1e9 / use.resource->capacity());
  }
  return load;
}

Prediction Summarise(const Layout& layout, const Price& price, const Request& request, bool guaranteed) {
  Prediction prediction{.bound_ns = guaranteed ? SpanNs(request) : Rounded(price.loaded_bound_ns),
                        .load = BusiestLoad(price, request.frame_rate),
                        .reconfiguration_ns = Rounded(price.load_ns)};
  for (int replica = 0; replica < price.replicas.size(); ++replica) {
    const auto up_to = [&](Terms terms) {
      return Rounded(LatencyNs(layout, replica, price.replicas[replica], terms));
    };
    if (up_to(Terms::kAll) <= prediction.latency_ns) continue;
    prediction.latency_ns = up_to(Terms::kAll);
    prediction.compute_ns = up_to(Terms::kCompute);
    prediction.transfer_ns = up_to(Terms::kAndTransfer) - up_to(Terms::kCompute);
    prediction.overhead_ns = up_to(Terms::kAndOverhead) - up_to(Terms::kAndTransfer);
    prediction.queueing_ns = up_to(Terms::kAll) - up_to(Terms::kAndOverhead);
  }
  for (const Use& use : price.uses) {
    if (!use.is_worker()) continue;
    prediction.thread_ns += Rounded(use.frame_ns);
    prediction.joules += use.frame_ns / 1e9 * use.worker->worker.watts;
  }
  return prediction;
}

std::vector<LatencyTerm> LatencyTerms(const Layout& layout, const Price& price) {
  // What each factor adds to the first replica's latency, found by raising it a little.
  constexpr double kNudge = 0.05;
  constexpr size_t kMostTerms = 32;
  const ReplicaPrice& prices = price.replicas.front();
  std::set<uint64_t> ids;
  for (int task = 0; task < prices.tasks.size(); ++task) ids.insert(StretchId(*layout.WorkerOf(0, task)));
  for (const RoutePrice& route : prices.routes) ids.insert({route.hop.latency_id, route.hop.byte_id});
  const double plain_ns = LatencyNs(layout, 0, prices, Terms::kAll);
  std::vector<LatencyTerm> terms;
  for (const uint64_t id : ids) {
    ReplicaPrice nudged = prices;
    for (int task = 0; task < nudged.tasks.size(); ++task) {
      if (StretchId(*layout.WorkerOf(0, task)) == id) nudged.tasks[task].wall_ns *= 1 + kNudge;
    }
    for (RoutePrice& route : nudged.routes) {
      if (route.hop.latency_id == id) route.fixed_ns *= 1 + kNudge;
      if (route.hop.byte_id == id) route.wall_ns *= 1 + kNudge;
    }
    const double ns = (LatencyNs(layout, 0, nudged, Terms::kAll) - plain_ns) / kNudge;
    if (ns > 0 && terms.size() < kMostTerms) terms.push_back({id, ns});
  }
  return terms;
}

}  // namespace tilewire::planner
