#pragma once

#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "cli/command_line.h"
#include "kernels/inference/model_options.h"

namespace tilewire::cli {

inline Flags ModelFlags(inference::ModelOptions& options) {
  return {{"--model-dir", &options.dir, "DIR", "The folder of the models and labels that graphs may name"},
          {"--onnx-provider", &options.providers, "NAME",
           "An execution provider for ONNX Runtime to try before the CPU, such as cuda; may be repeated"},
          {"--model-timeout", &options.timeout, "TIME",
           "How long LiteRT or TVM may take to load a model, or to run it once (default: " +
               absl::FormatDuration(options.timeout) + ")"}};
}

// The same, for a worker that this program starts.
inline std::vector<std::string> ModelArguments(const inference::ModelOptions& options) {
  if (options.dir.empty()) return {};
  std::vector<std::string> arguments = {
      "--model-dir=" + options.dir,
      absl::StrFormat("--model-timeout=%dms", absl::ToInt64Milliseconds(options.timeout))};
  for (const std::string& provider : options.providers) arguments.push_back("--onnx-provider=" + provider);
  return arguments;
}

}  // namespace tilewire::cli
