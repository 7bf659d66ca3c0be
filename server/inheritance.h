// The streams that an earlier coordinator placed. Workers report them as they join; each is booked again once
// all of its workers have, and waits here until its client calls or its workers free it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "core/base/crypto.h"
#include "server/accounts.h"
#include "server/tenancy.h"

namespace tilewire::server {

// Thread-safe. Its lock is taken before the planning's.
class Inheritance {
 public:
  Inheritance(Registry& registry, Planning& planning, Roster& roster, const Accounts& accounts);
  ~Inheritance();

  // Tells this coordinator's records from those of others.
  const std::string& run() const { return run_; }

  // Call it before the worker is registered, so that no plan is made in between. Returns whether any of its
  // streams will be taken over. If so, the rest lose their guarantees.
  bool Receive(const cluster::v1::JoinRequest& first);

  // Returns once the streams reported so far are booked or given up.
  void AwaitReports() const;

  // Whether the stream is booked, or all workers that will report it should have by now.
  bool Settled(const std::string& id) const;

  // Hands a stream to its client's new call. Null unless that epoch of it waits here.
  std::unique_ptr<Tenancy> Claim(const EpochKey& key, std::shared_ptr<CallHandle> call);

 private:
  class Proxy;

  struct Report {
    std::optional<cluster::v1::StreamRecord> record;
    bool guaranteed = true;
    std::map<std::string, std::string> instance_of_worker;
    absl::Time deadline;
  };

  struct Orphan {
    std::shared_ptr<Proxy> proxy;
    std::unique_ptr<Tenancy> tenancy;
  };

  void Run() ABSL_LOCKS_EXCLUDED(mu_);
  Members Reporters(const Report& report) const;
  bool Complete(const Report& report) const;
  void Settle(const EpochKey& key, const Report& report) ABSL_LOCKS_EXCLUDED(mu_);
  absl::StatusOr<Orphan> Adopt(const EpochKey& key, const Report& report);
  void TendOrphans() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);

  Registry& registry_;
  Planning& planning_;
  Roster& roster_;
  const Accounts& accounts_;
  const std::string run_ = RandomToken();
  const absl::Time started_ = absl::Now();

  mutable absl::Mutex mu_;
  std::map<EpochKey, Report, std::greater<>> reports_ ABSL_GUARDED_BY(mu_);  // A stream's newest epoch first.
  std::map<std::string, Orphan> orphans_ ABSL_GUARDED_BY(mu_);
  bool holding_ ABSL_GUARDED_BY(mu_) = false;  // No plan is made while reports are open.
  bool stopping_ ABSL_GUARDED_BY(mu_) = false;

  std::thread thread_;
};

}  // namespace tilewire::server
