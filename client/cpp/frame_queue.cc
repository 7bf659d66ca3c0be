#include "client/cpp/frame_queue.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/status_macros.h"

namespace tilewire::client {
namespace {

absl::Status Expired() {
  return absl::DeadlineExceededError("its deadline passed while it waited in the client");
}

}  // namespace

FrameQueue::FrameQueue(const QueueOptions& options) : options_(options), cameras_(options.cameras) {}

bool FrameQueue::HasRoom(int camera) const {
  if (options_.newest_only) return CanReportDrop();
  // Each camera has a share of its own, so that a fast one cannot crowd the others out of their batches.
  return total_.Fits(options_.slots * options_.cameras) ||
         (Exists(camera) && cameras_[camera].load.Fits(options_.slots));
}

absl::Time FrameQueue::ExpiryOf(const Job& job) const {
  return options_.drop_late ? job.pushed + options_.deadline : absl::InfiniteFuture();
}

absl::Time FrameQueue::NextExpiry() const {
  absl::Time next = absl::InfiniteFuture();
  if (!options_.drop_late) return next;
  for (const Camera& camera : cameras_) {
    if (!camera.waiting.empty()) next = std::min(next, ExpiryOf(At(*camera.waiting.begin()).job));
  }
  return next;
}

void FrameQueue::Expire(absl::Time now) {
  if (!options_.drop_late) return;
  for (const Camera& camera : cameras_) {
    while (!camera.waiting.empty() && ExpiryOf(At(*camera.waiting.begin()).job) <= now) {
      End(*camera.waiting.begin(), v1::FRAME_STATUS_DROPPED, Expired(), now);
    }
  }
}

uint64_t FrameQueue::Push(Job job, absl::Time now) {
  Camera& camera = cameras_[job.camera];
  Entry& entry = Append(std::move(job), now);
  if (ExpiryOf(entry.job) <= now) {
    End(entry.job.sequence, v1::FRAME_STATUS_DROPPED, Expired(), now);
    return entry.job.sequence;
  }
  if (options_.newest_only && !camera.waiting.empty()) {
    const uint64_t replaced = *camera.waiting.begin();
    entry.waiting_since = At(replaced).waiting_since;  // Or a fast camera would hold the timer back for ever.
    End(replaced, v1::FRAME_STATUS_DROPPED, absl::AbortedError("a newer frame replaced it"), now);
  }
  camera.waiting.insert(entry.job.sequence);
  camera.misses = 0;
  return entry.job.sequence;
}

uint64_t FrameQueue::Reject(Job job, const absl::Status& why, absl::Time now) {
  const uint64_t sequence = Append(std::move(job), now).job.sequence;
  End(sequence, v1::FRAME_STATUS_FAILED, why, now);
  return sequence;
}

absl::Time FrameQueue::NextBatchTime() const {
  // `Push` does not hold a newest-only stream back, so this is what bounds the outputs that nobody reads.
  if (options_.newest_only && taken_ >= 2 * options_.slots * options_.cameras) return absl::InfiniteFuture();
  absl::Time oldest = absl::InfiniteFuture();
  bool whole = true;
  for (const Camera& camera : cameras_) {
    if (!camera.waiting.empty()) {
      oldest = std::min(oldest, At(*camera.waiting.begin()).waiting_since);
    } else if (camera.misses < kMaxMisses) {
      whole = false;
    }
  }
  if (oldest == absl::InfiniteFuture()) return oldest;
  return whole || finished_ ? absl::InfinitePast() : oldest + options_.batch_wait;
}

std::vector<Job> FrameQueue::TakeBatch() {
  std::vector<Job> batch;
  for (Camera& camera : cameras_) {
    if (camera.waiting.empty()) {
      camera.misses = std::min(camera.misses + 1, kMaxMisses);
      continue;
    }
    Entry& entry = At(camera.waiting.extract(camera.waiting.begin()).value());
    SetTaken(entry, true);
    batch.push_back(entry.job);
  }
  return batch;
}

void FrameQueue::Complete(FrameResult result, absl::Time now) {
  Entry& entry = At(result.sequence);
  TW_CHECK(!entry.result);
  Job& job = entry.job;
  result.camera = job.camera;
  result.timestamp = job.timestamp;
  result.pushed = job.pushed;
  result.latency = now - job.pushed;
  if (result.status == v1::FRAME_STATUS_OK && result.latency > options_.deadline) {
    result.status = v1::FRAME_STATUS_LATE;
  }
  tally_.Add(result.status, result.latency, now);
  entry.result = std::move(result);
  job.inputs.clear();
  job.tunings.reset();
  Count(job.camera, -1, 0);
}

void FrameQueue::Lose(uint64_t sequence, const absl::Status& why, absl::Time now) {
  Entry& entry = At(sequence);
  SetTaken(entry, false);
  if (options_.newest_only) {
    End(sequence, v1::FRAME_STATUS_DROPPED, why, now);
  } else if (++entry.losses == kMaxLosses) {
    End(sequence, v1::FRAME_STATUS_FAILED,
        WithContext(why, absl::StrFormat("the frame was lost with its workers %d times", kMaxLosses)), now);
  } else {
    cameras_[entry.job.camera].waiting.insert(sequence);
  }
}

void FrameQueue::FailUnfinished(const absl::Status& why, absl::Time now) {
  for (const Entry& entry : entries_) {
    if (!entry.result) End(entry.job.sequence, v1::FRAME_STATUS_FAILED, why, now);
  }
}

FrameResult FrameQueue::PopResult() {
  Entry& entry = entries_.front();
  FrameResult result = *std::move(entry.result);
  if (options_.reports_resets && result.epoch != 0) {
    const int before = std::exchange(cameras_[result.camera].epoch, result.epoch);
    result.state_reset = before != 0 && before != result.epoch;
  }
  SetTaken(entry, false);
  Count(result.camera, 0, -1);
  entries_.pop_front();
  ++first_sequence_;
  return result;
}

FrameQueue::Entry& FrameQueue::Append(Job job, absl::Time now) {
  job.sequence = first_sequence_ + entries_.size();
  Count(job.camera, 1, 1);
  return entries_.emplace_back(Entry{.job = std::move(job), .waiting_since = now});
}

void FrameQueue::End(uint64_t sequence, v1::FrameStatus status, const absl::Status& why, absl::Time now) {
  if (const int camera = At(sequence).job.camera; Exists(camera)) cameras_[camera].waiting.erase(sequence);
  Complete({.sequence = sequence, .status = status, .error = why}, now);
}

void FrameQueue::Count(int camera, int unfinished, int unread) {
  for (Load* load : {&total_, Exists(camera) ? &cameras_[camera].load : nullptr}) {
    if (load == nullptr) continue;
    load->unfinished += unfinished;
    load->unread += unread;
  }
}

void FrameQueue::SetTaken(Entry& entry, bool taken) { taken_ += taken - std::exchange(entry.taken, taken); }

}  // namespace tilewire::client
