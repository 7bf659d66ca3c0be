// Runs a kernel with no compiling, each operation over a whole row. It is some tens of times slower than
// compiled code, and so pays only for a few small frames.
#pragma once

#include <memory>

#include "kernels/passes/backend.h"

namespace tilewire::cpu {

// Not for a library op. Its `Run` allocates what it needs, and takes no scratch.
std::unique_ptr<Executable> MakeRowInterpreter(const FusedKernel& kernel);

// About what it takes for one frame.
double InterpretedNs(const FusedKernel& kernel);

}  // namespace tilewire::cpu
