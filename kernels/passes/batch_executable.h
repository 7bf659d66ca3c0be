#pragma once

#include <span>

#include "kernels/passes/backend.h"

namespace tilewire {

// A kernel of one step that computes on threads of its own, as many as its worker has. The worker keeps its
// own threads idle meanwhile, and brings all the cameras of a frame at once.
class BatchExecutable : public Executable {
 public:
  // Gives each frame a status.
  virtual void RunBatch(std::span<const FrameArgs> frames, std::span<absl::Status> statuses) const = 0;

  size_t ScratchBytes() const final { return 0; }

  void Run(const FrameArgs& frame, RowRange steps, std::span<std::byte> scratch) const final {
    TryRun(frame, steps, scratch);
  }

  RunOutcome TryRun(const FrameArgs& frame, RowRange /*steps*/,
                    std::span<std::byte> /*scratch*/) const final {
    RunOutcome outcome;
    RunBatch({&frame, 1}, {&outcome.status, 1});
    return outcome;
  }
};

}  // namespace tilewire
