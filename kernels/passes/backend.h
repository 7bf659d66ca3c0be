// What a back end offers to a worker.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "core/data/image.h"
#include "kernels/passes/fused_kernel.h"

namespace tilewire {

inline constexpr size_t kScratchAlignment = 64;

// The images that only pass between kernels of one worker, and so need not leave its device. A port that a
// list does not reach is not resident.
struct Residence {
  std::span<const uint8_t> inputs;  // 1 or 0, by port.
  std::span<const uint8_t> outputs;

  bool Input(size_t port) const { return port < inputs.size() && inputs[port] != 0; }
  bool Output(size_t port) const { return port < outputs.size() && outputs[port] != 0; }
};

// One frame. Views have the specs of the pipeline's inputs and outputs, and no output overlaps another image.
struct FrameArgs {
  std::span<const ConstImageView> inputs;
  std::span<const ImageView> outputs;
  std::span<const int64_t> scalars;
  Residence residence;
};

struct RunOutcome {
  absl::Status status;                   // Unless it is ok, the frame fails.
  std::chrono::nanoseconds elsewhere{};  // Computing that the calling thread only waited for.
};

// A compiled kernel. Thread-safe, and may outlive its back end.
class Executable {
 public:
  virtual ~Executable() = default;

  // The working memory that one call of `Run` needs. Nothing is kept in it between calls.
  virtual size_t ScratchBytes() const = 0;

  // Writes `OutputRows(steps)` and touches only `InputRows(steps)`. Allocates nothing and never blocks.
  // `scratch` is aligned to kScratchAlignment.
  virtual void Run(const FrameArgs& frame, RowRange steps, std::span<std::byte> scratch) const = 0;

  // What workers call. Only a kernel that can fail, or that runs outside the calling thread, overrides it.
  virtual RunOutcome TryRun(const FrameArgs& frame, RowRange steps, std::span<std::byte> scratch) const {
    Run(frame, steps, scratch);
    return {};
  }
};

// Thread-safe.
class Backend {
 public:
  virtual ~Backend() = default;
  virtual absl::StatusOr<std::unique_ptr<Executable>> Compile(const FusedKernel& kernel) = 0;

  // For a kernel that may run only a few times. The result may be slow at first, and may allocate as it runs.
  virtual absl::StatusOr<std::unique_ptr<Executable>> CompileLazily(const FusedKernel& kernel) {
    return Compile(kernel);
  }
};

}  // namespace tilewire
