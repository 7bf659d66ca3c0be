// Opens the real streams of one group of a scenario, and has the frame that they all send.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cpp/client.h"
#include "server/sim/scenario.h"

namespace tilewire::cli {

// Thread times of single frames, by worker.
using ComputeTimes = std::map<std::string, std::vector<double>>;

class LiveSource {
 public:
  // `group` must outlive it.
  LiveSource(client::Client client, const sim::StreamGroup& group);

  // For a stream of the group that asks for `request`.
  client::StreamOptions OptionsFor(const planner::Request& request) const;

  // Not thread-safe.
  absl::StatusOr<std::unique_ptr<client::Stream>> Open(client::StreamOptions options);

  // Noise in shared buffers, so sending it copies nothing. Fixed once a stream has opened.
  const client::Frame& frame() const { return frame_; }

  // Keeps `workers` busy with the graph for a while, so that it is compiled and the planner has seen its
  // cost. Returns the times of the warm frames that one worker computed whole: none if the graph cannot be
  // placed.
  absl::StatusOr<ComputeTimes> WarmUp(int workers, absl::Duration duration);

 private:
  const client::Client client_;
  const sim::StreamGroup& group_;
  std::map<std::string, Image> constants_;
  client::Frame frame_;
};

}  // namespace tilewire::cli
