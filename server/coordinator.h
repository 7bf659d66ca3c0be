// The coordinator daemon: the public service, the registry of workers, the planner and the gateway.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/rpc/credentials.h"

namespace tilewire::server {

// What one client may have at a time. Zero is no limit.
struct ClientLimits {
  int streams = 0;
  int graphs = 0;
  absl::Duration compile_time;  // Processor time for verifying, planning and compiling, in each minute.
  int64_t memory_bytes = 0;     // Reserved on workers by its streams.
};

struct CoordinatorOptions {
  std::string listen = "127.0.0.1:7470";
  bool insecure = false;       // Allows `listen` to be other than loopback without credentials.
  std::string metrics_listen;  // HOST:PORT for `/metrics` and `/targets`. Empty for none.
  absl::Duration heartbeat_period = absl::Milliseconds(500);
  absl::Duration heartbeat_timeout = absl::Seconds(2);  // A worker that is silent this long is lost.
  absl::Duration failover_wait =
      absl::Seconds(10);  // How long a stream with nowhere to go waits for a worker.

  std::string policy;              // For streams that name none. Empty for the planner's default.
  bool admission = true;           // Without it, every guarantee is given, and none is certain.
  bool require_protected = false;  // Guarantees only on workers with reserved cores or raised priority.
  double margin = 1.15;            // A guarantee reserves at least this multiple of the mean time.
  absl::Duration review_period = absl::Seconds(1);  // Between looks at every stream's placement.
  std::string state_dir;  // Keeps the learnt costs and the stored graphs across restarts. Empty for nowhere.

  rpc::Credentials credentials;
  ClientLimits client_limits;  // Where a token's line sets none. Without tokens, all clients count as one.
  absl::Duration ticket_lifetime = absl::Seconds(30);
};

class Coordinator {
 public:
  // A bad option or a taken address is INVALID_ARGUMENT, and an unusable state file FAILED_PRECONDITION.
  static absl::StatusOr<std::unique_ptr<Coordinator>> Start(CoordinatorOptions options);

  // Lets unary calls in progress finish, briefly, then ends every call.
  virtual ~Coordinator() = default;

  virtual std::string address() const = 0;  // With the port that was taken.
};

}  // namespace tilewire::server
