// What a cluster's streams are doing, for `tilewire status`.
#pragma once

#include <deque>
#include <string>

#include "absl/time/time.h"
#include "tilewire/v1/vision_graph.pb.h"

namespace tilewire::cli {

// Turns a coordinator's running totals into rates and percentiles over the last few seconds. Pure.
class ActivityView {
 public:
  void Add(v1::Activity totals, absl::Time now);

  // A few lines. Needs one `Add`.
  std::string Text() const;

 private:
  struct Sample {
    v1::Activity totals;
    absl::Time when;
  };

  std::deque<Sample> samples_;  // Oldest first.
};

// The totals, as one JSON object.
std::string AsJson(const v1::Activity& totals);

}  // namespace tilewire::cli
