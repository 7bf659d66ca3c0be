// Writes the code for one vector of a loop's values.
#pragma once

#include "kernels/cpu/lane_plan.h"
#include "kernels/cpu/row_reader.h"

namespace tilewire::cpu {

void EmitSinks(VectorBuilder& builder, RowReader& reader, const RowSignature& signature,
               const LanePlan& plan);

// Each comes in lanes as wide as its samples.
std::vector<llvm::Value*> EmitFeeds(VectorBuilder& builder, RowReader& reader, const RowSignature& signature,
                                    const LanePlan& plan);

}  // namespace tilewire::cpu
