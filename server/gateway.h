// The gateway serves plain gRPC clients by being a client itself: `cluster` calls the coordinator's own
// service.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include "absl/status/statusor.h"
#include "client/cpp/client.h"
#include "core/base/cgroup.h"
#include "server/account.h"
#include "server/call.h"
#include "server/graph_store.h"
#include "server/registry.h"

namespace tilewire::server {

// The pixels that the gateway holds for one call. Links and encoders hold copies, hence the quarter.
inline uint64_t MaxGatewayBytes() {
  static const uint64_t bytes = std::min<uint64_t>(4096 * kMiB, UsableMemoryBytes() / 4);
  return bytes;
}

using FramesCall = Call<v1::StreamFramesRequest, v1::StreamFramesResponse>;

// `cancelled` is asked now and then, and says that the caller has gone or its deadline has passed.
absl::StatusOr<v1::RunResponse> ServeRun(const v1::RunRequest& request, Account& account,
                                         const client::Client& cluster, const GraphStore& store,
                                         const Registry& registry, const std::function<bool()>& cancelled);

absl::Status ServeStreamFrames(FramesCall& call, const client::Client& cluster);

}  // namespace tilewire::server
