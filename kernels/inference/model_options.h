#pragma once

#include <string>
#include <vector>

#include "absl/time/time.h"

namespace tilewire::inference {

struct ModelOptions {
  std::string dir;                     // Empty for no models.
  std::vector<std::string> providers;  // ONNX Runtime's, the preferred first. The CPU comes after them.
  absl::Duration timeout = absl::Seconds(30);  // For a helper process to load a model, or to run it once.

  bool operator==(const ModelOptions&) const = default;
};

}  // namespace tilewire::inference
