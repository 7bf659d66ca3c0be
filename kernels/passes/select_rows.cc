#include <set>
#include <tuple>

#include "kernels/ir/rewriter.h"
#include "kernels/ir/walk.h"
#include "kernels/passes/passes.h"

namespace tilewire::passes {
namespace {

// Whether the stage only picks samples from each row of an input, as a channel of interleaved pixels does.
bool PicksSamples(const ir::Pipeline& pipeline, const ir::Stage& stage) {
  if (stage.role != ir::Role::kComputed || !stage.values[0].Is(ir::Op::kRead)) return false;
  const ir::Access& access = stage.values[0]->access;
  const ir::Stage& source = pipeline.stages[access.stage];
  return source.role == ir::Role::kInput && source.height == stage.height && access.y.identity() &&
         !access.border;
}

// By stage: how many rows its readers take, each row map counted apart.
std::vector<int64_t> RowsTaken(const ir::Pipeline& pipeline) {
  std::vector<int64_t> taken(pipeline.stages.size());
  std::set<std::tuple<ir::StageId, ir::IndexMap, int>> seen;
  for (const ir::Stage& reader : pipeline.stages) {
    for (const ir::Expr& read : ir::ReadsOf(reader.values)) {
      const ir::Access& access = read->access;
      if (!read.Is(ir::Op::kRead) || access.border || access.y.shift()) {
        taken[access.stage] += pipeline.stages[access.stage].height;
      } else if (seen.emplace(access.stage, access.y, reader.height).second) {
        taken[access.stage] += reader.height;
      }
    }
  }
  return taken;
}

}  // namespace

ir::Pipeline SelectRows(const ir::Pipeline& pipeline) {
  const std::vector<int64_t> taken = RowsTaken(pipeline);
  std::set<ir::StageId> sparse;  // In the new pipeline.
  ir::StageId old_id = 0;
  const auto place = [&](ir::Pipeline& result, ir::Stage stage) {
    const bool is_sparse = taken[old_id++] < stage.height && PicksSamples(result, stage);
    const ir::StageId id = result.Add(std::move(stage));
    if (is_sparse) sparse.insert(id);
    return id;
  };
  const auto select = [&](ir::Rewriter& rewriter, const ir::Expr& read) {
    if (!read->reads() || !sparse.contains(read->access.stage)) return read;
    const ir::Stage& channel = rewriter.pipeline().stages[read->access.stage];
    ir::Access stored = channel.values[0]->access;
    stored.y = read->access.y;
    const ir::StageId rows =
        rewriter.AddStage("rows", channel.width, rewriter.stage().height, rewriter.pipeline().Read(stored));
    return rewriter.pipeline().Read({.stage = rows, .x = read->access.x});
  };
  return ir::Rewriter::Run(pipeline, {.rule = select, .place = place});
}

}  // namespace tilewire::passes
