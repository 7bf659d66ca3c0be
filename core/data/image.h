// Images: their shape, borrowed views, and an owning buffer.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/data/colour.h"
#include "core/data/format.h"

namespace tilewire {

// Rows [begin, end).
struct RowRange {
  int begin = 0;
  int end = 0;

  int size() const { return end - begin; }
  bool empty() const { return end <= begin; }
  bool operator==(const RowRange&) const = default;
};

// The smallest range that holds both.
inline RowRange Hull(RowRange a, RowRange b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

struct ImageSpec {
  Format format = Format::kU8;
  int width = 0;  // 0, with the height, while a graph's sizes are not bound.
  int height = 0;
  ColourTags colour;

  bool sized() const { return width > 0 && height > 0; }
  int planes() const { return static_cast<int>(Info(format).planes.size()); }
  size_t RowBytes(int plane) const;
  int PlaneRows(int plane) const { return height / Info(format).planes[plane].y_step; }
  size_t PackedBytes() const;
  bool operator==(const ImageSpec&) const = default;
};

// Checks the size limits and the format's size rule. Takes wide integers so that nothing is narrowed first.
absl::StatusOr<ImageSpec> MakeImageSpec(Format format, int64_t width, int64_t height);

// "1920x1080 rgb", or "rgb" while unsized. Tags follow unless they are the default.
std::string ToString(const ImageSpec& spec);

template <typename Byte>
struct BasicPlane {
  Byte* data = nullptr;
  size_t stride = 0;  // Bytes from one row to the next. No alignment is required.
};

// Borrows pixels from whoever made it.
template <typename Byte>
struct BasicImageView {
  ImageSpec spec;
  std::array<BasicPlane<Byte>, kMaxPlanes> planes{};

  Byte* Row(int plane, int row) const { return planes[plane].data + row * planes[plane].stride; }

  operator BasicImageView<const Byte>() const {  // NOLINT(google-explicit-constructor): adds const only.
    BasicImageView<const Byte> view{spec};
    for (int i = 0; i < kMaxPlanes; ++i) view.planes[i] = {planes[i].data, planes[i].stride};
    return view;
  }
};
using ImageView = BasicImageView<std::byte>;
using ConstImageView = BasicImageView<const std::byte>;

// Views `spec.PackedBytes()` bytes at `data`: planes follow each other and rows are unpadded.
template <typename Byte>
BasicImageView<Byte> PackedView(const ImageSpec& spec, Byte* data) {
  BasicImageView<Byte> view{spec};
  for (int i = 0; i < spec.planes(); ++i) {
    view.planes[i] = {data, spec.RowBytes(i)};
    data += spec.RowBytes(i) * spec.PlaneRows(i);
  }
  return view;
}

// Views some rows as an image of their own. `rows` lies on multiples of the format's `height_multiple`.
template <typename Byte>
BasicImageView<Byte> CropRows(BasicImageView<Byte> view, RowRange rows) {
  for (int i = 0; i < view.spec.planes(); ++i) {
    view.planes[i].data = view.Row(i, rows.begin / Info(view.spec.format).planes[i].y_step);
  }
  view.spec.height = rows.size();
  return view;
}

// The two have the same spec.
void CopyPixels(const ConstImageView& from, const ImageView& to);

// Owns packed pixels.
class Image {
 public:
  Image() = default;
  explicit Image(const ImageSpec& spec) : spec_(spec), bytes_(spec.PackedBytes()) {}  // Zeroed.
  static Image CopyOf(const ConstImageView& view);

  const ImageSpec& spec() const { return spec_; }
  std::span<std::byte> bytes() { return bytes_; }
  std::span<const std::byte> bytes() const { return bytes_; }
  ImageView view() { return PackedView(spec_, bytes_.data()); }
  ConstImageView view() const { return PackedView(spec_, bytes_.data()); }
  bool operator==(const Image&) const = default;

 private:
  ImageSpec spec_;
  std::vector<std::byte> bytes_;
};

}  // namespace tilewire
