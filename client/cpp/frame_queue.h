// A stream's frames from `Push` to `Next`: admission, batching, replay and the order of results.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "client/cpp/result_tally.h"
#include "client/cpp/stream.h"
#include "client/cpp/stream_inputs.h"
#include "client/cpp/tuning_table.h"

namespace tilewire::client {

// All that is needed to run one camera's frame, and to run it again.
struct Job {
  uint64_t sequence = 0;  // The queue sets it.
  int camera = 0;
  int64_t timestamp = 0;
  absl::Time pushed;
  Buffers inputs;
  std::shared_ptr<const Tunings> tunings;  // May be null.
  int64_t copied_bytes = 0;                // In making `inputs`.
};

struct QueueOptions {
  bool newest_only = false;
  int cameras = 1;
  int slots = 1;  // Of all replicas.
  absl::Duration deadline = absl::InfiniteDuration();
  bool drop_late = false;
  absl::Duration batch_wait = absl::ZeroDuration();
  bool reports_resets = false;  // The graph has a delay, so a change of epoch is a `state_reset`.
};

// A pure state machine: it has no thread, link or clock.
class FrameQueue {
 public:
  // A drop's report holds no pixels, but it is not free, so even a newest-only stream is full at this many.
  static constexpr int kMaxUnreadResults = 10'000;
  // A frame that is lost this often is taken for the cause, and fails.
  static constexpr int kMaxLosses = 5;
  // Batches stop waiting for a camera that has missed this many in a row, until it pushes again.
  static constexpr int kMaxMisses = 3;

  explicit FrameQueue(const QueueOptions& options);

  bool HasRoom(int camera) const;
  bool CanReportDrop() const { return total_.unread < kMaxUnreadResults; }

  // When the job is dropped if it still waits: never, without `drop_late`. One that is pushed later needs no
  // room, only `CanReportDrop`.
  absl::Time ExpiryOf(const Job& job) const;
  absl::Time NextExpiry() const;
  void Expire(absl::Time now);

  // Both return the frame's sequence number. Only a rejected job may have a camera that does not exist.
  uint64_t Push(Job job, absl::Time now);
  uint64_t Reject(Job job, const absl::Status& why, absl::Time now);

  // No more frames will come, so batches wait for none.
  void Finish() { finished_ = true; }
  bool finished() const { return finished_; }

  // When the next batch may leave: in the past if one is ready, and never if nothing can.
  absl::Time NextBatchTime() const;

  // The oldest waiting frame of each camera that has one. Each is then owed a `Complete` or a `Lose`.
  std::vector<Job> TakeBatch();

  // `result` brings the sequence, status, error, outputs, timings and traffic.
  void Complete(FrameResult result, absl::Time now);

  // The frame's workers are gone. It waits to run again, or is dropped if the stream is newest-only.
  void Lose(uint64_t sequence, const absl::Status& why, absl::Time now);

  void FailUnfinished(const absl::Status& why, absl::Time now);

  bool HasResult() const { return !entries_.empty() && entries_.front().result.has_value(); }
  FrameResult PopResult();

  int unfinished() const { return total_.unfinished; }
  bool empty() const { return entries_.empty(); }

  ResultTally& tally() { return tally_; }
  const ResultTally& tally() const { return tally_; }

 private:
  struct Entry {
    Job job;
    absl::Time waiting_since;
    int losses = 0;
    bool taken = false;  // It has, or had, buffers for its outputs.
    std::optional<FrameResult> result;
  };

  struct Load {
    int unfinished = 0;
    int unread = 0;  // With the unfinished ones.

    bool Fits(int slots) const { return unfinished < slots && unread < 2 * slots; }
  };

  struct Camera {
    std::set<uint64_t> waiting;
    Load load;
    int misses = 0;
    int epoch = 0;  // Of the last result that had one.
  };

  Entry& Append(Job job, absl::Time now);
  void End(uint64_t sequence, v1::FrameStatus status, const absl::Status& why, absl::Time now);
  void Count(int camera, int unfinished, int unread);
  void SetTaken(Entry& entry, bool taken);
  bool Exists(int camera) const { return camera >= 0 && camera < options_.cameras; }
  Entry& At(uint64_t sequence) { return entries_[sequence - first_sequence_]; }
  const Entry& At(uint64_t sequence) const { return entries_[sequence - first_sequence_]; }

  const QueueOptions options_;
  std::deque<Entry> entries_;  // Every unread frame, in order.
  uint64_t first_sequence_ = 1;
  std::vector<Camera> cameras_;
  Load total_;
  ResultTally tally_;
  int taken_ = 0;
  bool finished_ = false;
};

}  // namespace tilewire::client
