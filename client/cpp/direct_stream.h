// A stream whose frames go straight to the workers, as link.proto describes.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "client/cpp/stream.h"
#include "core/rpc/credentials.h"

namespace grpc {
class Channel;
}

namespace tilewire::client {

// `options.spec` holds its graph, not an id. Sets `unreachable` if the error is that the workers could not be
// linked to, in which case the gateway may still work.
absl::StatusOr<std::unique_ptr<Stream>> OpenDirectStream(const std::shared_ptr<grpc::Channel>& channel,
                                                         const rpc::Credentials& credentials,
                                                         const StreamOptions& options, bool& unreachable);

}  // namespace tilewire::client
