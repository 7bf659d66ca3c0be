#include "kernels/passes/estimate.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/base/stable_hash.h"
#include "kernels/ir/reach.h"
#include "kernels/ir/walk.h"

namespace tilewire {
namespace {

using ir::Op;

// Samples further apart are loaded one by one, at a cost that grows no more.
constexpr double kWidestStride = 8;

// A running sum's loads, stores and additions, in plain operations.
constexpr int kRunningSumOperations = 10;

int LaneBytes(ir::Interval range) { return ir::LaneBitsFor(range) / 8; }

// An operation runs in lanes that hold its operands and its result.
int WorkBytes(const ir::Expr& expr) {
  int bytes = LaneBytes(expr->range);
  for (const ir::Expr& operand : expr->operands) bytes = std::max(bytes, LaneBytes(operand->range));
  return bytes;
}

void CountRead(const ir::Expr& read, WorkCounts& pixel) {
  const int bytes = LaneBytes(read->bounds);
  const ir::IndexMap& x = read->access.x;
  const double stride = std::clamp(static_cast<double>(x.scale) / x.divisor, 1.0, kWidestStride);
  pixel[kMemoryWork] += bytes * stride;
  // Samples that are not neighbours have to be shuffled into their lanes.
  if (!x.shift()) pixel[kPlainWork] += 2 * bytes * stride;
}

void CountWindow(const ir::Expr& window, WorkCounts& pixel) {
  if (IsRunningSum(*window.get())) {
    pixel[kPlainWork] += kRunningSumOperations * LaneBytes(window->range);
    return;
  }
  // A median is found a bit at a time, with a pass over the window for each.
  const int passes = window->reduction == ir::Reduction::kMedian ? ir::BitsFor(window->bounds) : 1;
  pixel[kWindowWork] += static_cast<double>(passes) * window->mask.taps() * LaneBytes(window->range);
}

void CountOperation(const ir::Expr& expr, WorkCounts& pixel) {
  const int bytes = WorkBytes(expr);
  if (expr.Is(Op::kLookup) && (expr[0].Is(Op::kX) || expr[0].Is(Op::kY))) {
    pixel[kMemoryWork] += LaneBytes(expr->range);
  } else if (expr.Is(Op::kRoot) || expr.Is(Op::kLookup) || expr.Is(Op::kGather) || expr.Is(Op::kFloatDiv) ||
             expr.Is(Op::kFloatRoot) || (expr.Is(Op::kDiv) && !expr[1].constant())) {
    pixel[kSlowWork] += 1;
  } else if (expr.Is(Op::kDiv)) {
    pixel[kPlainWork] += 4 * bytes;  // A wide multiplication and a shift.
  } else if (!expr.Is(Op::kWithin)) {
    pixel[kPlainWork] += expr.Is(Op::kMul) ? 2 * bytes : bytes;
  }
  for (const ir::Expr& operand : expr->operands) {
    if (!operand->uniform && LaneBytes(operand->range) < bytes) pixel[kPlainWork] += bytes;
  }
}

WorkCounts CountPixel(const RowLoop& loop) {
  WorkCounts pixel{};
  for (const ir::Expr& expr : ir::PostOrder(loop.values)) {
    if (expr->uniform) continue;
    if (expr.Is(Op::kRead)) {
      CountRead(expr, pixel);
    } else if (expr.Is(Op::kWindow)) {
      CountWindow(expr, pixel);
    } else {
      CountOperation(expr, pixel);
    }
  }
  for (const ir::Expr& value : loop.values) pixel[kMemoryWork] += LaneBytes(value->range);
  return pixel;
}

}  // namespace

double Dot(const WorkCounts& counts, const WorkCounts& rates) {
  return std::inner_product(counts.begin(), counts.end(), rates.begin(), 0.0);
}

WorkCounts CountWork(const FusedKernel& kernel, RowRange steps) {
  if (const auto& call = kernel.pipeline.library) {
    const double ns = std::max(1.0, call->shape.typical_ns) * steps.size() / call->shape.steps;
    return {ns / kTypicalWorkRates[kPlainWork]};
  }
  const std::vector<ir::Stage>& stages = kernel.pipeline.stages;
  std::vector<RowRange> stage_rows(stages.size());
  kernel.StageRows(steps, stage_rows);
  WorkCounts counts{};
  for (const RowLoop& loop : kernel.loops) {
    const double rows = loop.Rows(stage_rows).size();
    const WorkCounts pixel = CountPixel(loop);
    for (int kind = 0; kind < kWorkKinds; ++kind) counts[kind] += pixel[kind] * rows * loop.width;
    counts[kRowWork] += rows;
  }
  for (size_t id = 0; id < stages.size(); ++id) {
    const ir::Stage& stage = stages[id];
    if (stage.role == ir::Role::kComputed) continue;
    const double samples = stage.width * std::max<double>(1, static_cast<double>(stage.values.size()));
    counts[kFrameWork] += samples * stage_rows[id].size() * LaneBytes(stage.range);
    if (stage.fold == ir::Fold::kHistogram) counts[kSlowWork] += samples * stage_rows[id].size();
  }
  return counts;
}

uint64_t ContentKey(const FusedKernel& kernel) {
  StableHash hash;
  if (const auto& call = kernel.pipeline.library) {
    for (char letter : call->op) hash.Add(letter);
    for (const auto& [name, value] : call->params) {
      if (const auto* number = std::get_if<int64_t>(&value)) hash.Add(*number);
      if (name != "model") continue;
      if (const auto* text = std::get_if<std::string>(&value)) {
        for (char letter : *text) hash.Add(letter);
      }
    }
  }
  for (const RowLoop& loop : kernel.loops) {
    absl::flat_hash_map<const ir::Node*, int64_t> numbers;
    for (const ir::Expr& expr : ir::PostOrder(loop.values)) {
      numbers.emplace(expr.get(), numbers.size());
      hash.Add(static_cast<int>(expr->op), LaneBytes(expr->range));
      for (const ir::Expr& operand : expr->operands) hash.Add(numbers.at(operand.get()));
      if (!expr->reads()) continue;
      for (const ir::IndexMap& map : {expr->access.x, expr->access.y}) {
        // Any other map follows from sizes.
        if (IsRegular(map)) hash.Add(map.scale, map.offset, map.divisor);
      }
      hash.Add(expr->access.stage, static_cast<int>(expr->reduction), expr->mask.rows, expr->mask.taps());
    }
    for (const ir::Expr& value : loop.values) hash.Add(numbers.at(value.get()));
  }
  for (const ir::Stage& stage : kernel.pipeline.stages) {
    if (stage.fold) hash.Add(static_cast<int>(*stage.fold));
  }
  return hash.value();
}

}  // namespace tilewire
