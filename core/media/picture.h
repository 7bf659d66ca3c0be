// Picture files: `.npy`, PNG, JPEG, and the other kinds that OpenCV decodes, whose codecs load on first use.
// Everything here is thread-safe. docs/files.md gives the rules.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/media/convert.h"
#include "core/media/header.h"

namespace tilewire::media {

// Tells the kind of file from its bytes, checks the size limits from its header, applies EXIF rotation and
// converts to `format`. A damaged file, or one that would lose depth, is INVALID_ARGUMENT.
absl::StatusOr<Image> DecodePicture(std::string_view bytes, PixelFormat format);
absl::StatusOr<Image> ReadPicture(const std::filesystem::path& path, PixelFormat format);

// `check` is not asked about a `.npy`, which is as large as its pixels.
absl::StatusOr<Image> DecodePicture(std::string_view bytes, PixelFormat format, const SizeCheck& check);

// Whether the path's extension is that of a kind of picture that can be read.
bool IsPicturePath(const std::filesystem::path& path);

// `encoding` is a file extension without the dot, such as "png" or "npy". One that cannot hold the image's
// values is INVALID_ARGUMENT; `CheckEncoding` says so before there are any pixels.
absl::Status CheckEncoding(std::string_view encoding, Format format);
absl::StatusOr<std::string> EncodePicture(const ConstImageView& image, std::string_view encoding);

// The file appears whole or not at all.
absl::Status WritePicture(const std::filesystem::path& path, const ConstImageView& image);

}  // namespace tilewire::media
