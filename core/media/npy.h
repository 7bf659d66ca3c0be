// NumPy's array files. docs/files.md gives each format's shape.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/data/typed_value.h"

namespace tilewire::media {

inline constexpr std::string_view kNpySignature = "\x93NUMPY";

// The array must have the format's own shape and type. Also read are bool as a u8 mask of 0 and 255, NumPy's
// default int64 if every value fits, and any numbers as f32.
absl::StatusOr<Image> DecodeNpy(std::string_view bytes, Format format);

// A scalar, a tensor or a list, from numbers of any type that fit. The capacity is not checked.
absl::StatusOr<TypedValue> DecodeNpyValue(std::string_view bytes, const ValueSpec& declared);

// The bytes that `numpy.save` writes. A pyramid is written as its carrier.
std::string EncodeNpy(const TypedView& value);

}  // namespace tilewire::media
