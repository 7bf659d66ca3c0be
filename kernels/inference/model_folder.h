// The folder that an operator gives a worker. No name leads out of it.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace tilewire::inference {

inline constexpr std::string_view kOnnxEnding = ".onnx";
inline constexpr std::string_view kLiteRtEnding = ".tflite";
inline constexpr std::string_view kTvmEnding = ".so";
inline constexpr std::string_view kLabelsEnding = ".labels.txt";

struct ModelFile {
  std::string name;                // In the folder.
  std::string path;                // Absolute, and free of links.
  std::array<int64_t, 4> stamp{};  // It differs once the file has been changed or replaced.
};

// Thread-safe. Errors do not show where the folder is, since clients read them.
class ModelFolder {
 public:
  static absl::StatusOr<ModelFolder> Open(const std::string& path);

  // The names of its models and label files, sorted.
  std::vector<std::string> List() const;

  // `name` itself if it has one of the endings, or else the first of them that gives a file. A message says
  // what was found in its place.
  absl::StatusOr<ModelFile> Find(const std::string& name, std::span<const std::string_view> endings) const;

  // The lines of NAME.labels.txt, as the parameter `class_names` holds them.
  absl::StatusOr<std::string> ReadLabels(const std::string& name) const;

 private:
  explicit ModelFolder(std::string path) : path_(std::move(path)) {}
  absl::StatusOr<ModelFile> Inspect(const std::string& name) const;

  std::string path_;  // Absolute. It may be a link that the operator moves.
};

}  // namespace tilewire::inference
