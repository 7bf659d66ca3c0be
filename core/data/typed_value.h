// Values of any kind together with their spec, as they enter and leave a graph. An image converts to either.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/data/value.h"

namespace tilewire {

// Its base is the carrier, which it borrows. An accessor needs a value of its kind.
struct TypedView : ConstImageView {
  TypedView() = default;
  // NOLINTBEGIN(google-explicit-constructor): an image is a value.
  TypedView(const ConstImageView& image) : ConstImageView(image), holds(image.spec) {}
  TypedView(const ImageView& image) : TypedView(ConstImageView(image)) {}
  // NOLINTEND(google-explicit-constructor)
  TypedView(ValueSpec value, const ConstImageView& carrier)
      : ConstImageView(carrier), holds(std::move(value)) {}

  // A scalar, or a tensor's elements with the last dimension fastest. A double holds each format exactly.
  double Number(int64_t index = 0) const;
  std::vector<double> Numbers() const;

  std::vector<Keypoint> Keypoints() const { return ReadKeypoints(holds, *this); }
  ConstImageView Level(int level) const { return LevelView<const std::byte>(holds, *this, level); }

  ValueSpec holds;
};

// Its base is the carrier.
class TypedValue : public Image {
 public:
  TypedValue() = default;
  explicit TypedValue(const ValueSpec& spec) : Image(spec), holds_(spec) {}  // Zeroed.
  explicit TypedValue(Image image) : Image(std::move(image)), holds_(spec()) {}
  static TypedValue CopyOf(const TypedView& value);

  TypedView view() const { return {holds_, Image::view()}; }
  ImageView carrier() { return Image::view(); }

  // Of a scalar or a tensor, under the rule of `StoreNumber`.
  absl::Status SetNumber(int64_t index, double number);

 private:
  ValueSpec holds_;
};

// Writes one sample. A number is rounded to f32; one that any other format cannot hold exactly is an error.
absl::Status StoreNumber(Format format, double number, std::byte* sample);

absl::StatusOr<ValueSpec> MakeTensorSpec(Format format, std::span<const int> shape);

absl::StatusOr<TypedValue> MakeScalar(Format format, double number);
absl::StatusOr<TypedValue> MakeTensor(Format format, const std::vector<int>& shape,
                                      std::span<const double> numbers);
absl::StatusOr<TypedValue> MakeKeypoints(std::span<const Keypoint> points);
absl::StatusOr<TypedValue> MakePyramid(std::span<const ConstImageView> levels, PyramidScale scale);

// A keypoint's fields, in order, as files name them; and a point from those numbers.
inline constexpr const char* kKeypointFields[] = {"x", "y", "strength", "tracking_status"};
struct KeypointNumbers {
  absl::StatusOr<Keypoint> ToKeypoint() const;

  double fields[std::size(kKeypointFields)] = {0, 0, 0, 1};  // A point that says nothing else is tracked.
};

// Whether files hold the value as a picture of its carrier. That of a pyramid is called its sheet.
inline bool IsPicture(const ValueSpec& spec) {
  return spec.kind == Kind::kImage || spec.kind == Kind::kPyramid;
}

// Takes a picture of a pyramid's carrier for the pyramid. `declared` may be unsized.
absl::StatusOr<TypedView> ViewAsPyramid(const ConstImageView& carrier, const ValueSpec& declared);

// The size that a caller binds an input by: an image's own, or a pyramid's level 0. The other kinds have
// none.
std::optional<ImageSpec> BoundSize(const ValueSpec& spec);

// Whether `value` can be the input `declared`, which may be unsized. A list need only fit its capacity.
absl::Status CheckSuits(const TypedView& value, const ValueSpec& declared);

// `from` suits the value that `to` carries.
void CopyValue(const TypedView& from, const ImageView& to);

}  // namespace tilewire
