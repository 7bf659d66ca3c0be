// The names of a model's classes, for the ops that turn its outputs into labelled results.
#pragma once

#include <string>
#include <vector>

#include "kernels/ops/op_def.h"

namespace tilewire::ops {

inline constexpr char kLabelsParam[] = "labels";
inline constexpr char kClassNamesParam[] = "class_names";

// An op has both or neither. Verification reads the file that the first names, on a worker, into the second,
// so the node itself needs no file.
ParamDef LabelsParam();
ParamDef ClassNamesParam();

// By class. Empty if the node has no names.
std::vector<std::string> ClassNames(const Params& params);

}  // namespace tilewire::ops
