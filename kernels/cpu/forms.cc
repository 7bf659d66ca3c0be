#include "kernels/cpu/forms.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tilewire::cpu {

using ir::Expr;
using ir::Interval;
using ir::LaneBitsFor;
using ir::Op;

namespace {

constexpr double kFloatRounding = 0x1p-24;
constexpr int kDeepestEstimate = 4;

// How far from its value an expression can come out in f32.
double FloatError(const Expr& expr, int depth = 0) {
  const auto size = [](const Expr& term) { return static_cast<double>(term->range.Magnitude()); };
  if (FitsS32(expr)) return size(expr) * kFloatRounding;
  if (depth < kDeepestEstimate && expr.Is(Op::kWithin)) return FloatError(expr[0], depth + 1);
  if (depth == kDeepestEstimate || !(expr.Is(Op::kAdd) || expr.Is(Op::kSub) || expr.Is(Op::kMul)))
    return INFINITY;
  const double a = FloatError(expr[0], depth + 1);
  const double b = FloatError(expr[1], depth + 1);
  const double carried = expr.Is(Op::kMul) ? a * size(expr[1]) + b * size(expr[0]) + a * b : a + b;
  return carried + (size(expr) + carried) * kFloatRounding;
}

}  // namespace

bool FitsS32(const Expr& expr) { return ir::RangeOf(SampleType::kS32).Contains(expr->range); }

bool HasFloatEstimate(const Expr& expr) {
  if (!expr.Is(Op::kDiv) || expr[0]->range.lo < 0 || FitsS32(expr[0])) return false;
  const int64_t divisor = expr[1].constant().value_or(0);
  // Dividing and rounding to an integer take three more roundings.
  return divisor > 0 && divisor <= INT32_MAX &&
         FloatError(expr[0]) / static_cast<double>(divisor) +
                 (static_cast<double>(expr->range.hi) + 1) * 4 * kFloatRounding <
             0.49;
}

bool IsExactInDoubles(const Expr& expr) {
  const bool shifts = (expr.Is(Op::kShl) || expr.Is(Op::kShr)) && expr[1].constant();
  if (!shifts && !expr.Is(Op::kAdd) && !expr.Is(Op::kSub) && !expr.Is(Op::kMul)) return false;
  const int64_t largest = Union(expr->range, Union(expr[0]->range, expr[1]->range)).Magnitude();
  return largest > INT32_MAX && largest <= kLargestExactDouble;
}

std::optional<int> VaryingSide(const Expr& expr) {
  if (!expr.Is(Op::kLess) || expr[0]->uniform == expr[1]->uniform) return std::nullopt;
  return expr[0]->uniform ? 1 : 0;
}

bool ComparesSaturated(const Expr& expr) {
  const std::optional<int> side = VaryingSide(expr);
  return side && FitsS32(expr[*side]) && LaneBitsFor(expr[*side]->range) == 32 &&
         Interval{INT16_MIN + 1, INT16_MAX - 1}.Contains(expr[1 - *side]->range);
}

std::optional<SaturatingForm> AsSaturating(const Expr& expr) {
  Expr inner = expr;
  for (Op clamp : {Op::kMin, Op::kMax}) {
    if (inner.Is(clamp) && inner[1].constant()) inner = Expr(inner[0]);
  }
  if (inner == expr || !(inner.Is(Op::kAdd) || inner.Is(Op::kSub))) return std::nullopt;
  for (SampleType sample : {SampleType::kU8, SampleType::kS16}) {
    const Interval type = ir::RangeOf(sample);
    const Interval clamped = {std::max(inner->range.lo, type.lo), std::min(inner->range.hi, type.hi)};
    if (expr->range == clamped && type.Contains(Union(inner[0]->range, inner[1]->range))) {
      return SaturatingForm{inner, type};
    }
  }
  return std::nullopt;
}

bool IsShortProduct(const Expr& expr) {
  return expr.Is(Op::kMul) && ir::RangeOf(SampleType::kS16).Contains(Union(expr[0]->range, expr[1]->range));
}

std::optional<Expr> AsRoundedProduct(const Expr& expr) {
  if (!expr.Is(Op::kShr) || expr[1].constant() != 15 || !ir::RangeOf(SampleType::kS16).Contains(expr->range))
    return std::nullopt;
  const Expr& sum = expr[0];
  if (!sum.Is(Op::kAdd) || sum[1].constant() != 1 << 14 || !IsShortProduct(sum[0])) return std::nullopt;
  return sum[0];
}

bool IsHighProduct(const Expr& expr) {
  return expr.Is(Op::kShr) && expr[1].constant().value_or(0) / 16 == 1 && expr[0].Is(Op::kMul) &&
         ir::RangeOf(SampleType::kU16).Contains(Union(expr[0][0]->range, expr[0][1]->range));
}

bool IsFloat(Op op) {
  return op == Op::kFloatAdd || op == Op::kFloatSub || op == Op::kFloatMul || op == Op::kFloatDiv ||
         op == Op::kFloatRoot || op == Op::kFloatFloor || op == Op::kToFloat;
}

bool IsModular(Op op) {
  return op == Op::kAdd || op == Op::kSub || op == Op::kMul || op == Op::kShl || op == Op::kAnd ||
         op == Op::kOr || op == Op::kXor || op == Op::kSelect;
}

bool IsBoolean(const Expr& expr) {
  if (expr.Is(Op::kLess) || expr.Is(Op::kEqual) || expr.Is(Op::kFloatLess) || expr.Is(Op::kFloatEqual))
    return true;
  return (expr.Is(Op::kAnd) || expr.Is(Op::kOr) || expr.Is(Op::kXor)) &&
         Interval{0, 1}.Contains(Union(expr[0]->range, expr[1]->range));
}

bool MayBeNan(const Expr& expr) {
  if (expr.Is(Op::kToFloat)) return false;
  if (expr->operands.size() != 2 || !IsFloat(expr->op) || !expr[1].constant()) return true;
  const auto other = std::bit_cast<float>(static_cast<uint32_t>(expr[1]->value));
  return !std::isfinite(other) || other == 0 || MayBeNan(expr[0]);
}

bool MayBeNegativeZero(const Expr& expr) {
  if (!IsExactInDoubles(expr)) return false;
  // A sum or a difference is -0 only if its first term is.
  if (!expr.Is(Op::kMul)) return MayBeNegativeZero(expr[0]);
  const bool signs = expr[0]->range.lo < 0 || expr[1]->range.lo < 0;
  return expr[0] != expr[1] && (signs || IsExactInDoubles(expr[0]) || IsExactInDoubles(expr[1]));
}

}  // namespace tilewire::cpu
