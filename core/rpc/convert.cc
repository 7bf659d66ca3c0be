#include "core/rpc/convert.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"

namespace tilewire::rpc {
namespace {

using Planes = google::protobuf::RepeatedPtrField<v1::Plane>;

// The most that google.protobuf.Duration can hold: 10,000 years.
constexpr absl::Duration kLongestDuration = absl::Seconds(315'576'000'000);

template <typename Proto>
absl::StatusOr<ImageSpec> ParseSpec(const Proto& proto) {
  if (const std::optional<Format> format = ParseFormat(proto.format())) {
    TW_ASSIGN_OR_RETURN(ImageSpec spec, MakeImageSpec(*format, proto.width(), proto.height()));
    TW_ASSIGN_OR_RETURN(spec.colour, ParseColourTags(*format, proto.color_matrix(), proto.color_range()));
    return spec;
  }
  const auto append_name = [](std::string* out, Format format) { *out += Name(format); };
  return absl::InvalidArgumentError(absl::StrFormat("unknown image format %s; use one of %s",
                                                    Quoted(proto.format()),
                                                    absl::StrJoin(AllFormats(), ", ", append_name)));
}

absl::Status CheckPlane(const ImageSpec& spec, int index, const v1::Plane& plane, size_t buffer_bytes) {
  const size_t row_bytes = spec.RowBytes(index);
  if (plane.stride() < row_bytes) {
    return absl::InvalidArgumentError(
        absl::StrFormat("plane %d of a %s image needs a stride of at least %d bytes, got %d", index,
                        ToString(spec), row_bytes, plane.stride()));
  }
  uint64_t end = 0;
  if (__builtin_mul_overflow(plane.stride(), spec.PlaneRows(index) - 1, &end) ||
      __builtin_add_overflow(end, row_bytes, &end) || __builtin_add_overflow(end, plane.offset(), &end) ||
      end > buffer_bytes) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "plane %d of a %s image, at offset %d with stride %d, runs past the end of its buffer of %d bytes",
        index, ToString(spec), plane.offset(), plane.stride(), buffer_bytes));
  }
  // Gathers address a plane with 32 bits.
  if (end - plane.offset() > UINT32_MAX) {
    return absl::InvalidArgumentError(
        absl::StrFormat("plane %d of a %s image spans 4 GiB or more with stride %d; use a smaller stride",
                        index, ToString(spec), plane.stride()));
  }
  return absl::OkStatus();
}

absl::Status WrongLength(const ImageSpec& spec, size_t bytes) {
  return absl::InvalidArgumentError(
      absl::StrFormat("a %s image needs %d bytes of data, got %d; check its size and format, and give "
                      "`planes` if its rows are padded",
                      ToString(spec), spec.PackedBytes(), bytes));
}

template <typename Byte>
absl::StatusOr<BasicImageView<Byte>> CheckedView(const ImageSpec& spec, const Planes& planes,
                                                 std::span<Byte> buffer) {
  if (planes.empty()) {
    if (buffer.size() < spec.PackedBytes()) return WrongLength(spec, buffer.size());
    return PackedView(spec, buffer.data());
  }
  if (planes.size() != spec.planes()) {
    return absl::InvalidArgumentError(absl::StrFormat("expected %d planes for format %s, got %d",
                                                      spec.planes(), Name(spec.format), planes.size()));
  }
  BasicImageView<Byte> view{spec};
  for (int i = 0; i < planes.size(); ++i) {
    TW_RETURN_IF_ERROR(CheckPlane(spec, i, planes[i], buffer.size()));
    view.planes[i] = {buffer.data() + planes[i].offset(), planes[i].stride()};
  }
  return view;
}

}  // namespace

v1::ImageSpec ToProto(const ImageSpec& spec) {
  v1::ImageSpec proto;
  proto.set_format(Name(spec.format));
  proto.set_width(spec.width);
  proto.set_height(spec.height);
  WriteTags(spec.colour, proto);
  return proto;
}

absl::StatusOr<ImageSpec> FromProto(const v1::ImageSpec& proto) { return ParseSpec(proto); }

v1::Image ToProto(const ConstImageView& image) {
  v1::Image proto;
  proto.set_format(Name(image.spec.format));
  proto.set_width(image.spec.width);
  proto.set_height(image.spec.height);
  WriteTags(image.spec.colour, proto);
  std::string& data = *proto.mutable_data();
  data.resize(image.spec.PackedBytes());
  CopyPixels(image, PackedView(image.spec, reinterpret_cast<std::byte*>(data.data())));
  return proto;
}

absl::StatusOr<ConstImageView> ViewOf(const v1::Image& proto) {
  TW_ASSIGN_OR_RETURN(const ImageSpec spec, ParseSpec(proto));
  const std::span<const std::byte> data = std::as_bytes(std::span(proto.data()));
  if (proto.planes().empty() && data.size() != spec.PackedBytes()) return WrongLength(spec, data.size());
  return CheckedView(spec, proto.planes(), data);
}

absl::StatusOr<ImageView> ViewOf(const ImageSpec& spec, const Planes& planes, std::span<std::byte> buffer) {
  return CheckedView(spec, planes, buffer);
}

google::protobuf::Duration ToProto(absl::Duration duration) {
  duration = std::clamp(duration, -kLongestDuration, kLongestDuration);
  google::protobuf::Duration proto;
  proto.set_seconds(absl::IDivDuration(duration, absl::Seconds(1), &duration));
  proto.set_nanos(static_cast<int32_t>(absl::ToInt64Nanoseconds(duration)));
  return proto;
}

absl::Duration FromProto(const google::protobuf::Duration& proto) {
  return absl::Seconds(proto.seconds()) + absl::Nanoseconds(proto.nanos());
}

}  // namespace tilewire::rpc
