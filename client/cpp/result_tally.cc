#include "client/cpp/result_tally.h"

#include <algorithm>
#include <utility>

#include "core/base/arithmetic.h"
#include "core/rpc/convert.h"

namespace tilewire::client {
namespace {

// Rounded up to two significant digits.
uint32_t CoarseMicroseconds(absl::Duration latency) {
  const int64_t nanoseconds =
      absl::ToInt64Nanoseconds(std::clamp(latency, absl::ZeroDuration(), absl::Hours(1)));
  int64_t step = 1000;
  while (nanoseconds > 100 * step) step *= 10;
  return static_cast<uint32_t>(CeilDiv(nanoseconds, step) * step / 1000);
}

}  // namespace

void ResultTally::Add(v1::FrameStatus status, absl::Duration latency, absl::Time now) {
  if (due_ == absl::InfiniteFuture()) due_ = now + kPeriod;
  v1::FrameCounts& frames = *results_.mutable_frames();
  switch (status) {
    case v1::FRAME_STATUS_OK: frames.set_ok(frames.ok() + 1); break;
    case v1::FRAME_STATUS_LATE: frames.set_late(frames.late() + 1); break;
    case v1::FRAME_STATUS_DROPPED: return frames.set_dropped(frames.dropped() + 1);
    case v1::FRAME_STATUS_SKIPPED: return frames.set_skipped(frames.skipped() + 1);
    default: return frames.set_failed(frames.failed() + 1);
  }
  ++(*results_.mutable_latencies_us())[CoarseMicroseconds(latency)];
  latency_sum_ += latency;
}

std::optional<v1::OpenStreamRequest::Results> ResultTally::Take() {
  if (std::exchange(due_, absl::InfiniteFuture()) == absl::InfiniteFuture()) return std::nullopt;
  *results_.mutable_latency_sum() = rpc::ToProto(std::exchange(latency_sum_, {}));
  return std::exchange(results_, {});
}

}  // namespace tilewire::client
