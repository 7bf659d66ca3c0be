// Starts and ends child processes.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace tilewire {

inline constexpr int kNullDevice = -1;

struct SpawnOptions {
  // What become its descriptors 0, 1, 2 and so on; it gets no others. One that is not open is kNullDevice.
  std::vector<int> fds;
  // In a process group of its own, out of reach of Ctrl-C, and deaf to no signal that we ignore.
  bool own_group = false;
  bool search_path = false;
};

// Runs `arguments[0]` with no signal blocked. Unlike a fork, this costs nothing in a large process and runs
// none of gRPC's fork handlers. An error's message is only the system's reason.
absl::StatusOr<pid_t> Spawn(std::vector<std::string> arguments, const SpawnOptions& options);

// Kills a child with its own group, and returns its wait status. One that is already ending keeps its own.
int KillGroup(pid_t pid);

// "exit code 3" or "signal 9, Killed".
std::string HowItEnded(int wait_status);

}  // namespace tilewire
