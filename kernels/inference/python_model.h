// Models under LiteRT and TVM, each in a helper process of its own.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "kernels/inference/model.h"
#include "kernels/inference/python_helper.h"

namespace tilewire::inference {

// A run that finds the helper dead, or that hangs, fails. The next one starts a new helper.
absl::StatusOr<std::unique_ptr<Model>> LoadPythonModel(PythonSetup& setup, const std::string& runtime,
                                                       const std::string& path, int threads);

}  // namespace tilewire::inference
