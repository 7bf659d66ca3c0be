// Chooses, from value ranges, the width of the lanes that each operation runs in.
#pragma once

#include "absl/container/flat_hash_map.h"
#include "kernels/cpu/forms.h"
#include "kernels/cpu/row_function.h"
#include "kernels/cpu/vector_unit.h"

namespace tilewire::cpu {

// Whether it is a gather from the first 256 bytes of a stage's first row.
bool IsByteTable(const ir::Expr& expr, const RowSignature& signature);

class LanePlan {
 public:
  LanePlan(const RowSignature& signature, const VectorUnit& unit);

  // The pixels in one step of the loop.
  int lanes() const { return lanes_; }

  // Whether 32-bit lanes may stay out of order, since none of them meets memory or a coordinate.
  bool blocked() const { return blocked_; }

  // The bits in which the operation runs, and those in which its exact result is then kept.
  int WorkBits(const ir::Expr& expr) const { return work_bits_.at(expr.get()); }
  int ResultBits(const ir::Expr& expr) const;

 private:
  void ChooseAllBits(const RowSignature& signature);
  int ChooseLanes(const RowSignature& signature, const VectorUnit& unit) const;
  bool CanBlock(const RowSignature& signature) const;
  int ChooseWorkBits(const ir::Expr& expr, const RowSignature& signature) const;
  int Holding(ir::Interval range, std::span<const ir::Expr> operands) const;

  absl::flat_hash_map<const ir::Node*, int> work_bits_;
  int lanes_ = 0;
  int least_bits_ = 8;  // Narrower lanes would fill only a part of a register.
  bool x86_ = false;
  bool blocked_ = false;
};

}  // namespace tilewire::cpu
