#pragma once

#include <grpcpp/support/status.h>

#include "absl/status/status.h"
#include "core/rpc/status.h"

namespace tilewire::client {

// Of a call that the client did not cancel. A server that shuts down cancels the calls that it still has.
inline absl::Status StatusOfCall(const grpc::Status& status) {
  if (status.error_code() != grpc::StatusCode::CANCELLED) return rpc::FromGrpc(status);
  return absl::UnavailableError("the coordinator ended the call");
}

}  // namespace tilewire::client
