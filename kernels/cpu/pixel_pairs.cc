#include "kernels/cpu/pixel_pairs.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "kernels/ir/reach.h"
#include "kernels/ir/walk.h"

namespace tilewire::cpu {
namespace {

using ir::Expr;
using ir::Op;

constexpr size_t kMostOperations = 400;  // The code doubles, and the search for equal nodes is quadratic.

bool Doubles(const Expr& expr) {
  return expr.Is(Op::kRead) && IsRegular(expr->access.x) && expr->access.x.divisor == 2;
}

bool CanSplit(const ir::Pipeline& pipeline, const Expr& expr) {
  if (!expr->reads()) return !expr.Is(Op::kX) && !expr.Is(Op::kLookup);
  // A strided load takes whole pairs, which at an odd offset could leave the row.
  const ir::IndexMap& x = expr->access.x;
  return Doubles(expr) || (expr.Is(Op::kRead) && x.shift() && x.offset % 2 == 0 &&
                           ir::LaneBitsFor(pipeline.stages[expr->access.stage].range) <= 16);
}

}  // namespace

std::vector<Expr> SplitIntoPairs(const ir::Pipeline& pipeline, const RowLoop& loop,
                                 const std::vector<Expr>& own) {
  const std::vector<Expr> exprs = ir::PostOrder(own);
  if (exprs.size() > kMostOperations || std::ranges::none_of(exprs, Doubles) ||
      !std::ranges::all_of(exprs, [&](const Expr& expr) { return CanSplit(pipeline, expr); }) ||
      std::ranges::any_of(loop.stages,
                          [&](ir::StageId id) { return pipeline.stages[id].fold.has_value(); })) {
    return {};
  }
  std::vector<Expr> made;
  absl::flat_hash_map<std::pair<const ir::Node*, int>, Expr> split;
  for (const Expr& expr : exprs) {
    for (const int odd : {0, 1}) {
      ir::Node node = *expr.get();
      for (Expr& operand : node.operands) operand = split.at({operand.get(), odd});
      ir::IndexMap& x = node.access.x;
      if (node.reads()) x = {2 / x.divisor, static_cast<int>(x(odd))};
      const Expr fresh(std::move(node));
      const auto equal = std::ranges::find_if(made, [&](const Expr& e) { return *e.get() == *fresh.get(); });
      split[{expr.get(), odd}] = equal == made.end() ? made.emplace_back(fresh) : *equal;
    }
  }
  std::vector<Expr> values;
  for (const Expr& value : own) {
    for (const int odd : {0, 1}) values.push_back(split.at({value.get(), odd}));
  }
  return values;
}

}  // namespace tilewire::cpu
