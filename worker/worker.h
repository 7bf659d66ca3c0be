// The worker daemon: joins a coordinator, compiles the subgraphs that it is given and runs their frames.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/rpc/credentials.h"
#include "kernels/inference/model_options.h"
#include "worker/plugins/plugin_options.h"

namespace tilewire::worker {

struct WorkerOptions {
  std::string server;
  std::string name;  // Empty for the host's name and a random suffix.
  std::string target = "cpu";
  std::string profile;     // Of its device: a shipped name or a file. Empty for the target's default.
  std::string simulation;  // For a simulated target: "paced", which is the default, or "exact".
  int device = 0;          // For target cuda: which GPU, as the driver numbers them.
  bool plan_only = false;  // It stands for the profile's device in plans, and needs none to be there.
  std::vector<std::string> labels;
  int threads = 0;  // 0 for the cores that affinity and the cgroup's quota allow.
  std::string listen = "127.0.0.1:0";
  std::string advertise;       // HOST or HOST:PORT. Empty for `listen`, with the host's name for a wildcard.
  bool insecure = false;       // Allows `listen` to be other than loopback without credentials.
  std::string metrics_listen;  // HOST:PORT for `/metrics`. Empty for none.
  rpc::Credentials credentials;
  bool shared_memory = true;
  std::string socket_dir;           // For peers in other containers. Empty for an abstract socket.
  int64_t memory_budget_bytes = 0;  // 0 for half of what the host or the cgroup has.
  std::string vector_unit;          // Empty for the host's widest.
  bool calibrate = true;  // Measures its speed before it joins. Otherwise the planner assumes a typical core.
  double watts = 0;       // Of one busy thread. 0 leaves it to the planner.
  std::string queue_order = "edf";  // Or "fifo", for experiments: guarantees do not hold under it.
  plugins::PluginOptions plugins;
  inference::ModelOptions models;

  // These two change the whole process. Empty and 0 leave it as it is.
  std::string cores;  // Such as "0,2-5".
  int priority = 0;   // A nice value. If the host does not allow it, the worker warns and goes on.
};

class Worker {
 public:
  // Listens, then joins in the background, retrying until the coordinator answers. Bad options and a taken
  // port are INVALID_ARGUMENT.
  static absl::StatusOr<std::unique_ptr<Worker>> Start(WorkerOptions options);

  // Stops at once, failing whatever is in flight.
  virtual ~Worker() = default;

  // Waits until it has joined. Returns the coordinator's refusal, or DEADLINE_EXCEEDED.
  virtual absl::Status WaitUntilJoined(absl::Duration timeout) = 0;

  // Not ok once the coordinator has refused it for good or its GPU's context is ruined, after which it should
  // be destroyed.
  virtual absl::Status health() const = 0;

  // Takes no new streams, and returns once its streams have moved or finished their frames, or after
  // `timeout`.
  virtual void Drain(absl::Duration timeout) = 0;

  // What the model of a simulated device has counted so far.
  virtual absl::Duration modelled_time() const = 0;

  // By how much its work has outlasted that.
  virtual absl::Duration overrun() const = 0;

  virtual std::string name() const = 0;
  virtual std::string address() const = 0;
};

}  // namespace tilewire::worker
