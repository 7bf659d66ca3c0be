#include "cli/cluster.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_format.h"
#include "cli/console.h"
#include "cli/credentials_flag.h"
#include "cli/daemon_flags.h"
#include "cli/model_flags.h"
#include "cli/plugin_flags.h"
#include "core/base/crypto.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/telemetry/log.h"
#include "graph/targets/targets.h"
#include "graph/wire/graph_proto.h"
#include "worker/host.h"
#include "worker/plugins/plugin_host.h"
#include "worker/validator.h"

namespace tilewire::cli {
namespace {

constexpr int kMaxCopies = 256;
constexpr int kMaxEmbeddedWorkers = 16;
constexpr double kPaceTolerance = 0.02;
constexpr absl::Duration kEmbeddedPatience = absl::Minutes(1);

std::string PrivateAddress() { return "unix-abstract:tilewire-" + RandomToken(); }

std::vector<std::string> PinsOf(const graph::Graph& graph) {
  std::set<std::string> pins;
  for (const graph::Node& node : graph.nodes) {
    if (!node.worker.empty()) pins.insert(node.worker);
  }
  return {pins.begin(), pins.end()};
}

// The targets that the flags or the graph name.
std::vector<std::string> TargetsOf(const ClusterFlags& flags, const graph::Graph& graph) {
  std::set<std::string> names;
  if (!flags.target.empty()) names.insert(flags.target);
  for (const graph::Node& node : graph.nodes)
    names.insert(targets::FindTarget(node.target).value_or(targets::kCpu));
  return {names.begin(), names.end()};
}

}  // namespace

Flags ClusterFlags::DeclareOps() {
  return Join(
      {{{"--server", &server, "ADDR", "A coordinator's HOST:PORT (default: work inside this process)"},
        CredentialsFlag(&credentials)},
       PluginFlags(plugins),
       ModelFlags(models)});
}

Flags ClusterFlags::DeclareTarget() {
  return Join(
      {DeclareOps(),
       {{"--target", &target, "KIND", "cpu, cuda, dsp or fpga, for nodes without a pin; never falls back"},
        devices.DeclareProfiles()}});
}

Flags ClusterFlags::DeclarePlacement() {
  const Flags placement = {
      {"--replicas", &replicas, "N", "Deal whole frames to N copies of the graph", false, 1, kMaxCopies},
      {"--bands", &bands, "N", "Cut each frame into N bands, on a worker each", false, 1, kMaxCopies},
      {"--policy", &policy, "NAME", PolicyHelp() + " (default: the coordinator's)"},
      {"--objective", &objective, "WHAT", "What the plan minimises: latency, load or energy"},
  };
  return Join({DeclareTarget(), placement});
}

Flags ClusterFlags::DeclareEmbedded() {
  return {{"--threads", &threads, "N", "Compute threads for each embedded worker (default: all cores)", false,
           1, 1024},
          devices.DeclareSimulation(usual_simulation)};
}

Flags ClusterFlags::DeclareStream() {
  const Flags stream = {
      {"--in-flight", &in_flight, "N", "Frames that each replica works on at once", false, 1,
       kMaxFramesInFlight},
      {"--no-shm", Off{&shared_memory}, "", "Send pixels over gRPC, even on one host"},
      {"--gateway", &gateway, "", "Send frames through the coordinator, not straight to the workers"},
  };
  return Join({DeclareEmbedded(), stream});
}

absl::StatusOr<client::Client> ConnectTo(const std::string& address, const std::string& credentials_folder) {
  TW_ASSIGN_OR_RETURN(const rpc::Credentials credentials, rpc::LoadCredentials(credentials_folder));
  absl::StatusOr<client::Client> client = client::Client::Connect(address, credentials);
  if (!absl::IsUnavailable(client.status())) return client;
  return absl::InvalidArgumentError(absl::StrFormat(
      "%s; check the address, or start a cluster with 'tilewire up'", client.status().message()));
}

absl::StatusOr<std::shared_ptr<const graph::PluginOps>> FindPlugins(const ClusterFlags& flags) {
  if (flags.server.empty()) {
    TW_ASSIGN_OR_RETURN(const auto host, plugins::PluginHost::Open(flags.plugins));
    const int threads = flags.threads > 0 ? flags.threads : worker::UsableCores();
    TW_ASSIGN_OR_RETURN(auto models, inference::ModelHost::Open(flags.models, threads));
    const std::shared_ptr<const graph::PluginOps> declared = host->Ops();
    return std::make_shared<const graph::PluginOps>(
        std::vector(declared->ops().begin(), declared->ops().end()),
        worker::ValidatorOf(host, std::move(models)));
  }
  if (!flags.plugins.dir.empty() || !flags.models.dir.empty()) {
    return absl::InvalidArgumentError(
        absl::StrFormat("%s cannot go with --server, whose workers have their own; start a worker with it",
                        flags.plugins.dir.empty() ? "--model-dir" : "--plugin-dir"));
  }
  TW_ASSIGN_OR_RETURN(const client::Client client, ConnectTo(flags.server, flags.credentials));
  return client.Plugins();
}

absl::StatusOr<GraphFile> LoadGraph(const GraphFlags& graph, const ClusterFlags& cluster) {
  TW_ASSIGN_OR_RETURN(GraphFile file, GraphFile::Load(graph));
  if (!graph::NeedsPlugins(file.graph) && cluster.plugins.dir.empty() && cluster.models.dir.empty())
    return file;
  TW_ASSIGN_OR_RETURN(file.plugins, FindPlugins(cluster));
  return file;
}

absl::StatusOr<std::unique_ptr<Cluster>> Cluster::Open(const ClusterFlags& flags, const graph::Graph& graph) {
  if (flags.server.empty()) return Embed(flags, PinsOf(graph), TargetsOf(flags, graph));
  std::unique_ptr<Cluster> cluster(new Cluster(flags));
  if (!flags.devices.profiles.empty() || !flags.devices.simulation.empty()) {
    return absl::InvalidArgumentError(
        "--profile and --simulation cannot go with --server, whose workers have their own; start a worker "
        "with them");
  }
  if (flags.threads > 0) Note("note: --threads has no effect with --server; each worker has its own");
  TW_ASSIGN_OR_RETURN(cluster->client_, ConnectTo(flags.server, flags.credentials));
  return cluster;
}

absl::StatusOr<std::unique_ptr<Cluster>> Cluster::Embed(const ClusterFlags& flags,
                                                        const std::vector<std::string>& labels,
                                                        const std::vector<std::string>& devices) {
  std::set<std::string> kinds;
  for (const std::string& device : devices) {
    TW_ASSIGN_OR_RETURN(const std::string kind, targets::FindTarget(device));
    if (kind != targets::kCpu) kinds.insert(kind);
  }
  std::unique_ptr<Cluster> cluster(new Cluster(flags));
  TW_RETURN_IF_ERROR(cluster->StartEmbedded(labels, {kinds.begin(), kinds.end()}));
  return cluster;
}

absl::Status Cluster::StartEmbedded(const std::vector<std::string>& labels, std::vector<std::string> kinds) {
  const int workers = std::max(flags_.replicas, 1) * std::max(flags_.bands, 1);
  if (workers > kMaxEmbeddedWorkers) {
    return absl::InvalidArgumentError(
        absl::StrFormat("--replicas and --bands ask for %d workers, past the limit of %d without --server",
                        workers, kMaxEmbeddedWorkers));
  }
  TW_ASSIGN_OR_RETURN(auto profiles, flags_.devices.ProfilesFor(kinds));
  SetLogLevel(LogLevel::kError);  // Whatever the daemons would warn of comes back as a status.
  // The worker cannot die alone, so silence only means that the process was paused, as by Ctrl-Z.
  TW_ASSIGN_OR_RETURN(coordinator_, server::Coordinator::Start(
                                        {.listen = PrivateAddress(), .heartbeat_timeout = absl::Hours(24)}));
  kinds.emplace_back(targets::kCpu);
  for (const std::string& target : kinds) {
    worker::WorkerOptions options{.server = coordinator_->address(),
                                  .target = target,
                                  .profile = profiles[target],
                                  .plan_only = flags_.plan_only,
                                  .labels = labels,
                                  .shared_memory = flags_.shared_memory,
                                  .calibrate = false};
    if (target == targets::kCpu) {
      options.threads = flags_.threads;
      options.plugins = flags_.plugins;
      options.models = flags_.models;
    } else if (targets::IsSimulated(target)) {
      options.simulation =
          flags_.devices.simulation.empty() ? flags_.usual_simulation : flags_.devices.simulation;
    }
    const std::string name = target == targets::kCpu ? "embedded" : "embedded-" + target;
    for (int i = 1; i <= workers; ++i) {
      options.name = workers == 1 ? name : absl::StrFormat("%s-%d", name, i);
      options.listen = PrivateAddress();
      TW_ASSIGN_OR_RETURN(auto worker, worker::Worker::Start(options));
      workers_.push_back(std::move(worker));
    }
  }
  TW_ASSIGN_OR_RETURN(
      client_, client::Client::Connect(coordinator_->address(), rpc::Credentials{}, kEmbeddedPatience));
  for (const auto& worker : workers_) TW_RETURN_IF_ERROR(worker->WaitUntilJoined(kEmbeddedPatience));
  return absl::OkStatus();
}

void Cluster::NoteSimulations(int64_t frames) const {
  for (const auto& worker : workers_) {
    if (frames == 0 || worker->modelled_time() == absl::ZeroDuration()) continue;
    Note(absl::StrFormat("%s is simulated: its model counted %.3f ms a frame", worker->name(),
                         absl::ToDoubleMilliseconds(worker->modelled_time() / frames)));
    // Only one who times the run is misled by a slow host.
    const double excess = absl::FDivDuration(worker->overrun(), worker->modelled_time());
    if (flags_.usual_simulation == "paced" && excess > kPaceTolerance)
      Note(absl::StrFormat("warning: the host cannot keep that pace, and took %.0f%% longer", 100 * excess));
  }
}

client::StreamOptions Cluster::OptionsFor(const graph::VerifiedGraph& graph) const {
  client::StreamOptions options;
  *options.spec.mutable_graph() = graph::ToProto(graph::ToGraph(graph));
  options.spec.set_target(flags_.target);
  options.spec.set_policy(flags_.policy);
  options.spec.set_objective(flags_.objective);
  options.spec.set_replicas(flags_.replicas);
  options.spec.set_bands(flags_.bands);
  options.spec.set_frames_in_flight(flags_.in_flight);
  options.shared_memory = flags_.shared_memory;
  if (flags_.gateway) options.path = client::Path::kGateway;
  return options;
}

}  // namespace tilewire::cli
