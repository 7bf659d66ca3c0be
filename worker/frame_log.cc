#include "worker/frame_log.h"

#include <algorithm>

#include "core/rpc/convert.h"

namespace tilewire::worker {
namespace {

constexpr int kMaxTracedStrips = 16'384;  // Keeps `FrameDone` within the link's message limit.

google::protobuf::Duration ToProto(Clock::duration duration) {
  return rpc::ToProto(absl::FromChrono(duration));
}

FrameReport::Outcome OutcomeOf(const v1::Status& failure) {
  switch (static_cast<absl::StatusCode>(failure.code())) {
    case absl::StatusCode::kCancelled: return FrameReport::kAbandoned;
    case absl::StatusCode::kDeadlineExceeded: return FrameReport::kExpired;
    default: return FrameReport::kFailed;
  }
}

}  // namespace

void FrameLog::KeepStrips() { strips_to_keep_ = kMaxTracedStrips; }

void FrameLog::AddStrip(int task, int camera, const StripReport& report) {
  TaskLog& log = tasks_[task];
  log.first_start = std::min(log.first_start, report.start);
  log.last_end = std::max(log.last_end, report.end);
  log.compute += report.end - report.start;
  if (strips_to_keep_ == 0) return;
  --strips_to_keep_;
  v1::TaskTiming::Strip& strip = *log.timing.add_strips();
  strip.set_camera(camera);
  strip.set_begin(report.steps.begin);
  strip.set_end(report.steps.end);
  strip.set_thread(report.thread);
  *strip.mutable_start() = ToProto(report.start - begun_);
  *strip.mutable_duration() = ToProto(report.end - report.start);
}

void FrameLog::MoveTo(v1::FrameDone& done) {
  for (size_t task = 0; task < tasks_.size(); ++task) {
    TaskLog& log = tasks_[task];
    if (log.first_start > log.last_end) continue;  // It never ran.
    v1::TaskTiming& timing = *done.add_timings() = std::move(log.timing);
    timing.set_part(deployment_.parts[deployment_.tasks[task].part].plan_index);
    timing.set_worker(deployment_.parties[kSelf].name());
    *timing.mutable_wait() = ToProto(log.first_start - begun_);
    *timing.mutable_compute() = ToProto(log.compute);
    *timing.mutable_finish() = ToProto(log.last_end - begun_);
  }
  done.mutable_traffic()->set_copied_bytes(copied_bytes_);
  done.mutable_traffic()->set_shared_bytes(shared_bytes_);
}

void FrameLog::AddReceived(v1::LinkKind link, const ImageSpec& rows) {
  (link == v1::LINK_KIND_GRPC ? received_.grpc : received_.shared_memory) +=
      static_cast<int64_t>(rows.PackedBytes());
  last_rows_ = Clock::now();
  if (!first_rows_) first_rows_ = last_rows_;
}

FrameReport FrameLog::Report(const v1::FrameDone& done) const {
  FrameReport report{.received = received_, .transfer = last_rows_ - begun_};
  for (const v1::FrameDone::Failure& failure : done.failures())
    report.outcome = std::max(report.outcome, OutcomeOf(failure.status()));
  for (const TaskLog& log : tasks_) {
    if (log.first_start > log.last_end) continue;
    const Clock::duration wait = std::max(log.first_start - first_rows_.value_or(begun_), Clock::duration());
    if (!report.queue || wait < *report.queue) report.queue = wait;
    report.compute += log.compute;
  }
  return report;
}

}  // namespace tilewire::worker
