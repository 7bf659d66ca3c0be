#include "kernels/cpu/strided_sum.h"

#include <algorithm>
#include <vector>

#include "kernels/ir/reach.h"

namespace tilewire::cpu {
namespace {

using ir::Expr;
using ir::Op;

// Shared operands are visited once for each use, so the search needs a limit.
constexpr int kMostVisits = 128;

bool IsSmall(int64_t weight) { return weight >= INT16_MIN && weight <= INT16_MAX; }

struct Terms {
  std::vector<StridedSum> rows;
  int64_t constant = 0;
  int visits = 0;
};

bool AddTerm(std::vector<StridedSum>& rows, const Expr& read, int64_t weight) {
  const ir::Access& access = read->access;
  if (!IsRegular(access.x) || access.x.scale < 2) return false;
  const auto row = std::ranges::find_if(rows, [&](const StridedSum& sum) {
    return sum.read->access.Shifted(access.x.offset - sum.read->access.x.offset, 0) == access;
  });
  StridedSum& sum = row == rows.end() ? rows.emplace_back(StridedSum{read}) : *row;
  return IsSmall(sum.weights[access.x.offset] += weight);
}

bool Collect(Terms& terms, const Expr& expr, int64_t weight) {
  if (++terms.visits > kMostVisits || !IsSmall(weight) || expr->range.Magnitude() > INT32_MAX) return false;
  const auto operand = [&](int i, int64_t factor) { return Collect(terms, expr[i], weight * factor); };
  switch (expr->op) {
    case Op::kConst: terms.constant += weight * expr->value; return true;
    case Op::kRead: return AddTerm(terms.rows, expr, weight);
    case Op::kAdd: return operand(0, 1) && operand(1, 1);
    case Op::kSub: return operand(0, 1) && operand(1, -1);
    case Op::kMul: return expr[1].constant() && IsSmall(expr[1]->value) && operand(0, expr[1]->value);
    case Op::kShl: return expr[1].constant().value_or(16) < 16 && operand(0, 1 << expr[1]->value);
    default: return false;
  }
}

}  // namespace

std::vector<StridedSum> AsStridedSums(const Expr& expr) {
  Terms terms;
  const auto has_neighbours = [](const StridedSum& sum) { return sum.weights.size() > 1; };
  if (!(expr.Is(Op::kAdd) || expr.Is(Op::kSub)) || !Collect(terms, expr, 1) ||
      std::ranges::none_of(terms.rows, has_neighbours))
    return {};
  terms.rows[0].constant = terms.constant;
  return terms.rows;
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
