#pragma once

#include <thread>

#include "absl/functional/function_ref.h"
#include "absl/synchronization/mutex.h"

namespace tilewire::inference {

// A thread that starts the runtimes' threads and processes. They take their priority from it, and not from
// whichever thread first needed them, and a process that is to die with its parent lives as long as it does.
// Thread-safe.
class Steward {
 public:
  Steward() : thread_([this] { Serve(); }) {}

  ~Steward() {
    {
      const absl::MutexLock lock(&mu_);
      stopping_ = true;
    }
    thread_.join();
  }

  // Returns once `task` has run there.
  void Run(absl::FunctionRef<void()> task) {
    const auto idle = [this]() ABSL_SHARED_LOCKS_REQUIRED(mu_) { return task_ == nullptr; };
    const auto done = [&]() ABSL_SHARED_LOCKS_REQUIRED(mu_) { return task_ != &task; };
    const absl::MutexLock lock(&mu_, absl::Condition(&idle));
    task_ = &task;
    mu_.Await(absl::Condition(&done));
  }

 private:
  void Serve() {
    const auto called = [this]() ABSL_SHARED_LOCKS_REQUIRED(mu_) { return stopping_ || task_ != nullptr; };
    const absl::MutexLock lock(&mu_);
    for (mu_.Await(absl::Condition(&called)); !stopping_; mu_.Await(absl::Condition(&called))) {
      (*task_)();
      task_ = nullptr;
    }
  }

  absl::Mutex mu_;
  const absl::FunctionRef<void()>* task_ ABSL_GUARDED_BY(mu_) = nullptr;
  bool stopping_ ABSL_GUARDED_BY(mu_) = false;
  std::thread thread_;
};

}  // namespace tilewire::inference
