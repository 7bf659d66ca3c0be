// What the steps of simple_flow share. kernels/ops/simple_flow_steps.cc has their formulas.
#pragma once

#include <cstring>
#include <optional>

#include "core/base/arithmetic.h"
#include "kernels/library/carver.h"
#include "kernels/library/library.h"

// Every vector unit must round alike, and only some have a fused multiply and add.
#pragma STDC FP_CONTRACT OFF

namespace tilewire::library::flow {

inline constexpr int kMostLanes = 16;
inline constexpr size_t kPixelBytes = 4;  // Of rgbx and of f32.

// Rows may have any alignment, so they are read and written as bytes.
inline float RealAt(const std::byte* row, int x) {
  float value;
  std::memcpy(&value, row + x * kPixelBytes, sizeof value);
  return value;
}

inline void SetReal(std::byte* row, int x, float value) {
  std::memcpy(row + x * kPixelBytes, &value, sizeof value);
}

struct Point {
  int x;
  int y;
};

inline std::optional<Point> Land(Point start, float flow_x, float flow_y, const ImageSpec& image) {
  const float x = static_cast<float>(start.x) + flow_x + 0.5f;
  const float y = static_cast<float>(start.y) + flow_y + 0.5f;
  if (x >= 0 && x < static_cast<float>(image.width) && y >= 0 && y < static_cast<float>(image.height)) {
    return Point{static_cast<int>(x), static_cast<int>(y)};
  }
  return std::nullopt;
}

// The factors of G.
struct Falloff {
  explicit Falloff(const ir::LibraryCall& call)
      : space(Factor(call.Param<double>("sigma_dist"))), colour(Factor(call.Param<double>("sigma_color"))) {}

  static float Factor(double sigma) { return static_cast<float>(1 / (16 * sigma * sigma)); }
  float Nearness(int dx, int dy) const { return 1 - static_cast<float>(dx * dx + dy * dy) * space; }

  float space;
  float colour;
};

}  // namespace tilewire::library::flow
