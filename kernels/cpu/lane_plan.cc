#include "kernels/cpu/lane_plan.h"

#include <algorithm>
#include <bit>

#include "absl/container/flat_hash_set.h"
#include "core/base/status_macros.h"

namespace tilewire::cpu {

using ir::Expr;
using ir::Interval;
using ir::LaneBitsFor;
using ir::Op;

namespace {

// A step with no more vector operations than this is doubled, to halve the share of the loop's own work.
// One whose bytes would fill only a part of a register may have twice as many.
constexpr int kLightStep = 12;

void AddWideParts(const Expr& expr, absl::flat_hash_set<const ir::Node*>& parts) {
  if (FitsS32(expr)) return;
  parts.insert(expr.get());
  for (const Expr& operand : expr->operands) AddWideParts(operand, parts);
}

}  // namespace

bool IsByteTable(const Expr& expr, const RowSignature& signature) {
  if (!expr.Is(Op::kGather)) return false;
  const RowSignature::Source& source = signature.SourceOf(*expr.get());
  return source.sample_bytes == 1 && source.gathered->width >= 256 && expr->access.x.identity() &&
         expr->access.y.identity() && !expr->access.border && expr[1].constant() == 0 &&
         ir::RangeOf(SampleType::kU8).Contains(expr[0]->range);
}

LanePlan::LanePlan(const RowSignature& signature, const VectorUnit& unit) {
  x86_ = unit.x86;
  ChooseAllBits(signature);
  lanes_ = ChooseLanes(signature, unit);
  TW_CHECK(lanes_ <= kMaxLanes && lanes_ % signature.period() == 0);
  if (!unit.x86) return;
  least_bits_ = std::clamp(8 * unit.vector_bytes / lanes_, 8, 32);
  ChooseAllBits(signature);
  blocked_ = unit.vector_bytes >= 32 && 2 * lanes_ >= unit.vector_bytes && CanBlock(signature);
}

void LanePlan::ChooseAllBits(const RowSignature& signature) {
  for (const Expr& expr : signature.exprs()) work_bits_[expr.get()] = ChooseWorkBits(expr, signature);
}

int LanePlan::ChooseLanes(const RowSignature& signature, const VectorUnit& unit) const {
  // A register for each half of the pairs, or two where a single stage's feeds leave room.
  if (signature.filters_in_pairs()) return unit.vector_bytes / (signature.feeds().size() == 2 ? 1 : 2);
  // Parts of one instruction, and indices that are addresses.
  absl::flat_hash_set<const ir::Node*> unwritten;
  for (const Expr& expr : signature.exprs()) {
    if (const std::optional<Expr> product = AsRoundedProduct(expr))
      unwritten.insert({product->get(), expr[0].get()});
    if (HasFloatEstimate(expr)) AddWideParts(expr[0], unwritten);
    if (IsHighProduct(expr)) unwritten.insert(expr[0].get());
    if (expr.Is(Op::kX) || expr.Is(Op::kY)) unwritten.insert(expr.get());
  }
  int widest = 8;
  int all_bits = 0;
  bool plain = true;
  for (const Expr& expr : signature.exprs()) {
    if (expr->uniform || unwritten.contains(expr.get())) continue;
    widest = std::max(widest, WorkBits(expr));
    all_bits += WorkBits(expr);
    plain =
        plain && !expr.Is(Op::kLookup) && (!expr->reads() || (expr.Is(Op::kRead) && expr->access.x.shift()));
    if (expr.Is(Op::kGather) && !IsByteTable(expr, signature))
      widest = std::max(widest, 32);  // For its addresses.
  }
  // The widest values take two registers, so that each narrowing fills a whole one.
  // Fewer lanes would leave 32-bit work a single register, and the processor little to overlap.
  if (unit.IsBeforeAvx512()) widest = std::min(widest, 32);
  const int lanes = std::clamp(unit.vector_bytes * 16 / widest, 8, unit.vector_bytes);
  if (signature.paired()) return std::max(8, lanes / 2);
  const bool light =
      plain && all_bits * lanes <= (lanes < unit.vector_bytes ? 2 : 1) * kLightStep * 8 * unit.vector_bytes;
  return light ? std::min(2 * lanes, kMaxLanes) : lanes;
}

bool LanePlan::CanBlock(const RowSignature& signature) const {
  const auto in_order = [&](const Expr& expr) {
    if (expr->uniform) return false;
    if (expr.Is(Op::kRead))
      return WorkBits(expr) > 16 || !(expr->access.x.shift() || signature.filters_in_pairs());
    return WorkBits(expr) > 32 || expr->reads() || expr.Is(Op::kX) || expr.Is(Op::kLookup);
  };
  const auto wide = [](const RowSignature::Sink& sink) { return sink.summed || sink.sample_bytes > 2; };
  return std::ranges::none_of(signature.exprs(), in_order) && std::ranges::none_of(signature.sinks(), wide);
}

// A small result of wide work is narrowed at once, but not to 8 bits, where few operations exist.
int LanePlan::ResultBits(const Expr& expr) const {
  return std::min(WorkBits(expr), std::max({16, least_bits_, LaneBitsFor(expr->range)}));
}

// The narrowest lanes that hold `range`, unless every operand would have to be narrowed to get there.
int LanePlan::Holding(Interval range, std::span<const Expr> operands) const {
  std::optional<int> narrowest;
  for (const Expr& operand : operands) {
    if (!operand->uniform)
      narrowest = std::min(narrowest.value_or(64), IsBoolean(operand) ? 8 : ResultBits(operand));
  }
  return std::max({least_bits_, LaneBitsFor(range), narrowest.value_or(8)});
}

int LanePlan::ChooseWorkBits(const Expr& expr, const RowSignature& signature) const {
  const std::span<const Expr> operands = expr->operands;
  const auto both = [](const Expr& binary) { return Union(binary[0]->range, binary[1]->range); };
  // LLVM leaves a shift by the lane's width or more undefined.
  const auto shiftable = [&](int bits) {
    return std::max<int>(bits, std::bit_ceil<uint64_t>(expr[1]->range.hi + 1));
  };
  if (const std::optional<SaturatingForm> form = AsSaturating(expr)) return LaneBitsFor(form->type);
  if (AsRoundedProduct(expr) || IsHighProduct(expr)) return 16;
  if (IsFloat(expr->op) || HasFloatEstimate(expr)) return 32;
  if (expr->reads())
    return std::max({expr.Is(Op::kRead) ? least_bits_ : 8, LaneBitsFor(expr->range),
                     8 * signature.SourceOf(*expr.get()).sample_bytes});
  if (x86_ && ComparesSaturated(expr)) return std::max(16, least_bits_);
  if (const std::optional<int> side = VaryingSide(expr)) return Holding(expr[*side]->range, operands);
  switch (expr->op) {
    case Op::kConst:
    case Op::kX:
    case Op::kY:
    case Op::kScalar:
    case Op::kLookup: return LaneBitsFor(expr->range);
    case Op::kWithin: return std::max(LaneBitsFor(expr->range), std::min(16, Holding(expr->range, operands)));
    case Op::kWrap: return LaneBitsFor(expr->bounds);
    case Op::kSelect: return Holding(expr->range, operands.subspan(1));
    case Op::kShl: return shiftable(Holding(expr->range, operands.first(1)));
    case Op::kShr: return shiftable(Holding(expr[0]->range, operands.first(1)));
    case Op::kAbs:
      return expr[0].Is(Op::kSub) ? Holding(both(expr[0]), expr[0]->operands)
                                  : Holding(expr[0]->range, operands);
    case Op::kMin:
    case Op::kMax:
    case Op::kLess:
    case Op::kEqual: return Holding(both(expr), operands);
    case Op::kFloatLess:
    case Op::kFloatEqual:
    case Op::kRoot: return 32;
    case Op::kToInteger: return ir::RangeOf(SampleType::kS32).Contains(expr->range) ? 32 : 64;
    case Op::kDiv: return expr[0]->range.Magnitude() < (1 << 24) - expr[1]->range.Magnitude() ? 32 : 64;
    default: TW_CHECK(IsModular(expr->op)); return Holding(expr->range, operands);
  }
}

}  // namespace tilewire::cpu
