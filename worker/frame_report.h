#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace tilewire::worker {

// Of pixels, by the kind of link that they crossed.
struct LinkBytes {
  int64_t shared_memory = 0;
  int64_t grpc = 0;
};

// What one worker made of one frame, over all its cameras.
struct FrameReport {
  // From the best to the worst. A batch has the worst of its cameras'.
  enum Outcome { kOk, kAbandoned, kExpired, kFailed, kOutcomes };
  static constexpr const char* kOutcomeNames[kOutcomes] = {"ok", "abandoned", "expired", "failed"};

  Outcome outcome = kOk;
  LinkBytes received;
  std::chrono::nanoseconds transfer{};            // From hearing of it until its last input rows came.
  std::optional<std::chrono::nanoseconds> queue;  // From its first input rows to its first strip, if any ran.
  std::chrono::nanoseconds compute{};             // Summed over its strips.
};

}  // namespace tilewire::worker
