// The attributes that make two data objects interchangeable.
#pragma once

#include <VX/vx.h>

#include <bit>
#include <cstdint>
#include <optional>
#include <string>

#include "core/data/format.h"

namespace tilewire::openvx {

class Context;

inline constexpr int kMaxConvolutionSide = 15;
inline constexpr int kMaxMaskSide = 9;
inline constexpr int kMaxFlowWindow = 21;

// A field is 0 where it does not apply, or where a virtual object leaves it open.
struct Meta {
  vx_enum type = VX_TYPE_INVALID;
  int64_t format = 0;  // Of pixels; for a threshold, those that it reads.
  int64_t width = 0;   // Or columns; for a remap table, of the destination.
  int64_t height = 0;
  int64_t element = 0;  // The type of what it holds; for a threshold, binary or range.
  int64_t count = 0;    // Capacity, entries, bins, levels, items or slots; an oversized scalar's bytes.
  int64_t offset = 0;
  int64_t range = 0;
  int64_t source_width = 0;
  int64_t source_height = 0;
  int64_t output_format = 0;
  int64_t scale_bits = 0;

  float scale() const { return std::bit_cast<float>(static_cast<uint32_t>(scale_bits)); }
  bool operator==(const Meta&) const = default;
};

inline int64_t FormatField(vx_df_image format) {
  return format == VX_DF_IMAGE_VIRT ? 0 : format == 0 ? -1 : int64_t{format};
}
inline Meta ImageMeta(int64_t format, int64_t width, int64_t height) {
  return {VX_TYPE_IMAGE, format, width, height};
}
inline vx_rectangle_t BoundsOf(const Meta& size) {
  return {0, 0, static_cast<vx_uint32>(size.width), static_cast<vx_uint32>(size.height)};
}
Meta LevelMeta(const Meta& pyramid, int level);

std::optional<Format> ToFormat(int64_t format);
std::string FormatName(int64_t format);

// Whether an object can have these attributes. A virtual one may leave some open.
vx_status CheckMeta(const Context& context, const Meta& meta, bool may_be_open);

// Fills in what `declared` leaves open from what a node needs, and fails where the two disagree.
vx_status MergeMeta(const Meta& needed, Meta& declared, std::string& fault);

// VX_ERROR_NOT_SUPPORTED if `attribute` is none of these, and VX_ERROR_INVALID_TYPE if it is another type's.
vx_status GetMetaAttribute(const Meta& meta, vx_enum attribute, void* ptr, vx_size size);
vx_status SetMetaAttribute(Meta& meta, vx_enum attribute, const void* ptr, vx_size size);

}  // namespace tilewire::openvx
