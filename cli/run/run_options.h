#pragma once

#include <string>
#include <vector>

#include "cli/command_line.h"
#include "cli/service_flags.h"
#include "client/cpp/stream.h"

namespace tilewire::cli {

inline constexpr double kDefaultFps = 30;

// How many frames `run` takes, how fast, and what it does when it cannot keep up.
struct RunOptions {
  Flags Declare();

  // Checks them, and fills in the defaults that depend on the kind of input.
  absl::Status Settle(bool has_cameras);

  bool newest_only() const { return queue == "newest"; }

  // Frames from files are then sent on a schedule, as a camera's would come.
  bool paced() const { return newest_only() || service.deadline != absl::InfiniteDuration(); }

  // `stated` is how many frames the inputs say they have, or 0.
  int64_t Limited(int64_t stated) const {
    return frames > 0 && (stated == 0 || frames < stated) ? frames : stated;
  }

  // Of video outputs and of a paced run. `stated` is the input's, or 0.
  double Fps(double stated) const {
    return service.fps > 0 ? service.fps : stated > 0 ? stated : kDefaultFps;
  }

  // `rate` is that of the frames, or 0 if it is not known.
  void ApplyTo(client::StreamOptions& stream, double rate) const;

  ServiceFlags service;
  std::string queue;
  bool drop_late = false;
  int frames = 0;  // 0 for all.

  std::vector<std::string> camera_names;
  std::string camera_login;
  absl::Duration stall_timeout = absl::Seconds(2);
};

}  // namespace tilewire::cli
