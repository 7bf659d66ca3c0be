// The threads that run compiled kernels, a strip at a time.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <thread>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "core/sched/scheduler.h"
#include "kernels/passes/backend.h"

namespace tilewire::worker {

using Clock = std::chrono::steady_clock;

// Working memory for `Executable::Run`. It grows when it must, and never shrinks.
class Scratch {
 public:
  std::span<std::byte> Reserve(size_t bytes);

 private:
  struct alignas(kScratchAlignment) Line {
    std::byte bytes[kScratchAlignment];
  };
  std::vector<Line> lines_;
};

struct StripReport {
  RowRange steps;
  int done = 0;  // All steps before this one are computed. Reports may overtake each other.
  int thread = 0;
  Clock::time_point start;
  Clock::time_point end;
  std::chrono::nanoseconds busy{};  // The thread's CPU time, and that of what it waited for.
  absl::Status failure;             // Of this strip or an earlier one, after which `done` means nothing.
};

// Called on compute threads, with no lock held. It must not block, and may call the pool.
class JobObserver {
 public:
  virtual ~JobObserver() = default;
  virtual void OnStrip(const StripReport& report) = 0;

  // The last call: the job is finished or cancelled, and nothing touches its buffers any more.
  virtual void OnEnd() = 0;
};

// Called with no lock held. It must not block, and may call the pool.
class StreamObserver {
 public:
  virtual ~StreamObserver() = default;

  // The frame can no longer be on time. Its jobs go on until they are cancelled. It may have ended since.
  virtual void OnExpired(sched::FrameId frame) = 0;
};

// All that it points to must last until the job ends.
struct Job {
  const Executable* executable = nullptr;
  FrameArgs frame;
  RowRange steps;  // Not empty.
  sched::Cut cut;
  sched::FrameId owner = 0;  // From `BeginFrame`. Without one, it is best-effort work with no deadline.
  sched::Window window;
  int64_t after_ns = 0;  // As in `sched::JobSpec`.
  JobObserver* observer = nullptr;
};

// Thread-safe. At most `threads` strips run at once, each with scratch memory of its own.
class ComputePool {
 public:
  explicit ComputePool(int threads, sched::Order order = sched::Order::kEarliestDeadline);

  // Every job must have ended.
  ~ComputePool();

  int threads() const { return static_cast<int>(seats_.size()); }

  // Computes a whole frame and returns when it is done. The caller stands in for one of the threads.
  void Run(const Executable& executable, const FusedKernel& kernel, const FrameArgs& frame);

  // These are as in `sched::Scheduler`. `RemoveStream` returns once the observer is called no more.
  sched::StreamId AddStream(const sched::Contract& contract, StreamObserver& observer);
  void SetGuaranteed(sched::StreamId stream, bool guaranteed);
  bool HasGuarantees() const;
  void RemoveStream(sched::StreamId stream);
  sched::FrameId BeginFrame(sched::StreamId stream, std::chrono::nanoseconds age);
  void EndFrame(sched::FrameId frame);

  // The steps before `ready_end` have their input.
  sched::JobId Submit(const Job& job, int ready_end);

  // Does nothing to a job that has ended.
  void SetReady(sched::JobId job, int ready_end);

  // For jobs of one `BatchExecutable` that were submitted with no step ready. Those that have not ended run
  // in one call, while no other strip does. A call that takes far longer than predicted, as when a helper
  // process hangs, loses that right and has its thread replaced.
  void StartBatch(std::span<const sched::JobId> jobs);

  // True if that ended the job at once, in which case `OnEnd` is not called.
  bool Cancel(sched::JobId job);

  // Frees the scratch memory that is not in use.
  void ReleaseScratch();

  // The CPU time of all strips so far.
  std::chrono::nanoseconds busy_time() const;

 private:
  struct Entry {
    Job job;                   // Without an observer if a caller of `Run` waits for it.
    sched::FrameId frame = 0;  // Its owner, or one of its own.
    int users = 0;             // Threads that are running a strip of it or reporting one.
    absl::Status failure;
    std::vector<sched::JobId> batch;  // Those that it runs with, and itself.
  };

  struct Watch {
    StreamObserver* observer = nullptr;
    int calls = 0;  // Those that are in progress.
  };

  void Work();
  void WatchDeadlines();
  void RearmTimer() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  bool CanRun() const ABSL_SHARED_LOCKS_REQUIRED(mu_);
  sched::JobId Add(const Job& job, int ready_end) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  bool RemoveIfOver(sched::JobId job) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  void WakeHelper() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);

  void AbandonBatch() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);

  // These drop the lock for a while. The first two return whether the strip was for a caller of `Run`.
  bool RunStrip() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  bool EndStrip(const sched::Strip& strip, StripReport report) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  void RunBatch(const sched::Strip& first) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  bool SpinUntilChange() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  void ReportExpired() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);

  std::vector<Scratch> seats_;         // Each belongs to whoever took its index from `free_seats_`.
  std::vector<std::thread> threads_;   // Grows only under the lock, and not while stopping.
  std::atomic<uint64_t> changes_ = 0;  // Relaxed: only a hint to spinning threads, which then take the lock.

  mutable absl::Mutex mu_;
  absl::CondVar work_came_;
  absl::CondVar run_ended_;
  absl::CondVar expiry_moved_;
  absl::CondVar call_ended_;
  sched::Scheduler queue_ ABSL_GUARDED_BY(mu_);
  const sched::StreamId plain_stream_;  // Of the jobs without an owner.
  absl::flat_hash_map<sched::StreamId, Watch> watches_ ABSL_GUARDED_BY(mu_);
  absl::flat_hash_map<sched::FrameId, sched::StreamId> frames_ ABSL_GUARDED_BY(mu_);
  int64_t timer_ns_ ABSL_GUARDED_BY(mu_) = sched::kNever;  // When `WatchDeadlines` will next wake.
  std::chrono::nanoseconds busy_time_ ABSL_GUARDED_BY(mu_){};
  absl::flat_hash_map<sched::JobId, Entry> jobs_ ABSL_GUARDED_BY(mu_);
  std::vector<int> free_seats_ ABSL_GUARDED_BY(mu_);
  int spinning_ ABSL_GUARDED_BY(mu_) = 0;    // Pool threads that will see new work without being woken.
  int strips_out_ ABSL_GUARDED_BY(mu_) = 0;  // Running or being reported. Batches do not count.
  int64_t last_strip_ns_ ABSL_GUARDED_BY(mu_) = 0;  // When one last began.
  sched::JobId batch_ ABSL_GUARDED_BY(mu_) = 0;     // Of the batch that has all the threads, if one does,
  int64_t batch_due_ns_ ABSL_GUARDED_BY(mu_) = sched::kNever;  // and when it is abandoned.
  int spare_threads_ ABSL_GUARDED_BY(mu_) = 0;  // Left over from abandoned batches that have ended.
  bool stopping_ ABSL_GUARDED_BY(mu_) = false;
};

}  // namespace tilewire::worker
