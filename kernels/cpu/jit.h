// Turns row loops into machine code in this process, with LLVM ORC.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "kernels/cpu/row_function.h"
#include "kernels/cpu/vector_unit.h"

namespace tilewire::cpu {

struct CompiledLoop {
  RowFunction function = nullptr;
  int lanes = 0;
  size_t bytes = 0;             // Of memory that it holds, about.
  std::shared_ptr<void> owner;  // Unloads the code when the last copy goes.
};

// Thread-safe. What it compiled may outlive it.
class Jit {
 public:
  static absl::StatusOr<std::shared_ptr<Jit>> Create(const VectorUnit& unit);
  virtual ~Jit() = default;

  virtual absl::StatusOr<CompiledLoop> Compile(const RowSignature& signature) = 0;

  virtual const VectorUnit& unit() const = 0;

  // The compiler's version and the target: with a loop's canonical text, all that its code depends on.
  virtual std::string Identity() const = 0;
};

}  // namespace tilewire::cpu
