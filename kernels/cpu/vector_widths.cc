// What VectorBuilder does to move values between lanes of different widths.
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsX86.h>

#include "kernels/cpu/vector_builder.h"

namespace tilewire::cpu {
namespace {

using ir::Interval;
using llvm::Value;
namespace Intrinsic = llvm::Intrinsic;

int CountOf(Value* vector) {
  return static_cast<int>(llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements());
}

// Of `count` lanes in registers of `in_register`: the low halves of a register's blocks, then the high ones.
llvm::SmallVector<int> BlockOrder(int count, int in_register, int in_block) {
  llvm::SmallVector<int> order;
  for (int first = 0; first < count; first += in_register) {
    for (const int half : {0, in_block / 2}) {
      for (int block = first; block < first + in_register; block += in_block) {
        for (int lane = 0; lane < in_block / 2; ++lane) order.push_back(block + half + lane);
      }
    }
  }
  return order;
}

}  // namespace

Value* VectorBuilder::Resize(Value* value, Interval range, int bits) {
  const int from = BitsOf(value);
  // AVX-512 truncates a single register in one instruction.
  const bool truncates = unit_.HasMaskRegisters() && lanes_ * from <= 8 * unit_.vector_bytes;
  if (bits < from && from <= 32 && unit_.x86 && !truncates) {
    if (const std::optional<Interval> type = PackedType(range, bits)) return Pack(value, *type);
    if (blocked_ && from == 32)
      return CreateTrunc(Pack(CreateAnd(value, UINT16_MAX), ir::RangeOf(SampleType::kU16)), Ints(bits));
  }
  if (bits <= from || bits != 32 || !blocked_) return CreateIntCast(value, Ints(bits), range.lo < 0);
  value = CreateIntCast(value, Ints(16), range.lo < 0);
  return CreateBitCast(Interleave(value, range.lo < 0 ? CreateAShr(value, 15) : Splat(0, 16)), Ints(32));
}

// Two vectors of 16-bit lanes, side by side in the order that 32-bit lanes have.
Value* VectorBuilder::Interleave(Value* low, Value* high) {
  if (!blocked_) return CreateShuffleVector(low, high, llvm::createInterleaveMask(lanes_, 2));
  llvm::SmallVector<int> picks;
  for (const int lane : BlockOrder(lanes_, unit_.vector_bytes / 2, kBlockBytes / 2))
    picks.append({lane, lanes_ + lane});
  return CreateShuffleVector(low, high, picks);
}

// Each block of the result holds that of `a` and then that of `b`.
Value* VectorBuilder::PackRegisters(Value* a, Value* b, bool to_signed) {
  constexpr Intrinsic::ID kPacks[2][2][3] = {
      {{Intrinsic::x86_sse2_packuswb_128, Intrinsic::x86_avx2_packuswb, Intrinsic::x86_avx512_packuswb_512},
       {Intrinsic::x86_sse2_packsswb_128, Intrinsic::x86_avx2_packsswb, Intrinsic::x86_avx512_packsswb_512}},
      {{Intrinsic::x86_sse41_packusdw, Intrinsic::x86_avx2_packusdw, Intrinsic::x86_avx512_packusdw_512},
       {Intrinsic::x86_sse2_packssdw_128, Intrinsic::x86_avx2_packssdw, Intrinsic::x86_avx512_packssdw_512}}};
  return CreateIntrinsic(kPacks[BitsOf(a) / 32][to_signed][CountOf(a) * BitsOf(a) / 256], {}, {a, b});
}

Value* VectorBuilder::Pack(Value* value, Interval type) {
  const int from = BitsOf(value);
  const int bits = ir::LaneBitsFor(type);
  if (from > 2 * bits) return Pack(Pack(value, ir::RangeOf(SampleType::kS16)), type);
  const int in_block = 8 * kBlockBytes / from;
  if (lanes_ == in_block) return Slice(PackRegisters(value, value, type.lo < 0), 0, lanes_);
  const int in_register = std::min(8 * unit_.vector_bytes / from, lanes_ / 2);
  llvm::SmallVector<Value*> parts;
  for (int first = 0; first < lanes_; first += 2 * in_register) {
    parts.push_back(PackRegisters(Slice(value, first, in_register),
                                  Slice(value, first + in_register, in_register), type.lo < 0));
  }
  if (blocked_ && from == 32) return Join(parts);
  return CreateShuffleVector(Join(parts), BlockOrder(lanes_, 2 * in_register, 2 * in_block));
}

Value* VectorBuilder::Zip(Value* even, Value* odd) {
  return CreateShuffleVector(even, odd, llvm::createInterleaveMask(lanes_, 2));
}

Value* VectorBuilder::ZipBytes(Value* even, Value* odd) {
  const int in_register = std::min(unit_.vector_bytes / 2, lanes_);
  llvm::SmallVector<Value*> parts;
  for (int first = 0; first < lanes_; first += in_register)
    parts.push_back(PackRegisters(Slice(even, first, in_register), Slice(odd, first, in_register), false));
  llvm::SmallVector<int> picks;
  for (int i = 0; i < 2 * lanes_; ++i)
    picks.push_back(i - i % kBlockBytes + i % kBlockBytes / 2 + i % 2 * kBlockBytes / 2);
  return CreateShuffleVector(Join(parts), picks);
}

Value* VectorBuilder::Opaque(Value* value) {
  const int in_register = 8 * unit_.vector_bytes / BitsOf(value);
  llvm::SmallVector<Value*> parts;
  for (int first = 0; first < lanes_; first += in_register) {
    Value* part = Slice(value, first, in_register);
    auto* type = llvm::FunctionType::get(part->getType(), {part->getType()}, /*isVarArg=*/false);
    llvm::CallInst* same =
        CreateCall(llvm::InlineAsm::get(type, "", "=x,0", /*hasSideEffects=*/false), {part});
    same->setDoesNotAccessMemory();
    same->setDoesNotThrow();
    parts.push_back(same);
  }
  return Join(parts);
}

Value* VectorBuilder::ResizeMask(Value* mask, int from, int bits) {
  if (from == bits || !unit_.x86 || std::max(from, bits) > 32) return mask;
  if (unit_.HasMaskRegisters() && !(blocked_ && std::max(from, bits) == 32)) return mask;
  if (bits > from && !(bits == 32 && blocked_)) return mask;
  Value* ones = CreateSExt(mask, Ints(from));
  if (bits == 32 && blocked_) {
    ones = CreateSExt(ones, Ints(16));
    return CreateIsNeg(CreateBitCast(Interleave(ones, ones), Ints(32)));
  }
  return CreateIsNeg(Resize(ones, {-1, 0}, bits));
}

}  // namespace tilewire::cpu
