#include "kernels/cpu/strided_sum.h"

#include <algorithm>
#include <vector>

#include "kernels/ir/reach.h"

namespace tilewire::cpu {
namespace {

using ir::Expr;
using ir::Op;

// Shared operands are visited once for each use, so the search needs a limit.
constexpr int kMostVisits = 64;

bool IsSmall(int64_t weight) { return weight >= INT16_MIN && weight <= INT16_MAX; }

bool AddTerm(StridedSum& sum, const Expr& read, int64_t weight) {
  const ir::Access& access = read->access;
  if (!IsRegular(access.x) || access.x.scale < 2) return false;
  if (!sum.read) sum.read = read;
  ir::Access moved = sum.read->access;
  moved.x.offset = access.x.offset;
  return moved == access && IsSmall(sum.weights[access.x.offset] += weight);
}

bool Collect(StridedSum& sum, const Expr& expr, int64_t weight, int& visits) {
  if (++visits > kMostVisits || !IsSmall(weight) || expr->range.Magnitude() > INT32_MAX) return false;
  const auto operand = [&](int i, int64_t factor) { return Collect(sum, expr[i], weight * factor, visits); };
  switch (expr->op) {
    case Op::kConst: sum.constant += weight * expr->value; return true;
    case Op::kRead: return AddTerm(sum, expr, weight);
    case Op::kAdd: return operand(0, 1) && operand(1, 1);
    case Op::kSub: return operand(0, 1) && operand(1, -1);
    case Op::kMul: return expr[1].constant() && IsSmall(expr[1]->value) && operand(0, expr[1]->value);
    case Op::kShl: return expr[1].constant().value_or(16) < 16 && operand(0, 1 << expr[1]->value);
    default: return false;
  }
}

}  // namespace

std::optional<StridedSum> AsStridedSum(const Expr& expr) {
  StridedSum sum;
  int visits = 0;
  if (!(expr.Is(Op::kAdd) || expr.Is(Op::kSub)) || !Collect(sum, expr, 1, visits) || sum.weights.size() < 2)
    return std::nullopt;
  return sum;
}

bool SuitsBytePair(int64_t first, int64_t second) {
  const auto [least, greatest] = std::minmax(first, second);
  return least >= INT8_MIN && greatest <= INT8_MAX && std::abs(first + second) <= -INT8_MIN;
}

std::optional<BytePairs> AsBytePairs(const StridedSum& sum) {
  std::vector<int> offsets;
  for (const auto& [offset, weight] : sum.weights) offsets.push_back(offset);
  if (offsets.size() != 3 || FloorDiv(offsets[0], sum.stride()) != FloorDiv(offsets[2], sum.stride()))
    return std::nullopt;
  for (int turn = 0; turn < 3; ++turn) {
    const int64_t first = sum.weight(offsets[0]);
    const int64_t shared = sum.weight(offsets[1]);
    const int64_t last = sum.weight(offsets[2]);
    for (int64_t part = INT8_MIN; part <= INT8_MAX; ++part) {
      if (SuitsBytePair(first, part) && SuitsBytePair(shared - part, last))
        return BytePairs{{offsets[0], offsets[1], offsets[1], offsets[2]},
                         {first, part, shared - part, last}};
    }
    std::ranges::rotate(offsets, offsets.begin() + 1);
  }
  return std::nullopt;
}

}  // namespace tilewire::cpu
