#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "client/cpp/buffer.h"
#include "client/openvx/objects/data.h"
#include "core/data/image.h"

namespace tilewire::openvx {

// A grid of elements, which may have gaps between them.
struct Plane {
  std::byte* data = nullptr;
  size_t stride_x = 0;
  size_t stride_y = 0;
};

// An element of a plane has this many bytes, and covers so many pixels.
struct Sampling {
  size_t bytes;
  uint32_t step_x;
  uint32_t step_y;

  uint32_t Columns(const vx_rectangle_t& rect) const {
    return (rect.end_x - rect.start_x + step_x - 1) / step_x;
  }
  uint32_t Rows(const vx_rectangle_t& rect) const {
    return (rect.end_y - rect.start_y + step_y - 1) / step_y;
  }
};
Sampling SamplingOf(Format format, int plane);
vx_imagepatch_addressing_t Addressing(const Sampling& sampling, const vx_rectangle_t& rect,
                                      const Plane& plane);

// Lets go of the lock if there is much to copy.
void CopyElements(const Plane& from, const Plane& to, size_t bytes, size_t columns, size_t rows);

// Either has pixels of its own, or is a region or a channel of an image that has.
class Image : public Data {
 public:
  using Data::Data;

  // Of `rect`, or of one plane as a U8 image.
  Ref<Image> Region(const vx_rectangle_t& rect);
  Ref<Image> Channel(int plane);

  // These need a format and a size.
  ImageSpec spec() const {
    return {*ToFormat(meta_.format), static_cast<int>(meta_.width), static_cast<int>(meta_.height)};
  }
  vx_status Allocate();
  Plane PlaneAt(int plane, uint32_t x = 0, uint32_t y = 0) const;  // After `Allocate`.
  void Fill(const vx_pixel_value_t& value);                        // Likewise, as are the next three.
  void CopyTo(const ImageView& to) const;
  std::optional<ConstImageView> View() const;               // Unless it has gaps between its pixels.
  const client::Buffer& shared() const { return shared_; }  // Empty unless workers can read it in place.

  // Takes a result as its pixels, or copies it to (x, y).
  vx_status Store(const client::Buffer& result, uint32_t x = 0, uint32_t y = 0);

  vx_rectangle_t bounds() const { return BoundsOf(meta_); }
  vx_rectangle_t valid() const;
  void SetValid(const vx_rectangle_t& rect);
  void SetWritten(
      const vx_rectangle_t& valid);  // By a node, which also bears on the image that it is a part of.

  Image& root() { return root_ ? *root_ : *this; }
  const Image& root() const { return root_ ? *root_ : *this; }
  bool SharesPixelsWith(const Image& other) const;

  // A region of an image that was virtual and formatless has the format that it has by now.
  void InheritFormat();

  vx_pixel_value_t UniformValue() const;  // If its root has one.

  bool read_only() const override { return root().uniform.has_value(); }
  Data* whole() const override { return root_ ? root_.get() : Data::whole(); }
  void Resolve(const Meta& meta) override;
  vx_status CopyFrom(Data& other) override;

  std::optional<std::array<Plane, kMaxPlanes>> imported;  // The program's own memory.
  std::optional<vx_pixel_value_t> uniform;
  std::optional<vx_enum> space;  // Unless it is the format's default.
  int open_maps = 0;             // Of a root, counting those of its parts.

 private:
  ~Image() override;
  bool MayShare() const;
  void Adopt(client::Buffer pixels);
  Sampling StepsInRoot() const;
  vx_rectangle_t PlaceInRoot() const;

  Ref<Image> root_;
  std::optional<int> root_plane_;  // Of a channel.
  uint32_t x_ = 0;                 // Where it starts in its root, in its own pixels.
  uint32_t y_ = 0;

  client::Buffer shared_;
  HeapBytes heap_;

  // A part follows its root's valid region if that was set later than its own.
  std::optional<vx_rectangle_t> valid_;
  uint64_t valid_time_ = 0;
};

}  // namespace tilewire::openvx
