#include "server/planner/write_plan.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/names.h"
#include "server/planner/chart.h"

namespace tilewire::planner {
namespace {

constexpr size_t kMostAlternatives = 5;
constexpr size_t kMostListed = 6;

std::string Listed(std::vector<std::string> items, const char* separator) {
  if (const size_t count = items.size(); count > kMostListed) {
    items.resize(kMostListed);
    items.back() = absl::StrFormat("%d more", count - kMostListed + 1);
  }
  return absl::StrJoin(items, separator);
}

std::string NodesOf(const Group& group) {
  const std::vector<graph::VerifiedNode>& nodes = group.part.graph.nodes;
  if (nodes.size() == 1) return Quoted(nodes.front().name);
  return absl::StrFormat("%d nodes up to %s", nodes.size(), Quoted(nodes.back().name));
}

// Null stands for the client.
std::string NameOf(const Member* member) {
  return member ? "worker " + Quoted(member->worker.name) : "the client";
}

std::string WhyNotShared(const Member* a, const Member* b, const Request& request) {
  for (const Member* end : {a, b}) {
    const bool shares = end ? end->end.shared_memory : End::OfClient(request).shared_memory;
    if (!shares) return NameOf(end) + " offers no shared memory";
  }
  return "they are on different hosts";
}

void NoteLinks(const Layout& layout, const Request& request, Plan& plan) {
  std::set<std::pair<const Member*, const Member*>> noted;
  for (int replica = 0; replica < plan.replicas.size(); ++replica) {
    const auto end = [&](int task) {
      return task == kClient ? nullptr : layout.WorkerOf(replica, task).get();
    };
    for (const Route& route : plan.replicas[replica].routes) {
      if (route.link != LinkKind::kGrpc) continue;
      const Member* a = end(route.from_task);
      const Member* b = end(route.to_task);
      if (b == nullptr || (a && b->worker.name < a->worker.name)) std::swap(a, b);
      if (!noted.emplace(a, b).second) continue;
      plan.notes.push_back(absl::StrFormat("the link between %s and %s is gRPC: %s", NameOf(a), NameOf(b),
                                           WhyNotShared(a, b, request)));
    }
  }
}

void NoteRisks(const Brief& brief, const Offer& offer, Plan& plan) {
  for (const Use& use : offer.price.uses) {
    if (!brief.guaranteed || !use.is_worker() || use.worker->worker.is_protected) continue;
    plan.notes.push_back(
        "warning: " + NameOf(use.worker) +
        " has neither reserved cores nor raised priority, so other programs can make guaranteed frames late");
  }
  if (offer.score.tier == Score::Tier::kOverloaded) {
    plan.notes.push_back(
        absl::StrFormat("warning: the busiest worker or link is %.0f%% loaded, so frames will queue",
                        100 * plan.prediction.load));
  } else if (offer.score.tier == Score::Tier::kLate) {
    plan.notes.push_back(absl::StrFormat("warning: a frame may take %.2f ms, which is past the deadline",
                                         offer.price.loaded_bound_ns / 1e6));
  }
}

Replica WriteReplica(const Brief& brief, const Offer& offer, int index) {
  Replica replica = offer.layout.shape->replica;
  const ReplicaPrice& prices = offer.price.replicas[index];
  for (int number = 0; number < replica.tasks.size(); ++number) {
    Task& task = replica.tasks[number];
    task.worker = offer.layout.WorkerOf(index, number)->worker.name;
    task.cost_key = prices.tasks[number].key;
    task.compute_ns = std::llround(prices.tasks[number].compute_ns);
    task.budget = prices.tasks[number].budget;
    const Worker& worker = offer.layout.WorkerOf(index, number)->worker;
    const Group& group = *offer.layout.shape->jobs[number].group;
    if (!MappingOf(worker, group)) continue;
    task.accelerator = worker.accelerator;
    task.mapping = *group.On(*worker.accelerator);
  }
  for (int number = 0; number < replica.routes.size(); ++number) {
    Route& route = replica.routes[number];
    route.link = prices.routes[number].hop.kind;
    route.latency_ns = std::llround(prices.routes[number].fixed_ns);
    route.transfer_ns = std::llround(prices.routes[number].mean_ns / brief.request.cameras);
    route.budget = prices.routes[number].budget;
  }
  return replica;
}

std::string WhyWorse(const Brief& brief, const Offers& offers, const Offer& offer, const Prediction& winner) {
  const Prediction loser = Summarise(offer.layout, offer.price, brief.request, brief.guaranteed);
  const Offer& best = offers.ranked.front();
  const bool same_tier = offer.score.tier == best.score.tier;
  if (offer.score.tier == Score::Tier::kOverloaded) {
    return absl::StrFormat("its busiest worker or link would be %.0f%% loaded", 100 * loser.load);
  }
  if (offer.score.tier == Score::Tier::kLate && !same_tier) {
    return absl::StrFormat("a frame may take %.2f ms, which is past the deadline",
                           offer.price.loaded_bound_ns / 1e6);
  }
  if (offer.score < best.score) return "it gains too little to be worth the change";
  if (offers.goal.aim == Goal::Aim::kEnergy && loser.joules > winner.joules) {
    return absl::StrFormat("a frame takes %.3g mJ instead of %.3g", loser.joules * 1e3, winner.joules * 1e3);
  }
  const double rate = RateForLoad(brief.request);
  if (offers.goal.aim == Goal::Aim::kLoad && BusiestLoad(offer.price, rate) > BusiestLoad(best.price, rate)) {
    return absl::StrFormat(
        "at %g frames a second its busiest worker or link is %.1f%% loaded instead of %.1f%%", rate,
        100 * BusiestLoad(offer.price, rate), 100 * BusiestLoad(best.price, rate));
  }
  if (loser.latency_ns <= winner.latency_ns && loser.reconfiguration_ns > winner.reconfiguration_ns) {
    return absl::StrFormat("it must first load a design, which takes %.3g ms",
                           static_cast<double>(loser.reconfiguration_ns) / 1e6);
  }
  if (loser.latency_ns == winner.latency_ns) return "it is no faster";
  if (loser.latency_ns < winner.latency_ns) {
    return offers.goal.aim == Goal::Aim::kThrift
               ? "the deadline is met without it, which leaves it for other streams"
               : "it gains too little to be worth more workers";
  }
  const std::pair<int64_t, const char*> terms[] = {{loser.compute_ns - winner.compute_ns, "computing"},
                                                   {loser.transfer_ns - winner.transfer_ns, "transfers"},
                                                   {loser.overhead_ns - winner.overhead_ns, "hops"},
                                                   {loser.queueing_ns - winner.queueing_ns, "queueing"}};
  return absl::StrFormat(
      "it is %.3g ms slower, mostly from %s", static_cast<double>(loser.latency_ns - winner.latency_ns) / 1e6,
      std::ranges::max_element(terms, {}, [](const auto& term) { return term.first; })->second);
}

void AddAlternatives(const Brief& brief, const Policy& policy, const Offers& offers, Plan& plan) {
  // Cuts that differ by a node would crowd out the plain choices, so only the best two are shown.
  int cuts = 0;
  for (const Offer& offer : std::span(offers.ranked).subspan(1)) {
    if (plan.alternatives.size() == kMostAlternatives) break;
    if (offer.layout.crews.front().size() > 1 && ++cuts > 2) continue;
    std::string why_not = offer.refused()       ? WhyRefused(offer, brief.request)
                          : policy.partitions() ? WhyWorse(brief, offers, offer, plan.prediction)
                                                : "policy " + Quoted(policy.name()) + " ranks it lower";
    plan.alternatives.push_back(
        {Describe(offer.layout), std::llround(offer.price.latency_ns), std::move(why_not)});
  }
  plan.alternatives.insert(plan.alternatives.end(), offers.unable.begin(), offers.unable.end());
}

}  // namespace

std::string Describe(const Layout& layout) {
  const Shape& shape = *layout.shape;
  const auto workers_of = [&](int seat) {
    std::vector<std::string> names;
    for (const auto& crew : layout.crews) names.push_back(Quoted(crew[seat]->worker.name));
    return Listed(std::move(names), ", ");
  };
  const bool together =
      std::ranges::count(shape.jobs, shape.jobs.front().seat, &Job::seat) == shape.jobs.size();
  std::vector<std::string> phrases;
  for (const Job& job : shape.jobs) {
    if (job.band == 0 && !together) phrases.push_back(NodesOf(*job.group) + " on " + workers_of(job.seat));
  }
  std::string text =
      together ? "all on " + workers_of(shape.jobs.front().seat) : Listed(std::move(phrases), "; ");
  if (layout.replicas() > 1) absl::StrAppendFormat(&text, ", as %d replicas", layout.replicas());
  if (shape.bands > 1) absl::StrAppendFormat(&text, ", in %d bands", shape.bands);
  return text;
}

Plan WritePlan(const Brief& brief, const Policy& policy, const Offers& offers) {
  const Offer& offer = offers.ranked.front();
  Plan plan{.watched_values = brief.workload.live().watched_values,
            .removed_nodes = brief.workload.live().removed_nodes,
            .notes = offer.notes,
            .policy = policy.name(),
            .placement = Describe(offer.layout),
            .guaranteed = brief.guaranteed,
            .prediction = Summarise(offer.layout, offer.price, brief.request, brief.guaranteed),
            .chart = ChartOf(offer)};
  for (const Use& use : offer.price.uses) plan.memory_bytes += std::llround(use.memory_bytes);
  for (const auto& group : offer.layout.shape->groups) plan.parts.push_back(group->part);
  for (int replica = 0; replica < offer.layout.replicas(); ++replica)
    plan.replicas.push_back(WriteReplica(brief, offer, replica));
  plan.notes.insert(plan.notes.end(), offer.staffing.compromises.begin(), offer.staffing.compromises.end());
  NoteLinks(offer.layout, brief.request, plan);
  NoteRisks(brief, offer, plan);
  AddAlternatives(brief, policy, offers, plan);
  return plan;
}

}  // namespace tilewire::planner
