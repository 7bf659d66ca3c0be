#include "server/planner/chart.h"

#include <algorithm>
#include <utility>

#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "server/planner/survey.h"

namespace tilewire::planner {
namespace {

absl::Status Unsuited() { return absl::InvalidArgumentError("its record does not suit its graph"); }

absl::StatusOr<Layout> LayOut(const Brief& brief, const Chart& chart) {
  if (chart.bands < 1 || chart.crews.empty() || chart.crews.size() % chart.bands != 0) return Unsuited();
  const size_t seats = chart.crews.front().size();
  const auto exists = [&](int seat) { return seat >= 0 && seat < seats; };
  if (seats == 0 || chart.seat_of_node.size() != brief.workload.live().graph.nodes.size() ||
      !std::ranges::all_of(chart.seat_of_node, exists)) {
    return Unsuited();
  }
  Layout layout;
  for (const std::vector<std::string>& names : chart.crews) {
    if (names.size() != seats) return Unsuited();
    auto& crew = layout.crews.emplace_back();
    for (const std::string& name : names) {
      if (!crew.emplace_back(brief.cluster.Find(name)))
        return absl::NotFoundError("worker " + Quoted(name) + " is not in the cluster");
    }
  }
  layout.shape =
      brief.workload.MakeShape(chart.seat_of_node, chart.bands, AcceleratorsOf(layout.crews.front()));
  const Replica& flow = layout.shape->replica;
  if (chart.windows.size() != layout.replicas() * (flow.tasks.size() + flow.routes.size())) return Unsuited();
  return layout;
}

// A move starts from these: it keeps the survivors, and replaces the others by their like.
Staffing StaffingOf(const Layout& layout, const Survey& survey, const Chart& chart) {
  Staffing staffing{.bands = chart.bands};
  for (const auto& members : layout.crews) {
    Crew& crew = staffing.crews.emplace_back();
    for (const auto& [pin, unused] : survey.demands) {
      const size_t node = std::ranges::find(survey.pins, pin) - survey.pins.begin();
      const Worker& worker = members[node < survey.pins.size() ? chart.seat_of_node[node] : 0]->worker;
      crew[pin] = {worker.name, worker.target};
      if (!Chooses(pin, worker)) staffing.compromises.push_back("it had to do without " + Describe(pin));
    }
  }
  return staffing;
}

}  // namespace

Chart ChartOf(const Offer& offer) {
  const Shape& shape = *offer.layout.shape;
  Chart chart{.seat_of_node = shape.seat_of_node, .bands = shape.bands};
  // The worker of a seat with no task never hears of the stream, so one that does is named in its place.
  for (size_t index = 0; const auto& members : offer.layout.crews) {
    const int band = static_cast<int>(index++ % shape.bands);
    std::vector<std::string>& crew =
        chart.crews.emplace_back(members.size(), offer.layout.WorkerOf(0, 0)->worker.name);
    for (const Job& job : shape.jobs) {
      if (job.band == band) crew[job.seat] = members[job.seat]->worker.name;
    }
  }
  for (const ReplicaPrice& replica : offer.price.replicas) {
    for (const TaskPrice& task : replica.tasks)
      chart.windows.push_back({task.budget, task.barriers, task.shares_window});
    for (const RoutePrice& route : replica.routes) chart.windows.push_back({route.budget, route.barriers});
  }
  return chart;
}

absl::StatusOr<Offers> FollowChart(const Brief& brief, const Circumstances& circumstances,
                                   const Chart& chart) {
  TW_ASSIGN_OR_RETURN(Layout layout, LayOut(brief, chart));
  const Survey survey = TakeSurvey(brief, circumstances);
  Offer offer{.staffing = StaffingOf(layout, survey, chart)};
  offer.layout = std::move(layout);
  SetPrice(brief.cluster, offer.layout, brief.request, brief.guaranteed, offer.price);
  auto window = chart.windows.begin();
  const auto restore = [&](Stage& stage) {
    stage.budget = window->budget;
    stage.barriers = window->barriers;
    return (window++)->shared;
  };
  for (ReplicaPrice& replica : offer.price.replicas) {
    for (TaskPrice& task : replica.tasks) task.shares_window = restore(task);
    for (RoutePrice& route : replica.routes) restore(route);
  }
  return Offers{.ranked = {std::move(offer)}};
}

absl::StatusOr<Offers> PlaceWithoutChart(const Brief& brief, Circumstances circumstances) {
  // Which workers served its pins is not known, so those that are gone are taken to have been CPUs.
  Crew former;
  for (const auto& [pin, unused] : TakeSurvey(brief, circumstances).demands)
    former[pin] = {.target = pin.target.empty() ? Worker().target : pin.target};
  circumstances.previous = {&former, 1};
  TW_ASSIGN_OR_RETURN(Offers offers, Place(brief, circumstances));
  if (!offers.ranked.front().refused()) return offers;
  return absl::ResourceExhaustedError("the stream does not fit: " +
                                      WhyRefused(offers.ranked.front(), brief.request));
}

}  // namespace tilewire::planner
