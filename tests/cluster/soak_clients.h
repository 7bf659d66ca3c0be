// The clients of the soak. Each runs on a thread of its own until it is told to stop, and fails the test if a
// frame has no status or two, or a wrong pixel.
#pragma once

#include <atomic>
#include <cstdint>
#include <stop_token>
#include <string>

#include "tests/cluster/harness.h"

namespace tilewire::test {

struct SoakCounts {
  std::atomic<int64_t> frames = 0;  // That came back with the right pixels.
  std::atomic<int64_t> frames_given_up = 0;
  std::atomic<int64_t> short_streams = 0;
  std::atomic<int64_t> failed_opens = 0;
  std::atomic<int64_t> bad_requests = 0;
};

// One stream that must outlive every fault. A lossless one must get every frame back.
void KeepStreaming(const std::stop_token& stop, client::Stream& stream, const Workload& workload,
                   bool lossless, SoakCounts& counts);

// Streams of a few frames, by every path. Unless `faults_reach_it`, none may fail.
void ComeAndGo(const std::stop_token& stop, const client::Client& client, const Workload& workload,
               bool faults_reach_it, uint32_t seed, SoakCounts& counts);

struct SoakTarget {
  const client::Client& client;
  const client::Client& stranger;  // With a wrong token.
  v1::WorkerEndpoint worker;       // One that stays up.
  rpc::Credentials credentials;
};

// Bad tokens, tickets, graphs, frames and bytes, each of which must be refused.
void SendBadRequests(const std::stop_token& stop, const SoakTarget& target, uint32_t seed,
                     SoakCounts& counts);

// Sends `request` to IPv4:PORT, and returns what comes back until the other end hangs up or falls silent.
std::string Exchange(const std::string& address, const std::string& request);

}  // namespace tilewire::test
