// The arithmetic between RGB and YUV. It is written once, for plain integers and for IR expressions.
#pragma once

#include <array>

#include "core/data/colour.h"

namespace tilewire {

// Results are not clamped to 0..255. Each is within 1 of the standard's, and grey stays grey.
class ColourSpace {
 public:
  explicit ColourSpace(ColourTags tags);

  template <typename T>
  std::array<T, 3> ToYuv(const T& r, const T& g, const T& b) const {
    if (untagged_) {
      return {(54 * r + 183 * g + 19 * b + 128) >> 8,    //
              (128 * b + 32895 - 29 * r - 99 * g) >> 8,  //
              (128 * r + 32895 - 116 * g - 12 * b) >> 8};
    }
    const auto mix = [&](const Weights& w, int base) {
      return (w.r * r + w.g * g + w.b * b + ((2 * base + 1) << (kWeightBits - 1))) >> kWeightBits;
    };
    return {mix(to_y_, black_), mix(to_u_, 128), mix(to_v_, 128)};
  }

  template <typename T>
  std::array<T, 3> ToRgb(const T& y, const T& blue, const T& red) const {
    const T u = blue - 128;
    const T v = red - 128;
    if (untagged_)
      return {y + ((101 * v + 32) >> 6), y + ((32 - 12 * u - 30 * v) >> 6), y + ((119 * u + 32) >> 6)};
    // In 32nds of a level. This form is one rounding multiplication in 16-bit lanes.
    const auto term = [](const T& sample, int gain) { return ((sample << 7) * gain + 16384) >> 15; };
    const T luma = term(y - black_, y_gain_) + 16;
    return {(luma + term(v, v_to_r_)) >> 5, (luma - term(u, u_to_g_) - term(v, v_to_g_)) >> 5,
            (luma + term(u, u_to_b_)) >> 5};
  }

 private:
  static constexpr int kWeightBits = 15;
  static constexpr int kGainBits = 13;

  struct Weights {
    int r = 0;
    int g = 0;
    int b = 0;
  };

  bool untagged_;  // BT.709 in full range has shorter formulas of its own.
  int black_;
  Weights to_y_;
  Weights to_u_;
  Weights to_v_;
  int y_gain_ = 0;
  int v_to_r_ = 0;
  int u_to_g_ = 0;
  int v_to_g_ = 0;
  int u_to_b_ = 0;
};

}  // namespace tilewire
