// Between the pixels that files hold and the formats that graphs declare. docs/files.md gives the rules.
#pragma once

#include "absl/status/statusor.h"
#include "core/data/image.h"

namespace tilewire::media {

// What a graph's input declares. No file says its tags: YUV in a file is taken to have these.
struct PixelFormat {
  // NOLINTBEGIN(google-explicit-constructor): both stand for one.
  PixelFormat(Format untagged) : format(untagged) {}
  PixelFormat(const ImageSpec& declared) : format(declared.format), colour(declared.colour) {}
  // NOLINTEND(google-explicit-constructor)

  Format format;
  ColourTags colour;
};

// `picture` is as a file held it: rgb, rgbx, one channel, or already in the format. Values are never scaled,
// and a conversion that would lose depth is INVALID_ARGUMENT. Colour follows the formulas of the
// `color_convert` op.
absl::StatusOr<Image> ConvertPicture(Image picture, PixelFormat wanted);

// `image` is u8 or has a colour format.
Image ToRgb(const ConstImageView& image);

// Undoes an EXIF orientation, from 1 to 8. `picture` has one plane.
Image TurnUpright(Image picture, int orientation);

}  // namespace tilewire::media
