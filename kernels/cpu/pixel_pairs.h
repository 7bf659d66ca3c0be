// A loop that doubles a source's samples can work on pairs of pixels instead. The even and the odd pixels
// then read that source as it lies, and share what they compute from it.
#pragma once

#include <vector>

#include "kernels/passes/fused_kernel.h"

namespace tilewire::cpu {

// For each of the loop's `own` values, which are not its feeds: that of pixel 2x and then that of pixel 2x
// + 1. Empty if it does not pay.
std::vector<ir::Expr> SplitIntoPairs(const ir::Pipeline& pipeline, const RowLoop& loop,
                                     const std::vector<ir::Expr>& own);

}  // namespace tilewire::cpu
