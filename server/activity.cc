#include "server/activity.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/rpc/convert.h"

namespace tilewire::server {
namespace {

using metrics::kBucketSeconds;

size_t BucketOf(double seconds) {
  return std::ranges::lower_bound(kBucketSeconds, seconds) - kBucketSeconds.begin();
}

bool IsSimulated(const v1::Plan& plan) {
  return std::ranges::any_of(plan.replicas(), [](const v1::Replica& replica) {
    return std::ranges::any_of(replica.tasks(),
                               [](const v1::Task& task) { return task.device().simulated(); });
  });
}

uint64_t Count(const prometheus::Counter& counter) { return static_cast<uint64_t>(counter.Value()); }

// A report is the client's word, and one wild number would spoil a counter for good.
double Credible(uint64_t frames) { return static_cast<double>(std::min<uint64_t>(frames, 10'000'000)); }

}  // namespace

Activity::Activity()
    : admitted_(MakeAdmissions("admitted")),
      refused_(MakeAdmissions("refused")),
      invalid_(MakeAdmissions("invalid")),
      failed_(MakeAdmissions("failed")),
      graceful_moves_(MakeMoves("graceful")),
      failovers_(MakeMoves("failover")),
      abandoned_(catalog_.Counter("streams_abandoned_total", "Streams that ended for want of a worker.")),
      open_time_(catalog_.Histogram("stream_open_seconds", "Verifying, planning and compiling a stream.")),
      frames_{MakeFrames(false, false), MakeFrames(false, true), MakeFrames(true, false),
              MakeFrames(true, true)} {}

prometheus::Counter& Activity::MakeAdmissions(const char* result) {
  return catalog_.Counter("admissions_total", "Requests to open a stream, by their result.",
                          {{"result", result}});
}

prometheus::Counter& Activity::MakeMoves(const char* kind) {
  return catalog_.Counter("stream_moves_total", "New placements of open streams.", {{"kind", kind}});
}

Activity::Frames Activity::MakeFrames(bool guaranteed, bool simulated) {
  const metrics::Labels labels = {{"service", guaranteed ? "guaranteed" : "best_effort"},
                                  {"simulated", metrics::BoolLabel(simulated)}};
  const auto count = [&](const char* status) -> prometheus::Counter& {
    metrics::Labels with_status = labels;
    with_status["status"] = status;
    return catalog_.Counter("frames_total", "Frames by their final status, as clients report it.",
                            with_status);
  };
  return {count("ok"),
          count("late"),
          count("dropped"),
          count("skipped"),
          count("failed"),
          catalog_.Histogram("frame_latency_seconds", "From submitting a frame to its last output.", labels),
          catalog_.Histogram("frame_predicted_latency_seconds",
                             "What the plan predicted for the same frames.", labels)};
}

absl::Status Activity::CountIfRefused(absl::Status status) {
  if (!status.ok()) refused_.Increment();
  return status;
}

v1::Activity Activity::Describe() const {
  v1::Activity activity;
  activity.set_guarantees_held(streams_[kHeld]);
  activity.set_guarantees_lost(streams_[kLost]);
  activity.set_streams(streams_[kNone] + activity.guarantees_held() + activity.guarantees_lost());
  activity.set_admitted(Count(admitted_));
  activity.set_refused(Count(refused_));
  for (const double bound : kBucketSeconds)
    *activity.add_latencies()->mutable_bound() = rpc::ToProto(absl::Seconds(bound));
  activity.add_latencies();
  v1::FrameCounts& total = *activity.mutable_frames();
  for (const Frames& frames : frames_) {
    total.set_ok(total.ok() + Count(frames.ok));
    total.set_late(total.late() + Count(frames.late));
    total.set_dropped(total.dropped() + Count(frames.dropped));
    total.set_skipped(total.skipped() + Count(frames.skipped));
    total.set_failed(total.failed() + Count(frames.failed));
    const prometheus::ClientMetric latency = frames.latency.Collect();
    uint64_t below = 0;
    for (int i = 0; const prometheus::ClientMetric::Bucket& bucket : latency.histogram.bucket) {
      v1::Activity::Bucket& sum = *activity.mutable_latencies(i++);
      sum.set_frames(sum.frames() + bucket.cumulative_count - std::exchange(below, bucket.cumulative_count));
    }
  }
  return activity;
}

metrics::Page Activity::AsPage(std::function<void(metrics::Catalog&)> read) const {
  return catalog_.AsPage([this, read = std::move(read)](metrics::Catalog& now) {
    for (int state = 0; const char* name : {"none", "held", "lost"})
      now.SetGauge("streams", "Open streams, by their guarantee.", streams_[state++], {{"guarantee", name}});
    read(now);
  });
}

void Activity::StreamMeter::OnPlaced(const v1::Plan& plan, bool wants_guarantee, bool graceful) {
  if (frames_ != nullptr) {
    (graceful ? activity_.graceful_moves_ : activity_.failovers_).Increment();
  } else if (!resuming_) {
    activity_.admitted_.Increment();
    activity_.open_time_.Observe(absl::ToDoubleSeconds(absl::Now() - called_));
  } else if (!graceful) {
    activity_.failovers_.Increment();
  }
  if (frames_ == nullptr) SetState(wants_guarantee ? kHeld : kNone);
  frames_ = &activity_.frames_[2 * wants_guarantee + IsSimulated(plan)];
  predicted_seconds_ = absl::ToDoubleSeconds(rpc::FromProto(plan.prediction().latency()));
}

void Activity::StreamMeter::OnGuarantee(bool held) {
  if (state_) SetState(held ? kHeld : kLost);
}

void Activity::StreamMeter::OnResults(const v1::OpenStreamRequest::Results& results) {
  if (frames_ == nullptr) return;
  frames_->ok.Increment(Credible(results.frames().ok()));
  frames_->late.Increment(Credible(results.frames().late()));
  frames_->dropped.Increment(Credible(results.frames().dropped()));
  frames_->skipped.Increment(Credible(results.frames().skipped()));
  frames_->failed.Increment(Credible(results.frames().failed()));

  std::vector<double> buckets(kBucketSeconds.size() + 1);
  double timed = 0;
  double most_seconds = 0;
  for (const auto& [microseconds, frames] : results.latencies_us()) {
    const double seconds = microseconds / 1e6;
    buckets[BucketOf(seconds)] += Credible(frames);
    timed += Credible(frames);
    most_seconds += seconds * Credible(frames);
  }
  const double sum = absl::ToDoubleSeconds(rpc::FromProto(results.latency_sum()));
  frames_->latency.ObserveMultiple(buckets, std::clamp(sum, 0.0, most_seconds));
  std::ranges::fill(buckets, 0);
  buckets[BucketOf(predicted_seconds_)] = timed;
  frames_->predicted_latency.ObserveMultiple(buckets, timed * predicted_seconds_);
}

void Activity::StreamMeter::OnEnd(const absl::Status& status) {
  if (frames_ != nullptr || absl::IsCancelled(status)) return;
  if (absl::IsResourceExhausted(status)) return activity_.refused_.Increment();
  const bool invalid = absl::IsInvalidArgument(status) || absl::IsNotFound(status);
  (invalid ? activity_.invalid_ : activity_.failed_).Increment();
}

void Activity::StreamMeter::SetState(std::optional<Guarantee> state) {
  if (state_) --activity_.streams_[*state_];
  state_ = state;
  if (state_) ++activity_.streams_[*state_];
}

}  // namespace tilewire::server
