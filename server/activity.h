// What a coordinator's streams have done. It is always counted, since `tilewire status` shows it too. No
// series is named after a stream, a graph or a client, so their number is fixed.
#pragma once

#include <array>
#include <atomic>
#include <optional>

#include "absl/status/status.h"
#include "absl/time/clock.h"
#include "core/metrics/catalog.h"
#include "tilewire/v1/vision_graph.pb.h"

namespace tilewire::server {

// Thread-safe.
class Activity {
 public:
  class StreamMeter;

  Activity();

  v1::Activity Describe() const;

  // For a limit that stops a call before it asks for its stream. Returns `status`.
  absl::Status CountIfRefused(absl::Status status);

  // `read` adds what else is read at each scrape.
  metrics::Page AsPage(std::function<void(metrics::Catalog&)> read) const;

 private:
  enum Guarantee { kNone, kHeld, kLost, kGuaranteeStates };

  // The frames of one kind of stream.
  struct Frames {
    prometheus::Counter &ok, &late, &dropped, &skipped, &failed;
    prometheus::Histogram &latency, &predicted_latency;
  };

  Frames MakeFrames(bool guaranteed, bool simulated);
  prometheus::Counter& MakeAdmissions(const char* result);
  prometheus::Counter& MakeMoves(const char* kind);

  metrics::Catalog catalog_;
  prometheus::Counter &admitted_, &refused_, &invalid_, &failed_;
  prometheus::Counter &graceful_moves_, &failovers_, &abandoned_;
  prometheus::Histogram& open_time_;
  const std::array<Frames, 4> frames_;  // By 2 * guaranteed + simulated.
  std::array<std::atomic<int>, kGuaranteeStates> streams_{};
};

// Counts one `OpenStream` call. For its own thread.
class Activity::StreamMeter {
 public:
  explicit StreamMeter(Activity& activity) : activity_(activity) {}
  StreamMeter(const StreamMeter&) = delete;
  ~StreamMeter() { SetState(std::nullopt); }

  // An earlier call was the stream's admission.
  void OnResuming() { resuming_ = true; }

  // The first is the stream's admission, and any other a move.
  void OnPlaced(const v1::Plan& plan, bool wants_guarantee, bool graceful);
  void OnGuarantee(bool held);
  void OnResults(const v1::OpenStreamRequest::Results& results);
  void OnAbandoned() { activity_.abandoned_.Increment(); }

  // Counts a call that ended before it had a placement.
  void OnEnd(const absl::Status& status);

 private:
  void SetState(std::optional<Guarantee> state);

  Activity& activity_;
  const absl::Time called_ = absl::Now();
  std::optional<Guarantee> state_;  // Unset until it is placed, like the next.
  const Frames* frames_ = nullptr;
  double predicted_seconds_ = 0;
  bool resuming_ = false;
};

}  // namespace tilewire::server
