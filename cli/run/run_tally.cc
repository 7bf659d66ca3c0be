#include "cli/run/run_tally.h"

namespace tilewire::cli {
namespace {

constexpr size_t kMaxLatencies = 100'000;

}  // namespace

void RunTally::Add(const client::FrameResult& result) {
  if (result.status == v1::FRAME_STATUS_DROPPED) {
    ++dropped;
    return;
  }
  if (latencies.size() < kMaxLatencies) latencies.emplace_back();
  latencies[done++ % kMaxLatencies] = result.latency;
  late += result.status == v1::FRAME_STATUS_LATE;
  if (result.status == v1::FRAME_STATUS_SKIPPED) ++skipped[std::string(result.error.message())];
}

}  // namespace tilewire::cli
