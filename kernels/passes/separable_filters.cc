#include <algorithm>
#include <numeric>
#include <optional>

#include "kernels/ir/formula.h"
#include "kernels/ir/rewriter.h"
#include "kernels/passes/passes.h"

namespace tilewire::passes {
namespace {

using ir::Access;
using ir::Expr;
using ir::Mask;
using ir::Reduction;

// Storing the first pass and running a second loop cost about as much as this many taps.
constexpr int kTapsForSecondPass = 2;

struct Factors {
  Mask down;
  Mask across;
};

// The column and the row whose product is the mask, if there are such.
std::optional<Factors> Factorize(const Mask& mask) {
  Factors factors{{1, mask.rows}, {mask.columns, 1}};
  if (mask.weights.empty()) return factors;
  const auto first = std::ranges::find_if(mask.weights, [](int64_t weight) { return weight != 0; });
  if (first == mask.weights.end()) return std::nullopt;
  const int pivot_row = static_cast<int>(first - mask.weights.begin()) / mask.columns;
  const int pivot_column = static_cast<int>(first - mask.weights.begin()) % mask.columns;

  // The column is made as small as it can be, which keeps the stored pass narrow.
  int64_t common = 0;
  for (int row = 0; row < mask.rows; ++row) common = std::gcd(common, mask.at(pivot_column, row));
  // The pass across then adds, if it can.
  const auto pivots = std::span(mask.weights).subspan(pivot_row * mask.columns, mask.columns);
  const bool both_signs = std::ranges::any_of(mask.weights, [](int64_t weight) { return weight > 0; }) &&
                          std::ranges::none_of(pivots, [](int64_t weight) { return weight > 0; });
  if (*first < 0 && !both_signs) common = -common;
  for (int row = 0; row < mask.rows; ++row)
    factors.down.weights.push_back(mask.at(pivot_column, row) / common);
  for (int column = 0; column < mask.columns; ++column) {
    factors.across.weights.push_back(mask.at(column, pivot_row) / factors.down.weights[pivot_row]);
    for (int row = 0; row < mask.rows; ++row) {
      if (factors.down.weights[row] * factors.across.weights[column] != mask.at(column, row))
        return std::nullopt;
    }
  }
  return factors;
}

// Stores `value`, a function of one column of the window, and returns where the pass across finds it. Outside
// the image a whole column is border, so the stored pass has a border of the same kind.
Access StoreColumns(ir::Rewriter& rewriter, const Access& window, const Expr& value, int64_t border_weight) {
  const int width = rewriter.pipeline().stages[window.stage].width;
  Access across{.stage = rewriter.AddStage("down", width, rewriter.stage().height, value), .x = window.x};
  if (window.border) across.border = *window.border * border_weight;
  return across;
}

Expr MedianOfThree(const Expr& a, const Expr& b, const Expr& c) { return Max(Min(a, b), Min(Max(a, b), c)); }

// With each column sorted once, the median is that of the greatest low, the middle middle and the least high.
Expr SeparateMedian3x3(ir::Rewriter& rewriter, const Access& window) {
  const ir::Pipeline& pipeline = rewriter.pipeline();
  const Access column{window.stage, {}, window.y, window.border};
  const auto pixel = [&](int row) { return pipeline.Read(column.Shifted(0, row)); };
  const Access low = StoreColumns(rewriter, window, Min(Min(pixel(0), pixel(1)), pixel(2)), 1);
  const Access middle = StoreColumns(rewriter, window, MedianOfThree(pixel(0), pixel(1), pixel(2)), 1);
  const Access high = StoreColumns(rewriter, window, Max(Max(pixel(0), pixel(1)), pixel(2)), 1);
  const auto middle_at = [&](int dx) { return pipeline.Read(middle.Shifted(dx, 0)); };
  rewriter.Remark("sorts each column once for three medians");
  return MedianOfThree(pipeline.Window(Reduction::kMax, low, {3, 1}),
                       MedianOfThree(middle_at(0), middle_at(1), middle_at(2)),
                       pipeline.Window(Reduction::kMin, high, {3, 1}));
}

Expr Separate(ir::Rewriter& rewriter, const Expr& expr) {
  if (!expr.Is(ir::Op::kWindow)) return expr;
  const Access& window = expr->access;
  Mask mask = expr->mask;
  if (expr->reduction == Reduction::kMedian) {
    return mask.columns == 3 && mask.rows == 3 && mask.taps() == 9 ? SeparateMedian3x3(rewriter, window)
                                                                   : expr;
  }
  const bool sum = expr->reduction == Reduction::kSum;
  if (!sum) std::ranges::replace_if(mask.weights, [](int64_t weight) { return weight != 0; }, 1);
  const std::optional<Factors> factors = Factorize(mask);
  const ir::Pipeline& pipeline = rewriter.pipeline();
  // An input that is read past its sides needs a pass that pads it in any case.
  const int overhead = pipeline.stages[window.stage].role == ir::Role::kInput ? 0 : kTapsForSecondPass;
  if (!factors || factors->down.taps() + factors->across.taps() + overhead >= mask.taps()) return expr;

  int64_t column_weight = 0;
  for (int row = 0; row < mask.rows; ++row) column_weight += factors->down.at(0, row);
  const Expr down =
      pipeline.Window(expr->reduction, {window.stage, {}, window.y, window.border}, factors->down);
  const Access stored = StoreColumns(rewriter, window, down, sum ? column_weight : 1);
  rewriter.Remark("runs as a pass down and a pass across");
  return pipeline.Window(expr->reduction, stored, factors->across);
}

}  // namespace

ir::Pipeline SeparateFilters(const ir::Pipeline& pipeline) {
  return ir::Rewriter::Run(pipeline, {.rule = Separate});
}

}  // namespace tilewire::passes
