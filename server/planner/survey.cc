#include "server/planner/survey.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/base/names.h"
#include "server/planner/declines.h"
#include "server/planner/pins.h"

namespace tilewire::planner {
namespace {

constexpr size_t kMostUnable = 3;

// A worker that can run only a part of the graph is of less use to others.
constexpr double kWorthOfASpecialist = 0.25;

double WholeNs(const Cluster& cluster, const Workload& workload, const Member& member) {
  double ns = 0;
  for (const Job& job : workload.whole().jobs) {
    ns += cluster.ComputeNs(member, job) + static_cast<double>(member.worker.rates.task_ns);
  }
  return ns;
}

bool RunsAll(const Worker& worker, const Demands& demands) {
  return std::ranges::all_of(demands, [&](const auto& demand) { return Fits(worker, demand.first); });
}

double ReconfigurationNs(const Workload& workload, const Member& member) {
  double ns = 0;
  for (const auto& group : workload.whole().groups) {
    const device::Mapping* mapping = MappingOf(member.worker, *group);
    if (mapping && !member.loaded_designs.contains(group->design)) ns += mapping->footprint().load_ns;
  }
  return ns;
}

Candidate Describe(const Brief& brief, const Member& member, const End& client, double bytes) {
  const Request& request = brief.request;
  const double thread_ns = WholeNs(brief.cluster, brief.workload, member) * request.cameras;
  const int threads = std::min(member.threads, brief.workload.whole().jobs.front().pieces * request.cameras);
  const LinkCost link = brief.cluster.Between(client, member.end).cost;
  const double load_ns = ReconfigurationNs(brief.workload, member);
  const double latency_ns = ShareOfOpening(load_ns, request) + thread_ns / (threads * member.peak_speed) +
                            2 * link.latency_ns + bytes * link.byte_ns +
                            WaitNs(member, thread_ns, brief.guaranteed);
  return {.worker = &member.worker,
          .streams = member.all.streams,
          .load = member.load(),
          .added_load = thread_ns * request.frame_rate / 1e9 / member.capacity(),
          .compute_ns = std::llround(std::min(thread_ns, 1e18)),
          .latency_ns = std::llround(std::min(latency_ns, 1e18)),
          .last_turn = member.last_turn,
          .reconfigures = load_ns > 0};
}

std::vector<Alternative> FindUnable(const Survey& survey) {
  std::vector<Alternative> unable;
  std::set<std::string_view> targets;
  for (const auto& [pin, node] : survey.demands) {
    Pin ability = pin;
    ability.worker.clear();
    ability.target.clear();
    if (ability == Pin{}) continue;
    for (const Worker* worker : survey.available) {
      if (unable.size() == kMostUnable || Fits(*worker, ability) || !targets.insert(worker->target).second)
        continue;
      const auto declined =
          worker->accelerator ? pin.declines.find(worker->accelerator->key()) : pin.declines.end();
      const std::string why =
          declined != pin.declines.end() ? declined->second : "needs " + planner::Describe(ability);
      unable.push_back(
          {.placement = "all on " + Quoted(worker->name), .why_not = "node " + Quoted(node) + " " + why});
    }
  }
  return unable;
}

}  // namespace

Survey TakeSurvey(const Brief& brief, const Circumstances& circumstances) {
  Survey survey;
  std::vector<const Member*> members;
  for (const auto& [name, member] : brief.cluster.members()) {
    if (member->draining || std::ranges::count(circumstances.avoid, name) > 0) continue;
    if (circumstances.only_protected && !member->worker.is_protected) continue;
    members.push_back(member.get());
    survey.available.push_back(&member->worker);
  }
  survey.pins = PinsOfNodes(brief.workload.live(), brief.request.target, survey.available);
  AddDeclines(brief.workload, survey.available, survey.pins);
  survey.demands = DemandsOf(brief.workload.live(), survey.pins);
  survey.unable = FindUnable(survey);

  double bytes = 0;
  for (const Route& route : brief.workload.whole().replica.routes) {
    if (route.from_task == kClient || route.to_task == kClient) bytes += static_cast<double>(route.bytes);
  }
  const End client = End::OfClient(brief.request);
  const std::set<Pin> pins(survey.pins.begin(), survey.pins.end());
  for (const Member* member : members) {
    // Any worker may have to stand in for a stream that moves.
    const auto fits = [&](const Pin& pin) { return Fits(member->worker, pin); };
    if (circumstances.previous.empty() && std::ranges::none_of(pins, fits)) continue;
    if (member->worker.accelerator && survey.pins.size() > kMaxAcceleratedNodes) continue;
    survey.candidates.push_back(Describe(brief, *member, client, bytes * brief.request.cameras));
    survey.members.push_back(member);
  }
  return survey;
}

Goal GoalFor(const Brief& brief, const Survey& survey) {
  const std::optional<Objective> objective = brief.request.objective;
  if (objective == Objective::kLoad) return {Goal::Aim::kLoad};
  if (objective == Objective::kEnergy) {
    return {Goal::Aim::kEnergy, [](const Member& member) { return member.worker.watts; }};
  }
  if (objective || brief.request.deadline_ns == 0) return {Goal::Aim::kLatency};

  // Of the workers that can run all of the graph, or of all if none can.
  const auto runs_all = [&](const Candidate& candidate) {
    return RunsAll(*candidate.worker, survey.demands);
  };
  const bool some_run_all = survey.demands.size() > 1 && std::ranges::any_of(survey.candidates, runs_all);
  std::map<std::string, double> quickest_ns;  // By target.
  double quickest_of_all_ns = HUGE_VAL;
  for (const Candidate& candidate : survey.candidates) {
    if (some_run_all && !runs_all(candidate)) continue;
    const double ns = static_cast<double>(candidate.compute_ns) / candidate.worker->threads;
    double& quickest = quickest_ns.try_emplace(candidate.worker->target, ns).first->second;
    quickest = std::min(quickest, ns);
    quickest_of_all_ns = std::min(quickest_of_all_ns, ns);
  }
  // With this weight, all of the graph on one worker counts as the worth of its target. That grows with the
  // fourth root of the target's speed, which is enough to prefer a slower one. A specialist's time is set
  // against the quickest worker's, since the little that it can run says nothing of how scarce it is.
  return {Goal::Aim::kThrift,
          [=, &cluster = brief.cluster, &workload = brief.workload, demands = survey.demands,
           cameras = brief.request.cameras](const Member& member) {
            const bool specialist = !RunsAll(member.worker, demands);
            if (specialist && some_run_all) return kWorthOfASpecialist / std::max(1.0, quickest_of_all_ns);
            const auto found = quickest_ns.find(member.worker.target);
            const double speed = found == quickest_ns.end() ? 1 : quickest_of_all_ns / found->second;
            const double worth = std::sqrt(std::sqrt(speed)) * (specialist ? kWorthOfASpecialist : 1);
            return worth / (WholeNs(cluster, workload, member) * cameras);
          }};
}

}  // namespace tilewire::planner
