// Keypoints and detections in .npy files.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "core/data/typed_value.h"
#include "core/media/npy_array.h"

namespace tilewire::media {

// From records, or from plain rows of numbers.
absl::StatusOr<TypedValue> DecodeNpyList(const NpyArray& array, Kind kind);

std::string EncodeNpyList(const TypedView& list);

}  // namespace tilewire::media
