// The kinds of value that nodes pass on. Each is laid out in an image, its carrier, so buffers, links and
// kernels deal in images alone. Whoever writes a carrier zeroes the parts that hold nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/data/image.h"

namespace tilewire {

enum class Kind { kImage, kScalar, kTensor, kKeypoints, kPyramid, kDetections };
enum class PyramidScale { kHalf, kOrb };

// A list has a capacity and no format.
inline bool IsList(Kind kind) { return kind == Kind::kKeypoints || kind == Kind::kDetections; }

std::string Name(Kind kind);
std::string Name(PyramidScale scale);

inline constexpr int kMaxKeypoints = 500'000;
inline constexpr int kMaxPyramidLevels = 16;
inline constexpr int kMaxTensorDimensions = 8;

// Its base is the carrier.
struct ValueSpec : ImageSpec {
  ValueSpec() = default;
  explicit ValueSpec(const ImageSpec& image) : ImageSpec(image) {}
  explicit ValueSpec(Format format) : ImageSpec{format} {}
  ValueSpec(Format format, int width, int height) : ImageSpec{format, width, height} {}

  const ImageSpec& carrier() const { return *this; }
  bool operator==(const ValueSpec&) const = default;

  Kind kind = Kind::kImage;
  std::vector<int> shape;  // Of a tensor, outermost first.
  int capacity = 0;        // Of a list.
  int levels = 0;          // Of a pyramid, like the next two.
  PyramidScale scale = PyramidScale::kHalf;
  ImageSpec base;  // Level 0.
};

// Such as "1920x1080 rgb", "f32 scalar", "256 u32 tensor" or "up to 100 keypoints".
std::string ToString(const ValueSpec& spec);

// One pixel.
ValueSpec ScalarSpec(Format format);

// Elements fill the carrier in raster order. Its rows are the last dimension, if the sides allow that, or
// the last two of a picture with up to three channels last.
// `shape` has positive entries, and at most kMaxImagePixels elements.
ValueSpec TensorSpec(Format format, std::vector<int> shape);
int64_t ElementCount(const ValueSpec& tensor);

struct Keypoint {
  int32_t x = 0;
  int32_t y = 0;
  float strength = 0;
  int32_t tracking_status = 0;

  bool operator==(const Keypoint&) const = default;
};

// An s32 image. Row 0 starts with the number of points, and each later row holds this many of them.
inline constexpr int kKeypointsInRow = 16;
ValueSpec KeypointsSpec(int capacity);

// Of keypoints or detections. It comes from memory that a peer may have written, so it is held within the
// capacity.
int ListCount(const ValueSpec& spec, const ConstImageView& carrier);
Keypoint KeypointAt(const ConstImageView& carrier, int index);
std::vector<Keypoint> ReadKeypoints(const ValueSpec& spec, const ConstImageView& carrier);

void ClearKeypointRows(const ImageView& carrier, RowRange rows);
void SetKeypointCount(const ImageView& carrier, int count);
void SetKeypoint(const ImageView& carrier, int index, const Keypoint& point);
void WriteKeypoints(std::span<const Keypoint> points, const ImageView& carrier);  // All of the carrier.

// Levels lie on shelves, from the top left: each to the right of the one before, or below it if there is no
// room. `base` has one channel and may be unsized. The carrier may pass the limits on an image.
ValueSpec PyramidSpec(const ImageSpec& base, int levels, PyramidScale scale);

struct LevelPlace {
  ImageSpec spec;
  int x = 0;
  int y = 0;
};
LevelPlace PlaceOfLevel(const ValueSpec& pyramid, int level);

template <typename Byte>
BasicImageView<Byte> LevelView(const ValueSpec& pyramid, const BasicImageView<Byte>& carrier, int level) {
  const LevelPlace place = PlaceOfLevel(pyramid, level);
  BasicImageView<Byte> view{place.spec};
  view.planes[0] = {carrier.Row(0, place.y) + place.x * SampleBytes(Info(pyramid.format).sample),
                    carrier.planes[0].stride};
  return view;
}

}  // namespace tilewire
