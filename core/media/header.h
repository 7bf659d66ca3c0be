// What the first bytes of a picture file say, before any decoder is trusted with it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "core/data/image.h"

namespace tilewire::media {

// Unsigned integers of `count` bytes. One that lies past the end is 0.
uint64_t LittleEndian(std::string_view bytes, uint64_t offset, size_t count);
uint64_t BigEndian(std::string_view bytes, uint64_t offset, size_t count);

// Is asked, before any pixel is decoded, whether there is room for the picture as it is stored.
using SizeCheck = std::function<absl::Status(const ImageSpec& stored)>;

struct PictureHeader {
  std::string_view kind;  // Such as "TIFF".
  int64_t width = 0;      // 0 if the header is damaged.
  int64_t height = 0;
  int64_t bits = 0;                // Of a sample, for a TIFF.
  int orientation = 1;             // For a WebP. OpenCV turns a TIFF upright by itself.
  size_t straight_alpha_flag = 0;  // The offset of the byte that says a TIFF's colours are not premultiplied.
};

// For the kinds of file that are left to OpenCV. Empty for any other.
std::optional<PictureHeader> ReadHeader(std::string_view bytes);

inline constexpr std::string_view kExifPrefix("Exif\0\0", 6);

// The orientation, from 1 (upright) to 8, in EXIF data with or without its prefix.
int ExifOrientation(std::string_view exif);

}  // namespace tilewire::media
