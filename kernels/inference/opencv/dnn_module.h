// OpenCV's DNN lives in a shared library that loads on first use, like its codecs.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "kernels/inference/model.h"

namespace tilewire::inference {

inline constexpr char kDnnModuleFile[] = "tilewire_dnn.so";

// What its one export, `TilewireModule`, returns. Thread-safe.
class DnnModule {
 public:
  virtual ~DnnModule() = default;

  // Gives OpenCV its threads, which inherit the caller's priority. Only the first call counts.
  virtual void StartThreads(int threads) const = 0;

  virtual absl::StatusOr<std::unique_ptr<Model>> LoadOnnx(const std::string& path) const = 0;
};

}  // namespace tilewire::inference
