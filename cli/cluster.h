// Where a subcommand's graph runs: on the cluster that --server names, or on one inside this process.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/command_line.h"
#include "cli/device_flags.h"
#include "cli/graph_file.h"
#include "client/cpp/client.h"
#include "server/coordinator.h"
#include "worker/worker.h"

namespace tilewire::cli {

struct ClusterFlags {
  Flags DeclareOps();        // What decides which ops there are.
  Flags DeclareTarget();     // That, and which of them can run.
  Flags DeclarePlacement();  // Those, and what else a plan depends on.
  Flags DeclareEmbedded();   // How embedded workers compute.
  Flags DeclareStream();     // That, and what else only a running stream does.

  std::string server;
  std::string credentials;
  plugins::PluginOptions plugins;
  inference::ModelOptions models;
  std::string target;
  DeviceFlags devices;
  std::string usual_simulation = "paced";
  bool plan_only = false;  // No frame will run, so embedded workers need no hardware.
  std::string policy;
  std::string objective;
  int replicas = 0;  // 0 leaves these two to the planner.
  int bands = 0;
  int threads = 0;
  int in_flight = 0;
  bool shared_memory = true;
  bool gateway = false;
};

// A server that is absent is INVALID_ARGUMENT, since the address or the order of commands is at fault.
absl::StatusOr<client::Client> ConnectTo(const std::string& address, const std::string& credentials_folder);

// The ops and models of the server's workers, or else those of --plugin-dir and --model-dir.
absl::StatusOr<std::shared_ptr<const graph::PluginOps>> FindPlugins(const ClusterFlags& flags);

// As `GraphFile::Load`, with those ops if the graph needs them.
absl::StatusOr<GraphFile> LoadGraph(const GraphFlags& graph, const ClusterFlags& cluster);

class Cluster {
 public:
  // Without a server, starts a worker for each replica and band of each target. Each answers to every pin in
  // `graph`.
  static absl::StatusOr<std::unique_ptr<Cluster>> Open(const ClusterFlags& flags, const graph::Graph& graph);

  // As `Open` without a server, for graphs to come, with these `worker` and `target` pins.
  static absl::StatusOr<std::unique_ptr<Cluster>> Embed(const ClusterFlags& flags,
                                                        const std::vector<std::string>& labels,
                                                        const std::vector<std::string>& devices);

  const client::Client& client() const { return *client_; }
  std::string address() const { return coordinator_ ? coordinator_->address() : flags_.server; }

  // Options for a lossless stream of `graph`, which is sized, as the flags ask.
  client::StreamOptions OptionsFor(const graph::VerifiedGraph& graph) const;

  // Says what the embedded workers that are simulated have counted, after this many frames.
  void NoteSimulations(int64_t frames) const;

 private:
  explicit Cluster(ClusterFlags flags) : flags_(std::move(flags)) {}
  absl::Status StartEmbedded(const std::vector<std::string>& labels, std::vector<std::string> kinds);

  const ClusterFlags flags_;
  std::unique_ptr<server::Coordinator> coordinator_;
  std::vector<std::unique_ptr<worker::Worker>> workers_;
  std::optional<client::Client> client_;
};

}  // namespace tilewire::cli
