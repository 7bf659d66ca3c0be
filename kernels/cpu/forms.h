// Forms of expression that a vector unit has a shorter way to compute.
#pragma once

#include <optional>

#include "kernels/ir/expr.h"

namespace tilewire::cpu {

inline constexpr int64_t kLargestExactDouble = int64_t{1} << 53;

// A clamped sum or difference that one saturating instruction computes.
struct SaturatingForm {
  ir::Expr inner;
  ir::Interval type;
};
std::optional<SaturatingForm> AsSaturating(const ir::Expr& expr);

// The product in (a * b + 16384) >> 15, where a, b and the result fit s16: one rounding multiplication.
std::optional<ir::Expr> AsRoundedProduct(const ir::Expr& expr);

// Whether it is (a * b) >> s for s from 16 to 31, where a and b fit u16: the high half of a product, shifted.
bool IsHighProduct(const ir::Expr& expr);

// Whether it divides wide sums and products by a constant, and f32 arithmetic on their 32-bit terms comes
// within a half of the result. The low 32 bits of the dividend then settle it.
bool HasFloatEstimate(const ir::Expr& expr);

// Whether it is a wide sum, product or shift that f64 arithmetic gives exactly.
bool IsExactInDoubles(const ir::Expr& expr);

// Of a comparison with a uniform value: the operand that varies, and so decides the lanes.
std::optional<int> VaryingSide(const ir::Expr& expr);

// Whether it compares 32-bit values with a uniform one so small that saturating them to s16 changes nothing.
bool ComparesSaturated(const ir::Expr& expr);

// Whether the result's low bits depend only on the operands' low bits, so that it can run in any width.
bool IsModular(ir::Op op);

bool IsShortProduct(const ir::Expr& expr);  // Of two that fit s16.
bool IsBoolean(const ir::Expr& expr);
bool IsFloat(ir::Op op);  // Whether it gives an f32.

bool FitsS32(const ir::Expr& expr);

// Of an f32. It is false only where that is plain to see.
bool MayBeNan(const ir::Expr& expr);

// Of an integer that is worked out in f64.
bool MayBeNegativeZero(const ir::Expr& expr);

}  // namespace tilewire::cpu
