#include "kernels/cpu/vector_builder.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

namespace tilewire::cpu {

using llvm::Value;
namespace Intrinsic = llvm::Intrinsic;

Value* VectorBuilder::Extreme(bool greater, Value* a, Value* b, ir::Interval range) {
  const bool is_signed = BitsOf(a) == 8 ? range.lo < 0 : ComparesSigned(range, BitsOf(a));
  if (is_signed) return CreateBinaryIntrinsic(greater ? Intrinsic::smax : Intrinsic::smin, a, b);
  return CreateBinaryIntrinsic(greater ? Intrinsic::umax : Intrinsic::umin, a, b);
}

Value* VectorBuilder::Clamp(Value* value, ir::Interval bounds) {
  value = CreateBinaryIntrinsic(Intrinsic::smax, value, Splat(bounds.lo, BitsOf(value)));
  return CreateBinaryIntrinsic(Intrinsic::smin, value, Splat(bounds.hi, BitsOf(value)));
}

Value* VectorBuilder::Repeated(std::span<const int64_t> pattern, int bits, int count) {
  llvm::SmallVector<llvm::Constant*> elements;
  for (int i = 0; i < count; ++i)
    elements.push_back(llvm::ConstantInt::get(getIntNTy(bits), pattern[i % pattern.size()], true));
  return llvm::ConstantVector::get(elements);
}

Value* VectorBuilder::LoadSample(Value* row, Value* index, int bits) {
  return CreateAlignedLoad(getIntNTy(bits), CreateGEP(getIntNTy(bits), row, index), llvm::Align(1));
}

Value* VectorBuilder::LoadSamples(Value* row, Value* index, int bits, int count) {
  llvm::Type* sample = getIntNTy(bits);
  return CreateAlignedLoad(llvm::FixedVectorType::get(sample, count), CreateGEP(sample, row, index),
                           llvm::Align(1));
}

void VectorBuilder::StoreInterleaved(Value* row, Value* x, std::span<Value* const> values) {
  const unsigned count = llvm::cast<llvm::FixedVectorType>(values[0]->getType())->getNumElements();
  Value* samples = values[0];
  if (values.size() > 1) {
    samples = CreateShuffleVector(llvm::concatenateVectors(*this, {values.data(), values.size()}),
                                  llvm::createInterleaveMask(count, values.size()));
    if (unit_.Has("avx512vbmi")) samples = CreateFreeze(samples);  // As in `Pick`.
  }
  Value* address = CreateGEP(samples->getType()->getScalarType(), row,
                             CreateMul(x, getInt64(values.size() * count / lanes_)));
  CreateAlignedStore(samples, address, llvm::Align(1));
}

Value* VectorBuilder::LoadEach(Value* base, Value* offsets, int bits) {
  Value* samples = llvm::PoisonValue::get(Ints(bits));
  for (int lane = 0; lane < lanes_; ++lane) {
    Value* offset = LoadSample(offsets, getInt64(lane), 32);
    Value* address = CreatePtrAdd(base, CreateZExt(offset, getInt64Ty()));
    samples = CreateInsertElement(samples, LoadSample(address, getInt64(0), bits), lane);
  }
  return samples;
}

Value* VectorBuilder::Spill(Value* value) {
  Value* slot = llvm::IRBuilder<>(entry_, entry_->begin()).CreateAlloca(value->getType());
  CreateStore(value, slot);
  return slot;
}

Value* VectorBuilder::Join(llvm::ArrayRef<Value*> parts) {
  return parts.size() == 1 ? parts[0] : llvm::concatenateVectors(*this, parts);
}

// Applies an x86 instruction, given for registers of 16, 32 and 64 bytes, to vectors of one or more of them.
Value* VectorBuilder::ByRegister(std::span<const Intrinsic::ID, 3> instructions, Value* a, Value* b) {
  const auto count = static_cast<int>(llvm::cast<llvm::FixedVectorType>(a->getType())->getNumElements());
  const int bytes = std::min(unit_.vector_bytes, count * BitsOf(a) / 8);
  const int in_register = 8 * bytes / BitsOf(a);
  llvm::SmallVector<Value*> parts;
  for (int first = 0; first < count; first += in_register) {
    parts.push_back(CreateIntrinsic(instructions[bytes / 32], {},
                                    {Slice(a, first, in_register), Slice(b, first, in_register)}));
  }
  return Join(parts);
}

Value* VectorBuilder::ShuffleBlocks(llvm::ArrayRef<Value*> blocks, Value* picks) {
  constexpr Intrinsic::ID kShuffle[] = {Intrinsic::x86_ssse3_pshuf_b_128, Intrinsic::x86_avx2_pshuf_b,
                                        Intrinsic::x86_avx512_pshuf_b_512};
  return ByRegister(kShuffle, Join(blocks), picks);
}

Value* VectorBuilder::PrefixSums(Value* values) {
  const int block = std::min(lanes_, 8 * kBlockBytes / BitsOf(values));
  for (int step = 1; step < lanes_; step *= 2) {
    // Inside a block each lane adds one before it. Then upper halves add the last lane of lower ones.
    llvm::SmallVector<int> picks;
    for (int lane = 0; lane < lanes_; ++lane) {
      const bool adds = step < block ? lane % block >= step : (lane & step) != 0;
      const int source = step < block ? lane - step : lane / step * step - 1;
      picks.push_back(adds ? source : lanes_ + lane);
    }
    values = CreateAdd(values, CreateShuffleVector(values, Splat(0, BitsOf(values)), picks));
  }
  return values;
}

Value* VectorBuilder::Across(Value* low, Value* high, int by) {
  return CreateShuffleVector(low, high, llvm::createSequentialMask(by, lanes_, 0));
}

Value* VectorBuilder::Pick(Value* samples, llvm::ArrayRef<int> picks) {
  // LLVM splits an interleaved load with 16-byte shuffles, which byte permutes beat. The freeze hides the
  // load.
  if (unit_.Has("avx512vbmi")) samples = CreateFreeze(samples);
  return CreateShuffleVector(samples, picks);
}

llvm::Constant* VectorBuilder::ConstantArray(std::span<const int64_t> values, int bits) {
  std::string bytes;
  for (const int64_t& value : values) bytes.append(reinterpret_cast<const char*>(&value), bits / 8);
  llvm::Constant* data = llvm::ConstantDataArray::getRaw(bytes, values.size(), getIntNTy(bits));
  for (llvm::GlobalVariable& earlier : entry_->getModule()->globals()) {
    if (earlier.getInitializer() == data) return &earlier;
  }
  return new llvm::GlobalVariable(*entry_->getModule(), data->getType(), /*isConstant=*/true,
                                  llvm::GlobalValue::PrivateLinkage, data);
}

Value* VectorBuilder::Fold(int count, Value* start, const std::function<Value*(Value*, Value*)>& step) {
  llvm::BasicBlock* before = GetInsertBlock();
  llvm::BasicBlock* body = llvm::BasicBlock::Create(Context, "fold", entry_->getParent());
  CreateBr(body);
  SetInsertPoint(body);
  llvm::PHINode* index = CreatePHI(getInt64Ty(), 2);
  llvm::PHINode* carried = CreatePHI(start->getType(), 2);
  Value* result = step(carried, index);
  Value* next = CreateAdd(index, getInt64(1));
  index->addIncoming(getInt64(0), before);
  index->addIncoming(next, GetInsertBlock());
  carried->addIncoming(start, before);
  carried->addIncoming(result, GetInsertBlock());
  llvm::BasicBlock* after = llvm::BasicBlock::Create(Context, "folded", entry_->getParent());
  CreateCondBr(CreateICmpULT(next, getInt64(count)), body, after);
  SetInsertPoint(after);
  return result;
}

Value* VectorBuilder::Choose(Value* condition, const std::function<Value*()>& rarely,
                             const std::function<Value*()>& otherwise) {
  return ChooseAll(
      condition, [&] { return std::vector{rarely()}; }, [&] { return std::vector{otherwise()}; })[0];
}

std::vector<Value*> VectorBuilder::ChooseAll(Value* condition,
                                             const std::function<std::vector<Value*>()>& rarely,
                                             const std::function<std::vector<Value*>()>& otherwise) {
  const auto block = [&] { return llvm::BasicBlock::Create(Context, "", entry_->getParent()); };
  llvm::BasicBlock* arms[] = {block(), block()};
  llvm::BasicBlock* after = block();
  CreateCondBr(condition, arms[0], arms[1], llvm::MDBuilder(Context).createUnlikelyBranchWeights());
  std::vector<Value*> results[2];
  for (int arm : {0, 1}) {
    SetInsertPoint(arms[arm]);
    results[arm] = arm == 0 ? rarely() : otherwise();
    arms[arm] = GetInsertBlock();
    CreateBr(after);
  }
  SetInsertPoint(after);
  std::vector<Value*> chosen;
  for (size_t i = 0; i < results[0].size(); ++i) {
    llvm::PHINode* either = CreatePHI(results[0][i]->getType(), 2);
    for (int arm : {0, 1}) either->addIncoming(results[arm][i], arms[arm]);
    chosen.push_back(either);
  }
  return chosen;
}

Value* VectorBuilder::Slice(Value* vector, int first, int count) {
  return CreateShuffleVector(vector, llvm::createSequentialMask(first, count, 0));
}

Value* VectorBuilder::MultiplyAdd(Value* a, Value* b, Value* c, Value* d) {
  if (!unit_.x86) {
    const auto wide = [&](Value* value) { return CreateSExt(value, Ints(32)); };
    return CreateAdd(CreateMul(wide(a), wide(b)), CreateMul(wide(c), wide(d)));
  }
  return PairProducts(Interleave(a, c), Interleave(b, d));
}

Value* VectorBuilder::PairProducts(Value* a, Value* b) {
  constexpr Intrinsic::ID kOfBytes[] = {Intrinsic::x86_ssse3_pmadd_ub_sw_128, Intrinsic::x86_avx2_pmadd_ub_sw,
                                        Intrinsic::x86_avx512_pmaddubs_w_512};
  constexpr Intrinsic::ID kOfShorts[] = {Intrinsic::x86_sse2_pmadd_wd, Intrinsic::x86_avx2_pmadd_wd,
                                         Intrinsic::x86_avx512_pmaddw_d_512};
  return ByRegister(BitsOf(a) == 8 ? kOfBytes : kOfShorts, a, b);
}

Value* VectorBuilder::ProductTerms(Value* a, Value* b) {
  return unit_.x86 ? PairProducts(a, b) : CreateMul(CreateSExt(a, Ints(32)), CreateSExt(b, Ints(32)));
}

Value* VectorBuilder::SumTerms(Value* values, ir::Interval range) {
  if (unit_.x86 && 2 * lanes_ > unit_.vector_bytes && 2 * range.Magnitude() <= INT16_MAX)
    values = CreateAdd(Slice(values, 0, lanes_ / 2), Slice(values, lanes_ / 2, lanes_ / 2));
  return ProductTerms(values, llvm::ConstantInt::get(values->getType(), 1));
}

Value* VectorBuilder::RoundedProduct(Value* a, Value* b) {
  if (!unit_.x86) {
    Value* product = CreateMul(CreateSExt(a, Ints(32)), CreateSExt(b, Ints(32)));
    return CreateTrunc(CreateAShr(CreateAdd(product, Splat(1 << 14, 32)), 15), Ints(16));
  }
  constexpr Intrinsic::ID kRounded[] = {Intrinsic::x86_ssse3_pmul_hr_sw_128, Intrinsic::x86_avx2_pmul_hr_sw,
                                        Intrinsic::x86_avx512_pmul_hr_sw_512};
  return ByRegister(kRounded, a, b);
}

Value* VectorBuilder::HighProduct(Value* a, Value* b) {
  if (!unit_.x86)
    return CreateTrunc(CreateLShr(CreateMul(CreateZExt(a, Ints(32)), CreateZExt(b, Ints(32))), 16), Ints(16));
  constexpr Intrinsic::ID kHigh[] = {Intrinsic::x86_sse2_pmulhu_w, Intrinsic::x86_avx2_pmulhu_w,
                                     Intrinsic::x86_avx512_pmulhu_w_512};
  return ByRegister(kHigh, a, b);
}

Value* VectorBuilder::PermuteRegisters(Value* bytes, Value* picks) {
  if (bytes->getType() == picks->getType())
    return CreateIntrinsic(Intrinsic::x86_avx512_permvar_qi_512, {}, {bytes, picks});
  return CreateIntrinsic(Intrinsic::x86_avx512_vpermi2var_qi_512, {},
                         {Slice(bytes, 0, 64), picks, Slice(bytes, 64, 64)});
}

}  // namespace tilewire::cpu
