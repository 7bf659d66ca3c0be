#pragma once

#include <memory>

#include "graph/plugin_ops.h"
#include "kernels/inference/model_host.h"
#include "worker/plugins/plugin_host.h"

namespace tilewire::worker {

// Answers for a plugin's op from its validator, and for a built-in one from the model folder.
inline graph::PluginOps::Validator ValidatorOf(std::shared_ptr<plugins::PluginHost> plugins,
                                               std::shared_ptr<inference::ModelHost> models) {
  return [plugins = std::move(plugins), models = std::move(models)](
             const ops::OpDef& op, std::span<const ValueSpec> inputs,
             const ops::Params& params) -> absl::StatusOr<graph::PluginVerdict> {
    if (!op.plugin_version.empty()) return plugins->Validate(op, inputs, params);
    ops::Signature signature{{inputs.begin(), inputs.end()}, params};
    ops::Params settled = models->Answer(op, signature);
    return graph::PluginVerdict{.faults = std::move(signature.faults), .params = std::move(settled)};
  };
}

}  // namespace tilewire::worker
