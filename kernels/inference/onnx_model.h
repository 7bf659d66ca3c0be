// Models under ONNX Runtime, in this process.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "kernels/inference/model.h"
#include "kernels/inference/onnx_api.h"

namespace tilewire::inference {

// A provider that is absent, or that cannot take the model, is left out with a warning in the log.
absl::StatusOr<std::unique_ptr<Model>> LoadOnnxModel(const ort::Api& api, const std::string& path,
                                                     std::span<const std::string> providers);

}  // namespace tilewire::inference
