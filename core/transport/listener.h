// The accepting side of both kinds of link.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "core/transport/link.h"

namespace tilewire::transport {

// Someone who has said hello. To accept, send `welcome` and start the link; to refuse, close it.
struct Caller {
  v1::Hello hello;
  v1::Welcome welcome;  // With the proof filled in.
  std::unique_ptr<Link> link;
};

struct ListenerOptions {
  std::string address = "127.0.0.1:0";
  bool insecure = false;
  std::string instance;  // Answers `Probe` and names the socket. A hello for another is refused.
  bool shared_memory = true;
  std::string socket_dir;  // Empty for an abstract socket.
  rpc::Credentials credentials;
};

class Listener {
 public:
  // `on_caller` runs on a thread of the caller's own, and may block for a while.
  static absl::StatusOr<std::unique_ptr<Listener>> Start(const ListenerOptions& options,
                                                         std::function<void(Caller)> on_caller);

  // The links that it gave out must be gone.
  virtual ~Listener() = default;

  // Turns callers away from now on, and waits for calls of `on_caller` in progress.
  virtual void Stop() = 0;

  virtual const std::string& address() const = 0;  // With the port that was taken.
  virtual const std::string& socket() const = 0;   // As `WorkerEndpoint.socket`.
};

}  // namespace tilewire::transport
