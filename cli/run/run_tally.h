#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "client/cpp/stream.h"

namespace tilewire::cli {

struct RunTally {
  // Of a frame that did not fail.
  void Add(const client::FrameResult& result);

  int64_t done = 0;                        // Frames that were written or skipped.
  std::vector<absl::Duration> latencies;   // Of the latest of those, since a camera has no end.
  std::map<std::string, int64_t> skipped;  // Frames that a gate ended early, by reason.
  int64_t late = 0;
  int64_t dropped = 0;
  int64_t failed = 0;
};

}  // namespace tilewire::cli
