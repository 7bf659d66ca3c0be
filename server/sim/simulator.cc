#include "server/sim/simulator.h"

#include <algorithm>
#include <array>
#include <map>

#include "absl/strings/str_format.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "server/sim/clock.h"
#include "server/sim/data_plane.h"
#include "server/sim/refused.h"
#include "server/sim/sender.h"

namespace tilewire::sim {
namespace {

constexpr int64_t kReviewPeriodNs = 1'000'000'000;

}  // namespace

// One run. It plays the coordinator's part: it tells the planner what happens, and does as the planner says.
// A stream's id is its index in the run.
class Simulator::Session {
 public:
  Session(const Simulator& simulator, const Settings& settings, std::shared_ptr<const planner::Policy> policy,
          std::vector<Offer> offers)
      : scenario_(*simulator.scenario_),
        workloads_(simulator.workloads_),
        offers_(std::move(offers)),
        run_(BlankRun(scenario_, settings, offers_)),
        planner_({.policy = std::move(policy), .admission = settings.admission, .links = scenario_.links}),
        data_plane_(scenario_, settings.order, clock_,
                    std::bind_front(&planner::Planner::Observe, &planner_)) {}

  absl::StatusOr<Run> Play() && {
    for (const ScenarioWorker& entry : scenario_.workers) {
      if (!entry.present) continue;
      data_plane_.Apply({.kind = Event::Kind::kJoin, .worker = entry.worker.name});
      planner_.AddWorker(entry.worker);
    }
    for (const Event& event : scenario_.events) clock_.At(event.at_ns, [this, &event] { Apply(event); });
    for (int64_t at_ns = kReviewPeriodNs; at_ns < scenario_.duration_ns; at_ns += kReviewPeriodNs) {
      clock_.At(at_ns, [this] { Review(); });
    }
    ScheduleStreams();

    // A backlog gets as long again to clear. What is left then has failed.
    int64_t end_ns = 0;
    for (const Offer& offer : offers_) end_ns = std::max(end_ns, offer.request.deadline_ns);
    end_ns += 2 * scenario_.duration_ns;
    while (error_.ok() && clock_.Step(end_ns)) {
    }
    TW_RETURN_IF_ERROR(error_);
    for (WorkerRow& row : run_.workers) data_plane_.WriteTo(row);
    return std::move(run_);
  }

 private:
  void ScheduleStreams() {
    std::span<FrameRow> rest = run_.frames;
    for (planner::StreamId id = 0; id < offers_.size(); ++id) {
      Offer& offer = offers_[id];
      if (!run_.settings.admission) offer.request.guaranteed = false;
      const std::span<FrameRow> frames = rest.first(offer.arrivals_ns.size());
      rest = rest.subspan(frames.size());
      clock_.At(scenario_.streams[offer.group].start_ns, [this, id, frames] { Open(id, frames); });
    }
  }

  void Open(planner::StreamId id, std::span<FrameRow> frames) {
    Offer& offer = offers_[id];
    StreamRow& row = run_.streams[id];
    absl::StatusOr<planner::Plan> plan =
        planner_.Open(clock_.now_ns(), id, workloads_[offer.group], offer.request).plan;
    if (!plan.ok()) {
      row.refusal = std::string(plan.status().message());
      Fail(id, "refused", plan.status());
      if (run_.settings.fallback && std::exchange(offer.request.guaranteed, false)) Open(id, frames);
      return;
    }
    row.placement = plan->placement;
    row.predicted_ns = plan->prediction.latency_ns;
    const Random noise(run_.settings.seed, offer.name + " noise");
    senders_
        .try_emplace(id, scenario_.streams[offer.group], offer.request, frames, noise, clock_, data_plane_,
                     [this, id] { planner_.Close(id); })
        .first->second.SetPlan(*std::move(plan));
  }

  void Apply(const Event& event) {
    constexpr std::array kNames = {"fail", "drain", "join", "slow"};
    const bool slow = event.kind == Event::Kind::kSlow;
    run_.events.push_back({clock_.now_ns(), kNames[static_cast<size_t>(event.kind)], event.worker,
                           slow ? absl::StrFormat("%g times as long", event.factor) : ""});
    if (event.kind == Event::Kind::kJoin) NoticeDeath(event.worker);
    data_plane_.Apply(event);
    switch (event.kind) {
      case Event::Kind::kFail:
        unnoticed_[event.worker] = &event;
        return clock_.At(clock_.now_ns() + scenario_.detection_ns, [this, &event] {
          if (unnoticed_[event.worker] == &event) NoticeDeath(event.worker);
        });
      case Event::Kind::kDrain: return Remove(event.worker);
      case Event::Kind::kJoin: planner_.AddWorker(data_plane_.worker(event.worker)); return Review();
      case Event::Kind::kSlow: return;
    }
  }

  void NoticeDeath(const std::string& worker) {
    if (std::exchange(unnoticed_[worker], nullptr) == nullptr) return;
    for (auto& [id, sender] : senders_) sender.Recall(worker);
    Remove(worker);
  }

  void Remove(const std::string& worker) {
    planner_.RemoveWorker(worker);
    for (auto& [id, sender] : senders_) {
      if (!sender.closed() && sender.Uses(worker))
        Move(id, "worker " + Quoted(worker) + " is gone", /*must=*/true);
    }
    Review();
  }

  void Review() {
    for (const planner::Action& action : planner_.Review(clock_.now_ns())) {
      if (action.kind == planner::Action::Kind::kMove) {
        Move(action.stream, action.reason, /*must=*/false);
      } else {
        const bool restored = action.kind == planner::Action::Kind::kGuaranteeRestored;
        NoteGuarantee(action.stream, restored, action.reason);
        senders_.at(action.stream).SetGuaranteed(restored);
      }
    }
    for (auto& [id, sender] : senders_) {
      if (!sender.closed() && !sender.has_plan()) Move(id, "it had no worker", /*must=*/false);
    }
  }

  // A stream that must move and cannot waits for a worker.
  void Move(planner::StreamId id, const std::string& reason, bool must) {
    Sender& sender = senders_.at(id);
    if (sender.closed()) return;
    absl::StatusOr<planner::Plan> plan = planner_.Move(clock_.now_ns(), id);
    if (plan.ok()) {
      Note(id, "moved", plan->placement + ": " + reason);
      NoteGuarantee(id, plan->guaranteed, reason);
      sender.SetPlan(*std::move(plan));
    } else if (must || !IsRefusal(plan.status())) {
      Fail(id, "broken", plan.status());
      NoteGuarantee(id, false, reason);
      sender.DropPlan();
    }
  }

  void NoteGuarantee(planner::StreamId id, bool held, const std::string& reason) {
    if (held != senders_.at(id).guaranteed())
      Note(id, held ? "guarantee_restored" : "guarantee_lost", reason);
  }

  void Fail(planner::StreamId id, const char* kind, const absl::Status& status) {
    Note(id, kind, std::string(status.message()));
    if (!IsRefusal(status)) error_.Update(WithContext(status, "stream " + Quoted(offers_[id].name)));
  }

  void Note(planner::StreamId id, const char* kind, std::string detail) {
    run_.events.push_back({clock_.now_ns(), kind, offers_[id].name, std::move(detail)});
  }

  const Scenario& scenario_;
  const Workloads& workloads_;
  std::vector<Offer> offers_;
  Run run_;
  Clock clock_;
  planner::Planner planner_;
  DataPlane data_plane_;
  std::map<planner::StreamId, Sender> senders_;
  std::map<std::string, const Event*> unnoticed_;  // A worker's death, until the coordinator knows of it.
  absl::Status error_;
};

absl::StatusOr<Simulator> Simulator::Create(const Scenario& scenario) {
  Workloads workloads;
  for (const StreamGroup& group : scenario.streams) {
    TW_ASSIGN_OR_RETURN(workloads.emplace_back(), planner::Prepare(group.graph));
  }
  return Simulator(scenario, std::move(workloads));
}

absl::StatusOr<Run> Simulator::Simulate(const Settings& settings,
                                        std::shared_ptr<const planner::Policy> policy) const {
  if (policy == nullptr) {
    TW_ASSIGN_OR_RETURN(policy, planner::FindPolicy(settings.policy));
  }
  TW_ASSIGN_OR_RETURN(std::vector<Offer> offers, OfferedStreams(*scenario_, settings.load, settings.seed));
  return Session(*this, settings, std::move(policy), std::move(offers)).Play();
}

}  // namespace tilewire::sim
