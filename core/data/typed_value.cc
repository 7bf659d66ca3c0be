#include "core/data/typed_value.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "absl/strings/str_format.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/data/detections.h"
#include "core/data/visit_sample.h"

namespace tilewire {
namespace {

template <typename Byte>
Byte* Element(const BasicImageView<Byte>& carrier, int64_t index) {
  const int width = carrier.spec.width;
  return carrier.Row(0, static_cast<int>(index / width)) +
         index % width * SampleBytes(Info(carrier.spec.format).sample);
}

absl::Status CheckOneChannel(Format format) {
  if (Info(format).channels.size() == 1) return absl::OkStatus();
  return absl::InvalidArgumentError("expected the format u8, s16, u16, u32, s32 or f32, got " + Name(format));
}

absl::Status CheckCapacity(Kind kind, int64_t count, int capacity, const char* fix) {
  if (count <= capacity) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrFormat("expected at most %d %s, got %d; %s", capacity, Name(kind), count, fix));
}

int64_t NonZeroBytes(const ConstImageView& image) {
  const size_t row_bytes = image.spec.RowBytes(0);
  int64_t zeros = 0;
  for (int y = 0; y < image.spec.height; ++y) {
    zeros += std::count(image.Row(0, y), image.Row(0, y) + row_bytes, std::byte{0});
  }
  return static_cast<int64_t>(image.spec.PackedBytes()) - zeros;
}

bool IsBlankBetweenLevels(const TypedView& pyramid) {
  int64_t in_levels = 0;
  for (int level = 0; level < pyramid.holds.levels; ++level) in_levels += NonZeroBytes(pyramid.Level(level));
  return in_levels == NonZeroBytes(pyramid);
}

}  // namespace

double TypedView::Number(int64_t index) const {
  return VisitSample(spec.format, [&](auto sample) {
    std::memcpy(&sample, Element<const std::byte>(*this, index), sizeof(sample));
    return static_cast<double>(sample);
  });
}

std::vector<double> TypedView::Numbers() const {
  std::vector<double> numbers(ElementCount(holds));
  for (int64_t i = 0; i < std::ssize(numbers); ++i) numbers[i] = Number(i);
  return numbers;
}

TypedValue TypedValue::CopyOf(const TypedView& value) {
  TypedValue copy(value.holds);
  CopyPixels(value, copy.carrier());
  return copy;
}

absl::Status TypedValue::SetNumber(int64_t index, double number) {
  return StoreNumber(spec().format, number, Element(carrier(), index));
}

absl::Status StoreNumber(Format format, double number, std::byte* sample) {
  return VisitSample(format, [&]<typename Sample>(Sample stored) {
    using Limits = std::numeric_limits<Sample>;
    if constexpr (std::is_integral_v<Sample>) {
      if (number != std::floor(number) || number < Limits::min() || number > Limits::max()) {
        return absl::InvalidArgumentError(
            absl::StrFormat("expected a whole number from %d to %d for %s, got %.15g", Limits::min(),
                            Limits::max(), Name(format), number));
      }
    } else if (std::isfinite(number) && std::isinf(static_cast<float>(number))) {
      return absl::InvalidArgumentError(absl::StrFormat("%g is too large for f32", number));
    }
    stored = static_cast<Sample>(number);
    std::memcpy(sample, &stored, sizeof(stored));
    return absl::OkStatus();
  });
}

absl::StatusOr<ValueSpec> MakeTensorSpec(Format format, std::span<const int> shape) {
  TW_RETURN_IF_ERROR(CheckOneChannel(format));
  double elements = 1;
  for (int side : shape) elements *= std::max(side, 0);
  if (!shape.empty() && shape.size() <= kMaxTensorDimensions && elements >= 1 &&
      elements <= kMaxImagePixels) {
    return TensorSpec(format, {shape.begin(), shape.end()});
  }
  return absl::InvalidArgumentError(
      absl::StrFormat("a tensor's shape has 1 to %d positive lengths, and at most %d elements",
                      kMaxTensorDimensions, kMaxImagePixels));
}

absl::StatusOr<TypedValue> MakeScalar(Format format, double number) {
  TW_RETURN_IF_ERROR(CheckOneChannel(format));
  TypedValue scalar(ScalarSpec(format));
  TW_RETURN_IF_ERROR(scalar.SetNumber(0, number));
  return scalar;
}

absl::StatusOr<TypedValue> MakeTensor(Format format, const std::vector<int>& shape,
                                      std::span<const double> numbers) {
  TW_ASSIGN_OR_RETURN(const ValueSpec spec, MakeTensorSpec(format, shape));
  if (std::ssize(numbers) != ElementCount(spec)) {
    return absl::InvalidArgumentError(absl::StrFormat("expected %d numbers for a %s, got %d",
                                                      ElementCount(spec), ToString(spec), numbers.size()));
  }
  TypedValue tensor(spec);
  for (int64_t i = 0; i < std::ssize(numbers); ++i) {
    const absl::Status status = tensor.SetNumber(i, numbers[i]);
    if (!status.ok()) return WithContext(status, absl::StrFormat("element %d", i));
  }
  return tensor;
}

absl::StatusOr<TypedValue> MakeKeypoints(std::span<const Keypoint> points) {
  TW_RETURN_IF_ERROR(
      CheckCapacity(Kind::kKeypoints, std::ssize(points), kMaxKeypoints, "that is the limit for any list"));
  TypedValue list(KeypointsSpec(std::max(1, static_cast<int>(points.size()))));
  WriteKeypoints(points, list.carrier());
  return list;
}

absl::StatusOr<TypedValue> MakePyramid(std::span<const ConstImageView> levels, PyramidScale scale) {
  if (levels.empty() || levels.size() > kMaxPyramidLevels) {
    return absl::InvalidArgumentError(
        absl::StrFormat("a pyramid has 1 to %d levels, not %d", kMaxPyramidLevels, levels.size()));
  }
  const ImageSpec& base = levels[0].spec;
  TW_RETURN_IF_ERROR(CheckOneChannel(base.format));
  TW_RETURN_IF_ERROR(MakeImageSpec(base.format, base.width, base.height).status());
  const ValueSpec spec = PyramidSpec(base, static_cast<int>(levels.size()), scale);
  const absl::Status fits = MakeImageSpec(spec.format, spec.width, spec.height).status();
  if (!fits.ok()) return WithContext(fits, "all levels together");
  TypedValue pyramid(spec);
  for (int level = 0; level < spec.levels; ++level) {
    const ImageView place = LevelView(spec, pyramid.carrier(), level);
    if (levels[level].spec != place.spec) {
      return absl::InvalidArgumentError(absl::StrFormat("expected %s for level %d of a %s, got %s",
                                                        ToString(place.spec), level, ToString(spec),
                                                        ToString(levels[level].spec)));
    }
    CopyPixels(levels[level], place);
  }
  return pyramid;
}

absl::StatusOr<Keypoint> KeypointNumbers::ToKeypoint() const {
  Keypoint point;
  void* const places[] = {&point.x, &point.y, &point.strength, &point.tracking_status};
  for (size_t i = 0; i < std::size(places); ++i) {
    const Format format = places[i] == &point.strength ? Format::kF32 : Format::kS32;
    const absl::Status status = StoreNumber(format, fields[i], static_cast<std::byte*>(places[i]));
    if (!status.ok()) return WithContext(status, kKeypointFields[i]);
  }
  return point;
}

absl::StatusOr<TypedView> ViewAsPyramid(const ConstImageView& carrier, const ValueSpec& declared) {
  // A taller level 0 always gives a taller carrier, so at most one height fits.
  for (ImageSpec base = carrier.spec; base.height > 0; --base.height) {
    TypedView pyramid(PyramidSpec(base, declared.levels, declared.scale), carrier);
    if (pyramid.holds.carrier() == carrier.spec && IsBlankBetweenLevels(pyramid)) return pyramid;
  }
  return absl::InvalidArgumentError(
      absl::StrFormat("expected the sheet of a %s, got a %s picture that is not one; make it with a pyramid "
                      "op, or give each level",
                      ToString(declared), ToString(carrier.spec)));
}

std::optional<ImageSpec> BoundSize(const ValueSpec& spec) {
  if (spec.kind == Kind::kImage) return spec.carrier();
  return spec.kind == Kind::kPyramid ? std::optional(spec.base) : std::nullopt;
}

absl::Status CheckSuits(const TypedView& value, const ValueSpec& declared) {
  const ValueSpec& got = value.holds;
  if (IsList(got.kind) && got.kind == declared.kind) {
    return CheckCapacity(got.kind, ListCount(got, value), declared.capacity, "raise the input's `capacity`");
  }
  ValueSpec wanted = declared;
  if (const std::optional<ImageSpec> size = BoundSize(got); size && !declared.sized()) {
    const ImageSpec base = {
        declared.format, size->width, size->height,
        declared.colour == ColourTags{} && IsYuv(declared.format) ? size->colour : declared.colour};
    wanted =
        declared.kind == Kind::kImage ? ValueSpec(base) : PyramidSpec(base, declared.levels, declared.scale);
  }
  if (got == wanted) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrFormat(
      "expected %s, got %s; change the value or the graph's input", ToString(declared), ToString(got)));
}

void CopyValue(const TypedView& from, const ImageView& to) {
  if (from.holds.kind == Kind::kDetections) return WriteDetections(ReadDetections(from.holds, from), to);
  if (from.holds.kind != Kind::kKeypoints) return CopyPixels(from, to);
  // The count may have changed since it was checked, if it lies in shared memory.
  std::vector<Keypoint> points = from.Keypoints();
  points.resize(std::min<size_t>(points.size(), size_t{kKeypointsInRow} * (to.spec.height - 1)));
  WriteKeypoints(points, to);
}

}  // namespace tilewire
