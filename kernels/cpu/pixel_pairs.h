// A loop can work on pairs of pixels, with the even ones in one vector and the odd ones in another. If it
// doubles a source's samples, both then read that source as it lies. If it filters bytes in wider lanes, a
// mask and a shift widen them, where shuffles would. Either way the two share what they compute in common.
#pragma once

#include <span>
#include <vector>

#include "kernels/cpu/vector_unit.h"
#include "kernels/passes/line_buffers.h"

namespace tilewire::cpu {

// Whether pairs suit the loop because its `own` values, which are not its feeds, double a source.
bool DoublesInPairs(const ir::Pipeline& pipeline, const RowLoop& loop, std::span<const ir::Expr> own);

// Whether pairs suit the loop, feeds and all, because it filters bytes.
bool FiltersInPairs(const ir::Pipeline& pipeline, const RowLoop& loop, const LineBufferPlan& lines,
                    const VectorUnit& unit);

// For each value: that of pixel 2x and then that of pixel 2x + 1.
std::vector<ir::Expr> SplitIntoPairs(std::span<const ir::Expr> values);

}  // namespace tilewire::cpu
