#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/time/time.h"

namespace tilewire::cli {

// Where and when a frame was taken.
struct FrameStamp {
  int64_t frame = 0;
  std::string camera;
  std::optional<double> timestamp_s;   // On the source's own clock. Pictures have none.
  std::optional<absl::Time> received;  // Only from a live source.
};

}  // namespace tilewire::cli
