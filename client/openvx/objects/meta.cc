#include "client/openvx/objects/meta.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/openvx/objects/context.h"
#include "core/base/limits.h"
#include "core/data/value.h"

namespace tilewire::openvx {
namespace {

constexpr int64_t kMaxObjectBytes = int64_t{1} << 32;
constexpr int64_t kMaxContained = 65'536;
constexpr int64_t kMaxLevels = 64;

struct MetaAttribute {
  vx_enum attribute;
  int64_t Meta::* field;
  size_t bytes;
  vx_status mismatch;
  const char* name;
};

constexpr vx_status kSize = VX_ERROR_INVALID_DIMENSION;
constexpr vx_status kType = VX_ERROR_INVALID_TYPE;
constexpr vx_status kFormat = VX_ERROR_INVALID_FORMAT;
constexpr vx_status kValue = VX_ERROR_INVALID_VALUE;

constexpr MetaAttribute kMetaAttributes[] = {
    {VX_IMAGE_FORMAT, &Meta::format, 4, kFormat, "format"},
    {VX_IMAGE_WIDTH, &Meta::width, 4, kSize, "width"},
    {VX_IMAGE_HEIGHT, &Meta::height, 4, kSize, "height"},
    {VX_PYRAMID_FORMAT, &Meta::format, 4, kFormat, "format"},
    {VX_PYRAMID_WIDTH, &Meta::width, 4, kSize, "width"},
    {VX_PYRAMID_HEIGHT, &Meta::height, 4, kSize, "height"},
    {VX_PYRAMID_LEVELS, &Meta::count, sizeof(vx_size), kValue, "levels"},
    {VX_PYRAMID_SCALE, &Meta::scale_bits, 4, kValue, "scale's bits"},
    {VX_SCALAR_TYPE, &Meta::element, 4, kType, "type"},
    {VX_ARRAY_ITEMTYPE, &Meta::element, 4, kType, "item type"},
    {VX_ARRAY_CAPACITY, &Meta::count, sizeof(vx_size), kSize, "capacity"},
    {VX_MATRIX_TYPE, &Meta::element, 4, kType, "type"},
    {VX_MATRIX_COLUMNS, &Meta::width, sizeof(vx_size), kSize, "columns"},
    {VX_MATRIX_ROWS, &Meta::height, sizeof(vx_size), kSize, "rows"},
    {VX_CONVOLUTION_COLUMNS, &Meta::width, sizeof(vx_size), kSize, "columns"},
    {VX_CONVOLUTION_ROWS, &Meta::height, sizeof(vx_size), kSize, "rows"},
    {VX_DISTRIBUTION_BINS, &Meta::count, sizeof(vx_size), kValue, "bins"},
    {VX_DISTRIBUTION_OFFSET, &Meta::offset, 4, kValue, "offset"},
    {VX_DISTRIBUTION_RANGE, &Meta::range, 4, kValue, "range"},
    {VX_REMAP_SOURCE_WIDTH, &Meta::source_width, 4, kSize, "source width"},
    {VX_REMAP_SOURCE_HEIGHT, &Meta::source_height, 4, kSize, "source height"},
    {VX_REMAP_DESTINATION_WIDTH, &Meta::width, 4, kSize, "destination width"},
    {VX_REMAP_DESTINATION_HEIGHT, &Meta::height, 4, kSize, "destination height"},
    {VX_LUT_TYPE, &Meta::element, 4, kType, "type"},
    {VX_LUT_COUNT, &Meta::count, sizeof(vx_size), kSize, "count"},
    {VX_THRESHOLD_TYPE, &Meta::element, 4, kType, "type"},
    {VX_THRESHOLD_INPUT_FORMAT, &Meta::format, 4, kFormat, "input format"},
    {VX_THRESHOLD_OUTPUT_FORMAT, &Meta::output_format, 4, kFormat, "output format"},
    {VX_OBJECT_ARRAY_ITEMTYPE, &Meta::element, 4, kType, "item type"},
    {VX_OBJECT_ARRAY_NUMITEMS, &Meta::count, sizeof(vx_size), kSize, "items"},
    {VX_DELAY_TYPE, &Meta::element, 4, kType, "type"},
    {VX_DELAY_SLOTS, &Meta::count, sizeof(vx_size), kSize, "slots"},
};

vx_status FindAttribute(const Meta& meta, vx_enum attribute, const void* ptr, vx_size size,
                        const MetaAttribute*& found) {
  found = std::ranges::find(kMetaAttributes, attribute, &MetaAttribute::attribute);
  if (found == std::end(kMetaAttributes)) return VX_ERROR_NOT_SUPPORTED;
  if (VX_TYPE(attribute) != meta.type) return VX_ERROR_INVALID_TYPE;
  return ptr != nullptr && size == found->bytes ? VX_SUCCESS : VX_ERROR_INVALID_PARAMETERS;
}

vx_status CheckImageMeta(const Meta& meta, bool may_be_open) {
  const std::optional<Format> format = ToFormat(meta.format);
  if (!format && !(may_be_open && meta.format == 0)) return VX_ERROR_INVALID_FORMAT;
  // An open side stands in as the smallest that every format allows.
  const auto side = [&](int64_t given) { return may_be_open && given == 0 ? 2 : given; };
  return MakeImageSpec(format.value_or(Format::kU8), side(meta.width), side(meta.height)).ok() ? VX_SUCCESS
                                                                                               : kSize;
}

vx_status CheckPyramidMeta(const Meta& meta, bool may_be_open) {
  if (meta.count < 1 || meta.count > kMaxLevels || !(meta.scale() > 0) || std::isinf(meta.scale())) {
    return VX_ERROR_INVALID_PARAMETERS;
  }
  if (const auto format = ToFormat(meta.format); format && Info(*format).width_multiple > 1) return kFormat;
  const vx_status first = CheckImageMeta(meta, may_be_open);
  return first != VX_SUCCESS ? first : CheckImageMeta(LevelMeta(meta, meta.count - 1), may_be_open);
}

bool Within(int64_t value, int64_t low, int64_t high) { return low <= value && value <= high; }

}  // namespace

Meta LevelMeta(const Meta& pyramid, int level) {
  const auto side = [&](int64_t base) {
    if (pyramid.scale() == VX_SCALE_PYRAMID_ORB)
      return static_cast<int64_t>(std::ceil(base / std::exp2(level / 4.0)));
    auto scaled = static_cast<float>(base);
    for (int i = 0; i < level; ++i)
      scaled = std::min<float>(std::ceil(scaled * pyramid.scale()), kMaxImageSide + 1);
    return static_cast<int64_t>(scaled);
  };
  return ImageMeta(pyramid.format, side(pyramid.width), side(pyramid.height));
}

std::optional<Format> ToFormat(int64_t format) {
  switch (format) {
    case VX_DF_IMAGE_U8: return Format::kU8;
    case VX_DF_IMAGE_S16: return Format::kS16;
    case VX_DF_IMAGE_U16: return Format::kU16;
    case VX_DF_IMAGE_U32: return Format::kU32;
    case VX_DF_IMAGE_S32: return Format::kS32;
    case VX_DF_IMAGE_RGB: return Format::kRgb;
    case VX_DF_IMAGE_RGBX: return Format::kRgbx;
    case VX_DF_IMAGE_YUV4: return Format::kYuv4;
    case VX_DF_IMAGE_IYUV: return Format::kIyuv;
    case VX_DF_IMAGE_NV12: return Format::kNv12;
    case VX_DF_IMAGE_NV21: return Format::kNv21;
    case VX_DF_IMAGE_UYVY: return Format::kUyvy;
    case VX_DF_IMAGE_YUYV: return Format::kYuyv;
    default: return std::nullopt;
  }
}

std::string FormatName(int64_t format) {
  const std::optional<Format> known = ToFormat(format);
  return known ? Name(*known) : "unspecified";
}

vx_status CheckMeta(const Context& context, const Meta& meta, bool may_be_open) {
  const auto require = [](bool holds, vx_status otherwise) {
    return holds ? vx_status{VX_SUCCESS} : otherwise;
  };
  const auto item_bytes = static_cast<int64_t>(context.ItemBytes(meta.element));
  switch (meta.type) {
    case VX_TYPE_IMAGE: return CheckImageMeta(meta, may_be_open);
    case VX_TYPE_PYRAMID: return CheckPyramidMeta(meta, may_be_open);
    case VX_TYPE_SCALAR:
      return item_bytes == 0 ? kType : require(Within(meta.count, 0, kMaxObjectBytes), VX_ERROR_NO_MEMORY);
    case VX_TYPE_ARRAY:
      if (item_bytes == 0 && !(may_be_open && meta.element == 0)) return kType;
      if (meta.count == 0) return require(may_be_open, VX_ERROR_INVALID_PARAMETERS);
      return require(Within(meta.count, 1, kMaxObjectBytes / std::max<int64_t>(item_bytes, 1)),
                     VX_ERROR_NO_MEMORY);
    case VX_TYPE_LUT:
      if (meta.element != VX_TYPE_UINT8 && meta.element != VX_TYPE_INT16) return kType;
      return require(Within(meta.count, 1, 1 << 8 * item_bytes), VX_ERROR_INVALID_PARAMETERS);
    case VX_TYPE_DISTRIBUTION:
      return require(Within(meta.count, 1, kMaxImagePixels) && meta.range > 0, VX_ERROR_INVALID_PARAMETERS);
    case VX_TYPE_MATRIX:
      if (item_bytes == 0 || meta.element > VX_TYPE_BOOL) return kType;
      return require(
          Within(meta.width, 1, kMaxImagePixels) && Within(meta.height, 1, kMaxImagePixels / meta.width),
          kSize);
    case VX_TYPE_CONVOLUTION:
      return require(Within(meta.width, 3, kMaxConvolutionSide) &&
                         Within(meta.height, 3, kMaxConvolutionSide) && meta.width * meta.height % 2 == 1,
                     kSize);
    case VX_TYPE_REMAP:
      return require(MakeImageSpec(Format::kU8, meta.width, meta.height).ok() &&
                         MakeImageSpec(Format::kU8, meta.source_width, meta.source_height).ok(),
                     kSize);
    case VX_TYPE_THRESHOLD:
      if (meta.element != VX_THRESHOLD_TYPE_BINARY && meta.element != VX_THRESHOLD_TYPE_RANGE) return kType;
      return require(ToFormat(meta.format) && ToFormat(meta.output_format), kFormat);
    default: return require(Within(meta.count, 1, kMaxContained), VX_ERROR_INVALID_PARAMETERS);
  }
}

vx_status MergeMeta(const Meta& needed, Meta& declared, std::string& fault) {
  if (needed.type != declared.type && needed.type != VX_TYPE_INVALID) {
    fault = "is an object of another type";
    return kType;
  }
  for (const MetaAttribute& attribute : kMetaAttributes) {
    const int64_t wanted = needed.*attribute.field;
    int64_t& given = declared.*attribute.field;
    if (VX_TYPE(attribute.attribute) != declared.type || wanted == 0) continue;
    if (given == 0 && attribute.attribute != VX_DISTRIBUTION_OFFSET) given = wanted;
    if (given == wanted || (attribute.attribute == VX_ARRAY_CAPACITY && given > wanted)) continue;
    const auto text = [&](int64_t value) {
      return attribute.mismatch == kFormat ? FormatName(value) : absl::StrCat(value);
    };
    fault = absl::StrFormat("must have %s %s, not %s", attribute.name, text(wanted), text(given));
    return attribute.mismatch;
  }
  return VX_SUCCESS;
}

vx_status GetMetaAttribute(const Meta& meta, vx_enum attribute, void* ptr, vx_size size) {
  const MetaAttribute* found = nullptr;
  if (const vx_status status = FindAttribute(meta, attribute, ptr, size, found)) return status;
  int64_t value = meta.*found->field;
  if (found->mismatch == kFormat && value == 0) value = VX_DF_IMAGE_VIRT;
  std::memcpy(ptr, &value, size);
  return VX_SUCCESS;
}

vx_status SetMetaAttribute(Meta& meta, vx_enum attribute, const void* ptr, vx_size size) {
  const MetaAttribute* found = nullptr;
  if (const vx_status status = FindAttribute(meta, attribute, ptr, size, found)) return status;
  int64_t value = 0;
  std::memcpy(&value, ptr, size);
  if (attribute == VX_DISTRIBUTION_OFFSET) value = static_cast<int32_t>(value);
  meta.*found->field = found->mismatch == kFormat ? FormatField(value) : value;
  return VX_SUCCESS;
}

}  // namespace tilewire::openvx
