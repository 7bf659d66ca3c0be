// Drives the pure planner with the live cluster's workers, samples and clock.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "server/planner/planner.h"
#include "server/registry.h"
#include "server/state_store.h"
#include "server/stream_spec.h"

namespace tilewire::server {

// A plan, and the workers that it names.
struct Staffed {
  planner::Plan plan;
  Members members;
};

// What the planner holds for a stream, and wants of it.
struct Standing {
  bool guaranteed = false;
  std::string reason;                      // For the last change to `guaranteed`.
  std::optional<std::string> move_reason;  // If the stream should move.
};

// Thread-safe. Every decision starts by reading the registry, so a heartbeat never waits for a plan, and no
// plan is made on stale membership. Its lock is taken before the registry's, and is never held while waiting.
class Planning {
 public:
  class Booking;

  // `store` may be null. Reviews begin at once, on a thread of their own.
  Planning(Registry& registry, planner::PlannerOptions options, absl::Duration review_period,
           StateStore* store, const planner::SavedCosts& costs);

  // Closes the registry, and saves the costs a last time.
  ~Planning();

  // A stream that is not admitted is RESOURCE_EXHAUSTED, with a `v1::Refusal`.
  absl::StatusOr<Staffed> Explain(const CheckedSpec& spec);

  std::vector<v1::WorkerInfo> DescribeWorkers();

  // While the books lack streams that are known to run, new plans wait.
  void Hold(bool held);

 private:
  struct Booked {
    std::shared_ptr<CallHandle> owner;
    Standing standing;
  };

  // It waits for the workers' next heartbeats, or the links would be blamed for time that went on computing.
  struct HeldLatency {
    int64_t latency_ns = 0;
    std::set<std::string> unheard;
  };

  void AwaitRelease() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  void CatchUp() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  bool TakeSamples(Member& member) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  void ReleaseLatencies(const std::string& heard) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  void UpdateForeignLoad() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  absl::StatusOr<Staffed> Staff(planner::Decision decision) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  void Review() ABSL_LOCKS_EXCLUDED(mu_);
  void SaveCosts() ABSL_LOCKS_EXCLUDED(mu_);

  Registry& registry_;
  StateStore* const store_;
  absl::Status last_save_;  // The reviewer's.

  absl::Mutex mu_;
  planner::Planner planner_ ABSL_GUARDED_BY(mu_);
  std::map<std::string, std::shared_ptr<Member>> members_ ABSL_GUARDED_BY(mu_);  // Those that it knows.
  std::map<std::string, double> foreign_cores_ ABSL_GUARDED_BY(mu_);
  std::map<planner::StreamId, Booked> streams_ ABSL_GUARDED_BY(mu_);
  std::multimap<planner::StreamId, HeldLatency> latencies_ ABSL_GUARDED_BY(mu_);
  planner::StreamId last_id_ ABSL_GUARDED_BY(mu_) = 0;
  bool unsaved_ ABSL_GUARDED_BY(mu_) = false;
  bool held_ ABSL_GUARDED_BY(mu_) = false;

  std::thread reviewer_;
};

// One stream's place in the planner's books, which it leaves when this is destroyed. For one thread.
class Planning::Booking {
 public:
  // `spec` outlives it. `owner` is woken when the standing changes.
  Booking(Planning& planning, const CheckedSpec& spec, std::shared_ptr<CallHandle> owner)
      : planning_(planning), spec_(spec), owner_(std::move(owner)) {}
  Booking(const Booking&) = delete;
  Booking& operator=(const Booking&) = delete;
  ~Booking();

  // Admits the stream, or moves it if a plan has been kept. Its room is reserved from now, so that streams
  // that open together cannot be given the same. `Keep` or `Undo` follows a success.
  absl::StatusOr<Staffed> Propose(std::vector<std::string> avoid);
  void Keep() { kept_ = true; }
  void Undo();

  // Books and keeps a stream that runs where another coordinator put it.
  absl::StatusOr<Staffed> Adopt(const planner::Chart& chart, bool guaranteed);

  // For one whose place is lost: its first proposal gives up what it must, as a move does.
  void MarkRunning() { running_ = true; }

  // Each wish to move is returned once. Nothing once the owner's call is ending.
  std::optional<Standing> TakeStanding();

  // What frames took on `workers`, which are the kept plan's.
  void ObserveLatency(absl::Duration latency, const Members& workers);

 private:
  absl::StatusOr<Staffed> Open(std::vector<std::string> avoid) ABSL_EXCLUSIVE_LOCKS_REQUIRED(planning_.mu_);
  absl::StatusOr<Staffed> Move(std::vector<std::string> avoid) ABSL_EXCLUSIVE_LOCKS_REQUIRED(planning_.mu_);
  absl::StatusOr<Staffed> Enter(planner::Decision decision) ABSL_EXCLUSIVE_LOCKS_REQUIRED(planning_.mu_);
  void Close() ABSL_EXCLUSIVE_LOCKS_REQUIRED(planning_.mu_);
  void SetGuaranteed(bool guaranteed, std::string reason) ABSL_EXCLUSIVE_LOCKS_REQUIRED(planning_.mu_);

  Planning& planning_;
  const CheckedSpec& spec_;
  const std::shared_ptr<CallHandle> owner_;
  planner::StreamId id_ = 0;
  bool kept_ = false;
  bool running_ = false;
};

}  // namespace tilewire::server
