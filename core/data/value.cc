#include "core/data/value.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <numeric>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/arithmetic.h"
#include "core/base/limits.h"

namespace tilewire {
namespace {

constexpr int kFlatTensorWidth = 16384;

int LevelSide(int side, int level, PyramidScale scale) {
  const double halvings = scale == PyramidScale::kHalf ? level : level / 4.0;
  return static_cast<int>(std::ceil(side / std::exp2(halvings)));
}

template <typename Byte>
Byte* KeypointBytes(const BasicImageView<Byte>& carrier, int index) {
  return carrier.Row(0, 1 + index / kKeypointsInRow) + index % kKeypointsInRow * sizeof(Keypoint);
}

}  // namespace

std::string Name(Kind kind) {
  constexpr const char* kNames[] = {"image", "scalar", "tensor", "keypoints", "pyramid", "detections"};
  return kNames[static_cast<int>(kind)];
}

std::string Name(PyramidScale scale) { return scale == PyramidScale::kHalf ? "half" : "orb"; }

std::string ToString(const ValueSpec& spec) {
  switch (spec.kind) {
    case Kind::kImage: break;
    case Kind::kScalar: return Name(spec.format) + " scalar";
    case Kind::kTensor:
      return absl::StrFormat("%s %s tensor", absl::StrJoin(spec.shape, "x"), Name(spec.format));
    case Kind::kKeypoints:
    case Kind::kDetections: return absl::StrFormat("up to %d %s", spec.capacity, Name(spec.kind));
    case Kind::kPyramid:
      return absl::StrFormat("%s pyramid of %d %s-scale levels", ToString(spec.base), spec.levels,
                             Name(spec.scale));
  }
  return ToString(spec.carrier());
}

ValueSpec ScalarSpec(Format format) {
  ValueSpec spec(format, 1, 1);
  spec.kind = Kind::kScalar;
  return spec;
}

ValueSpec TensorSpec(Format format, std::vector<int> shape) {
  ValueSpec spec(format);
  spec.kind = Kind::kTensor;
  spec.shape = std::move(shape);
  const int64_t count = ElementCount(spec);
  int64_t width = 1;
  for (auto side = spec.shape.rbegin(); side != spec.shape.rend(); ++side) {
    width *= *side;
    const bool is_channels = spec.shape.size() == 4 && side == spec.shape.rbegin() && *side <= 3;
    if (!is_channels && count / width <= kMaxImageSide) break;
  }
  spec.width = static_cast<int>(width <= kMaxImageSide ? width : kFlatTensorWidth);
  spec.height = static_cast<int>(CeilDiv(count, spec.width));
  return spec;
}

int64_t ElementCount(const ValueSpec& tensor) {
  return std::accumulate(tensor.shape.begin(), tensor.shape.end(), int64_t{1}, std::multiplies());
}

ValueSpec KeypointsSpec(int capacity) {
  ValueSpec spec(Format::kS32, kKeypointsInRow * sizeof(Keypoint) / sizeof(int32_t),
                 1 + static_cast<int>(CeilDiv(capacity, kKeypointsInRow)));
  spec.kind = Kind::kKeypoints;
  spec.capacity = capacity;
  return spec;
}

int ListCount(const ValueSpec& spec, const ConstImageView& carrier) {
  int32_t count = 0;
  std::memcpy(&count, carrier.Row(0, 0), sizeof(count));
  return std::clamp(count, 0, spec.capacity);
}

Keypoint KeypointAt(const ConstImageView& carrier, int index) {
  Keypoint point;
  std::memcpy(&point, KeypointBytes(carrier, index), sizeof(point));
  return point;
}

std::vector<Keypoint> ReadKeypoints(const ValueSpec& spec, const ConstImageView& carrier) {
  std::vector<Keypoint> points(ListCount(spec, carrier));
  for (int i = 0; i < std::ssize(points); ++i) points[i] = KeypointAt(carrier, i);
  return points;
}

void ClearKeypointRows(const ImageView& carrier, RowRange rows) {
  for (int y = rows.begin; y < rows.end; ++y)
    std::memset(carrier.Row(0, y), 0, kKeypointsInRow * sizeof(Keypoint));
}

void SetKeypointCount(const ImageView& carrier, int count) {
  std::memcpy(carrier.Row(0, 0), &count, sizeof(count));
}

void SetKeypoint(const ImageView& carrier, int index, const Keypoint& point) {
  std::memcpy(KeypointBytes(carrier, index), &point, sizeof(point));
}

void WriteKeypoints(std::span<const Keypoint> points, const ImageView& carrier) {
  ClearKeypointRows(carrier, {0, carrier.spec.height});
  SetKeypointCount(carrier, static_cast<int>(points.size()));
  for (int i = 0; i < std::ssize(points); ++i) SetKeypoint(carrier, i, points[i]);
}

ValueSpec PyramidSpec(const ImageSpec& base, int levels, PyramidScale scale) {
  ValueSpec spec(base);
  spec.kind = Kind::kPyramid;
  spec.levels = levels;
  spec.scale = scale;
  spec.base = base;
  for (int level = 0; level < levels; ++level) {
    const LevelPlace place = PlaceOfLevel(spec, level);
    spec.height = std::max(spec.height, place.y + place.spec.height);
  }
  return spec;
}

LevelPlace PlaceOfLevel(const ValueSpec& pyramid, int level) {
  const ImageSpec& base = pyramid.base;
  LevelPlace place{base};
  int shelf_end = base.height;
  for (int next = 1; next <= level; ++next) {
    place.x += place.spec.width;
    place.spec.width = LevelSide(base.width, next, pyramid.scale);
    place.spec.height = LevelSide(base.height, next, pyramid.scale);
    if (place.x + place.spec.width <= base.width) continue;
    place.x = 0;
    place.y = shelf_end;
    shelf_end += place.spec.height;
  }
  return place;
}

}  // namespace tilewire
