#include "core/data/colour_space.h"

#include <cmath>

namespace tilewire {

ColourSpace::ColourSpace(ColourTags tags)
    : untagged_(tags == ColourTags{}), black_(tags.range == ColourRange::kLimited ? 16 : 0) {
  const bool limited = tags.range == ColourRange::kLimited;
  const double luma = limited ? 219.0 / 255 : 1;
  const double chroma = limited ? 224.0 / 255 : 1;
  const double kr = tags.matrix == ColourMatrix::kBt601 ? 0.299 : 0.2126;
  const double kb = tags.matrix == ColourMatrix::kBt601 ? 0.114 : 0.0722;
  const double kg = 1 - kr - kb;
  const auto fix = [](double value, int bits) {
    return static_cast<int>(std::lround(std::ldexp(value, bits)));
  };
  // Green takes what rounding leaves of the total.
  const auto weights = [&](double r, double b, double total) {
    Weights w{.r = fix(r, kWeightBits), .b = fix(b, kWeightBits)};
    w.g = fix(total, kWeightBits) - w.r - w.b;
    return w;
  };
  to_y_ = weights(luma * kr, luma * kb, luma);
  to_u_ = weights(-chroma / 2 * kr / (1 - kb), chroma / 2, 0);
  to_v_ = weights(chroma / 2, -chroma / 2 * kb / (1 - kr), 0);
  y_gain_ = fix(1 / luma, kGainBits);
  v_to_r_ = fix(2 * (1 - kr) / chroma, kGainBits);
  u_to_g_ = fix(2 * (1 - kb) * kb / kg / chroma, kGainBits);
  v_to_g_ = fix(2 * (1 - kr) * kr / kg / chroma, kGainBits);
  u_to_b_ = fix(2 * (1 - kb) / chroma, kGainBits);
}

}  // namespace tilewire
