// What VectorBuilder does in floating point: conversions, roots and quotients.
#include <cmath>

#include "kernels/cpu/vector_builder.h"

namespace tilewire::cpu {
namespace {

using ir::Interval;
using llvm::Value;
namespace Intrinsic = llvm::Intrinsic;

constexpr Interval kS32 = {INT32_MIN, INT32_MAX};

// Added to a double below 2^51 in size, it leaves the nearest integer in the low bits. Before AVX-512 there
// is no other vector conversion to or from 64 bits.
constexpr double kRounder = 0x1.8p52;

// Up to here a double holds a quotient to well within one half.
constexpr int64_t kLargestEstimate = int64_t{1} << 48;

bool Holds(Interval range, int64_t value) { return range.Contains({value, value}); }

}  // namespace

Value* VectorBuilder::ToFloat(Value* value, Interval range) {
  const bool is_signed = ComparesSigned(range, BitsOf(value));
  return is_signed ? CreateSIToFP(value, Floats()) : CreateUIToFP(value, Floats());
}

Value* VectorBuilder::Exact(llvm::Instruction::BinaryOps op, Value* a, Value* b) {
  Value* result = CreateBinOp(op, a, b);
  if (auto* instruction = llvm::dyn_cast<llvm::Instruction>(result)) instruction->setHasAllowContract(true);
  return result;
}

Value* VectorBuilder::ToInteger(Value* floats, Interval bounds) {
  if (!kS32.Contains(bounds))
    return Clamp(CreateIntrinsic(Ints(64), Intrinsic::fptosi_sat, {floats}), bounds);
  // The limits are rounded toward the inside, where they have to be.
  const auto limit = [&](int64_t bound, float inward) {
    const auto near = static_cast<float>(bound);
    return llvm::ConstantFP::get(
        Floats(), Holds(bounds, static_cast<int64_t>(near)) ? near : std::nextafter(near, inward));
  };
  const auto exact = [](int64_t bound) { return static_cast<int64_t>(static_cast<float>(bound)) == bound; };
  floats = CreateSelect(CreateFCmpORD(floats, floats), floats, llvm::ConstantFP::get(Floats(), 0));
  Value* lo = limit(bounds.lo, INFINITY);
  Value* hi = limit(bounds.hi, -INFINITY);
  Value* inside = CreateSelect(CreateFCmpOGT(floats, lo), floats, lo);
  Value* result = CreateFPToSI(CreateSelect(CreateFCmpOLT(inside, hi), inside, hi), Ints(32));
  if (!exact(bounds.lo)) result = CreateSelect(CreateFCmpOLT(floats, lo), Splat(bounds.lo, 32), result);
  if (!exact(bounds.hi)) result = CreateSelect(CreateFCmpOGT(floats, hi), Splat(bounds.hi, 32), result);
  return result;
}

Value* VectorBuilder::ToDouble(Value* value, Interval range) {
  if (BitsOf(value) == 32 || unit_.Has("avx512dq")) return CreateSIToFP(value, Doubles());
  if (range.Magnitude() < int64_t{1} << 51) {
    Value* rounder = llvm::ConstantFP::get(Doubles(), kRounder);
    return CreateFSub(CreateBitCast(CreateAdd(value, CreateBitCast(rounder, Ints(64))), Doubles()), rounder);
  }
  Value* high = CreateSIToFP(CreateTrunc(CreateLShr(value, 32), Ints(32)), Doubles());
  return CreateFAdd(CreateFMul(high, llvm::ConstantFP::get(Doubles(), 0x1p32)),
                    ToDouble(CreateAnd(value, UINT32_MAX), {0, UINT32_MAX}));
}

Value* VectorBuilder::NearestInteger(Value* doubles) {
  Value* rounder = llvm::ConstantFP::get(Doubles(), kRounder);
  return CreateSub(CreateBitCast(CreateFAdd(doubles, rounder), Ints(64)), CreateBitCast(rounder, Ints(64)));
}

Value* VectorBuilder::NearestRoot(Value* n, int64_t greatest) {
  // Two squares of s16 can add up to 2^31. That is the same f32 as INT32_MAX, and signed values convert
  // faster.
  const bool just_over = greatest == int64_t{INT32_MAX} + 1;
  Value* convertible = just_over ? CreateBinaryIntrinsic(Intrinsic::umin, n, Splat(INT32_MAX, 32)) : n;
  Value* root = CreateUnaryIntrinsic(Intrinsic::sqrt, ToFloat(convertible, {0, greatest - just_over}));
  // Up to here an f32 root is close enough to be rounded.
  if (greatest <= 1 << 22) {
    if (unit_.x86) return CreateIntrinsic(Ints(32), Intrinsic::lrint, {root});
    return CreateFPToSI(CreateFAdd(root, llvm::ConstantFP::get(Floats(), 0.5)), Ints(32));
  }
  // The truncated root is the nearest or one below it.
  Value* guess = CreateFPToSI(root, Ints(32));
  return CreateAdd(guess, CreateZExt(CreateICmpSGT(CreateSub(n, CreateMul(guess, guess)), guess), Ints(32)));
}

// While |a| + |b| fits the significand, a quotient cannot be rounded to the next integer.
Value* VectorBuilder::SmallQuotient(const Term& a, const Term& b, Interval range) {
  const bool positive = a.range.lo >= 0 && b.range.lo >= 0;
  Value* real = nullptr;
  if (positive && b.range.single() && a.real->getType() == Doubles()) {
    // The half keeps a whole quotient further from the integer below than two roundings can move it.
    real = CreateFMul(CreateFAdd(a.real, llvm::ConstantFP::get(Doubles(), 0.5)),
                      llvm::ConstantFP::get(Doubles(), 1 / static_cast<double>(b.range.lo)));
  } else {
    real = CreateFDiv(a.real, b.real);
  }
  if (!positive || !kS32.Contains(range)) real = CreateUnaryIntrinsic(Intrinsic::floor, real);
  return kS32.Contains(range) ? CreateFPToSI(real, Ints(32)) : NearestInteger(real);
}

// Rounded, it is the quotient or one above it, and the remainder's sign tells which. Two quotients by one
// divisor share its reciprocal.
Value* VectorBuilder::Estimate(const Term& a, const Term& b) {
  return CreateFMul(a.real, CreateFDiv(llvm::ConstantFP::get(Doubles(), 1), b.real));
}

// For a positive divisor and a 32-bit quotient. A fused multiply-add never rounds the remainder's sign away.
Value* VectorBuilder::FusedQuotient(const Term& a, const Term& b) {
  Value* guess = CreateUnaryIntrinsic(Intrinsic::roundeven, Estimate(a, b));
  Value* rest = CreateIntrinsic(Doubles(), Intrinsic::fma, {CreateFNeg(guess), b.real, a.real});
  Value* over = CreateFCmpOLT(rest, llvm::ConstantFP::get(Doubles(), 0));
  return CreateFPToSI(CreateFSub(guess, CreateSelect(over, llvm::ConstantFP::get(Doubles(), 1),
                                                     llvm::ConstantFP::get(Doubles(), 0))),
                      Ints(32));
}

// What is too large to estimate is divided lane by lane.
Value* VectorBuilder::LargeQuotient(const Term& a, const Term& b, Interval range) {
  if (a.exact && b.exact && b.range.lo > 0 && kS32.Contains(range) && unit_.Has("fma"))
    return FusedQuotient(a, b);
  const auto floored = [&](Value* guess) {
    Value* rest = CreateSub(a.whole, CreateMul(guess, b.whole));
    Value* over = b.range.lo >= 0 ? CreateIsNeg(rest)
                                  : CreateSelect(CreateIsNeg(b.whole), CreateICmpSGT(rest, Splat(0, 64)),
                                                 CreateIsNeg(rest));
    return CreateAdd(guess, CreateSExt(over, Ints(64)));
  };
  Value* estimate = Estimate(a, b);
  if (range.Magnitude() < kLargestEstimate) return floored(NearestInteger(estimate));
  Value* large = CreateFCmpUGE(CreateUnaryIntrinsic(Intrinsic::fabs, estimate),
                               llvm::ConstantFP::get(Doubles(), kLargestEstimate));
  return floored(Choose(
      CreateOrReduce(CreateFreeze(large)),
      [&] {
        // Rubbish in a lane must not trap.
        Value* divisor = CreateFreeze(b.whole);
        return CreateSDiv(Clamp(CreateFreeze(a.whole), {-INT64_MAX, INT64_MAX}),
                          CreateSelect(CreateIsNull(divisor), Splat(1, 64), divisor));
      },
      [&] { return NearestInteger(estimate); }));
}

Value* VectorBuilder::EstimatedQuotient(Value* low, Value* estimate, int64_t divisor) {
  Value* real = CreateFMul(
      estimate, llvm::ConstantFP::get(Floats(), static_cast<float>(1 / static_cast<double>(divisor))));
  Value* guess = CreateFPToSI(CreateFAdd(real, llvm::ConstantFP::get(Floats(), 0.5)), Ints(32));
  return CreateAdd(guess, CreateAShr(CreateSub(low, CreateMul(guess, Splat(divisor, 32))), 31));
}

Value* VectorBuilder::Quotient(const Term& a, const Term& b, Interval range) {
  const bool small = std::max(a.range.Magnitude(), b.range.Magnitude()) < kLargestEstimate;
  Value* quotient = small ? SmallQuotient(a, b, range) : LargeQuotient(a, b, range);
  if (!Holds(b.range, 0)) return quotient;
  return CreateSelect(CreateIsNull(b.whole), Splat(0, BitsOf(quotient)), quotient);
}

}  // namespace tilewire::cpu
