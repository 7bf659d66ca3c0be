// The plain gRPC service: `rpc Run(BytesValue) returns (BytesValue)`, with a frame's pixels in each.
#pragma once

#include <string>

#include "absl/status/status.h"

namespace tilewire::bench {

// Prints its port and serves for ever. One call computes at a time, while others are received and sent.
absl::Status ServeGrpc(const std::string& example, const std::string& address);

// Takes turns as its client. Frames are kept as requests, so that none has to be copied into one.
absl::Status CallGrpc(const std::string& address);

}  // namespace tilewire::bench
