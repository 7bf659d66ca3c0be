#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "kernels/passes/backend.h"

namespace tilewire::cpu {

// Runs `slow` until that has taken `patience` in all. Then a thread of its own calls `compile`, whose result
// takes over if there is one. Both executables give the same bits, so a frame may be the work of both.
std::unique_ptr<Executable> MakeLazyExecutable(
    std::unique_ptr<Executable> slow, std::chrono::nanoseconds patience,
    std::function<absl::StatusOr<std::unique_ptr<Executable>>()> compile);

}  // namespace tilewire::cpu
