// The order of the passes.
#include <algorithm>
#include <map>

#include "core/base/status_macros.h"
#include "kernels/ir/walk.h"
#include "kernels/passes/fused_kernel.h"
#include "kernels/passes/passes.h"

namespace tilewire {
namespace {

constexpr ir::Pipeline (*kPasses[])(const ir::Pipeline&) = {
    passes::RemoveDeadCode,      passes::FoldConstants,
    passes::TabulateCoordinates,  // A table's range is exact, so it comes before they are used.
    passes::ApplyValueRanges,
    passes::ShareStages,  // Drops the copies that would hide a root or a phase from its user.
    passes::ReplaceAggregates,   passes::ExpandAggregates, passes::MergeExtremes,  passes::SeparateFilters,
    passes::ShortenWindows,  // Needs the single rows and columns that separation leaves.
    passes::PropagateMasks,      passes::FoldConstants,    passes::ReduceStrength, passes::ApplyValueRanges,
    passes::SelectRows,  // Once taps without weight are gone.
    passes::ShareStages,
    passes::RemoveDeadCode,  // Before fusion, which counts every reader.
    passes::IsolateBorders,  // After ShareStages, which would undo its copies.
    passes::FuseStages,
    passes::RemoveDeadCode,       // What was inlined everywhere is not stored.
    passes::ShareSubexpressions,  // Across the stages of each loop. Last, since renumbering stages undoes it.
};

std::vector<RowLoop> CollectLoops(const ir::Pipeline& pipeline) {
  std::map<int, RowLoop> numbered;
  for (ir::StageId id = 0; id < std::ssize(pipeline.stages); ++id) {
    const ir::Stage& stage = pipeline.stages[id];
    if (stage.role == ir::Role::kInput) continue;
    RowLoop& loop = numbered.try_emplace(stage.loop, RowLoop{stage.width, stage.height}).first->second;
    loop.stages.push_back(id);
    loop.values.insert(loop.values.end(), stage.values.begin(), stage.values.end());
  }
  std::vector<RowLoop> loops;
  for (auto& [number, loop] : numbered) {
    for (const ir::Expr& read : ir::ReadsOf(loop.values)) {
      const ir::Access& access = read->access;
      TW_CHECK(pipeline.stages[access.stage].loop < number);
      if (read.Is(ir::Op::kGather)) {
        loop.sources.push_back({access.stage, {0, 0}, {0, pipeline.stages[access.stage].height - 1}});
      } else {
        loop.sources.push_back({access.stage, access.y, access.y.Shifted(read->mask.rows - 1)});
      }
    }
    std::ranges::sort(loop.sources);
    loop.sources.erase(std::unique(loop.sources.begin(), loop.sources.end()), loop.sources.end());
    loops.push_back(std::move(loop));
  }
  return loops;
}

}  // namespace

FusedKernel Optimize(ir::Pipeline pipeline) {
  if (pipeline.library) return {std::move(pipeline)};
  for (const auto pass : kPasses) pipeline = pass(pipeline);
  std::vector<RowLoop> loops = CollectLoops(pipeline);
  return {std::move(pipeline), std::move(loops)};
}

}  // namespace tilewire
