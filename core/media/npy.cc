#include "core/media/npy.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/status_macros.h"
#include "core/media/npy_array.h"
#include "core/media/npy_lists.h"

namespace tilewire::media {
namespace {

using Shape = NpyShape;

std::string TypeCode(SampleType sample) {
  constexpr const char* kCodes[] = {"u1", "i2", "u2", "u4", "i4", "f4"};
  return kCodes[static_cast<int>(sample)];
}

bool HasHalvedChromaRows(Format format) { return Info(format).height_multiple == 2; }

// The samples that each pixel has on a last axis of its own; 1 if there is no such axis.
int64_t Depth(Format format) {
  const PlaneLayout& plane = Info(format).planes[0];
  return plane.samples / plane.x_step;
}

Shape ShapeOf(const ImageSpec& spec) {
  if (spec.format == Format::kYuv4) return {3, spec.height, spec.width};
  if (HasHalvedChromaRows(spec.format)) return {int64_t{spec.height} / 2 * 3, spec.width};
  if (Depth(spec.format) > 1) return {spec.height, spec.width, Depth(spec.format)};
  return {spec.height, spec.width};
}

std::string ShapeRule(Format format) {
  if (format == Format::kYuv4) return "(3, height, width)";
  if (HasHalvedChromaRows(format)) return "(height * 3 / 2, width)";
  return Depth(format) > 1 ? absl::StrFormat("(height, width, %d)", Depth(format)) : "(height, width)";
}

absl::StatusOr<ImageSpec> SpecOf(Shape shape, Format format) {
  const std::string written = absl::StrJoin(shape, ", ");
  if (shape.size() == 3 && shape[2] == 1 && format != Format::kYuv4) shape.pop_back();
  if (format == Format::kYuv4) {
    if (shape.size() == 3 && shape[0] == 3) return MakeImageSpec(format, shape[2], shape[1]);
  } else if (HasHalvedChromaRows(format)) {
    if (shape.size() == 2 && shape[0] % 3 == 0) return MakeImageSpec(format, shape[1], shape[0] / 3 * 2);
  } else if (Depth(format) > 1 ? shape.size() == 3 && shape[2] == Depth(format) : shape.size() == 2) {
    return MakeImageSpec(format, shape[1], shape[0]);
  }
  return absl::InvalidArgumentError(absl::StrFormat(
      "expected an array of shape %s for %s, got (%s); reshape it or change the input's format",
      ShapeRule(format), Name(format), written));
}

void CopySamples(const NpyArray& array, std::span<std::byte> data) {
  const size_t sample_bytes = array.element_bytes;
  if (!array.fortran_order) std::memcpy(data.data(), array.data.data(), data.size());
  for (size_t i = 0; array.fortran_order && i < data.size() / sample_bytes; ++i) {
    std::memcpy(&data[i * sample_bytes], array.Element(static_cast<int64_t>(i)), sample_bytes);
  }
  for (size_t i = 0; array.fields[0].big_endian && i < data.size(); i += sample_bytes) {
    std::ranges::reverse(data.subspan(i, sample_bytes));
  }
}

// Fills the start of `image` with the array's elements.
absl::Status ReadSamples(const NpyArray& array, int64_t count, Image& image) {
  const Format format = image.spec().format;
  const int sample_bytes = SampleBytes(Info(format).sample);
  if (array.fields[0].type == TypeCode(Info(format).sample)) {
    CopySamples(array, image.bytes().first(count * sample_bytes));
    return absl::OkStatus();
  }
  for (int64_t i = 0; i < count; ++i) {
    const absl::Status status =
        StoreNumber(format, array.Number(i, array.fields[0]), &image.bytes()[i * sample_bytes]);
    if (!status.ok()) return count == 1 ? status : WithContext(status, absl::StrFormat("element %d", i));
  }
  return absl::OkStatus();
}

Shape Squeezed(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

absl::StatusOr<TypedValue> DecodeNumbers(const NpyArray& array, const ValueSpec& declared) {
  TW_RETURN_IF_ERROR(array.CheckPlainNumbers());
  const Shape shape(declared.shape.begin(), declared.shape.end());
  if (Squeezed(array.shape) != Squeezed(shape)) {
    return absl::InvalidArgumentError(absl::StrFormat("expected an array of shape (%s) for a %s, got (%s)",
                                                      absl::StrJoin(shape, ", "), ToString(declared),
                                                      absl::StrJoin(array.shape, ", ")));
  }
  TW_ASSIGN_OR_RETURN(const int64_t count, array.CheckedCount());
  TypedValue value(declared);
  TW_RETURN_IF_ERROR(ReadSamples(array, count, value));
  return value;
}

}  // namespace

absl::StatusOr<Image> DecodeNpy(std::string_view bytes, Format format) {
  TW_ASSIGN_OR_RETURN(const NpyArray array, NpyArray::Parse(bytes));
  TW_RETURN_IF_ERROR(array.CheckPlainNumbers());
  const SampleType sample = Info(format).sample;
  const NpyField wanted{.type = TypeCode(sample), .bytes = static_cast<size_t>(SampleBytes(sample))};
  const NpyField& got = array.fields[0];
  const bool mask = got.type == "b1" && format == Format::kU8;
  if (got.type != wanted.type && got.type != "i8" && format != Format::kF32 && !mask) {
    return absl::InvalidArgumentError(
        absl::StrFormat("expected an array of %1$s for %2$s, got %3$s; save it with astype(numpy.%1$s) or "
                        "change the input's format",
                        wanted.TypeName(), Name(format), got.TypeName()));
  }
  TW_ASSIGN_OR_RETURN(const ImageSpec spec, SpecOf(array.shape, format));
  TW_ASSIGN_OR_RETURN(const int64_t count, array.CheckedCount());
  Image image(spec);
  TW_RETURN_IF_ERROR(ReadSamples(array, count, image));
  if (mask)
    std::ranges::replace_if(image.bytes(), [](std::byte b) { return b != std::byte{0}; }, std::byte{255});
  return image;
}

absl::StatusOr<TypedValue> DecodeNpyValue(std::string_view bytes, const ValueSpec& declared) {
  TW_ASSIGN_OR_RETURN(const NpyArray array, NpyArray::Parse(bytes));
  return IsList(declared.kind) ? DecodeNpyList(array, declared.kind) : DecodeNumbers(array, declared);
}

std::string EncodeNpy(const TypedView& value) {
  const ValueSpec& spec = value.holds;
  if (IsList(spec.kind)) return EncodeNpyList(value);
  const SampleType sample = Info(spec.format).sample;
  const bool picture = IsPicture(spec);
  std::string bytes =
      NpyHeader(absl::StrFormat("'%c%s'", sample == SampleType::kU8 ? '|' : '<', TypeCode(sample)),
                picture ? ShapeOf(spec) : Shape(spec.shape.begin(), spec.shape.end()));
  const size_t start = bytes.size();
  bytes.resize(start + spec.PackedBytes());
  CopyPixels(value, PackedView(spec, reinterpret_cast<std::byte*>(bytes.data()) + start));
  if (!picture) bytes.resize(start + ElementCount(spec) * SampleBytes(sample));
  return bytes;
}

}  // namespace tilewire::media
