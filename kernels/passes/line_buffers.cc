#include "kernels/passes/line_buffers.h"

#include <algorithm>
#include <set>

#include "core/base/limits.h"
#include "kernels/ir/reach.h"
#include "kernels/ir/walk.h"
#include "kernels/passes/backend.h"

namespace tilewire {
namespace {

// Rates stay exact through this many halvings, which is more than an image's height allows.
constexpr int kRateFractionBits = 16;

// For each stage, the loop that computes it; none for an input.
std::vector<std::optional<int>> Producers(const FusedKernel& kernel) {
  std::vector<std::optional<int>> producers(kernel.pipeline.stages.size());
  for (int i = 0; i < std::ssize(kernel.loops); ++i) {
    for (ir::StageId stage : kernel.loops[i].stages) producers[stage] = i;
  }
  return producers;
}

// For a loop that nothing reads. Halving an odd side rounds up, yet a pyramid's levels keep step only if each
// goes at exactly half the pace of the last.
int64_t FreeRate(int height, int steps) {
  for (int halvings = 0; halvings < kRateFractionBits; ++halvings) {
    if (CeilDiv(steps, 1 << halvings) == height) return int64_t{steps} << (kRateFractionBits - halvings);
  }
  return int64_t{height} << kRateFractionBits;
}

// Makes `producer` fast enough and early enough for `consumer`.
void Serve(LoopPace& producer, const LoopPace& consumer, const ir::IndexMap& last, bool replicates,
           int64_t unit) {
  const int64_t rate = consumer.rate * last.scale / last.divisor;
  // A read above the image wants row 0, unless it gives a constant. Only then may a producer run behind.
  const int offset = replicates ? std::max(last.offset, 0) : last.offset;
  const int64_t lead = CeilDiv(consumer.lead * last.scale + offset * unit, last.divisor);
  const bool suits =
      rate * last.divisor == consumer.rate * last.scale && (producer.rate == 0 || producer.rate == rate);
  if (consumer.eager || rate == 0 || !suits || std::abs(lead) > rate * kMaxImageSide) {
    producer.eager = true;
  } else {
    producer.lead = producer.rate == 0 ? lead : std::max(producer.lead, lead);
    producer.rate = rate;
  }
}

// From the oldest row that `consumer` reads in a tick to the newest that `producer` has written by then.
int64_t RowsApart(const LoopPace& producer, const LoopPace& consumer, const ir::IndexMap& first,
                  int64_t unit) {
  const int64_t oldest =
      FloorDiv(consumer.lead * first.scale + (first.offset - first.divisor + 1) * unit, first.divisor);
  return CeilDiv(producer.rate + producer.lead - oldest, unit);
}

void PlanRows(const FusedKernel& kernel, LineBufferPlan& plan) {
  const std::vector<std::optional<int>> producers = Producers(kernel);
  for (size_t i = kernel.loops.size(); i-- > 0;) {
    LoopPace& pace = plan.paces[i];
    if (pace.rate == 0) pace.rate = FreeRate(kernel.loops[i].height, kernel.steps());
    std::set<ir::StageId> replicated;
    for (const ir::Expr& read : ir::ReadsOf(kernel.loops[i].values)) {
      if (!read->access.border) replicated.insert(read->access.stage);
    }
    for (const RowDependence& source : kernel.loops[i].sources) {
      if (!producers[source.stage]) continue;
      Serve(plan.paces[*producers[source.stage]], pace, source.last, replicated.contains(source.stage),
            plan.unit);
    }
  }
  for (size_t i = 0; i < kernel.loops.size(); ++i) {
    for (const RowDependence& source : kernel.loops[i].sources) {
      if (!producers[source.stage]) continue;
      const LoopPace& producer = plan.paces[*producers[source.stage]];
      const int64_t height = kernel.pipeline.stages[source.stage].height;
      const int64_t rows =
          producer.eager ? height : RowsApart(producer, plan.paces[i], source.first, plan.unit);
      int& kept = plan.buffers[source.stage].rows;
      kept = std::max(kept, static_cast<int>(std::clamp<int64_t>(rows, 1, height)));
    }
  }
}

void PlanColumns(const FusedKernel& kernel, LineBufferPlan& plan) {
  const ir::Pipeline& pipeline = kernel.pipeline;
  std::vector<int64_t> last_touched;  // By stage, when loops round their widths up to whole vectors.
  for (size_t id = 0; id < pipeline.stages.size(); ++id) {
    plan.buffers[id].range = pipeline.stages[id].range;
    plan.buffers[id].columns = {0, pipeline.stages[id].width - 1};
    last_touched.push_back(RoundUp(pipeline.stages[id].width, kMaxLanes) - 1);
  }
  for (const ir::Stage& reader : pipeline.stages) {
    for (const ir::Expr& read : ir::ReadsOf(reader.values)) {
      if (read.Is(ir::Op::kGather)) continue;
      const ir::Access& access = read->access;
      LineBuffer& buffer = plan.buffers[access.stage];
      if (access.border) buffer.range = Union(buffer.range, {*access.border, *access.border});
      if (ReadsPastSides(pipeline, *read.get(), reader)) buffer.side_border = access.border;
      buffer.columns = Union(buffer.columns, ColumnsRead(*read.get(), reader.width));
      const auto rounded_width = static_cast<int>(RoundUp(reader.width, IsRegular(access.x) ? kMaxLanes : 1));
      last_touched[access.stage] =
          std::max(last_touched[access.stage], ColumnsRead(*read.get(), rounded_width).hi);
    }
  }
  for (size_t id = 0; id < pipeline.stages.size(); ++id) {
    LineBuffer& buffer = plan.buffers[id];
    const auto aligned = [&](int64_t samples) {
      return static_cast<int>(RoundUp(samples * buffer.sample_bytes(), kScratchAlignment));
    };
    buffer.origin_bytes = aligned(-buffer.columns.lo);
    buffer.row_bytes = buffer.origin_bytes + aligned(last_touched[id] + 1);
  }
}

}  // namespace

int64_t LineBufferPlan::Bytes() const {
  int64_t bytes = 0;
  for (const LineBuffer& buffer : buffers) bytes += int64_t{buffer.rows} * buffer.row_bytes;
  return bytes;
}

LineBufferPlan PlanLineBuffers(const FusedKernel& kernel) {
  LineBufferPlan plan{.unit = int64_t{kernel.steps()} << kRateFractionBits};
  plan.paces.resize(kernel.loops.size());
  plan.buffers.resize(kernel.pipeline.stages.size());
  PlanRows(kernel, plan);
  PlanColumns(kernel, plan);
  return plan;
}

}  // namespace tilewire
