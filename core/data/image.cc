#include "core/data/image.h"

#include <cstring>

#include "absl/strings/str_format.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"

namespace tilewire {

size_t ImageSpec::RowBytes(int plane) const {
  const FormatInfo& info = Info(format);
  const PlaneLayout& layout = info.planes[plane];
  return static_cast<size_t>(width / layout.x_step) * layout.samples * SampleBytes(info.sample);
}

size_t ImageSpec::PackedBytes() const {
  size_t bytes = 0;
  for (int i = 0; i < planes(); ++i) bytes += RowBytes(i) * PlaneRows(i);
  return bytes;
}

absl::StatusOr<ImageSpec> MakeImageSpec(Format format, int64_t width, int64_t height) {
  if (width < 1 || height < 1 || width > kMaxImageSide || height > kMaxImageSide) {
    return absl::InvalidArgumentError(
        absl::StrFormat("image size %dx%d is outside the limit: each side must be from 1 to %d", width,
                        height, kMaxImageSide));
  }
  if (width * height > kMaxImagePixels) {
    return absl::InvalidArgumentError(
        absl::StrFormat("image size %dx%d is past the limit of %d pixels", width, height, kMaxImagePixels));
  }
  const FormatInfo& info = Info(format);
  if (width % info.width_multiple != 0 || height % info.height_multiple != 0) {
    return absl::InvalidArgumentError(absl::StrFormat("%s needs an even width%s, got %dx%d", info.name,
                                                      info.height_multiple > 1 ? " and height" : "", width,
                                                      height));
  }
  return ImageSpec{format, static_cast<int>(width), static_cast<int>(height)};
}

std::string ToString(const ImageSpec& spec) {
  const std::string size = spec.sized() ? absl::StrFormat("%dx%d ", spec.width, spec.height) : "";
  return size + Name(spec.format) + (spec.colour == ColourTags{} ? "" : " (" + ToString(spec.colour) + ")");
}

void CopyPixels(const ConstImageView& from, const ImageView& to) {
  TW_CHECK(from.spec == to.spec);
  for (int plane = 0; plane < from.spec.planes(); ++plane) {
    const size_t row_bytes = from.spec.RowBytes(plane);
    const int rows = from.spec.PlaneRows(plane);
    if (rows > 0 && from.planes[plane].stride == row_bytes && to.planes[plane].stride == row_bytes) {
      std::memcpy(to.Row(plane, 0), from.Row(plane, 0), row_bytes * rows);
      continue;
    }
    for (int row = 0; row < rows; ++row) std::memcpy(to.Row(plane, row), from.Row(plane, row), row_bytes);
  }
}

Image Image::CopyOf(const ConstImageView& view) {
  Image image(view.spec);
  CopyPixels(view, image.view());
  return image;
}

}  // namespace tilewire
