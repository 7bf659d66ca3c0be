// A context's way to the cluster, and the streams that it has open there. All of it needs the `ApiLock`.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cpp/client.h"
#include "client/openvx/objects/context.h"

namespace tilewire::openvx {

// What a stream runs.
struct Program {
  struct Tunable {
    size_t node;
    std::string param;
    double value;
  };

  graph::Graph graph;  // Without its tunables.
  std::vector<Tunable> tunables;
  std::map<std::string, std::function<TypedValue()>> constants;
  int frames_in_flight = 1;
  bool quick_start = true;
  std::string key;  // Equal for programs that differ in no more than their tunables' values.
};

// For one thread at a time. Both calls let go of the lock.
class OpenStream {
 public:
  absl::StatusOr<uint64_t> Push(client::Frame frame);
  absl::StatusOr<client::FrameResult> Await(uint64_t sequence);

 private:
  friend class Cluster;

  // A parameter is compiled in until it is seen to change.
  bool Serves(const Program& program) const;
  absl::Status Tune(const Program& program);

  std::unique_ptr<client::Stream> stream_;
  std::string key_;
  std::vector<double> values_;
  std::vector<bool> tunable_;
  std::map<uint64_t, client::FrameResult> arrived_;
  bool broken_ = false;
};

class Cluster : public std::enable_shared_from_this<Cluster> {
 public:
  // To TILEWIRE_SERVER, or to a private cluster that lasts as long as the process. Call it without the lock.
  static absl::StatusOr<std::shared_ptr<Cluster>> Connect();
  explicit Cluster(client::Client client) : client_(std::move(client)) {}

  // Makes `stream` one that runs `program`, and keeps the one that it is if that will do. A stream that
  // nobody holds stays open for a while, so that a graph that is made again starts at once.
  absl::Status Provide(const Program& program, std::shared_ptr<OpenStream>& stream);

  // `name` is a kind of worker, or a worker's name or label. Nothing if there is no such worker.
  std::optional<Target> FindTarget(const std::string& name) const;

 private:
  absl::StatusOr<std::unique_ptr<OpenStream>> Open(const Program& program, const OpenStream* held);

  const client::Client client_;
  std::list<std::unique_ptr<OpenStream>> idle_;  // The latest first.
};

}  // namespace tilewire::openvx
