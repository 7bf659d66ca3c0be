// Everything about a kernel that is settled before any code is written.
#pragma once

#include <vector>

#include "kernels/cpu/fetches.h"
#include "kernels/cpu/row_function.h"

namespace tilewire::cpu {

struct LoopPlan {
  LoopPlan(const FusedKernel& given, const VectorUnit& unit);

  FusedKernel kernel;  // With its feeders merged.
  LineBufferPlan lines;
  std::vector<Fetch> fetches;
  std::vector<RowSignature> signatures;  // By loop.
};

}  // namespace tilewire::cpu
