#include "server/stream_session.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "core/base/crypto.h"
#include "core/base/names.h"
#include "core/rpc/convert.h"
#include "core/telemetry/log.h"

namespace tilewire::server {
namespace {

// Between tries that nothing suggests will go better, such as on a worker that was short of memory.
constexpr absl::Duration kRetryPause = absl::Milliseconds(250);

// A worker that the client blames again within this time has been out of its reach all along.
constexpr absl::Duration kSameOutage = absl::Seconds(5);

// When the client could not reach a worker.
struct Outage {
  absl::Time began;
  absl::Time last_reported = absl::InfinitePast();
};

// The name of a worker that is lost may be another's by now.
std::vector<std::string> LiveNames(const Members& members) {
  std::vector<std::string> names;
  for (const auto& member : members) {
    if (member && !member->lost()) names.push_back(member->name());
  }
  return names;
}

// All on the call's own thread.
class StreamSession {
 public:
  StreamSession(std::shared_ptr<OpenStreamCall> call, const Caller& caller, const StreamServices& services,
                std::unique_ptr<Tenancy> tenancy, Activity::StreamMeter& meter)
      : call_(std::move(call)),
        registry_(services.registry),
        failover_wait_(services.options.failover_wait),
        meter_(meter),
        tenancy_(std::move(tenancy)),
        terms_{caller, services.options.ticket_lifetime, tenancy_->record} {
    registry_.Subscribe(call_);
  }
  ~StreamSession() { registry_.Unsubscribe(call_); }

  // `resumed_epoch` is 0 for a new stream.
  absl::Status Run(int resumed_epoch) {
    TW_RETURN_IF_ERROR(resumed_epoch == 0 ? Open() : Resume(resumed_epoch));
    while (true) {
      TW_RETURN_IF_ERROR(FollowTheCluster());
      const absl::StatusOr<std::optional<v1::OpenStreamRequest>> message = call_->Receive();
      if (absl::IsOutOfRange(message.status())) return absl::OkStatus();
      TW_RETURN_IF_ERROR(message.status());
      if (*message) TW_RETURN_IF_ERROR(Handle(**message));
    }
  }

 private:
  absl::Status Open() {
    TW_ASSIGN_OR_RETURN(current_, Place());
    Announce(LogLevel::kDebug, "opened", /*graceful=*/false);
    return absl::OkStatus();
  }

  absl::Status Resume(int epoch) {
    last_epoch_ = epoch;
    meter_.OnResuming();
    // Its client took the guarantee for lost when the call broke.
    told_guaranteed_ = current_ && current_->guaranteed();
    if (current_) {
      AnnounceResumption();
    } else {
      booking_.MarkRunning();
      TW_RETURN_IF_ERROR(Recover("its call to the coordinator broke"));
    }
    if (spec_.request.guaranteed) meter_.OnGuarantee(told_guaranteed_);
    return absl::OkStatus();
  }

  void AnnounceResumption() {
    Log(LogLevel::kInfo, "a stream's client is back", {.stream = id_, .epoch = last_epoch_});
    meter_.OnPlaced(current_->placement().plan(), spec_.request.guaranteed, /*graceful=*/true);
    v1::OpenStreamResponse response;
    response.mutable_resumed()->set_guaranteed(told_guaranteed_);
    call_->Send(std::move(response));
  }

  absl::Status Handle(const v1::OpenStreamRequest& message) {
    if (message.has_link_lost()) return OnLinkLost(message.link_lost());
    if (message.has_measured()) return OnMeasured(message.measured());
    if (message.has_results()) {
      meter_.OnResults(message.results());
      return absl::OkStatus();
    }
    if (!message.has_retired()) {
      return absl::InvalidArgumentError(
          "after `open`, each message must be `link_lost`, `retired`, `measured` or `results`");
    }
    std::erase_if(retiring_, [&](const auto& old) { return old->epoch() <= message.retired().epoch(); });
    return absl::OkStatus();
  }

  absl::Status OnMeasured(const v1::OpenStreamRequest::Measured& report) {
    const absl::Duration latency = rpc::FromProto(report.latency());
    const bool credible = latency > absl::ZeroDuration() && latency <= absl::Seconds(kMaxDeadlineSeconds);
    if (credible && report.epoch() == current_->epoch())
      booking_.ObserveLatency(latency, current_->workers());
    return absl::OkStatus();
  }

  // Placing a stream sleeps, and may use up the wake-up for a later change; hence the loop.
  absl::Status FollowTheCluster() {
    while (true) {
      if (const int64_t version = registry_.version(); std::exchange(seen_version_, version) != version) {
        TW_RETURN_IF_ERROR(LeaveFailingWorkers());
        continue;
      }
      const std::optional<Standing> standing = booking_.TakeStanding();
      if (!standing) return absl::OkStatus();
      current_->SetGuaranteed(standing->guaranteed);
      TellOfGuarantee(standing->guaranteed, standing->reason);
      // A client that is slow to leave an epoch must not be given one after another.
      if (!standing->move_reason || !retiring_.empty()) return absl::OkStatus();
      MoveGracefully(*standing->move_reason, /*keep_guarantee=*/standing->guaranteed);
    }
  }

  absl::Status LeaveFailingWorkers() {
    if (const Member* lost = current_->FindWorker(&Member::lost)) {
      return Recover("worker " + Quoted(lost->name()) + " was lost");
    }
    if (const Member* draining = current_->FindWorker(&Member::draining)) {
      MoveGracefully("worker " + Quoted(draining->name()) + " is draining", /*keep_guarantee=*/false);
    }
    return absl::OkStatus();
  }

  void TellOfGuarantee(bool guaranteed, const std::string& reason) {
    if (std::exchange(told_guaranteed_, guaranteed) == guaranteed) return;
    Log(guaranteed ? LogLevel::kInfo : LogLevel::kWarning,
        (guaranteed ? "a stream has its guarantee back: " : "a stream has lost its guarantee: ") + reason,
        {.stream = id_});
    meter_.OnGuarantee(guaranteed);
    v1::OpenStreamResponse response;
    response.mutable_guarantee()->set_state(guaranteed ? v1::GUARANTEE_STATE_HELD : v1::GUARANTEE_STATE_LOST);
    response.mutable_guarantee()->set_reason(reason);
    call_->Send(std::move(response));
  }

  absl::Status OnLinkLost(const v1::OpenStreamRequest::LinkLost& report) {
    if (report.epoch() != current_->epoch()) return absl::OkStatus();
    const std::string cause =
        absl::StrFormat("the link to worker %s broke (%s)", Quoted(report.worker()), Quoted(report.reason()));
    // Entries for workers that have left would pile up. Null stands for any worker that is not the stream's.
    std::erase_if(outages_, [](const auto& entry) { return entry.first && entry.first->lost(); });
    const auto blamed = std::ranges::find(current_->workers(), report.worker(), &Member::name);
    last_blamed_ = blamed == current_->workers().end() ? nullptr : *blamed;
    Outage& outage = outages_[last_blamed_];
    const absl::Time now = absl::Now();
    if (now - std::exchange(outage.last_reported, now) > kSameOutage) {
      outage.began = now;
    } else if (now - outage.began > failover_wait_) {
      return GiveUp(cause, "it keeps breaking, and no other worker fits");
    } else {
      TW_RETURN_IF_ERROR(call_->Sleep(kRetryPause));
    }
    return Recover(cause);
  }

  // The broken epoch goes first, so that survivors have its memory for the next.
  absl::Status Recover(const std::string& cause) {
    current_.reset();
    const absl::Time deadline = absl::Now() + failover_wait_;
    while (true) {
      const int64_t version = registry_.version();
      absl::StatusOr<std::unique_ptr<Deployment>> next = Place();
      if (next.ok()) {
        current_ = *std::move(next);
        Announce(LogLevel::kWarning, "moved because " + cause, /*graceful=*/false);
        if (!current_->placement().plan().guaranteed())
          TellOfGuarantee(false, cause + ", and the others have no room for it");
        return absl::OkStatus();
      }
      if (!call_->interrupted()) TellOfGuarantee(false, cause + ", and no other can take over");
      const absl::Time retry = std::min(absl::Now() + kRetryPause, deadline);
      do {
        TW_RETURN_IF_ERROR(
            call_->Sleep(registry_.version() == version ? retry - absl::Now() : absl::ZeroDuration()));
      } while (registry_.version() == version && absl::Now() < retry);
      if (absl::Now() >= deadline) {
        return GiveUp(cause, absl::StrFormat("no worker could take over within %s: %s",
                                             absl::FormatDuration(failover_wait_), next.status().message()));
      }
    }
  }

  // With nowhere to go the stream stays, and tries again when the cluster next changes.
  void MoveGracefully(const std::string& cause, bool keep_guarantee) {
    absl::StatusOr<std::unique_ptr<Deployment>> next = Place(keep_guarantee);
    if (!next.ok()) {
      Log(LogLevel::kInfo, absl::StrFormat("a stream stays although %s: %s", cause, next.status().message()),
          {.stream = id_});
      return;
    }
    const bool still_works = current_->FindWorker(&Member::lost) == nullptr;
    if (still_works) retiring_.push_back(std::move(current_));
    current_ = *std::move(next);
    Announce(LogLevel::kInfo, "moved because " + cause, still_works);
  }

  absl::Status GiveUp(const std::string& cause, const std::string& why) const {
    const std::string message = cause + ", and " + why;
    Log(LogLevel::kWarning, "a stream ended: " + message, {.stream = id_});
    meter_.OnAbandoned();
    v1::OpenStreamResponse response;
    response.mutable_abandoned();
    call_->Send(std::move(response));
    return absl::UnavailableError(message);
  }

  // Plans and deploys a new epoch. A worker that cannot take it is left out of the next try.
  absl::StatusOr<std::unique_ptr<Deployment>> Place(bool keep_guarantee = false) {
    Members unwilling;
    absl::Status refused;
    while (true) {
      const absl::StatusOr<Staffed> staffed = ProposeAroundOutages(unwilling);
      if (!staffed.ok()) return refused.ok() ? staffed.status() : refused;
      absl::Cleanup undo = [this] { booking_.Undo(); };
      if (keep_guarantee && !staffed->plan.guaranteed) {
        return absl::ResourceExhaustedError("the move would cost it its guarantee");
      }
      TW_RETURN_IF_ERROR(ReserveMemory(staffed->plan.memory_bytes));
      auto deployment = std::make_unique<Deployment>(registry_, EpochKey(id_, ++last_epoch_), spec_, *staffed,
                                                     terms_, call_);
      while (!deployment->AllAnswered() && !deployment->FirstRefusal()) TW_RETURN_IF_ERROR(call_->Sleep());
      const std::optional<Deployment::Refusal> refusal = deployment->FirstRefusal();
      if (!refusal) {
        std::move(undo).Cancel();
        booking_.Keep();
        placed_ = true;
        tenancy_->entry.AddTicket(Sha256Hex(deployment->placement().ticket()));
        return deployment;
      }
      refused = refusal->status;
      if (!absl::IsUnavailable(refused) && !absl::IsResourceExhausted(refused)) return refused;
      unwilling.push_back(refusal->worker);
    }
  }

  // A move may need more than the stream had, and is no reason to end it.
  absl::Status ReserveMemory(int64_t bytes) {
    if (!placed_) return tenancy_->lease.Reserve(bytes);
    tenancy_->lease.Assume(bytes);
    return absl::OkStatus();
  }

  // Does without every worker that the client has blamed; failing that, without the last; failing that, none.
  absl::StatusOr<Staffed> ProposeAroundOutages(const Members& unwilling) {
    const Account::Stopwatch stopwatch(terms_.caller.account);
    Members all_blamed = unwilling;
    for (const auto& [member, outage] : outages_) all_blamed.push_back(member);
    Members last_blamed = unwilling;
    last_blamed.push_back(last_blamed_);
    const std::vector<std::string> least = LiveNames(unwilling);
    for (const std::vector<std::string>& avoid : {LiveNames(all_blamed), LiveNames(last_blamed)}) {
      if (avoid == least) continue;
      if (absl::StatusOr<Staffed> staffed = booking_.Propose(avoid); staffed.ok()) return staffed;
    }
    return booking_.Propose(least);
  }

  void Announce(LogLevel level, const std::string& event, bool graceful) {
    std::vector<std::string> names;
    for (const auto& worker : current_->workers()) names.push_back(Quoted(worker->name()));
    Log(level, absl::StrFormat("a stream %s; it runs on %s", event, absl::StrJoin(names, ", ")),
        {.stream = id_, .epoch = current_->epoch()});
    meter_.OnPlaced(current_->placement().plan(), spec_.request.guaranteed, graceful);
    v1::OpenStreamResponse response;
    *response.mutable_placement() = current_->placement();
    response.mutable_placement()->set_graceful(graceful);
    call_->Send(std::move(response));
  }

  const std::shared_ptr<OpenStreamCall> call_;
  Registry& registry_;
  const absl::Duration failover_wait_;
  Activity::StreamMeter& meter_;
  const std::unique_ptr<Tenancy> tenancy_;
  const Terms terms_;
  const std::string& id_ = tenancy_->entry.id();
  const CheckedSpec& spec_ = tenancy_->spec;
  Planning::Booking& booking_ = tenancy_->booking;
  std::unique_ptr<Deployment>& current_ = tenancy_->current;
  bool placed_ = current_ != nullptr;
  bool told_guaranteed_ = spec_.request.guaranteed;
  int last_epoch_ = 0;
  int64_t seen_version_ = -1;
  std::vector<std::unique_ptr<Deployment>>
      retiring_;  // Left gracefully; the client is finishing frames there.
  std::map<std::shared_ptr<Member>, Outage> outages_;
  std::shared_ptr<Member> last_blamed_;
};

}  // namespace

absl::Status ServeOpenStream(const std::shared_ptr<OpenStreamCall>& call, const Caller& caller,
                             const StreamServices& services, Activity::StreamMeter& meter) {
  TW_ASSIGN_OR_RETURN(const v1::OpenStreamRequest first, call->ReceiveFirst());
  if (!first.has_open()) return absl::InvalidArgumentError("the first message must be `open`");
  TW_ASSIGN_OR_RETURN(std::unique_ptr<Tenancy> tenancy, AdmitStream(first.open(), caller, call, services));
  return StreamSession(call, caller, services, std::move(tenancy), meter).Run(first.open().resume().epoch());
}

}  // namespace tilewire::server
