#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/child.h"
#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/daemon_flags.h"
#include "cli/device_flags.h"
#include "cli/model_flags.h"
#include "cli/plugin_flags.h"
#include "cli/signals.h"
#include "core/base/status_macros.h"
#include "graph/target_names.h"
#include "graph/targets/targets.h"
#include "worker/host.h"

namespace tilewire::cli {
namespace {

constexpr char kNotes[] =
    R"(The coordinator and each worker (worker-1, worker-2 and so on) are processes of their own, which
stop with this one. "listening on ADDR" is printed once all have joined. If there are enough cores,
each CPU worker gets some of its own. Simulated workers are named dsp-1, fpga-1 and so on.

Examples:
  tilewire up
  tilewire up --workers 2 --threads 1 --listen 127.0.0.1:0
  tilewire up --dsp 2 --fpga 1 --profile fpga=wildforce)";

constexpr absl::Duration kPollPeriod = absl::Milliseconds(200);

struct UpFlags {
  int workers = 1;
  std::map<std::string, int> simulated;  // How many workers of each target.
  DeviceFlags devices;
  int threads = 0;
  bool shared_memory = true;
  plugins::PluginOptions plugins;
  inference::ModelOptions models;
  bool calibrate = true;
  server::CoordinatorOptions server;
  std::string credentials;
};

std::vector<std::string> ServerArguments(const server::CoordinatorOptions& options) {
  std::vector<std::string> arguments = {"server", "--listen", options.listen, "--margin",
                                        std::to_string(options.margin)};
  if (options.insecure) arguments.emplace_back("--insecure");
  if (options.require_protected) arguments.emplace_back("--require-protected");
  if (!options.admission) arguments.emplace_back("--no-admission");
  if (!options.metrics_listen.empty()) arguments.push_back("--metrics-listen=" + options.metrics_listen);
  if (!options.policy.empty()) arguments.push_back("--policy=" + options.policy);
  if (!options.state_dir.empty()) arguments.push_back("--state-dir=" + options.state_dir);
  return arguments;
}

// An equal share of this process's cores for worker `index`, or none if the workers have to share them.
std::vector<int> CoresFor(int index, const UpFlags& flags) {
  const std::vector<int> cores = worker::AllowedCores();
  const int each = static_cast<int>(cores.size()) / flags.workers;
  if (flags.workers == 1 || each < std::max(flags.threads, 1)) return {};
  const auto first = cores.begin() + std::ptrdiff_t{index} * each;
  return {first, first + each};
}

std::vector<std::string> CpuArguments(int index, const UpFlags& flags) {
  std::vector<std::string> arguments;
  if (flags.threads > 0) arguments.insert(arguments.end(), {"--threads", std::to_string(flags.threads)});
  if (const std::vector<int> cores = CoresFor(index, flags); !cores.empty()) {
    arguments.insert(arguments.end(), {"--cores", absl::StrJoin(cores, ",")});
  }
  if (!flags.plugins.dir.empty()) {
    arguments.push_back("--plugin-dir=" + flags.plugins.dir);
    arguments.push_back(
        absl::StrFormat("--plugin-timeout=%dms", absl::ToInt64Milliseconds(flags.plugins.timeout)));
  }
  std::ranges::copy(ModelArguments(flags.models), std::back_inserter(arguments));
  if (!flags.calibrate) arguments.emplace_back("--no-calibration");
  return arguments;
}

// What sets each worker apart, by its name.
absl::StatusOr<std::map<std::string, std::vector<std::string>>> WorkerArguments(const UpFlags& flags) {
  std::map<std::string, std::vector<std::string>> workers;
  for (int i = 0; i < flags.workers; ++i)
    workers[absl::StrFormat("worker-%d", i + 1)] = CpuArguments(i, flags);
  std::vector<std::string> targets;
  for (const auto& [target, count] : flags.simulated) {
    if (count > 0) targets.push_back(target);
  }
  TW_ASSIGN_OR_RETURN(const auto profiles, flags.devices.ProfilesFor(targets));
  for (const std::string& target : targets) {
    std::vector<std::string> arguments = {"--target", target};
    if (profiles.contains(target)) arguments.push_back("--profile=" + profiles.at(target));
    if (!flags.devices.simulation.empty()) arguments.push_back("--simulation=" + flags.devices.simulation);
    for (int i = 1; i <= flags.simulated.at(target); ++i)
      workers[absl::StrFormat("%s-%d", target, i)] = arguments;
  }
  return workers;
}

// A certificate names no wildcard.
std::string Reachable(const std::string& address) {
  const bool wildcard = address.starts_with("0.0.0.0:") || address.starts_with("[::]:");
  return wildcard ? "localhost" + address.substr(address.rfind(':')) : address;
}

class LocalCluster {
 public:
  ~LocalCluster() {
    for (const auto& [name, worker] : workers_) worker->AskToStop();
  }

  absl::Status Start(const UpFlags& flags) {
    TW_ASSIGN_OR_RETURN(auto workers, WorkerArguments(flags));
    const auto as = [&](const char* role, std::vector<std::string> arguments) {
      if (!flags.credentials.empty()) arguments.push_back("--credentials=" + flags.credentials + "/" + role);
      return arguments;
    };
    TW_ASSIGN_OR_RETURN(server_, Child::Spawn(as("server", ServerArguments(flags.server))));
    TW_ASSIGN_OR_RETURN(std::string lines, AwaitReady(*server_, "the coordinator"));
    const std::string address = lines.substr(kListening.size(), lines.size() - kListening.size() - 1);

    for (auto& [name, arguments] : workers) {
      arguments.insert(arguments.begin(),
                       {"worker", "--quiet", "--server", Reachable(address), "--name", name});
      if (!flags.shared_memory) arguments.emplace_back("--no-shm");
      if (!flags.server.metrics_listen.empty()) arguments.emplace_back("--metrics-listen=127.0.0.1:0");
      TW_ASSIGN_OR_RETURN(std::unique_ptr<Child> worker, Child::Spawn(as("worker", arguments)));
      workers_[name] = std::move(worker);
    }
    std::string pids = absl::StrFormat("coordinator %d", server_->pid());
    for (const auto& [name, worker] : workers_) {
      TW_ASSIGN_OR_RETURN(const std::string line, AwaitReady(*worker, name));
      lines += line;
      absl::StrAppendFormat(&pids, ", %s %d", name, worker->pid());
    }
    Note("process ids: " + pids);
    Print(lines).IgnoreError();
    Note(absl::StrFormat("Use it with --server %s. Ctrl-C stops it.", Reachable(address)));
    return absl::OkStatus();
  }

  // A lost worker is only reported, since the rest of the cluster goes on without it.
  absl::Status Watch() {
    while (!stop_.Wait(kPollPeriod)) {
      if (const std::optional<int> code = server_->ExitCode()) {
        return absl::AbortedError(absl::StrFormat("the coordinator ended with exit code %d", *code));
      }
      std::erase_if(workers_, [](const auto& entry) {
        const std::optional<int> code = entry.second->ExitCode();
        if (code) Note(absl::StrFormat("%s ended with exit code %d", entry.first, *code));
        return code.has_value();
      });
    }
    return absl::OkStatus();
  }

 private:
  static constexpr std::string_view kListening = "listening on ";

  // Returns the line that a daemon prints when it is ready, or CANCELLED if we are told to stop first.
  absl::StatusOr<std::string> AwaitReady(Child& child, const std::string& name) {
    while (!stop_.Wait(absl::ZeroDuration())) {
      const std::optional<std::string> line = child.FirstLine(kPollPeriod);
      if (line && line->empty()) return absl::InvalidArgumentError(name + " did not start");
      if (line) return *line;
    }
    return absl::CancelledError();
  }

  StopSignal stop_;
  std::unique_ptr<Child> server_;
  std::map<std::string, std::unique_ptr<Child>>
      workers_;  // They stop first, to drain while the server is there.
};

// A flag for each simulated target, such as --dsp.
Flags SimulatedFlags(std::map<std::string, int>& counts) {
  Flags flags;
  for (const std::string& target : graph::TargetNames()) {
    if (!targets::IsSimulated(target)) continue;
    flags.push_back({"--" + target, &counts[target], "N",
                     "How many simulated " + absl::AsciiStrToUpper(target) + " workers", false, 0, 256});
  }
  return flags;
}

absl::Status Up(const UpFlags& flags) {
  LocalCluster cluster;
  const absl::Status started = cluster.Start(flags);
  if (!started.ok()) return absl::IsCancelled(started) ? absl::OkStatus() : started;
  return cluster.Watch();
}

}  // namespace

Command UpCommand() {
  auto flags = std::make_shared<UpFlags>();
  return {"up", "Start a coordinator and workers on this host", kNotes,
          Join({{{"--workers", &flags->workers, "N", "How many CPU workers (default: 1)", false, 1, 256}},
                SimulatedFlags(flags->simulated),
                {flags->devices.DeclareProfiles(),
                 flags->devices.DeclareSimulation("paced"),
                 {"--threads", &flags->threads, "N",
                  "Compute threads for each (default: one for each of its cores)", false, 1, 1024},
                 {"--no-shm", Off{&flags->shared_memory}, "", "Send pixels over gRPC, as between hosts"},
                 {"--no-calibration", Off{&flags->calibrate}, "",
                  "Start sooner, without measuring the workers' speed"}},
                PluginFlags(flags->plugins),
                ModelFlags(flags->models),
                ListenFlags(&flags->server.listen, &flags->server.insecure),
                MetricsFlags(&flags->server.metrics_listen),
                {{"--credentials", &flags->credentials, "DIR",
                  "Secure it with the whole folder of 'tilewire credentials'"}},
                PlanningFlags(flags->server)}),
          [flags] { return Up(*flags); }};
}

}  // namespace tilewire::cli
