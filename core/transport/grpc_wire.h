// Both ends of the WorkerLink service, on raw byte buffers so that protobuf never copies pixels.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/rpc/credentials.h"
#include "core/transport/wire.h"

namespace tilewire::transport {

// Starts a `Connect` call over a connection of its own.
absl::StatusOr<std::unique_ptr<Wire>> DialGrpcWire(const std::string& address, absl::Duration timeout,
                                                   const rpc::Credentials& credentials);

// Answers `Probe` and accepts `Connect`. Its destructor waits until the wires that it gave out are gone.
class GrpcWireServer {
 public:
  // `accept` runs on the server's thread and must not block.
  static absl::StatusOr<std::unique_ptr<GrpcWireServer>> Start(
      const std::string& address, bool insecure, const rpc::Credentials& credentials,
      const std::string& instance, std::function<void(std::unique_ptr<Wire>)> accept);

  virtual ~GrpcWireServer() = default;

  virtual const std::string& address() const = 0;
};

}  // namespace tilewire::transport
