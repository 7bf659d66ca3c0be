// Shares out among a kernel's loops the fetching of the frame's coming rows. The loop that reads a row is
// often too light to hide the wait for memory, and the processor's own guesses stop at every page.
#pragma once

#include <vector>

#include "kernels/cpu/vector_unit.h"
#include "kernels/passes/fused_kernel.h"

namespace tilewire::cpu {

// While `reader` is at row y, `host` fetches a piece of row `rows(y)` of an input's stage.
struct Fetch {
  int reader = 0;
  int host = 0;
  ir::StageId stage = 0;
  ir::IndexMap rows;
  int64_t row_bytes = 0;
  int piece = 0;
  int pieces = 1;
};

std::vector<Fetch> PlanFetches(const FusedKernel& kernel, const VectorUnit& unit);

}  // namespace tilewire::cpu
