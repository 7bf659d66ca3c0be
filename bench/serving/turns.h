// A client's side of the contest. On stdin the referee gives "COUNT BYTES" and that many frames. Then it asks
// for turns with "SECONDS IN_FLIGHT". The answer is a line with the last frame's index, the seconds in all
// and those of each frame. After one more line from the referee, the last output follows.
// The answer "lost" asks for the turn again.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "absl/status/statusor.h"

namespace tilewire::bench {

inline constexpr int kWidth = 1920;
inline constexpr int kHeight = 1080;

class Caller {
 public:
  virtual ~Caller() = default;

  // Keeps a frame, under the next index.
  virtual absl::Status Keep(std::string pixels) = 0;
  virtual absl::Status Send(int index) = 0;

  // The output of the oldest frame in flight. It lasts until the next call of this.
  virtual absl::StatusOr<std::span<const std::byte>> Receive() = 0;
};

// Returns when the referee hangs up.
absl::Status TakeTurns(Caller& caller);

}  // namespace tilewire::bench
