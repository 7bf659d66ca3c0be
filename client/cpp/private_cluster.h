// A cluster for one process alone, for libraries that link no back end. It is a run of `tilewire private`.
#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/base/unique_fd.h"

namespace tilewire::client {

// The `tilewire` program: the one that $TILEWIRE_PROGRAM names, or else the one built or installed with this
// code, or else the first on $PATH. NOT_FOUND says where it looked.
absl::StatusOr<std::string> FindProgram();

// Any thread may start it and any may destroy it. It ends when this process does, however that ends. It
// shares our stderr, and is out of reach of the terminal's Ctrl-C.
class PrivateCluster {
 public:
  // Returns once it takes streams. `flags` are those of `tilewire private`, such as "--threads=2".
  static absl::StatusOr<std::unique_ptr<PrivateCluster>> Start(const std::vector<std::string>& flags = {},
                                                               absl::Duration timeout = absl::Minutes(1));
  PrivateCluster(const PrivateCluster&) = delete;
  PrivateCluster& operator=(const PrivateCluster&) = delete;

  // Stops it, and waits until it has gone.
  ~PrivateCluster();

  const std::string& address() const { return address_; }  // For `Client::Connect`.
  pid_t pid() const { return pid_; }

 private:
  PrivateCluster(pid_t pid, UniqueFd lifeline);

  const pid_t pid_;
  const pid_t owner_;        // A fork of the owner leaves the cluster alone.
  const UniqueFd lifeline_;  // The other end is its stdin and stdout.
  std::string address_;
};

}  // namespace tilewire::client
