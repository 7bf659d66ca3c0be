// Runs compiled loops row by row through their line buffers.
#pragma once

#include <memory>
#include <vector>

#include "kernels/cpu/jit.h"
#include "kernels/cpu/loop_plan.h"
#include "kernels/passes/backend.h"

namespace tilewire::cpu {

// `code` has an entry for each of the plan's loops.
std::unique_ptr<Executable> MakeExecutable(const LoopPlan& plan, const std::vector<CompiledLoop>& code);

}  // namespace tilewire::cpu
