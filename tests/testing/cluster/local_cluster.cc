#include "tests/testing/cluster/local_cluster.h"

#include <csignal>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/crypto.h"
#include "core/base/status_macros.h"

namespace tilewire::test {
namespace {

constexpr absl::Duration kPatience = absl::Seconds(30);
constexpr std::string_view kListening = "listening on ";

}  // namespace

absl::StatusOr<std::unique_ptr<LocalCluster>> LocalCluster::Start(const std::vector<WorkerSetup>& workers,
                                                                  Hosts hosts,
                                                                  std::vector<std::string> server_flags,
                                                                  Security security) {
  std::unique_ptr<LocalCluster> cluster(new LocalCluster);
  if (hosts == Hosts::kSeparate) {
    TW_ASSIGN_OR_RETURN(cluster->network_, Network::Create());
  }
  rpc::Credentials credentials;
  if (security == Security::kTls) {
    TW_RETURN_IF_ERROR(cluster->MakeSecrets());
    TW_ASSIGN_OR_RETURN(credentials, rpc::LoadCredentials(cluster->secrets_ / "client"));
  }
  cluster->server_flags_ = std::move(server_flags);
  TW_RETURN_IF_ERROR(cluster->StartServer());
  TW_ASSIGN_OR_RETURN(cluster->client_, client::Client::Connect(cluster->address_, credentials, kPatience));
  TW_RETURN_IF_ERROR(cluster->AddWorkers(workers));
  return cluster;
}

LocalCluster::~LocalCluster() {
  std::error_code ignored;
  if (!secrets_.empty()) std::filesystem::remove_all(secrets_, ignored);
}

absl::Status LocalCluster::MakeSecrets() {
  secrets_ = std::filesystem::temp_directory_path() / ("tilewire-" + RandomToken());
  std::vector<std::string> command = {Program(), "credentials", secrets_};
  if (network_) {
    TW_ASSIGN_OR_RETURN(const Network::Host* place, network_->HostNamed("server"));
    command.push_back("--host=" + place->address);
  }
  TW_ASSIGN_OR_RETURN(const auto process, Process::Start(command));
  return process->Wait(kPatience) == 0 ? absl::OkStatus() : absl::InternalError(process->Errors());
}

absl::Status LocalCluster::StartServer(const std::vector<std::string>& more_flags) {
  std::vector<std::string> arguments = {"server"};
  arguments.insert(arguments.end(), server_flags_.begin(), server_flags_.end());
  arguments.insert(arguments.end(), more_flags.begin(), more_flags.end());
  const std::string port = address_.empty() ? "0" : address_.substr(address_.rfind(':') + 1);
  TW_ASSIGN_OR_RETURN(server_, StartDaemon("server", std::move(arguments), port));
  TW_ASSIGN_OR_RETURN(const std::string line, server_->ReadLine(kPatience));
  if (!line.starts_with(kListening)) return absl::InternalError("the server printed: " + line);
  if (address_.empty()) address_ = line.substr(kListening.size());
  return absl::OkStatus();
}

std::string LocalCluster::Program() { return TILEWIRE_PROGRAM; }

absl::Status LocalCluster::AddWorkers(const std::vector<WorkerSetup>& workers) {
  for (const WorkerSetup& setup : workers) {
    if (!Eventually([&] { return !Info(setup.name); }, kPatience)) {
      return absl::AlreadyExistsError("there is still a worker called " + setup.name);
    }
    std::vector<std::string> arguments = {
        "worker", "--server", address_, "--name", setup.name, "--threads", absl::StrCat(setup.threads)};
    if (!setup.shared_memory) arguments.push_back("--no-shm");
    arguments.insert(arguments.end(), setup.flags.begin(), setup.flags.end());
    TW_ASSIGN_OR_RETURN(workers_[setup.name], StartDaemon(setup.name, std::move(arguments)));
  }
  for (const WorkerSetup& setup : workers) {
    Process& process = worker(setup.name);
    Eventually([&] { return Info(setup.name) || process.Wait(absl::ZeroDuration()); }, kPatience);
    if (!Info(setup.name)) return absl::InternalError(setup.name + " did not join: " + process.Errors());
  }
  return absl::OkStatus();
}

std::optional<v1::WorkerInfo> LocalCluster::Info(const std::string& name) const {
  for (const v1::WorkerInfo& info : client_->ListWorkers().value_or(std::vector<v1::WorkerInfo>())) {
    if (info.endpoint().name() == name) return info;
  }
  return std::nullopt;
}

void LocalCluster::Kill(const std::string& name) {
  worker(name).Signal(SIGKILL);
  worker(name).Wait(kPatience);
}

void LocalCluster::Terminate(const std::string& name) { worker(name).Signal(SIGTERM); }
void LocalCluster::Pause(const std::string& name) { worker(name).Pause(); }
void LocalCluster::Resume(const std::string& name) { worker(name).Signal(SIGCONT); }

std::string LocalCluster::Logs() const {
  std::string logs = "== server\n" + server_->Errors();
  for (const auto& [name, process] : workers_) {
    if (process) absl::StrAppend(&logs, "== ", name, "\n", process->Errors());
  }
  return logs;
}

absl::StatusOr<std::unique_ptr<Process>> LocalCluster::StartDaemon(const std::string& host,
                                                                   std::vector<std::string> arguments,
                                                                   const std::string& port) {
  if (!secrets_.empty()) arguments.insert(arguments.end(), {"--credentials", secrets_ / arguments.front()});
  arguments.insert(arguments.begin(), Program());
  if (!network_) {
    arguments.insert(arguments.end(), {"--listen", "127.0.0.1:" + port});
    return Process::Start(arguments);
  }
  TW_ASSIGN_OR_RETURN(const Network::Host* place, network_->HostNamed(host));
  arguments.insert(arguments.end(), {"--listen", place->address + ":" + port});
  if (secrets_.empty()) arguments.emplace_back("--insecure");
  return Process::Start(arguments, place->space.get());
}

}  // namespace tilewire::test
