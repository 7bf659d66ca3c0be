#include "cli/lab/live_cluster.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "worker/host.h"
#include "worker/protection.h"

namespace tilewire::cli {
namespace {

constexpr absl::Duration kPatience = absl::Minutes(1);

// Returns the last word of the line that a daemon prints when it is ready, which is an address.
absl::StatusOr<std::string> AwaitReady(Child& daemon, const std::string& who) {
  std::string line = daemon.FirstLine(kPatience).value_or("");
  if (line.empty()) return absl::AbortedError(who + " did not start");
  absl::StripTrailingAsciiWhitespace(&line);
  return line.substr(line.rfind(' ') + 1);
}

}  // namespace

std::map<std::string, std::vector<int>> CoresOf(const sim::Scenario& scenario) {
  std::map<std::string, std::vector<int>> cores;
  std::vector<int> spare = worker::AllowedCores();
  int wanted = 0;
  for (const sim::ScenarioWorker& entry : scenario.workers) {
    for (const int core : entry.worker.cores) {
      cores[entry.worker.name].push_back(core);
      std::erase(spare, core);
    }
    if (entry.worker.cores.empty()) wanted += entry.worker.threads;
  }
  if (wanted > std::ssize(spare)) return cores;
  for (const sim::ScenarioWorker& entry : scenario.workers) {
    if (!entry.worker.cores.empty()) continue;
    // From the top, since the first cores tend to take the interrupts.
    cores[entry.worker.name].assign(spare.end() - entry.worker.threads, spare.end());
    spare.resize(spare.size() - entry.worker.threads);
  }
  return cores;
}

absl::StatusOr<std::unique_ptr<LiveCluster>> LiveCluster::Start(const sim::Scenario& scenario,
                                                                const sim::Settings& settings) {
  std::unique_ptr<LiveCluster> cluster(new LiveCluster(scenario, settings.order));
  double margin = 1;
  for (const sim::ScenarioWorker& entry : scenario.workers)
    margin = std::max(margin, entry.worker.rates.margin);
  std::vector<std::string> serve = {"server", "--quiet", "--listen=127.0.0.1:0",
                                    "--policy=" + settings.policy, absl::StrFormat("--margin=%g", margin)};
  if (!settings.admission) serve.emplace_back("--no-admission");
  TW_ASSIGN_OR_RETURN(cluster->server_, Child::Spawn(serve));
  TW_ASSIGN_OR_RETURN(cluster->address_, AwaitReady(*cluster->server_, "the coordinator"));
  TW_ASSIGN_OR_RETURN(cluster->client_,
                      client::Client::Connect(cluster->address_, rpc::Credentials{}, kPatience));
  for (const sim::ScenarioWorker& entry : scenario.workers) {
    if (entry.present) TW_RETURN_IF_ERROR(cluster->StartWorker(entry.worker.name));
  }
  for (const auto& [name, worker] : cluster->workers_) {
    TW_RETURN_IF_ERROR(AwaitReady(*worker, "worker " + Quoted(name)).status());
  }
  return cluster;
}

// Nothing here is worth a drain, and a process that hangs must not hold up the next run. The coordinator goes
// first, so that it does not warn of lost workers.
LiveCluster::~LiveCluster() {
  if (server_) server_->Kill();
  for (const auto& [name, worker] : workers_) worker->Kill();
  for (const auto& worker : dismissed_) worker->Kill();
}

absl::Status LiveCluster::StartWorker(const std::string& name) {
  for (const sim::ScenarioWorker& entry : scenario_.workers) {
    if (entry.worker.name != name || workers_.contains(name)) continue;
    TW_ASSIGN_OR_RETURN(std::unique_ptr<Child> worker, Child::Spawn(ArgumentsOf(entry.worker)));
    workers_[name] = std::move(worker);
  }
  return absl::OkStatus();
}

void LiveCluster::KillWorker(const std::string& name) {
  if (Child* worker = Dismiss(name)) worker->Kill();
}

void LiveCluster::DrainWorker(const std::string& name) {
  if (Child* worker = Dismiss(name)) worker->AskToStop();
}

absl::Status LiveCluster::CheckProcesses() {
  const auto check = [](Child& daemon, const std::string& who) {
    const std::optional<int> code = daemon.ExitCode();
    if (!code) return absl::OkStatus();
    return absl::AbortedError(
        absl::StrFormat("%s ended with exit code %d, which spoils the run", who, *code));
  };
  for (const auto& [name, worker] : workers_) TW_RETURN_IF_ERROR(check(*worker, "worker " + Quoted(name)));
  return check(*server_, "the coordinator");
}

std::vector<std::string> LiveCluster::ArgumentsOf(const planner::Worker& worker) const {
  std::vector<std::string> arguments = {"worker",
                                        "--quiet",
                                        "--server=" + address_,
                                        "--name=" + worker.name,
                                        absl::StrFormat("--threads=%d", worker.threads),
                                        absl::StrFormat("--watts=%g", worker.watts),
                                        absl::StrFormat("--queue-order=%s", sim::OrderName(order_))};
  for (const std::string& label : worker.labels) arguments.push_back("--label=" + label);
  if (const auto cores = CoresOf(scenario_); cores.contains(worker.name)) {
    arguments.push_back("--cores=" + absl::StrJoin(cores.at(worker.name), ","));
  }
  if (worker::Nice() <= kWorkerNice) {
    arguments.push_back(absl::StrFormat("--priority=%d", kWorkerNice));
  }
  if (worker.memory_bytes > 0)
    arguments.push_back(absl::StrFormat("--memory-budget=%d", worker.memory_bytes));
  const bool beside_a_client = std::ranges::any_of(scenario_.streams, [&](const sim::StreamGroup& group) {
    return group.request.client_host == worker.host;
  });
  if (!worker.shared_memory || !beside_a_client) arguments.emplace_back("--no-shm");
  return arguments;
}

Child* LiveCluster::Dismiss(const std::string& name) {
  auto worker = workers_.extract(name);
  return worker ? dismissed_.emplace_back(std::move(worker.mapped())).get() : nullptr;
}

}  // namespace tilewire::cli
