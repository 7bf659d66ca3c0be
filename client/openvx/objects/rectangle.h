#pragma once

#include <VX/vx.h>

#include <algorithm>

namespace tilewire::openvx {

inline bool IsEmpty(const vx_rectangle_t& rect) {
  return rect.start_x >= rect.end_x || rect.start_y >= rect.end_y;
}

inline bool Same(const vx_rectangle_t& a, const vx_rectangle_t& b) {
  return a.start_x == b.start_x && a.start_y == b.start_y && a.end_x == b.end_x && a.end_y == b.end_y;
}

// Never ends before it starts, and lies within `a`.
inline vx_rectangle_t Intersection(const vx_rectangle_t& a, const vx_rectangle_t& b) {
  const vx_uint32 x = std::clamp(b.start_x, a.start_x, a.end_x);
  const vx_uint32 y = std::clamp(b.start_y, a.start_y, a.end_y);
  return {x, y, std::clamp(b.end_x, x, a.end_x), std::clamp(b.end_y, y, a.end_y)};
}

// Whether the program's `rect` is a patch of at least a pixel within `bounds`.
inline bool IsPatch(const vx_rectangle_t* rect, const vx_rectangle_t& bounds) {
  return rect != nullptr && !IsEmpty(*rect) && Same(Intersection(bounds, *rect), *rect);
}

}  // namespace tilewire::openvx
