#include "kernels/ops/lens.h"

#include <cmath>
#include <numbers>

namespace tilewire::ops {
namespace {

using ir::Float;

Float Number(double value) { return ir::FloatConstant(static_cast<float>(value)); }

// c[0] + c[1] t + c[2] t^2 and so on, by Horner's rule.
Float Polynomial(ir::RealList c, const Float& t) {
  while (c.size() > 1 && c.back() == 0) c.pop_back();
  Float sum = Number(c.back());
  for (size_t i = c.size() - 1; i-- > 0;) sum = sum * t + Number(c[i]);
  return sum;
}

// For r > 0. The polynomial is 4.4.49 of Abramowitz and Stegun's handbook.
Float Arctangent(const Float& r) {
  const ir::Expr steep = Less(Number(1), r);
  const Float t = Select(steep, Number(1) / r, r);
  const Float angle = t * Polynomial({1, -0.3333314528, 0.1999355085, -0.1420889944, 0.1065626393,
                                      -0.0752896400, 0.0429096138, -0.0161657367, 0.0028662257},
                                     t * t);
  return Select(steep, Number(std::numbers::pi / 2) - angle, angle);
}

// The projection on a sensor that is turned about the x axis, then about the y axis.
LensPoint Tilted(const LensPoint& p, double about_x, double about_y) {
  const double cos_x = std::cos(about_x);
  const double cos_y = std::cos(about_y);
  const double sin_x = std::sin(about_x);
  const double sin_y = std::sin(about_y);
  const Float depth = p.x * Number(sin_y) - p.y * Number(cos_y * sin_x) + Number(cos_y * cos_x);
  return {p.x * Number(cos_x) / depth, (p.y * Number(cos_y) - p.x * Number(sin_x * sin_y)) / depth};
}

}  // namespace

LensPoint ThroughPinhole(const LensPoint& ideal, ir::RealList coefficients) {
  enum { kK1, kK2, kP1, kP2, kK3, kK4, kK5, kK6, kS1, kS2, kS3, kS4, kTauX, kTauY, kCount };
  ir::RealList& c = coefficients;
  c.resize(kCount);
  const auto& [x, y] = ideal;
  const Float xx = x * x;
  const Float yy = y * y;
  const Float r2 = xx + yy;
  Float radial = Polynomial({1, c[kK1], c[kK2], c[kK3]}, r2);
  if (c[kK4] != 0 || c[kK5] != 0 || c[kK6] != 0)
    radial = radial / Polynomial({1, c[kK4], c[kK5], c[kK6]}, r2);
  LensPoint seen = {x * radial, y * radial};
  if (c[kP1] != 0 || c[kP2] != 0) {
    const Float xy = x * y;
    seen.x = seen.x + xy * Number(2 * c[kP1]) + (r2 + (xx + xx)) * Number(c[kP2]);
    seen.y = seen.y + xy * Number(2 * c[kP2]) + (r2 + (yy + yy)) * Number(c[kP1]);
  }
  if (c[kS1] != 0 || c[kS2] != 0) seen.x = seen.x + r2 * Polynomial({c[kS1], c[kS2]}, r2);
  if (c[kS3] != 0 || c[kS4] != 0) seen.y = seen.y + r2 * Polynomial({c[kS3], c[kS4]}, r2);
  return c[kTauX] != 0 || c[kTauY] != 0 ? Tilted(seen, c[kTauX], c[kTauY]) : seen;
}

LensPoint ThroughFisheye(const LensPoint& ideal, const ir::RealList& coefficients) {
  // The ratio below tends to 1 on the axis, and this keeps it from 0 / 0 there.
  const Float r = Max(Root(ideal.x * ideal.x + ideal.y * ideal.y), Number(1e-6));
  const Float angle = Arctangent(r);
  const ir::RealList& k = coefficients;
  const Float ratio = angle * Polynomial({1, k[0], k[1], k[2], k[3]}, angle * angle) / r;
  return {ideal.x * ratio, ideal.y * ratio};
}

}  // namespace tilewire::ops
