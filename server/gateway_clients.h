#pragma once

#include <map>
#include <optional>
#include <string>

#include "absl/synchronization/mutex.h"
#include "client/cpp/client.h"

namespace grpc {
class Server;
}

namespace tilewire::server {

// Gives the gateway a client that acts with its caller's token, so that the caller's limits hold there too.
// Counts the `Run` calls in progress, which need the workers' calls to stay open while the coordinator stops.
// Thread-safe.
class GatewayClients {
 public:
  // `token` has been checked. Returns nothing after `Close`. `Leave` must follow a success.
  std::optional<client::Client> Enter(const std::string& token);
  void Leave();

  // Calls can arrive before this. `ca` vouches for the workers.
  void Open(grpc::Server& server, std::string ca);
  void Close(absl::Duration patience);

 private:
  absl::Mutex mu_;
  grpc::Server* server_ ABSL_GUARDED_BY(mu_) = nullptr;
  std::string ca_ ABSL_GUARDED_BY(mu_);
  std::map<std::string, client::Client> clients_ ABSL_GUARDED_BY(mu_);  // By token.
  int inside_ ABSL_GUARDED_BY(mu_) = 0;
  bool closed_ ABSL_GUARDED_BY(mu_) = false;
};

}  // namespace tilewire::server
