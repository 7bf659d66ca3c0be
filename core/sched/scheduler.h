// The order of work on one worker: streams, their frames and the frames' jobs. Pure, so that a live worker
// and the simulator run the same code. Times are on any one clock that does not go back.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "core/sched/contract.h"
#include "core/sched/run_queue.h"
#include "core/sched/token_bucket.h"

namespace tilewire::sched {

using StreamId = uint64_t;
using FrameId = uint64_t;

// The order within each class. Guaranteed work always runs before best-effort work.
enum class Order { kEarliestDeadline, kFirstCome };

// A task's share of its stream's deadline, from the frame's start. Work whose input comes before its release
// is not held back: its deadline stays where it is, so starting early takes nothing from anyone. Input that
// comes after it moves the deadline back by as much, so that the delay is not made up at the cost of others.
struct Window {
  int64_t release_ns = 0;
  int64_t deadline_ns = 0;  // 0 for the stream's.

  // Whether the task shares the window of those that feed it on this worker. Their input moves its deadline,
  // and their output does not.
  bool follows() const { return deadline_ns > 0 && release_ns == deadline_ns; }
};

struct JobSpec {
  RowRange steps;
  Cut cut;  // With `step_ns` set, for strips to be bounded and for drops to be foreseen.
  Window window;
  int64_t after_ns = 0;  // Predicted time from the job's end to the frame's arrival at the client.
};

// A frame beyond its stream's rate waits as best-effort work. Tokens go to the oldest frame that waits, so a
// stream's frames start in order.
class Scheduler {
 public:
  Scheduler(Order order, int threads);

  StreamId AddStream(const Contract& contract);

  // For the frames that have no token yet. Does nothing to a stream without a period and a deadline.
  void SetGuaranteed(StreamId stream, bool guaranteed);

  bool HasGuarantees() const;

  // Its frames must have ended.
  void RemoveStream(StreamId stream);

  // `start_ns` is when the client submitted the frame: `now_ns` less its age.
  FrameId BeginFrame(StreamId stream, int64_t start_ns, int64_t now_ns);

  // Its jobs must have been removed.
  void EndFrame(FrameId frame);

  // Whether the frame has a token, and so runs as guaranteed work. It asks for one with its first job.
  bool IsGuaranteed(FrameId frame) const { return frames_.at(frame).guaranteed; }

  // No step is ready yet.
  JobId AddJob(FrameId frame, const JobSpec& spec, int64_t now_ns);

  // As in `RunQueue`. `Take` needs no timer: call it whenever a thread is free and `HasWork`.
  void SetReady(JobId job, int end, int64_t now_ns);
  void Cancel(JobId job) { queue_.Cancel(job); }
  bool HasWork() const { return queue_.HasWork(); }
  JobId MostUrgent() const { return queue_.MostUrgent(); }
  std::optional<Strip> Take(int64_t now_ns);
  std::optional<Strip> TakeFrom(JobId job);
  int Finish(const Strip& strip) { return queue_.Finish(strip); }
  bool IsOver(JobId job) const { return queue_.IsOver(job); }
  void Remove(JobId job);

  // The frames of `drop_late` streams that can no longer be on time, each reported once. The caller cancels
  // their jobs and ends them. Call it before `Take`, and at `NextExpiryNs`.
  std::vector<FrameId> Expire(int64_t now_ns);

  // `kNever` if no frame can expire. Beginning a frame or adding a job may bring it forward.
  int64_t NextExpiryNs() const { return expiries_.empty() ? kNever : expiries_.begin()->first; }

 private:
  struct Stream {
    Contract contract;
    TokenBucket bucket;
    std::vector<FrameId> waiting;  // For a token, oldest first.
    uint64_t idle_spells = 0;      // The scheduler's count when this bucket was last used.
  };

  struct Frame {
    StreamId stream = 0;
    int64_t start_ns = 0;
    int64_t arrival_ns = 0;
    std::optional<int64_t> release_ns;  // Of its first job.
    bool guaranteed = false;
    int64_t token_ns = 0;  // If guaranteed: what its windows count from.
    int64_t fed_ns = 0;    // The latest input to a job that does not follow, less that job's release.
    int64_t expiry_ns = kNever;
    bool expired = false;
    absl::InlinedVector<JobId, 2> jobs;
  };

  struct Job {
    FrameId frame = 0;
    JobSpec spec;
    int64_t input_ns = 0;  // When it last got input.
    bool begun = false;
  };

  void AskForToken(FrameId id, int64_t now_ns);
  void StopWaiting(FrameId id);
  void GrantTokens(StreamId id, int64_t now_ns);
  Priority PriorityOf(const Frame& frame, const Job& job) const;
  void UpdateExpiry(FrameId id);

  Order order_;
  int threads_;
  RunQueue queue_;
  uint64_t last_id_ = 0;
  uint64_t idle_spells_ = 0;
  int streams_with_deadline_ = 0;
  absl::flat_hash_map<StreamId, Stream> streams_;
  absl::flat_hash_map<FrameId, Frame> frames_;
  absl::flat_hash_map<JobId, Job> jobs_;
  std::set<std::pair<int64_t, StreamId>> next_tokens_;  // Of the streams that have a frame waiting.
  std::set<std::pair<int64_t, FrameId>> expiries_;
};

}  // namespace tilewire::sched
