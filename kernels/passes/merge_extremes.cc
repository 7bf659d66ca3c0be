#include <algorithm>

#include "kernels/ir/rewriter.h"
#include "kernels/ir/walk.h"
#include "kernels/passes/passes.h"

namespace tilewire::passes {
namespace {

using ir::Expr;

constexpr int kLongestSide = 255;  // As for an op's own window.

// A minimum or a maximum over a whole rectangle that holds the pixel itself. With replicated edges, two in a
// row then reach exactly the pixels that one larger does.
bool IsPlainExtreme(const Expr& expr) {
  const ir::Access& at = expr->access;
  const ir::Mask& mask = expr->mask;
  return expr.Is(ir::Op::kWindow) &&
         (expr->reduction == ir::Reduction::kMin || expr->reduction == ir::Reduction::kMax) && !at.border &&
         mask.taps() == mask.columns * mask.rows && at.x.offset <= 0 && at.y.offset <= 0 &&
         at.x.offset + mask.columns > 0 && at.y.offset + mask.rows > 0;
}

bool SameSize(const ir::Stage& a, const ir::Stage& b) { return a.width == b.width && a.height == b.height; }

}  // namespace

ir::Pipeline MergeExtremes(const ir::Pipeline& pipeline) {
  std::vector<int> readers(pipeline.stages.size());
  const std::vector<bool> live = LiveStages(pipeline);
  for (size_t id = 0; id < live.size(); ++id) {
    if (!live[id]) continue;
    for (const Expr& read : ir::ReadsOf(pipeline.stages[id].values)) ++readers[read->access.stage];
  }
  // The rewriter adds and drops no stage, so their numbers stay.
  const auto merge = [&](ir::Rewriter& rewriter, const Expr& outer) {
    if (!IsPlainExtreme(outer)) return outer;
    const ir::StageId id = outer->access.stage;
    const ir::Stage& middle = rewriter.pipeline().stages[id];
    if (readers[id] != 1 || middle.role != ir::Role::kComputed) return outer;
    const Expr inner = middle.values[0];
    if (!IsPlainExtreme(inner) || inner->reduction != outer->reduction ||
        !SameSize(middle, rewriter.stage()) ||
        !SameSize(middle, rewriter.pipeline().stages[inner->access.stage])) {
      return outer;
    }
    const ir::Mask both{inner->mask.columns + outer->mask.columns - 1,
                        inner->mask.rows + outer->mask.rows - 1};
    if (std::max(both.columns, both.rows) > kLongestSide) return outer;
    rewriter.Inline(rewriter.pipeline().Read({.stage = id}));
    rewriter.Remark("takes two windows as one larger");
    return rewriter.pipeline().Window(
        outer->reduction, inner->access.Shifted(outer->access.x.offset, outer->access.y.offset), both);
  };
  return RemoveDeadCode(ir::Rewriter::Run(pipeline, {.rule = merge}));
}

}  // namespace tilewire::passes
