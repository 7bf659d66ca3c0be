// Lists of found objects or classes. The carrier is an s32 image: row 0 starts with their number, and each
// later row holds kDetectionsInRow records.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/data/typed_value.h"

namespace tilewire {

inline constexpr int kMaxDetections = 100'000;
inline constexpr int kDetectionsInRow = 4;
inline constexpr size_t kMaxLabelBytes = 104;

// The box is in the source image's pixels. A class that stands for the whole picture has an empty one.
struct Detection {
  float x = 0;
  float y = 0;
  float width = 0;
  float height = 0;
  float score = 0;
  int32_t class_id = 0;
  std::array<char, kMaxLabelBytes> label_bytes{};  // UTF-8, padded with zeros.

  // Ends before the first byte that is zero or not UTF-8, since a peer may have written anything.
  std::string_view label() const;
  void SetLabel(std::string_view text);  // A longer one is cut between characters.

  bool operator==(const Detection&) const = default;
};

ValueSpec DetectionsSpec(int capacity);

Detection DetectionAt(const ConstImageView& carrier, int index);

// The count is held within the capacity.
std::vector<Detection> ReadDetections(const ValueSpec& spec, const ConstImageView& carrier);

// Writes all of the carrier, and leaves out those that it has no room for.
void WriteDetections(std::span<const Detection> detections, const ImageView& carrier);

absl::StatusOr<TypedValue> MakeDetections(std::span<const Detection> detections);

}  // namespace tilewire
