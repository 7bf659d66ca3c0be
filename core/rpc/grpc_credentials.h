// `Credentials` in gRPC's terms, and what a server learns of its callers.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "core/rpc/credentials.h"

namespace grpc {
class Channel;
class ChannelCredentials;
class Server;
class ServerContextBase;
class ServerCredentials;
}  // namespace grpc

namespace tilewire::rpc {

// Sees each call's token, which is empty if there is none, before any message is read. It must not block.
using TokenCheck = std::function<absl::Status(const std::string& token)>;

// Calls for health and reflection bypass `check`, which may be null. A caller's certificate is optional, but
// one that the authority does not vouch for ends the handshake.
std::shared_ptr<grpc::ServerCredentials> ForServer(const Credentials& credentials, TokenCheck check);

std::shared_ptr<grpc::ChannelCredentials> ForChannel(const Credentials& credentials, bool send_token);

// A channel to a server of this process, whose calls carry `token`.
std::shared_ptr<grpc::Channel> InProcessChannel(grpc::Server& server, const std::string& token);

std::string TokenOf(const grpc::ServerContextBase& call);  // Empty if it has none.
bool HasWorkerCertificate(const grpc::ServerContextBase& call);

}  // namespace tilewire::rpc
