// A real cluster of `tilewire` processes on free ports, for tests and benchmarks.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cpp/client.h"
#include "tests/testing/cluster/network.h"
#include "tests/testing/cluster/process.h"

namespace tilewire::test {

struct WorkerSetup {
  std::string name;
  int threads = 1;
  bool shared_memory = true;
  std::vector<std::string> flags;  // Any others.
};

enum class Hosts {
  kOne,       // Everything is on loopback.
  kSeparate,  // Each daemon has a network namespace of its own. See EnterPrivateNetwork.
};

enum class Security { kNone, kTls };

// Use it from the main thread. Its processes die with it, or with that thread.
class LocalCluster {
 public:
  // Returns once every worker has joined. FAILED_PRECONDITION means that namespaces are not permitted.
  static absl::StatusOr<std::unique_ptr<LocalCluster>> Start(const std::vector<WorkerSetup>& workers,
                                                             Hosts hosts = Hosts::kOne,
                                                             std::vector<std::string> server_flags = {},
                                                             Security security = Security::kNone);
  ~LocalCluster();

  static std::string Program();  // The path of `tilewire`.

  const std::string& address() const { return address_; }
  const client::Client& client() const { return *client_; }
  const std::filesystem::path& secrets() const { return secrets_; }  // Of `tilewire credentials`, with TLS.
  Process& server() { return *server_; }
  Process& worker(const std::string& name) { return *workers_.at(name); }
  Network& network() { return *network_; }  // Its hosts are named after the workers.

  // After the last has ended: at the same address, with the same flags and these.
  absl::Status StartServer(const std::vector<std::string>& more_flags = {});

  // Returns once they have joined. A name may be that of a worker that has ended.
  absl::Status AddWorkers(const std::vector<WorkerSetup>& workers);

  // What the coordinator says of the worker, if it counts it as live.
  std::optional<v1::WorkerInfo> Info(const std::string& name) const;

  void Kill(const std::string& name);       // Returns once it is dead.
  void Terminate(const std::string& name);  // Asks it to drain and stop.
  void Pause(const std::string& name);
  void Resume(const std::string& name);
  absl::Status Partition(const std::string& name) { return network_->Unplug(name); }
  absl::Status Heal(const std::string& name) { return network_->Plug(name); }

  std::string Logs() const;  // Of every daemon.

 private:
  LocalCluster() = default;
  absl::Status MakeSecrets();
  absl::StatusOr<std::unique_ptr<Process>> StartDaemon(const std::string& host,
                                                       std::vector<std::string> arguments,
                                                       const std::string& port = "0");

  std::unique_ptr<Network> network_;
  std::unique_ptr<Process> server_;
  std::map<std::string, std::unique_ptr<Process>> workers_;
  std::string address_;
  std::vector<std::string> server_flags_;
  std::filesystem::path secrets_;
  std::optional<client::Client> client_;
};

}  // namespace tilewire::test
