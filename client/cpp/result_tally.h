#pragma once

#include <cstdint>
#include <optional>

#include "absl/time/time.h"
#include "tilewire/v1/vision_graph.pb.h"

namespace tilewire::client {

// Sums up how a stream's frames ended, for the cluster's metrics. Pure.
class ResultTally {
 public:
  static constexpr absl::Duration kPeriod = absl::Seconds(1);

  void Add(v1::FrameStatus status, absl::Duration latency, absl::Time now);

  // When the report should go: never while there is nothing in it.
  absl::Time due() const { return due_; }
  std::optional<v1::OpenStreamRequest::Results> Take();

 private:
  v1::OpenStreamRequest::Results results_;
  absl::Duration latency_sum_;
  absl::Time due_ = absl::InfiniteFuture();
};

}  // namespace tilewire::client
