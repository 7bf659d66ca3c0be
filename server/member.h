#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "server/account.h"
#include "server/call.h"
#include "server/foreign_load.h"
#include "server/planner/cost_model.h"
#include "tilewire/cluster/v1/cluster.pb.h"

namespace tilewire::server {

using JoinCall = Call<cluster::v1::JoinRequest, cluster::v1::JoinResponse>;

// A stream's id and one of its epochs.
using EpochKey = std::pair<std::string, int>;

// Null for a CPU worker.
absl::StatusOr<std::shared_ptr<const device::Accelerator>> AcceleratorOf(
    const cluster::v1::JoinRequest& first);

// The coordinator's view of one worker, from when it joins until it is lost. Thread-safe, and nothing here
// waits for the worker unless its name says so.
class Member {
 public:
  Member(const cluster::v1::JoinRequest& first, std::shared_ptr<JoinCall> call);

  const v1::WorkerEndpoint& endpoint() const { return endpoint_; }
  const std::string& name() const { return endpoint_.name(); }
  v1::WorkerInfo info() const;
  const planner::Worker& ForPlanner() const { return abilities_; }
  std::vector<std::string> models() const;  // As it last said.
  const std::vector<v1::OpInfo>& plugin_ops() const { return plugin_ops_; }
  const v1::OpInfo* FindPluginOp(const std::string& name) const;  // Null if it has none of that name.
  CoreUse core_use() const;
  std::vector<uint64_t> designs() const;
  bool draining() const;
  bool lost() const;
  bool Keeps(const std::string& stream_id) const;  // Whether it still runs one that it joined with.

  // Sends an order, and wakes `owner` when `Answer` has something to say. `Release` must follow. `payer`
  // bears the compile time even if that comes first.
  void Deploy(cluster::v1::Deploy order, std::shared_ptr<CallHandle> owner, Account& payer);
  std::optional<absl::Status> Answer(const EpochKey& key) const;
  void SetGuarantee(const EpochKey& key, bool guaranteed);
  void Release(const EpochKey& key);

  // Returns true if the worker has just begun to drain.
  bool OnHeartbeat(const cluster::v1::Heartbeat& heartbeat);
  void OnDeployed(const cluster::v1::Deployed& deployed);
  void OnAnswer(uint64_t id, const cluster::v1::JoinRequest& answer);  // To a `Validate` or a `Trial`.

  // The samples that have come since the last call, or nothing if no heartbeat has.
  std::optional<std::vector<planner::CostSample>> TakeSamples();

  // The same process has called again. Orders that the old call left unanswered fail.
  void Reconnect(std::shared_ptr<JoinCall> call);

  // Gives the worker up, unless it has reconnected since `call`. Returns whether it did.
  bool MarkLost(const JoinCall& call);

  // Each also returns when the worker is lost.
  absl::StatusOr<v1::ValidateNodeResponse> WaitForVerdict(const v1::ValidateNodeRequest& request);
  absl::StatusOr<v1::DeviceUse> WaitForTrial(const v1::Graph& part);
  void WaitForHeartbeat(absl::Duration timeout) const;
  void WaitForReconnection(const JoinCall& old_call, absl::Duration timeout) const;

 private:
  struct Order {
    std::shared_ptr<CallHandle> owner;
    std::optional<absl::Status> answer;
  };

  struct Reading {
    absl::Time when;
    absl::Duration busy_time;

    double BusyCoresSince(const Reading& earlier) const {
      return absl::FDivDuration(busy_time - earlier.busy_time, when - earlier.when);
    }
  };

  void RecordLoad(const cluster::v1::Heartbeat& heartbeat) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  absl::StatusOr<cluster::v1::JoinRequest> Ask(uint64_t id, cluster::v1::JoinResponse question,
                                               const char* work);
  void Send(cluster::v1::JoinResponse message) ABSL_LOCKS_EXCLUDED(mu_);

  const v1::WorkerEndpoint endpoint_;
  const planner::Worker abilities_;
  const std::vector<v1::OpInfo> plugin_ops_;

  mutable absl::Mutex mu_;
  v1::WorkerInfo info_ ABSL_GUARDED_BY(mu_);
  std::shared_ptr<JoinCall> call_ ABSL_GUARDED_BY(mu_);  // Null once the worker is lost.
  std::vector<uint64_t> designs_ ABSL_GUARDED_BY(mu_);
  std::vector<std::string> passing_warnings_ ABSL_GUARDED_BY(mu_);
  int64_t heartbeats_ ABSL_GUARDED_BY(mu_) = 0;
  std::map<EpochKey, Order> orders_ ABSL_GUARDED_BY(mu_);     // Deployed and not yet released.
  std::deque<Reading> readings_ ABSL_GUARDED_BY(mu_);         // From the last few heartbeats, oldest first.
  std::map<EpochKey, Account*> payers_ ABSL_GUARDED_BY(mu_);  // Of orders that are unanswered.
  std::set<std::string> kept_streams_ ABSL_GUARDED_BY(mu_);
  double other_cores_ ABSL_GUARDED_BY(mu_) = 0;
  std::optional<std::vector<planner::CostSample>> samples_ ABSL_GUARDED_BY(mu_);
  std::map<uint64_t, std::optional<cluster::v1::JoinRequest>> answers_
      ABSL_GUARDED_BY(mu_);  // Those awaited.
  std::atomic<uint64_t> last_question_ = 0;
};

}  // namespace tilewire::server
