#include "kernels/cpu/row_function.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernels/cpu/feeders.h"
#include "kernels/cpu/pixel_pairs.h"
#include "kernels/ir/reach.h"
#include "kernels/ir/walk.h"

namespace tilewire::cpu {
namespace {

int SourceRows(const ir::Expr& read) { return read.Is(ir::Op::kGather) ? 2 : read->mask.rows; }

}  // namespace

RowSignature::Identity RowSignature::Identify(const ir::Node& read, int dy) {
  const ir::Access& access = read.access;
  if (read.op == ir::Op::kGather) return {access.stage, {0, dy}, std::nullopt, true};
  return {access.stage, access.y.Shifted(dy), access.border, false};
}

RowSignature::RowSignature(const FusedKernel& kernel, const RowLoop& loop, const LineBufferPlan& plan,
                           const VectorUnit& unit) {
  const std::vector<ir::StageId> fed = FedStages(loop);
  const auto own = std::span(loop.values).first(loop.values.size() - fed.size());
  std::vector<ir::Expr> values(own.begin(), own.end());
  if (DoublesInPairs(kernel.pipeline, loop, own)) {
    pairing_ = Pairing::kDoubles;
    values = SplitIntoPairs(own);
  } else if (FiltersInPairs(kernel.pipeline, loop, plan, unit)) {
    pairing_ = Pairing::kFilters;
  }
  const int halves = filters_in_pairs() ? 2 : 1;
  const size_t own_count = values.size() * halves;
  for (const ir::StageId id : fed) values.push_back(kernel.pipeline.stages[id].values[0]);
  if (filters_in_pairs()) values = SplitIntoPairs(values);
  for (size_t i = own_count; i < values.size(); ++i) {
    const ir::StageId id = fed[(i - own_count) / halves];
    feeds_.push_back({id, values[i], filters_in_pairs() ? 2 : plan.buffers[id].sample_bytes(),
                      plan.buffers[id].side_border});
  }
  const auto is_fed = [&](const ir::Expr& expr) {
    return expr->reads() && std::ranges::count(fed, expr->access.stage) > 0;
  };
  exprs_ = ir::PostOrder(values);
  const int in_lane = paired() ? 2 : 1;
  width_ = static_cast<int>(CeilDiv(loop.width, in_lane));
  const auto add_source = [&](const ir::Expr& read, int dy) {
    const Identity identity = Identify(*read.get(), dy);
    if (!indices_.try_emplace(identity, sources_.size()).second) return;
    const auto& [id, y, border, gathered] = identity;
    const ir::Stage& stage = kernel.pipeline.stages[id];
    sources_.push_back({id, y, border, plan.buffers[id].sample_bytes()});
    if (gathered) sources_.back().gathered = {stage.width, stage.height};
  };
  for (const ir::Expr& expr : exprs_) {
    if (expr.Is(ir::Op::kScalar)) scalars_.push_back(expr->value);
    if (!expr->reads() || is_fed(expr)) continue;
    if (IsRegular(expr->access.x)) period_ = std::lcm(period_, expr->access.x.divisor);
    const int rows = SourceRows(expr);
    const bool keeps = rows > 1 && IsRunningSum(*expr.get());
    if (keeps) kept_.push_back(expr);
    for (int dy = 0; dy < rows; dy += keeps ? rows - 1 : 1) add_source(expr, dy);
  }
  steady_sources_ = sources_.size();
  for (const ir::Expr& window : kept_) {
    for (int dy = 0; dy < window->mask.rows; ++dy) add_source(window, dy);
  }
  for (const ir::Expr& expr : exprs_) {
    if (is_fed(expr)) add_source(expr, 0);
  }
  ends_midway_ = loop.width % (in_lane * period_) != 0;
  auto next = values.begin();
  for (ir::StageId id : loop.stages) {
    const ir::Stage& stage = kernel.pipeline.stages[id];
    const auto first = std::exchange(next, next + in_lane * std::ssize(stage.values));
    sinks_.push_back({id, {first, next}, plan.buffers[id].sample_bytes(), stage.fold == ir::Fold::kSum});
  }
}

void RowSignature::AddFetch(int64_t bytes, int pieces) {
  const int64_t columns = int64_t{width_} * pieces;
  fetches_.push_back({bytes / std::gcd(bytes, columns), columns / std::gcd(bytes, columns)});
}

size_t RowSignature::KeptRowIndex(const ir::Expr& window) const {
  return sources_.size() + sinks_.size() + (std::ranges::find(kept_, window) - kept_.begin());
}

int RowSignature::ScalarIndex(const ir::Node& scalar) const {
  return kFirstScalar + static_cast<int>(std::ranges::find(scalars_, scalar.value) - scalars_.begin());
}

std::string RowSignature::CanonicalText() const {
  std::string text = absl::StrCat("pairing ", static_cast<int>(pairing_));
  absl::flat_hash_map<const ir::Node*, size_t> numbers;
  const auto append_numbers = [&](const std::vector<ir::Expr>& exprs) {
    for (const ir::Expr& expr : exprs) absl::StrAppend(&text, " %", numbers.at(expr.get()));
  };
  for (const ir::Expr& expr : exprs_) {
    numbers.emplace(expr.get(), numbers.size());
    const int64_t value = expr.Is(ir::Op::kScalar) ? ScalarIndex(*expr.get()) : expr->value;
    absl::StrAppend(&text, "\nop ", static_cast<int>(expr->op), " value ", value, " range ", expr->range.lo,
                    " ", expr->range.hi, " bounds ", expr->bounds.lo, " ", expr->bounds.hi, " table ",
                    absl::StrJoin(expr->table, ","));
    append_numbers(expr->operands);
    if (!expr->reads()) continue;
    const ir::IndexMap& x = expr->access.x;
    absl::StrAppend(&text, " x ", x.scale, " ", x.offset, " ", x.divisor, " reduce ",
                    static_cast<int>(expr->reduction), " ", expr->mask.columns, " ",
                    absl::StrJoin(expr->mask.weights, ","), " rows");
    for (int dy = 0; dy < SourceRows(expr); ++dy) absl::StrAppend(&text, " ", SourceIndex(*expr.get(), dy));
    if (!IsRegular(x)) absl::StrAppend(&text, " width ", width_);
    if (expr.Is(ir::Op::kRead)) continue;
    if (expr.Is(ir::Op::kGather)) absl::StrAppend(&text, " y ", expr->access.y.offset);
    if (expr->access.border) absl::StrAppend(&text, " border ", *expr->access.border);
  }
  for (const Source& source : sources_) {
    absl::StrAppend(&text, "\nsource ", source.sample_bytes);
    if (source.gathered) absl::StrAppend(&text, " ", source.gathered->width, " ", source.gathered->height);
  }
  for (const Sink& sink : sinks_) {
    absl::StrAppend(&text, sink.summed ? "\nsum " : "\nsink ", sink.sample_bytes);
    append_numbers(sink.values);
  }
  for (const Feed& feed : feeds_) {
    absl::StrAppend(&text, "\nfeed %", numbers.at(feed.value.get()), " ", feed.sample_bytes, " of");
    for (size_t i = 0; i < sources_.size(); ++i) {
      if (sources_[i].stage == feed.stage) absl::StrAppend(&text, " ", i);
    }
    if (feed.border) absl::StrAppend(&text, " border ", *feed.border);
  }
  for (const FetchRate& fetch : fetches_) absl::StrAppend(&text, "\nfetch ", fetch.bytes, " ", fetch.columns);
  return text;
}

}  // namespace tilewire::cpu
