#include "server/planning.h"

#include <algorithm>
#include <chrono>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "client/cpp/service.h"
#include "core/rpc/convert.h"
#include "core/telemetry/log.h"

namespace tilewire::server {
namespace {

constexpr size_t kMostHeldLatencies = 8;  // For one stream.

int64_t NowNs() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

v1::Refusal ToProto(const planner::Refusal& refusal) {
  v1::Refusal proto;
  proto.set_resource(refusal.resource);
  proto.set_frame_rate(refusal.frame_rate);
  if (refusal.deadline_ns > 0)
    *proto.mutable_deadline() = rpc::ToProto(absl::Nanoseconds(refusal.deadline_ns));
  return proto;
}

void Apply(const planner::Action& action, Standing& standing) {
  if (action.kind == planner::Action::Kind::kMove) {
    standing.move_reason = action.reason;
    return;
  }
  standing.guaranteed = action.kind == planner::Action::Kind::kGuaranteeRestored;
  standing.reason = action.reason;
}

// Why a stream that has moved has, or lacks, its guarantee.
std::string GuaranteeReason(const planner::Plan& plan) {
  if (plan.guaranteed) return "there is room for it, " + plan.placement;
  const auto note = std::ranges::find_if(
      plan.notes, [](const std::string& text) { return absl::StrContains(text, "guarantee"); });
  return note != plan.notes.end() ? *note : "no placement has room for it";
}

}  // namespace

Planning::Planning(Registry& registry, planner::PlannerOptions options, absl::Duration review_period,
                   StateStore* store, const planner::SavedCosts& costs)
    : registry_(registry), store_(store), planner_(std::move(options)) {
  planner_.LoadCosts(costs);
  reviewer_ = std::thread([this, review_period] {
    for (int64_t seen = 0; registry_.AwaitChange(seen, review_period);) {
      seen = registry_.version();
      Review();
      SaveCosts();
    }
    SaveCosts();
  });
}

Planning::~Planning() {
  registry_.Close();
  reviewer_.join();
}

absl::StatusOr<Staffed> Planning::Explain(const CheckedSpec& spec) {
  const absl::MutexLock lock(&mu_);
  AwaitRelease();
  CatchUp();
  return Staff(planner_.Explain(*spec.workload, spec.request));
}

std::vector<v1::WorkerInfo> Planning::DescribeWorkers() {
  const absl::MutexLock lock(&mu_);
  CatchUp();
  std::vector<v1::WorkerInfo> workers;
  for (const planner::WorkerLoad& planned : planner_.Loads()) {
    v1::WorkerLoad& load = *workers.emplace_back(members_.at(planned.name)->info()).mutable_load();
    load.set_foreign_cores(foreign_cores_[planned.name]);
    load.set_capacity_cores(planned.capacity);
    load.set_planned(planned.load);
    load.set_reserved(planned.reserved);
    load.set_slowdown(planned.slowdown);
  }
  return workers;
}

void Planning::Hold(bool held) {
  const absl::MutexLock lock(&mu_);
  held_ = held;
}

void Planning::AwaitRelease() {
  const auto released = [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) { return !held_; };
  mu_.Await(absl::Condition(&released));
}

void Planning::CatchUp() {
  const Members live = registry_.All();
  std::erase_if(members_, [&](const auto& known) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    if (!known.second->lost()) return false;
    TakeSamples(*known.second);
    planner_.RemoveWorker(known.first);
    return true;
  });
  bool heard = false;
  for (const auto& member : live) {
    if (member->lost()) continue;
    if (members_.try_emplace(member->name(), member).second) planner_.AddWorker(member->ForPlanner());
    planner_.SetModels(member->name(), member->models());
    if (member->draining()) planner_.DrainWorker(member->name());
    heard |= TakeSamples(*member);
  }
  if (heard) UpdateForeignLoad();
  // A client that closes one stream and opens the next must not find the first in its way.
  std::erase_if(streams_, [&](const auto& stream) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    if (!stream.second.owner->interrupted()) return false;
    planner_.Close(stream.first);
    return true;
  });
}

// Returns whether a heartbeat has come.
bool Planning::TakeSamples(Member& member) {
  const std::optional<std::vector<planner::CostSample>> samples = member.TakeSamples();
  if (!samples) return false;
  for (const planner::CostSample& sample : *samples) planner_.Observe(sample);
  planner_.SetLoadedDesigns(member.name(), member.designs());
  unsaved_ |= !samples->empty();
  ReleaseLatencies(member.name());
  return true;
}

void Planning::ReleaseLatencies(const std::string& heard) {
  for (auto held = latencies_.begin(); held != latencies_.end();) {
    auto& [stream, latency] = *held;
    latency.unheard.erase(heard);
    if (!latency.unheard.empty()) {
      ++held;
      continue;
    }
    planner_.ObserveLatency(stream, latency.latency_ns);
    unsaved_ = true;
    held = latencies_.erase(held);
  }
}

void Planning::UpdateForeignLoad() {
  std::vector<CoreUse> uses;
  for (const auto& [name, member] : members_) uses.push_back(member->core_use());
  const std::vector<double> foreign = ForeignCores(uses);
  foreign_cores_.clear();
  for (size_t i = 0; const auto& [name, member] : members_) {
    planner_.SetForeignLoad(name, foreign[i]);
    foreign_cores_[name] = foreign[i++];
  }
}

absl::StatusOr<Staffed> Planning::Staff(planner::Decision decision) const {
  if (decision.refusal) return client::WithRefusal(decision.plan.status(), ToProto(*decision.refusal));
  TW_RETURN_IF_ERROR(decision.plan.status());
  Staffed staffed{*std::move(decision.plan)};
  std::set<std::string> names;
  for (const planner::Replica& replica : staffed.plan.replicas) {
    for (const planner::Task& task : replica.tasks) names.insert(task.worker);
  }
  for (const std::string& name : names) staffed.members.push_back(members_.at(name));
  return staffed;
}

void Planning::Review() {
  std::vector<std::shared_ptr<CallHandle>> owners;
  {
    const absl::MutexLock lock(&mu_);
    CatchUp();
    for (const planner::Action& action : planner_.Review(NowNs())) {
      Booked& stream = streams_.at(action.stream);
      Apply(action, stream.standing);
      owners.push_back(stream.owner);
    }
  }
  for (const auto& owner : owners) owner->Wake();
}

void Planning::SaveCosts() {
  if (store_ == nullptr) return;
  planner::SavedCosts costs;
  {
    const absl::MutexLock lock(&mu_);
    CatchUp();
    if (!std::exchange(unsaved_, false) && last_save_.ok()) return;
    costs = planner_.SaveCosts();
  }
  const absl::Status status = store_->ReplaceCosts(costs);
  if (std::exchange(last_save_, status) != status && !status.ok()) {
    Log(LogLevel::kWarning, absl::StrFormat("the costs are not being saved: %s", status.message()));
  }
}

Planning::Booking::~Booking() {
  const absl::MutexLock lock(&planning_.mu_);
  Close();
}

absl::StatusOr<Staffed> Planning::Booking::Propose(std::vector<std::string> avoid) {
  const absl::MutexLock lock(&planning_.mu_);
  planning_.AwaitRelease();
  planning_.CatchUp();
  return kept_ ? Move(std::move(avoid)) : Open(std::move(avoid));
}

absl::StatusOr<Staffed> Planning::Booking::Adopt(const planner::Chart& chart, bool guaranteed) {
  const absl::MutexLock lock(&planning_.mu_);
  planning_.CatchUp();
  id_ = ++planning_.last_id_;
  kept_ = true;
  return Enter({planning_.planner_.Adopt(NowNs(), id_, spec_.workload, spec_.request, chart, guaranteed)});
}

void Planning::Booking::Undo() {
  const absl::MutexLock lock(&planning_.mu_);
  if (!kept_) return Close();
  SetGuaranteed(planning_.planner_.UndoMove(id_), "it could not move, and stays where it was");
}

std::optional<Standing> Planning::Booking::TakeStanding() {
  const absl::MutexLock lock(&planning_.mu_);
  const auto stream = planning_.streams_.find(id_);
  if (stream == planning_.streams_.end()) return std::nullopt;
  Standing standing = stream->second.standing;
  stream->second.standing.move_reason.reset();
  return standing;
}

void Planning::Booking::ObserveLatency(absl::Duration latency, const Members& workers) {
  HeldLatency held{absl::ToInt64Nanoseconds(latency)};
  for (const auto& worker : workers) held.unheard.insert(worker->name());
  const absl::MutexLock lock(&planning_.mu_);
  planning_.CatchUp();  // Heartbeats from before the report do not count.
  if (planning_.latencies_.count(id_) < kMostHeldLatencies)
    planning_.latencies_.emplace(id_, std::move(held));
}

absl::StatusOr<Staffed> Planning::Booking::Open(std::vector<std::string> avoid) {
  planner::Request request = spec_.request;
  request.avoid = std::move(avoid);
  id_ = ++planning_.last_id_;
  if (!running_) return Enter(planning_.planner_.Open(NowNs(), id_, spec_.workload, request));
  return Enter({planning_.planner_.Adopt(NowNs(), id_, spec_.workload, request, {}, request.guaranteed)});
}

absl::StatusOr<Staffed> Planning::Booking::Enter(planner::Decision decision) {
  TW_ASSIGN_OR_RETURN(Staffed staffed, planning_.Staff(std::move(decision)));
  planning_.streams_[id_] = {owner_, {staffed.plan.guaranteed, GuaranteeReason(staffed.plan)}};
  return staffed;
}

absl::StatusOr<Staffed> Planning::Booking::Move(std::vector<std::string> avoid) {
  if (!planning_.streams_.contains(id_)) return absl::CancelledError("the call ended");
  TW_ASSIGN_OR_RETURN(Staffed staffed,
                      planning_.Staff({planning_.planner_.Move(NowNs(), id_, std::move(avoid))}));
  SetGuaranteed(staffed.plan.guaranteed, GuaranteeReason(staffed.plan));
  planning_.streams_.at(id_).standing.move_reason.reset();
  planning_.latencies_.erase(id_);
  return staffed;
}

void Planning::Booking::Close() {
  planning_.latencies_.erase(id_);
  if (planning_.streams_.erase(id_) > 0) planning_.planner_.Close(id_);
}

void Planning::Booking::SetGuaranteed(bool guaranteed, std::string reason) {
  const auto stream = planning_.streams_.find(id_);
  if (stream == planning_.streams_.end()) return;
  stream->second.standing.guaranteed = guaranteed;
  stream->second.standing.reason = std::move(reason);
}

}  // namespace tilewire::server
