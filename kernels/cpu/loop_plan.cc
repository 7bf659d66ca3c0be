#include "kernels/cpu/loop_plan.h"

#include "kernels/cpu/feeders.h"

namespace tilewire::cpu {

LoopPlan::LoopPlan(const FusedKernel& given, const VectorUnit& unit)
    : kernel(MergeFeeders(given, unit)), lines(PlanLineBuffers(kernel)), fetches(PlanFetches(kernel, unit)) {
  for (const RowLoop& loop : kernel.loops) signatures.emplace_back(kernel, loop, lines, unit);
  for (const Fetch& fetch : fetches) signatures[fetch.host].AddFetch(fetch.row_bytes, fetch.pieces);
}

}  // namespace tilewire::cpu
