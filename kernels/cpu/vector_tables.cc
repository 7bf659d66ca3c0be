// What VectorBuilder does to look values up in tables.
#include <llvm/Analysis/VectorUtils.h>

#include <algorithm>
#include <bit>

#include "kernels/cpu/vector_builder.h"

namespace tilewire::cpu {

using llvm::Value;
namespace Intrinsic = llvm::Intrinsic;

// 256 bytes sit in four registers, and two permutes choose among them.
Value* VectorBuilder::PermuteBytes(Value* table, Value* index) {
  Value* padded = CreateShuffleVector(index, llvm::createSequentialMask(0, lanes_, 64 - lanes_));
  const auto half = [&](int first) {
    return Slice(PermuteRegisters(LoadSamples(table, getInt64(first), 8, 128), padded), 0, lanes_);
  };
  Value* low = half(0);
  return CreateSelect(CreateICmpSLT(index, Splat(0, 8)), half(128), low);
}

// Each block of the table is asked in turn, and all but one answer 0.
Value* VectorBuilder::ShuffleBytes(Value* table, Value* index) {
  Value* halves[] = {Splat(0, 8), Splat(0, 8)};
  Value* in_half = CreateAnd(index, 127);
  for (int first = 0; first < 128; first += kBlockBytes) {
    Value* picks =
        CreateBinaryIntrinsic(Intrinsic::uadd_sat, CreateXor(in_half, first), Splat(128 - kBlockBytes, 8));
    for (int half : {0, 1}) {
      Value* block = LoadSamples(table, getInt64(128 * half + first), 8, kBlockBytes);
      halves[half] = CreateOr(halves[half],
                              ShuffleBlocks(llvm::SmallVector<Value*>(lanes_ / kBlockBytes, block), picks));
    }
  }
  return CreateSelect(CreateIsNeg(index), halves[1], halves[0]);
}

// A block answers every index from its first up, and 0 to those below, so each holds only how it differs from
// the block before. Where a table is flat, that is nothing.
Value* VectorBuilder::ShuffleKnownBytes(std::span<const int64_t> table, Value* index) {
  Value* halves[] = {Splat(0, 8), Splat(0, 8)};
  Value* in_half = CreateAnd(index, 127);
  for (int first = 0; first < 128; first += kBlockBytes) {
    for (int half : {0, 1}) {
      std::vector<int64_t> changes;
      for (int at = 128 * half + first; changes.size() < kBlockBytes; ++at)
        changes.push_back(table[at] ^ (first == 0 ? 0 : table[at - kBlockBytes]));
      if (std::ranges::count(changes, 0) == kBlockBytes) continue;
      halves[half] = CreateXor(halves[half], ShuffleBlocks(Repeated(changes, 8, lanes_), in_half));
    }
    // The freeze keeps LLVM from wanting a constant for each block.
    in_half = CreateFreeze(CreateBinaryIntrinsic(Intrinsic::ssub_sat, in_half, Splat(kBlockBytes, 8)));
  }
  return CreateSelect(CreateIsNeg(index), halves[1], halves[0]);
}

Value* VectorBuilder::LookupBytes(Value* table, Value* index) {
  index = CreateFreeze(index);
  if (unit_.Has("avx512vbmi")) return PermuteBytes(table, index);
  return unit_.x86 && lanes_ >= kBlockBytes ? ShuffleBytes(table, index) : LookupEach(table, index, 8);
}

Value* VectorBuilder::Lookup(std::span<const int64_t> table, Value* index, int bits) {
  const int index_bits = table.size() <= 256 ? 8 : 16;
  std::vector<int64_t> padded(table.begin(), table.end());
  padded.resize(std::max<size_t>(256, std::bit_ceil(table.size())));
  index = CreateAnd(CreateFreeze(CreateZExtOrTrunc(index, Ints(index_bits))), padded.size() - 1);
  if (bits == 8 && index_bits == 8 && unit_.x86 && lanes_ >= kBlockBytes && !unit_.Has("avx512vbmi"))
    return ShuffleKnownBytes(padded, index);
  llvm::Constant* entries = ConstantArray(padded, bits);
  return bits == 8 && index_bits == 8 ? LookupBytes(entries, index) : LookupEach(entries, index, bits);
}

// Scalar loads and stores through the stack beat both gathers and lane inserts.
Value* VectorBuilder::LookupEach(Value* table, Value* index, int bits) {
  const int index_bits = BitsOf(index);
  Value* indices = Spill(index);
  Value* results = llvm::IRBuilder<>(entry_, entry_->begin()).CreateAlloca(Ints(bits));
  constexpr int kUnroll = 8;
  Fold(lanes_ / kUnroll, getInt1(false), [&](Value* unused, Value* group) {
    for (int i = 0; i < kUnroll; ++i) {
      Value* lane = CreateAdd(CreateMul(group, getInt64(kUnroll)), getInt64(i));
      Value* at = CreateZExt(
          CreateLoad(getIntNTy(index_bits), CreateGEP(getIntNTy(index_bits), indices, lane)), getInt64Ty());
      CreateStore(CreateLoad(getIntNTy(bits), CreateGEP(getIntNTy(bits), table, at)),
                  CreateGEP(getIntNTy(bits), results, lane));
    }
    return unused;
  });
  return CreateLoad(Ints(bits), results);
}

}  // namespace tilewire::cpu
