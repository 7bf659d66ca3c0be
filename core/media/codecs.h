// PNG and JPEG, straight from their libraries: these start at once, and say why a file is bad. A decoder
// checks the size limits first, and returns upright pixels in the format nearest to the file's.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/data/image.h"
#include "core/media/header.h"

namespace tilewire::media {

inline constexpr std::string_view kPngSignature = "\x89PNG";
inline constexpr std::string_view kJpegSignature = "\xff\xd8\xff";

// No format holds colour of more than 8 bits.
inline absl::Status DeepColourError(int bits) {
  return absl::InvalidArgumentError("the picture has " + std::to_string(bits) +
                                    "-bit colour, which no format holds; save it with 8 bits, or as grey");
}

absl::StatusOr<Image> DecodePng(std::string_view bytes, const SizeCheck& check);
absl::StatusOr<std::string> EncodePng(const ConstImageView& image);  // u8, u16, rgb or rgbx.

absl::StatusOr<Image> DecodeJpeg(std::string_view bytes, const SizeCheck& check);
absl::StatusOr<std::string> EncodeJpeg(const ConstImageView& image);  // u8 or rgb.

}  // namespace tilewire::media
