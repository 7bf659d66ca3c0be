// Resizing one channel. Every source column and row is a monotone map of the result's, so it streams like a
// stencil.
#pragma once

#include <string>

#include "kernels/ops/fit.h"
#include "kernels/ops/op_builder.h"

namespace tilewire::ops {

// Along one axis: `from` samples become `to`, of which the `count` from `first` on are computed.
struct Resizing {
  int from;
  int to;
  int first = 0;
  int count = to;
};

// The part of a fitted picture that shows in a frame with this side.
Resizing Shown(const AxisFit& fit, int frame);

// Follows the op's parameter `interpolation`. Only bilinear sampling reads past the edge of `source`.
ir::Expr Resample(OpBuilder& op, const ir::Access& source, const Resizing& across, const Resizing& down);

// Every choice that `Resample` knows.
ParamDef ResamplingParam();

// Adds a fault, and returns false, if `Resample` cannot resize an input so.
bool CheckResizing(Signature& signature, const Placement& placement);

}  // namespace tilewire::ops
