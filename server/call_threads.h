#pragma once

#include <functional>
#include <memory>
#include <set>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "core/base/thread_group.h"
#include "server/call.h"

namespace tilewire::server {

// For each of: clients' streaming calls, their other calls, and workers.
int MaxOpenCalls();

// Owns the threads that serve streaming calls, one each. Thread-safe.
class CallThreads {
 public:
  // RESOURCE_EXHAUSTED if there are too many calls, and the reason for stopping after `Stop`.
  absl::Status Start(const std::shared_ptr<CallHandle>& call, std::function<void()> body);

  // Interrupts every call with `why`.
  void Stop(const absl::Status& why);
  void Join() { threads_.Join(); }

 private:
  const size_t max_calls_ = MaxOpenCalls();

  absl::Mutex mu_;
  std::set<std::shared_ptr<CallHandle>> calls_ ABSL_GUARDED_BY(mu_);
  absl::Status stopped_ ABSL_GUARDED_BY(mu_);

  ThreadGroup threads_;
};

}  // namespace tilewire::server
