// The baseline for clients: a graph's kernel, called in this process on one thread.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>

#include "core/base/status_macros.h"
#include "graph/program.h"
#include "kernels/cpu/cpu_backend.h"
#include "worker/compute_pool.h"

namespace tilewire::bench {

// Fills a packed output from a packed input.
using Serve = std::function<void(std::span<const std::byte> request, std::span<std::byte> response)>;

inline absl::StatusOr<Serve> InProcess(const graph::VerifiedGraph& graph) {
  TW_ASSIGN_OR_RETURN(const auto backend, cpu::MakeCpuBackend());
  const FusedKernel kernel = graph::BuildProgram(graph).kernel;
  TW_ASSIGN_OR_RETURN(const std::shared_ptr<Executable> executable, backend->Compile(kernel));
  return [=, pool = std::make_shared<worker::ComputePool>(1)](std::span<const std::byte> in,
                                                              std::span<std::byte> out) {
    const ConstImageView input = PackedView(kernel.pipeline.inputs[0], in.data());
    const ImageView output = PackedView(kernel.pipeline.outputs[0], out.data());
    pool->Run(*executable, kernel, {{&input, 1}, {&output, 1}, kernel.pipeline.scalars});
  };
}

}  // namespace tilewire::bench
