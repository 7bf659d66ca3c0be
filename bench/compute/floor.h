// The floor of the race: only reading the inputs and writing the output.
#pragma once

#include <cstddef>
#include <span>

#include "kernels/passes/backend.h"

namespace tilewire::bench {

// Stands in for a kernel of `steps` steps, so that a pool shares it out. It reads a piece and writes a piece
// in turn. The sizes of the inputs and of the output are multiples of 64 bytes.
class Floor : public Executable {
 public:
  Floor(std::span<const std::byte> inputs, std::span<std::byte> output, int steps, size_t piece_bytes)
      : inputs_(inputs), output_(output), steps_(steps), piece_bytes_(piece_bytes) {}

  size_t ScratchBytes() const override { return 0; }
  void Run(const FrameArgs& frame, RowRange steps, std::span<std::byte> scratch) const override;

 private:
  std::span<const std::byte> inputs_;
  std::span<std::byte> output_;
  int steps_;
  size_t piece_bytes_;
};

}  // namespace tilewire::bench
