#include "kernels/cpu/feeders.h"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <utility>

#include "kernels/cpu/pixel_pairs.h"
#include "kernels/ir/reach.h"
#include "kernels/ir/walk.h"
#include "kernels/passes/line_buffers.h"

namespace tilewire::cpu {
namespace {

using ir::Expr;
using ir::Op;

// The last steps of a row need three whole vectors.
constexpr int kNarrowest = 3 * kMaxLanes;
constexpr int kFarthest = 8;  // A vector has at least this many lanes.

// Past these, what is carried no longer stays in registers.
constexpr size_t kMostFed = 4;
constexpr size_t kMostOperations = 250;
constexpr size_t kLookupOperations = 80;  // Before AVX-512, with the loads of its table.

// Whether a step may start at any column, and keeps nothing for the next.
bool StepsFreely(const ir::Pipeline& pipeline, const RowLoop& loop, bool paired) {
  const auto is_free = [&](const Expr& read) {
    const ir::IndexMap& x = read->access.x;
    return read.Is(Op::kRead) && IsRegular(x) && (x.divisor == 1 || paired);
  };
  return std::ranges::all_of(ir::ReadsOf(loop.values), is_free) &&
         std::ranges::none_of(loop.stages,
                              [&](ir::StageId id) { return pipeline.stages[id].fold == ir::Fold::kSum; });
}

class Merger {
 public:
  Merger(FusedKernel& kernel, const VectorUnit& unit)
      : unit_(unit),
        pipeline_(kernel.pipeline),
        loops_(kernel.loops),
        producers_(pipeline_.stages.size(), -1),
        readers_(loops_.size()) {
    for (int i = 0; i < std::ssize(loops_); ++i) {
      for (const ir::StageId id : loops_[i].stages) producers_[id] = i;
      for (const int producer : ProducersOf(loops_[i])) ++readers_[producer];
    }
  }

  void MergeInto(RowLoop& loop) {
    const int in_lane = DoublesInPairs(pipeline_, loop, loop.values) ? 2 : 1;
    if (loop.width < in_lane * kNarrowest || loop.width % in_lane != 0 ||
        !StepsFreely(pipeline_, loop, in_lane == 2))
      return;
    const std::vector<Expr> reads = ir::ReadsOf(loop.values);
    size_t fed = 0;
    for (const int index : ProducersOf(loop)) {
      RowLoop& feeder = loops_[index];
      const bool fits =
          fed + feeder.stages.size() <= kMostFed && Operations(loop) + Operations(feeder) <= kMostOperations;
      if (fits && feeder.width * in_lane == loop.width && feeder.height == loop.height && CanFeed(index) &&
          IsReadAlong(index, reads, in_lane)) {
        fed += feeder.stages.size();
        Merge(index, loop);
      }
    }
  }

 private:
  size_t Operations(const RowLoop& loop) const {
    size_t count = 0;
    for (const Expr& expr : ir::PostOrder(loop.values))
      count += expr.Is(Op::kLookup) && unit_.IsBeforeAvx512() ? kLookupOperations : 1;
    return count;
  }

  std::set<int> ProducersOf(const RowLoop& loop) const {
    std::set<int> producers;
    for (const RowDependence& source : loop.sources) producers.insert(producers_[source.stage]);
    producers.erase(-1);
    return producers;
  }

  bool CanFeed(int index) const {
    const RowLoop& feeder = loops_[index];
    // With few lanes to a register, loads beat the shuffles that bring neighbours from the next one.
    const int widest = unit_.IsBeforeAvx512() ? 16 : 64;
    const auto suits = [&](ir::StageId id) {
      const ir::Stage& stage = pipeline_.stages[id];
      return stage.role == ir::Role::kComputed && ir::LaneBitsFor(stage.range) <= widest;
    };
    return readers_[index] == 1 && FedStages(feeder).empty() && std::ranges::all_of(feeder.stages, suits) &&
           StepsFreely(pipeline_, feeder, /*paired=*/false);
  }

  // If only its own pixel were read, fusion would have had a reason to keep it apart.
  bool IsReadAlong(int index, const std::vector<Expr>& reads, int in_lane) const {
    bool beside = false;
    for (const Expr& read : reads) {
      const ir::Access& access = read->access;
      if (producers_[access.stage] != index) continue;
      if (!access.y.identity() || access.x.scale != 1 || access.x.divisor != in_lane ||
          std::abs(access.x.offset) > kFarthest) {
        return false;
      }
      beside = beside || access.x.offset != 0;
    }
    return beside;
  }

  void Merge(int index, RowLoop& loop) {
    RowLoop feeder = std::exchange(loops_[index], {});
    std::erase_if(loop.sources,
                  [&](const RowDependence& source) { return producers_[source.stage] == index; });
    loop.sources.insert(loop.sources.end(), feeder.sources.begin(), feeder.sources.end());
    loop.values.insert(loop.values.end(), feeder.values.begin(), feeder.values.end());
  }

  const VectorUnit& unit_;
  const ir::Pipeline& pipeline_;
  std::vector<RowLoop>& loops_;
  std::vector<int> producers_;  // By stage: its loop, or -1.
  std::vector<int> readers_;    // By loop: how many others read it.
};

}  // namespace

FusedKernel MergeFeeders(FusedKernel kernel, const VectorUnit& unit) {
  Merger merger(kernel, unit);
  for (RowLoop& loop : kernel.loops) merger.MergeInto(loop);
  std::erase_if(kernel.loops, [](const RowLoop& loop) { return loop.stages.empty(); });
  return kernel;
}

std::vector<ir::StageId> FedStages(const RowLoop& loop) {
  std::set<ir::StageId> fed;
  for (const Expr& read : ir::ReadsOf(loop.values)) fed.insert(read->access.stage);
  for (const RowDependence& source : loop.sources) fed.erase(source.stage);
  return {fed.begin(), fed.end()};
}

}  // namespace tilewire::cpu
