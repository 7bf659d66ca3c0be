// What a worker counts when it serves metrics. No series is named after a stream, so their number is fixed.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "worker/frame_report.h"

namespace tilewire::worker {

// Read at each scrape.
struct Readings {
  int threads = 0;
  int streams = 0;
  std::chrono::nanoseconds busy{};
  std::optional<std::chrono::nanoseconds> modelled;  // Of a simulated device.
  int64_t reserved_bytes = 0;
  int64_t budget_bytes = 0;
  int64_t cache_hits = 0;
  int64_t cache_misses = 0;
  int64_t cache_bytes = 0;
};

// Thread-safe.
class Metrics {
 public:
  static std::unique_ptr<Metrics> Make(const std::string& worker, const std::string& target, bool simulated);
  virtual ~Metrics() = default;

  // Returns the address, with the port that was taken. `read` is called until `StopServing` has returned.
  virtual absl::StatusOr<std::string> Serve(const std::string& address, bool allow_remote,
                                            std::function<Readings()> read) = 0;
  virtual void StopServing() = 0;

  virtual void AddFrame(const FrameReport& frame) = 0;
  virtual void AddSent(const LinkBytes& bytes) = 0;
  virtual void AddCompile(std::chrono::nanoseconds time) = 0;
};

}  // namespace tilewire::worker
