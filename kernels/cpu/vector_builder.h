// LLVM's builder with vectors of one length, and the idioms that depend on the vector unit.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "kernels/cpu/vector_unit.h"
#include "kernels/ir/interval.h"

namespace tilewire::cpu {

// Signed comparisons are cheaper before AVX-512, so they are used wherever they are right.
inline bool ComparesSigned(ir::Interval range, int bits) { return range.lo < 0 || ir::BitsFor(range) < bits; }

// The unsigned or the signed integer of `bits` that holds `range`.
inline std::optional<ir::Interval> PackedType(ir::Interval range, int bits) {
  const int64_t half = int64_t{1} << (bits - 1);
  const ir::Interval type = range.lo < 0 ? ir::Interval{-half, half - 1} : ir::Interval{0, 2 * half - 1};
  return type.Contains(range) ? std::optional(type) : std::nullopt;
}

inline int BitsOf(llvm::Value* value) { return static_cast<int>(value->getType()->getScalarSizeInBits()); }

class VectorBuilder : public llvm::IRBuilder<> {
 public:
  // Most shuffles are cheap only inside a block of this size.
  static constexpr int kBlockBytes = 16;

  // An operand of a division, as integers and as the nearest reals: f32 beside 32 bits, and f64 beside 64.
  struct Term {
    llvm::Value* whole;
    llvm::Value* real;
    ir::Interval range;
    bool exact;  // Whether the reals are the integers, with no rounding.
  };

  // If `blocked`, 32-bit lanes are in the order that widening each block by itself leaves them.
  VectorBuilder(llvm::BasicBlock* block, const VectorUnit& unit, int lanes, bool blocked)
      : IRBuilder(block),
        entry_(&block->getParent()->getEntryBlock()),
        unit_(unit),
        lanes_(lanes),
        blocked_(blocked) {}

  const VectorUnit& unit() const { return unit_; }
  int lanes() const { return lanes_; }
  llvm::VectorType* Ints(int bits) { return llvm::FixedVectorType::get(getIntNTy(bits), lanes_); }
  llvm::VectorType* Floats() { return llvm::FixedVectorType::get(getFloatTy(), lanes_); }
  llvm::VectorType* Doubles() { return llvm::FixedVectorType::get(getDoubleTy(), lanes_); }
  llvm::Value* Broadcast(llvm::Value* scalar) { return CreateVectorSplat(lanes_, scalar); }
  llvm::Value* Splat(int64_t value, int bits) { return llvm::ConstantInt::get(Ints(bits), value, true); }

  // `count` elements of `bits` that go round `pattern`.
  llvm::Value* Repeated(std::span<const int64_t> pattern, int bits, int count);

  // Truncates, or extends a value of `range`.
  llvm::Value* Resize(llvm::Value* value, ir::Interval range, int bits);

  // The same mask, made in lanes of `from` bits, for use in those of `bits`.
  llvm::Value* ResizeMask(llvm::Value* mask, int from, int bits);

  // On x86, the same value, which LLVM then cannot trace to its source. It must fill whole registers.
  llvm::Value* Opaque(llvm::Value* value);

  // On x86: clamps signed lanes of 16 or 32 bits to a narrower `type`.
  llvm::Value* Pack(llvm::Value* value, ir::Interval type);

  // Twice the lanes, from each in turn. The second form packs signed 16-bit lanes to u8 on the way.
  llvm::Value* Zip(llvm::Value* even, llvm::Value* odd);
  llvm::Value* ZipBytes(llvm::Value* even, llvm::Value* odd);

  // The greater or the lesser of two values of `range`; and a clamp of a signed value.
  llvm::Value* Extreme(bool greater, llvm::Value* a, llvm::Value* b, ir::Interval range);
  llvm::Value* Clamp(llvm::Value* value, ir::Interval bounds);

  // Memory with no alignment, addressed in samples.
  llvm::Value* LoadSample(llvm::Value* row, llvm::Value* index, int bits);
  llvm::Value* LoadSamples(llvm::Value* row, llvm::Value* index, int bits, int count);
  void StoreInterleaved(llvm::Value* row, llvm::Value* x, std::span<llvm::Value* const> values);

  // A sample for each lane. `offsets` points at their distances from `base`, in bytes, as unsigned 32 bits.
  llvm::Value* LoadEach(llvm::Value* base, llvm::Value* offsets, int bits);

  // Points at a copy on the stack.
  llvm::Value* Spill(llvm::Value* value);

  // On x86, the bytes that each block's share of `picks` chooses from it.
  llvm::Value* ShuffleBlocks(llvm::ArrayRef<llvm::Value*> blocks, llvm::Value* picks);

  // With AVX-512's byte permutes, the 64 that `picks` chooses from 64 or 128.
  llvm::Value* PermuteRegisters(llvm::Value* bytes, llvm::Value* picks);

  llvm::Value* Join(llvm::ArrayRef<llvm::Value*> parts);

  // In each lane, the wrapped sum of it and those before it.
  llvm::Value* PrefixSums(llvm::Value* values);

  // The lanes that start `by` into `low`, and go on into `high`.
  llvm::Value* Across(llvm::Value* low, llvm::Value* high, int by);

  // The elements `picks` of some loaded samples.
  llvm::Value* Pick(llvm::Value* samples, llvm::ArrayRef<int> picks);

  llvm::Constant* ConstantArray(std::span<const int64_t> values, int bits);

  // Folds `step` over 0, 1, ... `count` - 1 in a loop.
  llvm::Value* Fold(int count, llvm::Value* start,
                    const std::function<llvm::Value*(llvm::Value* carried, llvm::Value* index)>& step);

  // Runs only one of the two. What they emit is not to be used afterwards.
  llvm::Value* Choose(llvm::Value* condition, const std::function<llvm::Value*()>& rarely,
                      const std::function<llvm::Value*()>& otherwise);
  std::vector<llvm::Value*> ChooseAll(llvm::Value* condition,
                                      const std::function<std::vector<llvm::Value*>()>& rarely,
                                      const std::function<std::vector<llvm::Value*>()>& otherwise);

  // (a * b + 16384) >> 15, in signed 16-bit lanes.
  llvm::Value* RoundedProduct(llvm::Value* a, llvm::Value* b);

  // (a * b) >> 16, in unsigned 16-bit lanes.
  llvm::Value* HighProduct(llvm::Value* a, llvm::Value* b);

  // a * b + c * d in 32 bits, from signed 16-bit lanes.
  llvm::Value* MultiplyAdd(llvm::Value* a, llvm::Value* b, llvm::Value* c, llvm::Value* d);

  // On x86, the sum of each two neighbouring products: of u8 and s8 in 16 bits, or of two s16 in 32.
  llvm::Value* PairProducts(llvm::Value* a, llvm::Value* b);

  // 32-bit terms that add up to the sum of all a * b, from signed 16-bit lanes. On x86, one for each two
  // lanes.
  llvm::Value* ProductTerms(llvm::Value* a, llvm::Value* b);

  // Likewise for the sum of signed 16-bit `values` of `range`.
  llvm::Value* SumTerms(llvm::Value* values, ir::Interval range);

  // The integer nearest to the square root of an unsigned 32-bit `n`, which is at most `greatest`.
  llvm::Value* NearestRoot(llvm::Value* n, int64_t greatest);

  // As ir::Op::kDiv, with its result in `range`, in signed lanes of 32 or 64 bits. For operands in 32-bit
  // lanes, |a| + |b| is below 2^24.
  llvm::Value* Quotient(const Term& a, const Term& b, ir::Interval range);

  // a // divisor, from a's low 32 bits and an f32 that is less than half of `divisor` away from a.
  llvm::Value* EstimatedQuotient(llvm::Value* low, llvm::Value* estimate, int64_t divisor);

  // From lanes of 32 or 64 bits, which for a double are signed.
  llvm::Value* ToFloat(llvm::Value* value, ir::Interval range);
  llvm::Value* ToDouble(llvm::Value* value, ir::Interval range);

  // An operation on reals that is known not to round, so that a multiply-add may stand for two of them.
  llvm::Value* Exact(llvm::Instruction::BinaryOps op, llvm::Value* a, llvm::Value* b);

  // As ir::Op::kToInteger: in 32 bits if the bounds fit s32, and otherwise in 64.
  llvm::Value* ToInteger(llvm::Value* floats, ir::Interval bounds);

  // Safe for any index, since lanes past a row's end hold rubbish.
  llvm::Value* Lookup(std::span<const int64_t> table, llvm::Value* index, int bits);

  // The same, from 256 bytes in memory.
  llvm::Value* LookupBytes(llvm::Value* table, llvm::Value* index);

 private:
  llvm::Value* Slice(llvm::Value* vector, int first, int count);
  llvm::Value* ByRegister(std::span<const llvm::Intrinsic::ID, 3> instructions, llvm::Value* a,
                          llvm::Value* b);
  llvm::Value* Interleave(llvm::Value* low, llvm::Value* high);
  llvm::Value* PackRegisters(llvm::Value* a, llvm::Value* b, bool to_signed);
  llvm::Value* Estimate(const Term& a, const Term& b);
  llvm::Value* NearestInteger(llvm::Value* doubles);
  llvm::Value* SmallQuotient(const Term& a, const Term& b, ir::Interval range);
  llvm::Value* FusedQuotient(const Term& a, const Term& b);
  llvm::Value* LargeQuotient(const Term& a, const Term& b, ir::Interval range);
  llvm::Value* LookupEach(llvm::Value* table, llvm::Value* index, int bits);
  llvm::Value* ShuffleBytes(llvm::Value* table, llvm::Value* index);
  llvm::Value* ShuffleKnownBytes(std::span<const int64_t> table, llvm::Value* index);
  llvm::Value* PermuteBytes(llvm::Value* table, llvm::Value* index);

  llvm::BasicBlock* entry_;
  const VectorUnit& unit_;
  int lanes_;
  bool blocked_;
};

}  // namespace tilewire::cpu
