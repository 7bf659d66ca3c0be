#include "kernels/ir/evaluate.h"

#include <bit>
#include <cmath>
#include <cstdlib>

#include "core/base/status_macros.h"

namespace tilewire::ir {
namespace {

int64_t PhaseOf(int64_t gx, int64_t gy) {
  const int64_t lo = std::min(std::abs(gx), std::abs(gy));
  const int64_t hi = std::max(std::abs(gx), std::abs(gy));
  const int64_t slope = 64 * lo / std::max<int64_t>(hi, 1);
  int64_t angle = (slope * (704 - 3 * slope) + 656) >> 10;
  if (std::abs(gy) > std::abs(gx)) angle = 64 - angle;
  if (gx < 0) angle = 128 - angle;
  if (gy < 0) angle = 256 - angle;
  return angle & 255;
}

int64_t SectorOf(int64_t phase) {
  const int64_t half_turn = phase & 127;
  if (half_turn <= 15 || half_turn >= 113) return 0;
  if (half_turn <= 48) return 1;
  return half_turn <= 79 ? 2 : 3;
}

int64_t IntegerOf(float value, Interval bounds) {
  if (std::abs(value) >= 0x1p63F) return value < 0 ? bounds.lo : bounds.hi;
  return std::clamp(std::isnan(value) ? 0 : static_cast<int64_t>(value), bounds.lo, bounds.hi);
}

}  // namespace

int64_t Quotient(int64_t a, int64_t b) {
  if (b == 0) return 0;
  return b > 0 ? FloorDiv(a, b) : FloorDiv(-a, -b);
}

int64_t BitsOf(float value) { return std::isnan(value) ? kNanBits : std::bit_cast<uint32_t>(value); }
float FloatOf(int64_t bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits)); }

int64_t NearestRoot(int64_t n) {
  const auto root = static_cast<int64_t>(std::sqrt(static_cast<double>(n)));
  return n > root * root + root ? root + 1 : root;
}

int64_t Evaluate(const Node& node, int64_t a, int64_t b, int64_t c) {
  switch (node.op) {
    case Op::kLookup: return node.table[a];
    case Op::kAdd: return a + b;
    case Op::kSub: return a - b;
    case Op::kMul: return a * b;
    case Op::kDiv: return Quotient(a, b);
    case Op::kShl: return a << b;
    case Op::kShr: return a >> b;
    case Op::kMin: return std::min(a, b);
    case Op::kMax: return std::max(a, b);
    case Op::kAbs: return std::abs(a);
    case Op::kAnd: return a & b;
    case Op::kOr: return a | b;
    case Op::kXor: return a ^ b;
    case Op::kLess: return a < b;
    case Op::kEqual: return a == b;
    case Op::kSelect: return a ? b : c;
    case Op::kWrap: {
      const int64_t mask = node.bounds.hi - node.bounds.lo;  // Masking first keeps the difference in range.
      return (((a & mask) - node.bounds.lo) & mask) + node.bounds.lo;
    }
    case Op::kWithin: return a;
    case Op::kRoot: return NearestRoot(a);
    case Op::kFloatAdd: return BitsOf(FloatOf(a) + FloatOf(b));
    case Op::kFloatSub: return BitsOf(FloatOf(a) - FloatOf(b));
    case Op::kFloatMul: return BitsOf(FloatOf(a) * FloatOf(b));
    case Op::kFloatDiv: return BitsOf(FloatOf(a) / FloatOf(b));
    case Op::kFloatRoot: return BitsOf(std::sqrt(FloatOf(a)));
    case Op::kFloatFloor: return BitsOf(std::floor(FloatOf(a)));
    case Op::kFloatLess: return FloatOf(a) < FloatOf(b);
    case Op::kFloatEqual: return FloatOf(a) == FloatOf(b);
    case Op::kToFloat: return BitsOf(static_cast<float>(a));
    case Op::kToInteger: return IntegerOf(FloatOf(a), node.bounds);
    case Op::kPhase: return PhaseOf(a, b);
    case Op::kSector: return SectorOf(a);
    case Op::kConst:
    case Op::kScalar:
    case Op::kX:
    case Op::kY:
    case Op::kRead:
    case Op::kGather:
    case Op::kWindow: break;
  }
  FailCheck("the node has operands and reads no pixel", __FILE__, __LINE__);
}

}  // namespace tilewire::ir
