// The model runtimes that a host has. Each is optional, and is loaded on first use.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/inference/model.h"
#include "kernels/inference/model_options.h"
#include "kernels/inference/python_helper.h"

namespace tilewire::inference {

// The endings of the files that a choice of `runtime` takes, and the runtime that "auto" means for a file.
std::span<const std::string_view> EndingsFor(std::string_view runtime);
std::string UsualRuntime(std::string_view file);

std::string InstallAdvice(std::string_view runtime);

// Thread-safe, and must outlive its models.
class Runtimes {
 public:
  // Looks for them, once. It sets an environment variable, so it belongs to a program's start.
  Runtimes(const ModelOptions& options, int threads);

  std::vector<std::string> names() const;
  bool Has(const std::string& runtime) const { return libraries_.contains(runtime); }

  // `runtime` is one that it has. INVALID_ARGUMENT means that the file is at fault.
  absl::StatusOr<std::unique_ptr<Model>> Load(const std::string& runtime, const std::string& path);

  std::chrono::nanoseconds helper_time() const { return std::chrono::nanoseconds(python_.busy_ns); }

 private:
  void FindInPython();
  absl::StatusOr<std::unique_ptr<Model>> LoadWithOnnxRuntime(const std::string& path);
  absl::StatusOr<std::unique_ptr<Model>> LoadWithOpenCv(const std::string& path);

  const std::vector<std::string> providers_;
  const int threads_;
  Steward steward_;
  PythonSetup python_;
  std::map<std::string, std::string> libraries_;  // By runtime. Empty for one that a helper imports.
};

}  // namespace tilewire::inference
