// Keypoints and detections as files hold them: records whose fields have names, and an order without them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/data/detections.h"

namespace tilewire {

inline constexpr const char* kDetectionFields[] = {"x", "y", "width", "height", "score", "class_id", "label"};

struct RecordForm {
  // Also knows the usual other names, such as `w` and `confidence`.
  std::optional<size_t> FieldNamed(std::string_view name) const;

  std::string noun;
  std::vector<std::string> fields;
  size_t required;  // That many fields, from the first, have no default.
  size_t numbers;   // That many are numbers. One after them is the label.
  int most_records;
};

RecordForm RecordFormOf(Kind list);

class ListBuilder {
 public:
  explicit ListBuilder(Kind list) : kind_(list) {}

  // `numbers` are by field. One that is missing takes its default.
  absl::Status Add(std::span<const std::optional<double>> numbers, std::string_view label);

  absl::StatusOr<TypedValue> Finish() const;

 private:
  const Kind kind_;
  std::vector<Keypoint> points_;
  std::vector<Detection> detections_;
};

}  // namespace tilewire
