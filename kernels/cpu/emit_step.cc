#include "kernels/cpu/emit_step.h"

#include <cmath>

#include "core/base/status_macros.h"

namespace tilewire::cpu {
namespace {

using ir::Expr;
using ir::Interval;
using ir::Op;
using llvm::Value;
namespace Intrinsic = llvm::Intrinsic;

constexpr Interval kS32 = {INT32_MIN, INT32_MAX};

class StepEmitter {
 public:
  StepEmitter(VectorBuilder& builder, RowReader& reader, const RowSignature& signature, const LanePlan& plan)
      : signature_(signature), plan_(plan), b_(builder), reader_(reader) {}

  // Stores come last, so that LLVM may share and move the loads.
  void EmitSinks() {
    std::vector<std::vector<Value*>> results;
    for (const RowSignature::Sink& sink : signature_.sinks()) {
      std::vector<Value*>& values = results.emplace_back();
      const int bits = 8 * sink.sample_bytes;
      for (size_t i = 0; i < sink.values.size(); ++i) {
        const Expr& value = sink.values[i];
        if (signature_.paired()) {
          values.push_back(Pairs(value, sink.values[++i], bits));
        } else {
          values.push_back(sink.summed ? Terms(value) : Emit(value, bits));
        }
      }
    }
    for (size_t i = 0; i < results.size(); ++i) {
      if (signature_.sinks()[i].summed) {
        reader_.AddToTotal(i, results[i][0]);
      } else {
        b_.StoreInterleaved(reader_.SinkRow(i), reader_.x(), results[i]);
      }
    }
  }

  std::vector<Value*> EmitFeeds() {
    std::vector<Value*> vectors;
    for (const RowSignature::Feed& feed : signature_.feeds())
      vectors.push_back(Emit(feed.value, 8 * feed.sample_bytes));
    return vectors;
  }

 private:
  // Beside the widths of integers, the other forms in which a value is kept.
  enum Form { kMask = 1, kFloats, kDoubles, kFrozen };

  Value* Pairs(const Expr& even, const Expr& odd, int bits) {
    const Interval bytes = ir::RangeOf(SampleType::kU8);
    if (bits > 8 || !b_.unit().x86 || !bytes.Contains(Union(even->range, odd->range)))
      return b_.Zip(Emit(even, bits), Emit(odd, bits));
    const auto shorts = [&](const Expr& value) {
      const Expr inner = Unclamped(value, bytes);
      return Emit(ir::RangeOf(SampleType::kS16).Contains(inner->range) ? inner : value, 16);
    };
    return b_.ZipBytes(shorts(even), shorts(odd));
  }

  // Without the clamps that packing it into `type` applies in any case.
  static Expr Unclamped(Expr expr, Interval type) {
    if (expr.Is(Op::kMin) && expr[1].constant() == type.hi) expr = Expr(expr[0]);
    return expr.Is(Op::kMax) && expr[1].constant() == type.lo ? expr[0] : expr;
  }

  // From the exact value, in wider lanes.
  Value* Narrowed(const Expr& expr, int from, int bits) {
    const std::optional<Interval> type = PackedType(expr->range, bits);
    if (type && from <= 32 && b_.unit().x86) {
      const Expr inner = Unclamped(expr, *type);
      if (inner != expr && ComparesSigned(inner->range, from) && ir::LaneBitsFor(inner->range) <= from)
        return b_.Pack(Emit(inner, from), *type);
    }
    return b_.Resize(Emit(expr, from), expr->range, bits);
  }

  // What this step adds to the sum of a row.
  Value* Terms(const Expr& expr) {
    // The longest row of 16-bit values sums to less than 2^31.
    if (expr->range.Magnitude() > UINT16_MAX) return reader_.Unseen(Emit(expr, 64));
    if (IsShortProduct(expr)) {
      Value* a = reader_.Unseen(Emit(expr[0], 16));
      return b_.ProductTerms(a, expr[0] == expr[1] ? a : Emit(expr[1], 16));
    }
    if (!ir::RangeOf(SampleType::kS16).Contains(expr->range)) return reader_.Unseen(Emit(expr, 32));
    return b_.SumTerms(reader_.Unseen(Emit(expr, 16)), expr->range);
  }

  // The low `bits` bits of the value.
  Value* Emit(const Expr& expr, int bits) {
    if (expr.constant()) return b_.Splat(expr->value, bits);
    if (const auto found = values_.find({expr.get(), bits}); found != values_.end()) return found->second;
    Value* value = nullptr;
    const int work = plan_.WorkBits(expr);
    const int kept = plan_.ResultBits(expr);
    if (IsBoolean(expr)) {
      value = b_.CreateZExt(Condition(expr, bits), b_.Ints(bits));
    } else if (IsChoiceOfUniforms(expr) && !expr->uniform) {
      value = Compute(expr, bits);
    } else if (const int narrow = std::max(bits, 16); narrow < kept && CanRunIn(expr, narrow)) {
      value = bits == narrow ? Compute(expr, bits) : b_.Resize(Emit(expr, narrow), expr->range, bits);
    } else if (bits == 8 && kept == 16 && CanRunIn(expr, 8) && HasByteOperands(expr)) {
      value = Compute(expr, bits);
    } else if (expr.Is(Op::kWithin) && bits >= work && plan_.ResultBits(expr[0]) >= bits) {
      value = Emit(expr[0], bits);
    } else if (bits == work || (expr.Is(Op::kRead) && CanLoadAs(expr, bits))) {
      value = Compute(expr, bits);
    } else if (const int from = bits >= kept ? work : kept; bits < from) {
      value = Narrowed(expr, from, bits);
    } else {
      value = b_.Resize(Emit(expr, from), expr->range, bits);
    }
    return values_[{expr.get(), bits}] = value;
  }

  static bool CanRunIn(const Expr& expr, int bits) {
    return IsModular(expr->op) && !(expr.Is(Op::kShl) && expr[1]->range.hi >= bits);
  }

  static bool IsChoiceOfUniforms(const Expr& expr) {
    return expr.Is(Op::kSelect) && expr[1]->uniform && expr[2]->uniform;
  }

  bool CanLoadAs(const Expr& read, int bits) const {
    if (bits > plan_.WorkBits(read)) return !read->access.x.shift();
    return bits >= std::max(ir::LaneBitsFor(read->range), 8 * signature_.SourceOf(*read.get()).sample_bytes);
  }

  bool HasByteOperands(const Expr& expr) const {
    return std::ranges::all_of(expr->operands,
                               [&](const Expr& e) { return e->uniform || plan_.ResultBits(e) == 8; });
  }

  // A value that is 0 or 1, as a mask for lanes of `bits`.
  Value* Condition(const Expr& expr, int bits) {
    const int own = MaskBits(expr);
    if (bits == 16 && own == 8 && b_.unit().IsBeforeAvx512() && TestsPixel(expr)) {
      // Widening the pixel is quicker than widening each mask made of it, though LLVM thinks otherwise.
      const auto predicate = expr.Is(Op::kLess) ? llvm::CmpInst::ICMP_SLT : llvm::CmpInst::ICMP_EQ;
      return b_.CreateICmp(predicate, b_.Opaque(Emit(expr[0], bits)), Emit(expr[1], bits));
    }
    if (!values_.contains({expr.get(), kMask})) {
      Value* mask = Mask(expr, own);
      values_[{expr.get(), kMask}] = mask;
    }
    Value* mask = values_.at({expr.get(), kMask});
    return expr->uniform ? mask : b_.ResizeMask(mask, own, bits);
  }

  static bool TestsPixel(const Expr& expr) {
    return (expr.Is(Op::kLess) || expr.Is(Op::kEqual)) && expr[0].Is(Op::kRead) && expr[1].constant() &&
           ir::RangeOf(SampleType::kS16).Contains(expr[1]->range);
  }

  // The lanes in which a condition is worked out.
  int MaskBits(const Expr& expr) {
    if (!IsBoolean(expr)) return plan_.ResultBits(expr);
    if (!IsModular(expr->op)) return plan_.WorkBits(expr);
    if (const auto found = mask_bits_.find(expr.get()); found != mask_bits_.end()) return found->second;
    const auto of = [&](int i) { return expr[i]->uniform ? 64 : MaskBits(expr[i]); };
    const int bits = std::min(of(0), of(1));
    return mask_bits_[expr.get()] = bits;
  }

  Value* Mask(const Expr& expr, int bits) {
    if (!IsBoolean(expr)) return b_.CreateIsNotNull(Emit(expr, bits));
    if (IsModular(expr->op))
      return b_.CreateBinOp(Opcode(expr->op), Condition(expr[0], bits), Condition(expr[1], bits));
    if (expr.Is(Op::kFloatLess) || expr.Is(Op::kFloatEqual)) {
      return b_.CreateFCmp(expr.Is(Op::kFloatLess) ? llvm::CmpInst::FCMP_OLT : llvm::CmpInst::FCMP_OEQ,
                           Floats(expr[0]), Floats(expr[1]));
    }
    if (bits == 16 && ComparesSaturated(expr)) {
      const auto shorts = [&](const Expr& side) {
        return side->uniform ? Emit(side, 16) : b_.Pack(Emit(side, 32), ir::RangeOf(SampleType::kS16));
      };
      return b_.CreateICmpSLT(shorts(expr[0]), shorts(expr[1]));
    }
    const Interval both = Union(expr[0]->range, expr[1]->range);
    if (ir::LaneBitsFor(both) > bits) return LessThanWideUniform(expr, bits);
    const auto less = ComparesSigned(both, bits) ? llvm::CmpInst::ICMP_SLT : llvm::CmpInst::ICMP_ULT;
    return b_.CreateICmp(expr.Is(Op::kLess) ? less : llvm::CmpInst::ICMP_EQ, Emit(expr[0], bits),
                         Emit(expr[1], bits));
  }

  // A uniform value that is too wide for the lanes is clamped to what the other side can be, before the loop.
  Value* LessThanWideUniform(const Expr& less, int bits) {
    const int side = *VaryingSide(less);
    const Expr& limit = less[1 - side];
    Interval range = less[side]->range;
    const Interval roomy = side == 0 ? Interval{range.lo, range.hi + 1} : Interval{range.lo - 1, range.hi};
    const bool has_room = ir::LaneBitsFor(roomy) <= bits;
    if (has_room) range = roomy;
    Value* wide = Emit(limit, 64);
    Value* operands[2] = {};
    operands[side] = Emit(less[side], bits);
    operands[1 - side] = b_.CreateTrunc(b_.Clamp(wide, range), b_.Ints(bits));
    Value* mask =
        b_.CreateICmp(ComparesSigned(range, bits) ? llvm::CmpInst::ICMP_SLT : llvm::CmpInst::ICMP_ULT,
                      operands[0], operands[1]);
    if (has_room) return mask;
    return b_.CreateOr(mask, side == 0 ? b_.CreateICmpSGT(wide, b_.Splat(range.hi, 64))
                                       : b_.CreateICmpSLT(wide, b_.Splat(range.lo, 64)));
  }

  static llvm::Instruction::BinaryOps Opcode(Op op) {
    switch (op) {
      case Op::kAdd: return llvm::Instruction::Add;
      case Op::kSub: return llvm::Instruction::Sub;
      case Op::kMul: return llvm::Instruction::Mul;
      case Op::kShl: return llvm::Instruction::Shl;
      case Op::kFloatAdd: return llvm::Instruction::FAdd;
      case Op::kFloatSub: return llvm::Instruction::FSub;
      case Op::kFloatMul: return llvm::Instruction::FMul;
      case Op::kFloatDiv: return llvm::Instruction::FDiv;
      case Op::kAnd: return llvm::Instruction::And;
      case Op::kOr: return llvm::Instruction::Or;
      default: TW_CHECK(op == Op::kXor); return llvm::Instruction::Xor;
    }
  }

  // Runs one operation in lanes of `bits`.
  Value* Compute(const Expr& expr, int bits) {
    const auto operand = [&](int i) { return Emit(expr[i], bits); };
    if (const std::optional<SaturatingForm> form = AsSaturating(expr)) return Saturating(*form, bits);
    if (Value* sum = Strided(expr, bits)) return sum;
    if (expr.Is(Op::kAdd) && bits == 32 && IsShortProduct(expr[0]) && IsShortProduct(expr[1])) {
      return b_.MultiplyAdd(Emit(expr[0][0], 16), Emit(expr[0][1], 16), Emit(expr[1][0], 16),
                            Emit(expr[1][1], 16));
    }
    if (const std::optional<Expr> product = AsRoundedProduct(expr))
      return b_.RoundedProduct(Emit((*product)[0], 16), Emit((*product)[1], 16));
    if (IsHighProduct(expr))
      return b_.CreateLShr(b_.HighProduct(Emit(expr[0][0], 16), Emit(expr[0][1], 16)), expr[1]->value - 16);
    if (IsFloat(expr->op)) {
      Value* floats = Floats(expr);
      if (!MayBeNan(expr)) return b_.CreateBitCast(floats, b_.Ints(32));
      return b_.CreateSelect(b_.CreateFCmpORD(floats, floats), b_.CreateBitCast(floats, b_.Ints(32)),
                             b_.Splat(ir::kNanBits, 32));
    }
    const auto spread = [&](Value* scalar) {
      return b_.Broadcast(b_.CreateTrunc(scalar, b_.getIntNTy(bits)));
    };
    switch (expr->op) {
      case Op::kScalar: return spread(reader_.Scalar(signature_.ScalarIndex(*expr.get())));
      case Op::kX: return b_.CreateAdd(spread(reader_.x()), b_.CreateStepVector(b_.Ints(bits)));
      case Op::kY: return spread(reader_.y());
      case Op::kRead: return reader_.Read(expr, bits);
      case Op::kWindow: return reader_.Window(expr, bits);
      case Op::kGather:
        if (IsByteTable(expr, signature_)) return b_.LookupBytes(reader_.Row(expr), Emit(expr[0], 8));
        return reader_.Gather(expr, Frozen(expr[0]), Frozen(expr[1]), bits);
      case Op::kLookup: return Lookup(expr, bits);
      case Op::kToInteger: return b_.ToInteger(Floats(expr[0]), expr->bounds);
      case Op::kWithin: return operand(0);
      case Op::kWrap:
        return ShiftRight(b_.CreateShl(operand(0), bits - ir::BitsFor(expr->bounds)),
                          b_.Splat(bits - ir::BitsFor(expr->bounds), bits), expr->bounds);
      case Op::kShr: return ShiftRight(operand(0), operand(1), expr[0]->range);
      case Op::kSelect: return b_.CreateSelect(Condition(expr[0], bits), operand(1), operand(2));
      case Op::kMin:
      case Op::kMax: return Pick(expr.Is(Op::kMax), expr, bits);
      case Op::kAbs:
        if (expr[0].Is(Op::kSub)) return b_.CreateSub(Pick(true, expr[0], bits), Pick(false, expr[0], bits));
        return expr[0]->range.lo < 0 ? b_.CreateBinaryIntrinsic(Intrinsic::abs, operand(0), b_.getFalse())
                                     : operand(0);
      case Op::kRoot: return b_.NearestRoot(operand(0), expr[0]->range.hi);
      case Op::kDiv:
        if (HasFloatEstimate(expr))
          return b_.EstimatedQuotient(Emit(expr[0], 32), Estimate(expr[0]), expr[1]->value);
        return b_.CreateSExt(b_.Quotient(TermOf(expr[0], bits), TermOf(expr[1], bits), expr->range),
                             b_.Ints(bits));
      default: return b_.CreateBinOp(Opcode(expr->op), operand(0), operand(1));
    }
  }

  // Null unless it is a strided sum that multiply-adds can give in these lanes.
  Value* Strided(const Expr& expr, int bits) {
    const std::vector<StridedSum> sums = AsStridedSums(expr);
    if (sums.empty() || bits > 16 * signature_.SourceOf(*sums[0].read.get()).sample_bytes) return nullptr;
    Value* total = reader_.Sum(sums);
    if (!total) return nullptr;
    const bool exact = ir::LaneBitsFor(expr->range) <= BitsOf(total);
    return exact ? b_.Resize(total, expr->range, bits) : b_.CreateTrunc(total, b_.Ints(bits));
  }

  Value* ShiftRight(Value* value, Value* by, Interval range) {
    return range.lo < 0 ? b_.CreateAShr(value, by) : b_.CreateLShr(value, by);
  }

  // The greater or the lesser of a node's two operands.
  Value* Pick(bool greater, const Expr& pair, int bits) {
    return b_.Extreme(greater, Emit(pair[0], bits), Emit(pair[1], bits),
                      Union(pair[0]->range, pair[1]->range));
  }

  Value* Saturating(const SaturatingForm& form, int bits) {
    const Intrinsic::ID add = form.type.lo < 0 ? Intrinsic::sadd_sat : Intrinsic::uadd_sat;
    const Intrinsic::ID subtract = form.type.lo < 0 ? Intrinsic::ssub_sat : Intrinsic::usub_sat;
    return b_.CreateBinaryIntrinsic(form.inner.Is(Op::kAdd) ? add : subtract, Emit(form.inner[0], bits),
                                    Emit(form.inner[1], bits));
  }

  // The f32 that it stands for. Any NaN will do until the bits are looked at.
  Value* Floats(const Expr& expr) {
    if (const auto found = values_.find({expr.get(), kFloats}); found != values_.end()) return found->second;
    Value* floats = nullptr;
    if (expr.Is(Op::kSelect)) {
      floats = b_.CreateSelect(Condition(expr[0], 32), Floats(expr[1]), Floats(expr[2]));
    } else if (!IsFloat(expr->op)) {
      floats = b_.CreateBitCast(Emit(expr, 32), b_.Floats());
    } else if (expr.Is(Op::kToFloat)) {
      floats = Converted(expr[0]);
    } else if (expr->operands.size() == 1) {
      floats = b_.CreateUnaryIntrinsic(expr.Is(Op::kFloatRoot) ? Intrinsic::sqrt : Intrinsic::floor,
                                       Floats(expr[0]));
    } else {
      floats = b_.CreateBinOp(Opcode(expr->op), Floats(expr[0]), Floats(expr[1]));
    }
    return values_[{expr.get(), kFloats}] = floats;
  }

  // The f32 nearest to an integer. Wide ones go through f64, where multiplying and converting are quicker.
  Value* Converted(const Expr& expr) {
    const int bits = std::max(32, ir::LaneBitsFor(expr->range));
    if (bits == 32 || expr->range.Magnitude() > kLargestExactDouble)
      return b_.ToFloat(Emit(expr, bits), expr->range);
    if (expr.Is(Op::kSelect) && (expr[1].constant() || expr[2].constant()))
      return b_.CreateSelect(Condition(expr[0], 32), Converted(expr[1]), Converted(expr[2]));
    Value* floats = b_.CreateFPTrunc(ExactDoubles(expr), b_.Floats());
    return MayBeNegativeZero(expr) ? b_.CreateFAdd(floats, llvm::ConstantFP::get(b_.Floats(), 0)) : floats;
  }

  Value* ExactDoubles(const Expr& expr) {
    const auto known = [&](const Expr& term) { return values_.contains({term.get(), kDoubles}); };
    if (known(expr)) return values_.at({expr.get(), kDoubles});
    const bool adds_known = (expr.Is(Op::kAdd) || expr.Is(Op::kSub)) && kS32.Contains(expr->range) &&
                            std::ranges::all_of(expr->operands, [&](const Expr& e) {
                              return known(e) && kS32.Contains(e->range) && !MayBeNegativeZero(e);
                            });
    Value* doubles = nullptr;
    if (!IsExactInDoubles(expr) && !adds_known) {
      doubles = Doubles(expr);
    } else if (expr.Is(Op::kShl) || expr.Is(Op::kShr)) {
      // A constant factor takes the shift in.
      const bool scaled = expr[0].Is(Op::kMul) && expr[0][1].constant() && IsExactInDoubles(expr[0]);
      const double factor =
          std::ldexp(scaled ? static_cast<double>(expr[0][1]->value) : 1,
                     static_cast<int>(expr.Is(Op::kShl) ? expr[1]->value : -expr[1]->value));
      doubles = b_.Exact(llvm::Instruction::FMul, ExactDoubles(scaled ? expr[0][0] : expr[0]),
                         llvm::ConstantFP::get(b_.Doubles(), factor));
      if (expr.Is(Op::kShr)) doubles = b_.CreateUnaryIntrinsic(Intrinsic::floor, doubles);
    } else {
      Value* first = ExactDoubles(expr[0]);
      doubles = b_.Exact(Opcode(InFloats(expr->op)), first, ExactDoubles(expr[1]));
    }
    return values_[{expr.get(), kDoubles}] = doubles;
  }

  static Op InFloats(Op op) {
    return op == Op::kMul ? Op::kFloatMul : op == Op::kAdd ? Op::kFloatAdd : Op::kFloatSub;
  }

  // The dividend of `HasFloatEstimate`.
  Value* Estimate(const Expr& expr) {
    if (kS32.Contains(expr->range)) return b_.ToFloat(Emit(expr, 32), expr->range);
    if (expr.Is(Op::kWithin)) return Estimate(expr[0]);
    return b_.CreateBinOp(Opcode(InFloats(expr->op)), Estimate(expr[0]), Estimate(expr[1]));
  }

  Value* Doubles(const Expr& expr) {
    if (kS32.Contains(expr->range)) return b_.ToDouble(Emit(expr, 32), expr->range);
    if (!expr.Is(Op::kShl) || !expr[1].constant()) return b_.ToDouble(Emit(expr, 64), expr->range);
    return b_.CreateFMul(Doubles(expr[0]), llvm::ConstantFP::get(b_.Doubles(), std::exp2(expr[1]->value)));
  }

  VectorBuilder::Term TermOf(const Expr& expr, int bits) {
    Value* whole = Emit(expr, bits);
    const Expr& significand = expr.Is(Op::kShl) && expr[1].constant() ? expr[0] : expr;
    return {whole, bits == 32 ? b_.ToFloat(whole, expr->range) : Doubles(expr), expr->range,
            significand->range.Magnitude() <= kLargestExactDouble};
  }

  Value* Frozen(const Expr& expr) {
    if (const auto found = values_.find({expr.get(), kFrozen}); found != values_.end()) return found->second;
    Value* frozen = b_.CreateFreeze(Emit(expr, 32));
    return values_[{expr.get(), kFrozen}] = frozen;
  }

  Value* Lookup(const Expr& expr, int bits) {
    const Expr& index = expr[0];
    if (!index.Is(Op::kX) && !index.Is(Op::kY))
      return b_.Lookup(expr->table, Emit(index, ir::LaneBitsFor(index->range)), bits);
    // The entries for neighbouring columns lie side by side.
    std::vector<int64_t> padded = expr->table;
    padded.resize(padded.size() + kMaxLanes);
    llvm::Constant* table = b_.ConstantArray(padded, bits);
    if (index.Is(Op::kY)) return b_.Broadcast(b_.LoadSample(table, reader_.y(), bits));
    return b_.LoadSamples(table, reader_.x(), bits, b_.lanes());
  }

  const RowSignature& signature_;
  const LanePlan& plan_;
  VectorBuilder& b_;
  RowReader& reader_;
  absl::flat_hash_map<const ir::Node*, int> mask_bits_;
  absl::flat_hash_map<std::pair<const ir::Node*, int>, Value*> values_;  // By node, and width or form.
};

}  // namespace

void EmitSinks(VectorBuilder& builder, RowReader& reader, const RowSignature& signature,
               const LanePlan& plan) {
  StepEmitter(builder, reader, signature, plan).EmitSinks();
}

std::vector<Value*> EmitFeeds(VectorBuilder& builder, RowReader& reader, const RowSignature& signature,
                              const LanePlan& plan) {
  return StepEmitter(builder, reader, signature, plan).EmitFeeds();
}

}  // namespace tilewire::cpu
