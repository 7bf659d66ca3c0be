// A stream takes frames of one size. This gives a stream to each size among several cameras, so that those of
// one size are still batched.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cpp/stream.h"
#include "graph/verifier.h"

namespace tilewire::client {

// For one thread. The streams that it hands out are thread-safe.
class CameraStreams {
 public:
  using Sizes = std::map<std::string, graph::Size>;  // By input name.
  using Opener = std::function<absl::StatusOr<std::unique_ptr<Stream>>(const Sizes& sizes, int cameras)>;

  struct Seat {
    std::shared_ptr<Stream> stream;  // Null if there is none.
    int camera = 0;                  // Its number in that stream.
  };

  CameraStreams(int cameras, Opener open) : cameras_(cameras), open_(std::move(open)) {}

  int cameras() const { return cameras_; }
  Seat Find(int camera, const Sizes& sizes) const;

  // Seats these cameras, of which there is at least one. One that has never been named is taken to be like
  // the first. Streams that this changes are closed before others open, to free their guarantees; so read all
  // results first.
  absl::Status Arrange(const std::map<int, Sizes>& cameras);

  std::vector<std::shared_ptr<Stream>> streams() const;

 private:
  struct Group {
    Sizes sizes;
    std::vector<int> cameras;
    std::shared_ptr<Stream> stream;
  };

  const int cameras_;
  const Opener open_;
  std::map<int, Sizes> known_;
  std::vector<Group> groups_;
};

}  // namespace tilewire::client
