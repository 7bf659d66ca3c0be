// The ops that workers' plugins add. The coordinator knows their declarations, and loads none of their code.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "graph/plugin_ops.h"
#include "server/registry.h"

namespace tilewire::server {

// Those of the live workers, by name and each once.
google::protobuf::RepeatedPtrField<v1::OpInfo> ListPluginOps(const Registry& registry);

// Asks a worker that has the op. Another is asked only if that one is lost or full, never after a crash. A
// question to a model folder goes from worker to worker until one has no objection.
absl::StatusOr<v1::ValidateNodeResponse> ValidateNode(const v1::ValidateNodeRequest& request,
                                                      const Registry& registry);

// For verifying one graph. `registry` outlives the result.
absl::StatusOr<std::shared_ptr<const graph::PluginOps>> PluginOpsOf(const Registry& registry);

}  // namespace tilewire::server
