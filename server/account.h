#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "server/call.h"
#include "server/coordinator.h"

namespace tilewire::server {

// What one client has in use, held against its limits. Past one is RESOURCE_EXHAUSTED. Thread-safe.
class Account {
 public:
  class Lease;
  class Stopwatch;
  class Visit;

  enum Door { kDirect, kGateway, kDoors };

  // The name is empty for the one account of a coordinator without tokens.
  Account(std::string name, ClientLimits limits) : name_(std::move(name)), limits_(limits) {}

  const std::string& name() const { return name_; }
  const ClientLimits& limits() const { return limits_; }

  absl::Status PastLimit(const std::string& limit, const std::string& remedy) const;

  // Compile time is known only afterwards, so a client may overdraw, and is then refused until the debt has
  // drained at the rate of its limit a minute.
  absl::Status CheckCompileTime(absl::Time now);
  void SpendCompileTime(absl::Duration time, absl::Time now);

 private:
  struct Claim {
    std::shared_ptr<CallHandle> owner;
    int64_t memory_bytes = 0;
  };

  absl::Status PastStreamLimit() const;
  void Drain(absl::Time now) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);

  const std::string name_;
  const ClientLimits limits_;

  absl::Mutex mu_;
  std::list<Claim> claims_ ABSL_GUARDED_BY(mu_);
  std::array<int64_t, kDoors> visits_ ABSL_GUARDED_BY(mu_){};
  absl::Duration debt_ ABSL_GUARDED_BY(mu_);
  absl::Time drained_ ABSL_GUARDED_BY(mu_);
};

// One stream's place in an account. It stops counting once its owner is interrupted, so that a client that
// closes one stream and opens the next does not find the first in its way.
class Account::Lease {
 public:
  Lease(Account& account, std::shared_ptr<CallHandle> owner);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease();

  Account& account() const { return account_; }

  // Of streams that open together, the first are let in.
  absl::Status CheckStreams() const;

  // Replaces what it held, unless that fails.
  absl::Status Reserve(int64_t memory_bytes);

  // For a stream that already runs, whatever the limit is now.
  void Assume(int64_t memory_bytes);

 private:
  Account& account_;
  std::list<Claim>::iterator claim_;
};

// A call that has a stream or may get one. It holds threads and memory even while it is silent, so a client
// with a limit on streams has only so many.
class Account::Visit {
 public:
  Visit(Account& account, Door door);
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit();

  const absl::Status& status() const { return status_; }

 private:
  Account& account_;
  const Door door_;
  absl::Status status_;
};

// Spends the processor time that this thread uses while it exists.
class Account::Stopwatch {
 public:
  explicit Stopwatch(Account& account);
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch();

 private:
  Account& account_;
  const std::chrono::nanoseconds start_;
};

}  // namespace tilewire::server
