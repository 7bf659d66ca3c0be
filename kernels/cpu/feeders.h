// Merges a loop into the one that reads it along the row, as a filter's pass across reads its pass down. The
// first, the *feeder*, then runs one vector ahead, and its pixels stay in registers.
#pragma once

#include "kernels/cpu/vector_unit.h"
#include "kernels/passes/fused_kernel.h"

namespace tilewire::cpu {

// A merged loop has its feeders' values after its own. It reads their stages, yet has no source for them.
FusedKernel MergeFeeders(FusedKernel kernel, const VectorUnit& unit);

std::vector<ir::StageId> FedStages(const RowLoop& loop);

}  // namespace tilewire::cpu
