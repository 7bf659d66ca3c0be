// Listening and dialling with the settings that every daemon and client shares.
//
// An address is "HOST:PORT" or "[IPv6]:PORT", where port 0 takes a free one, or "unix:PATH" or
// "unix-abstract:NAME".
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/rpc/grpc_credentials.h"

namespace grpc {
class Channel;
class Server;
class ServerBuilder;
}  // namespace grpc

namespace tilewire::rpc {

// While calls are open, a peer is pinged after each second of silence and has this long to answer. A healthy
// gRPC client that has no thread inside the library looks at its socket only every 5 s.
inline constexpr absl::Duration kKeepaliveTimeout = absl::Seconds(6);

// INVALID_ARGUMENT if the address is malformed. Resolves nothing.
absl::Status CheckAddress(const std::string& address);

struct Listening {
  std::unique_ptr<grpc::Server> server;
  std::string address;  // With the port that was taken.
};

// Starts a server with health, reflection, the message limit, no port reuse and a welcome for keepalive
// pings. `configure` registers the services. INVALID_ARGUMENT if the address is malformed, taken, or not
// loopback with neither `insecure` nor credentials, or if those are unsound.
absl::StatusOr<Listening> Listen(const std::string& address, bool insecure,
                                 const std::function<void(grpc::ServerBuilder&)>& configure,
                                 const Credentials& credentials = {}, TokenCheck check = nullptr);

// Whom a channel leads to. A worker has a fixed name in its certificate, and is never sent a token.
enum class Daemon { kCoordinator, kWorker };

// Connects over a connection of its own, resolving the name afresh and using no proxy. Fails with UNAVAILABLE
// as soon as the connection is refused, and otherwise after `timeout`; and with UNAUTHENTICATED if the two
// ends disagree about TLS.
absl::StatusOr<std::shared_ptr<grpc::Channel>> Dial(const std::string& address, absl::Duration timeout,
                                                    const Credentials& credentials = {},
                                                    Daemon daemon = Daemon::kCoordinator,
                                                    absl::Duration keepalive_timeout = kKeepaliveTimeout);

}  // namespace tilewire::rpc
