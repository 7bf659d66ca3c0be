// Between the pixels that files hold and the formats that graphs declare. docs/files.md gives the rules.
#pragma once

#include "absl/status/statusor.h"
#include "core/data/image.h"

namespace tilewire::media {

// `picture` is as a file held it: rgb, rgbx or one channel. Values are never scaled, and a conversion that
// would lose depth is INVALID_ARGUMENT. Colour follows the formulas of the `color_convert` op.
absl::StatusOr<Image> ConvertPicture(Image picture, Format format);

// `image` is u8 or has a colour format.
Image ToRgb(const ConstImageView& image);

// Undoes an EXIF orientation, from 1 to 8. `picture` has one plane.
Image TurnUpright(Image picture, int orientation);

}  // namespace tilewire::media
