// Weighted sums of neighbouring samples in a row that is read with a stride, such as the luma of RGB or a
// blur that halves. Multiply-add instructions take them as they lie, with no need to pull the samples apart.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "kernels/ir/expr.h"

namespace tilewire::cpu {

struct StridedSum {
  ir::Expr read;                   // One of its reads. The others differ only in their x offsets.
  std::map<int, int64_t> weights;  // By x offset.
  int64_t constant = 0;

  int stride() const { return read->access.x.scale; }
  int64_t weight(int offset) const { return weights.contains(offset) ? weights.at(offset) : 0; }
};

// Those that add up to it, one for each row. Empty if it is anything else, or takes one sample from each.
std::vector<StridedSum> AsStridedSums(const ir::Expr& expr);

// Whether x86 can weigh two unsigned bytes so and add them, without saturating.
bool SuitsBytePair(int64_t first, int64_t second);

// Two such pairs that make a sum over three samples of one group. One sample is in both.
struct BytePairs {
  std::array<int, 4> offsets;
  std::array<int64_t, 4> weights;
};
std::optional<BytePairs> AsBytePairs(const StridedSum& sum);

}  // namespace tilewire::cpu
