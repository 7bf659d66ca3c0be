#include "kernels/cpu/pixel_pairs.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "kernels/cpu/feeders.h"
#include "kernels/cpu/forms.h"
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

bool MayPair(const ir::Pipeline& pipeline, const RowLoop& loop, const std::vector<Expr>& exprs) {
  return exprs.size() <= kMostOperations && std::ranges::none_of(loop.stages, [&](ir::StageId id) {
           return pipeline.stages[id].fold.has_value();
         });
}

// In pairs it would take twice the instructions.
bool RunsOnBytes(const Expr& expr) {
  const auto is_byte = [](const Expr& e) { return e->uniform || ir::LaneBitsFor(e->range) == 8; };
  const auto is_read = [](const Expr& e) { return e->reads(); };
  if (const std::optional<SaturatingForm> form = AsSaturating(expr)) return ir::LaneBitsFor(form->type) == 8;
  return is_byte(expr) && std::ranges::all_of(expr->operands, is_byte) &&
         std::ranges::any_of(expr->operands, is_read);
}

}  // namespace

bool DoublesInPairs(const ir::Pipeline& pipeline, const RowLoop& loop, std::span<const Expr> own) {
  const std::vector<Expr> exprs = ir::PostOrder(own);
  return MayPair(pipeline, loop, exprs) && std::ranges::any_of(exprs, Doubles) &&
         std::ranges::all_of(exprs, [&](const Expr& expr) { return CanSplit(pipeline, expr); });
}

bool FiltersInPairs(const ir::Pipeline& pipeline, const RowLoop& loop, const LineBufferPlan& lines,
                    const VectorUnit& unit) {
  const std::vector<Expr> exprs = ir::PostOrder(loop.values);
  const std::vector<ir::StageId> fed = FedStages(loop);
  const auto suits = [&](const Expr& expr) {
    if (!expr->reads())
      return CanSplit(pipeline, expr) && !RunsOnBytes(expr) && ir::LaneBitsFor(expr->range) <= 32;
    const ir::Access& access = expr->access;
    if (!expr.Is(Op::kRead) || !access.x.shift()) return false;
    const int bytes = lines.buffers[access.stage].sample_bytes();
    if (std::ranges::count(fed, access.stage) > 0) return bytes <= 2;
    // A ring's rows have room for a whole pair at each end.
    return bytes == 1 &&
           (CanSplit(pipeline, expr) || pipeline.stages[access.stage].role == ir::Role::kComputed);
  };
  const auto looks_aside = [](const Expr& expr) { return expr->reads() && expr->access.x.offset != 0; };
  const auto is_wide = [](const Expr& expr) { return !expr->uniform && ir::LaneBitsFor(expr->range) > 8; };
  const auto is_narrow = [&](ir::StageId id) { return lines.buffers[id].sample_bytes() == 1; };
  return unit.IsBeforeAvx512() && loop.width % 2 == 0 && MayPair(pipeline, loop, exprs) &&
         std::ranges::any_of(exprs, looks_aside) && std::ranges::any_of(exprs, is_wide) &&
         std::ranges::all_of(exprs, suits) && std::ranges::all_of(loop.stages, is_narrow);
}

std::vector<Expr> SplitIntoPairs(std::span<const Expr> values) {
  std::vector<Expr> made;
  absl::flat_hash_map<std::pair<const ir::Node*, int>, Expr> split;
  for (const Expr& expr : ir::PostOrder(values)) {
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
  std::vector<Expr> pairs;
  for (const Expr& value : values) {
    for (const int odd : {0, 1}) pairs.push_back(split.at({value.get(), odd}));
  }
  return pairs;
}

}  // namespace tilewire::cpu
