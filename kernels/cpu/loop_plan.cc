#include "kernels/cpu/loop_plan.h"

#include "kernels/cpu/feeders.h"

namespace tilewire::cpu {

LoopPlan::LoopPlan(const FusedKernel& given)
    : kernel(MergeFeeders(given)), lines(PlanLineBuffers(kernel)), fetches(PlanFetches(kernel)) {
  for (const RowLoop& loop : kernel.loops) signatures.emplace_back(kernel, loop, lines);
  for (const Fetch& fetch : fetches) signatures[fetch.host].AddFetch(fetch.row_bytes, fetch.pieces);
}

}  // namespace tilewire::cpu
