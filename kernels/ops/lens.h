// OpenCV's two models of a lens, in f32.
#pragma once

#include "kernels/ir/formula.h"
#include "kernels/ir/params.h"

namespace tilewire::ops {

// On the plane one focal length in front of the lens.
struct LensPoint {
  ir::Float x;
  ir::Float y;
};

// Where the lens shows a point. Coefficients come in OpenCV's order, and those left out are 0.
LensPoint ThroughPinhole(const LensPoint& ideal, ir::RealList coefficients);
LensPoint ThroughFisheye(const LensPoint& ideal, const ir::RealList& coefficients);

}  // namespace tilewire::ops
