#include "server/gateway_clients.h"

#include <utility>

#include "core/rpc/grpc_credentials.h"

namespace tilewire::server {

std::optional<client::Client> GatewayClients::Enter(const std::string& token) {
  const auto decided = [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) { return server_ != nullptr || closed_; };
  const absl::MutexLock lock(&mu_, absl::Condition(&decided));
  if (closed_) return std::nullopt;
  ++inside_;
  if (!clients_.contains(token)) {
    clients_.try_emplace(token, rpc::InProcessChannel(*server_, token),
                         rpc::Credentials{.ca = ca_, .token = token});
  }
  return clients_.at(token);
}

void GatewayClients::Leave() {
  const absl::MutexLock lock(&mu_);
  --inside_;
}

void GatewayClients::Open(grpc::Server& server, std::string ca) {
  const absl::MutexLock lock(&mu_);
  server_ = &server;
  ca_ = std::move(ca);
}

void GatewayClients::Close(absl::Duration patience) {
  const auto empty = [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) { return inside_ == 0; };
  const absl::MutexLock lock(&mu_);
  closed_ = true;
  mu_.AwaitWithTimeout(absl::Condition(&empty), patience);
  clients_.clear();
}

}  // namespace tilewire::server
