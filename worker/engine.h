// What a worker computes on.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "kernels/cpu/cpu_backend.h"
#include "kernels/cuda/cuda_backend.h"
#include "kernels/device/simulated_backend.h"
#include "worker/worker.h"

namespace tilewire::worker {

struct Engine {
  std::unique_ptr<Backend> backend;
  const cpu::CpuBackend* host = nullptr;                   // The back end, or the one that it relies on.
  std::shared_ptr<const device::Accelerator> accelerator;  // Null for a CPU.
  const device::SimulatedBackend* simulator = nullptr;     // The back end, if it is one.
  cuda::CudaBackend* gpu = nullptr;                        // Likewise.
  absl::StatusOr<std::shared_ptr<cuda::Compiler>> trial_compiler = nullptr;  // For target cuda.
  std::string device;                                                        // As `WorkerInfo.device`.
};

// Checks the options that depend on the target, and fills in their defaults.
absl::StatusOr<Engine> OpenEngine(WorkerOptions& options);

}  // namespace tilewire::worker
