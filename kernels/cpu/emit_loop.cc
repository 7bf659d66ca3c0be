#include "kernels/cpu/emit_loop.h"

#include <llvm/IR/Module.h>

#include "kernels/cpu/emit_step.h"

namespace tilewire::cpu {
namespace {

using llvm::Value;

constexpr int kCacheLineBytes = 64;
constexpr int kMostFetchedBytes = 4 * kCacheLineBytes;  // By one fetch in one step.
constexpr int kRateBits = 12;

class LoopEmitter {
 public:
  LoopEmitter(llvm::Function* function, const RowSignature& signature, const LanePlan& plan,
              const VectorUnit& unit)
      : signature_(signature),
        plan_(plan),
        walk_(function, plan.lanes(), !signature.feeds().empty()),
        b_(walk_.body(), unit, plan.lanes(), plan.blocked()) {}

  void Emit() {
    FetchAhead();
    if (signature_.feeds().empty()) {
      RowReader reader(b_, walk_, signature_, walk_.x());
      EmitSinks(b_, reader, signature_, plan_);
    } else {
      EmitFedStep();
    }
    walk_.Finish(b_);
  }

 private:
  using Vectors = std::vector<Value*>;  // One for each feed.

  void FetchAhead() {
    int scalar = signature_.first_fetch();
    for (const RowSignature::FetchRate& fetch : signature_.fetches()) {
      Value* ahead = b_.CreateIntToPtr(walk_.Scalar(scalar++), b_.getPtrTy());
      // An address need not be exact, so a shift does for a division.
      const int shift = fetch.columns == 1 ? 0 : kRateBits;
      Value* bytes = b_.CreateMul(walk_.x(), b_.getInt64((fetch.bytes << shift) / fetch.columns));
      ahead = b_.CreatePtrAdd(ahead, b_.CreateAShr(bytes, shift));
      for (int64_t at = 0; at < kMostFetchedBytes && at * fetch.columns < b_.lanes() * fetch.bytes;
           at += kCacheLineBytes) {
        // For reading data, into the nearest cache.
        b_.CreateIntrinsic(
            llvm::Intrinsic::prefetch, {b_.getPtrTy()},
            {b_.CreatePtrAdd(ahead, b_.getInt64(at)), b_.getInt32(0), b_.getInt32(3), b_.getInt32(1)});
      }
    }
  }

  // The feeds are computed for the next step, and the sinks from three steps' feeds.
  void EmitFedStep() {
    std::vector<llvm::PHINode*> carried[2];
    for (std::vector<llvm::PHINode*>& phis : carried) {
      for (const RowSignature::Feed& feed : signature_.feeds())
        phis.push_back(walk_.NewCarried(b_.Ints(8 * feed.sample_bytes)));
    }
    const Vectors before(carried[0].begin(), carried[0].end());
    const Vectors here(carried[1].begin(), carried[1].end());
    Value* next_x = b_.CreateNSWAdd(walk_.x(), b_.getInt64(b_.lanes()));
    const Vectors after = b_.ChooseAll(
        b_.CreateICmpSGT(next_x, walk_.last()), [&] { return Borders(here, b_.lanes() - 1); },
        [&] {
          RowReader reader(b_, walk_, signature_, next_x);
          return EmitFeeds(b_, reader, signature_, plan_);
        });
    const Vectors passed = b_.ChooseAll(
        walk_.IsLeadingIn(b_),
        [&] {
          Vectors left = Borders(after, 0);
          for (size_t i = 0; i < left.size(); ++i)
            left[i] = b_.CreateSelect(b_.CreateIsNeg(walk_.x()), left[i], here[i]);
          return left;
        },
        [&] {
          RowReader reader(b_, walk_, signature_, walk_.x());
          for (size_t i = 0; i < here.size(); ++i)
            reader.Feed(signature_.feeds()[i].stage, {before[i], here[i], after[i]});
          EmitSinks(b_, reader, signature_, plan_);
          return Vectors(here);
        });
    for (size_t i = 0; i < here.size(); ++i) {
      walk_.Carry(carried[0][i], passed[i]);
      walk_.Carry(carried[1][i], after[i]);
    }
  }

  // What lies beyond a row's end, which is at `lane` of `ends`.
  Vectors Borders(const Vectors& ends, int lane) {
    Vectors borders;
    for (size_t i = 0; i < ends.size(); ++i) {
      const ir::Border& border = signature_.feeds()[i].border;
      // A row of pairs starts with an even pixel, and ends with an odd one.
      Value* end = ends[signature_.filters_in_pairs() ? i - i % 2 + (lane > 0) : i];
      borders.push_back(border ? b_.Splat(*border, BitsOf(end))
                               : b_.CreateShuffleVector(end, llvm::SmallVector<int>(b_.lanes(), lane)));
    }
    return borders;
  }

  const RowSignature& signature_;
  const LanePlan& plan_;
  RowWalk walk_;
  VectorBuilder b_;
};

}  // namespace

void EmitLoop(LLVMModuleRef module, const std::string& name, const RowSignature& signature,
              const LanePlan& plan, const VectorUnit& unit) {
  llvm::IRBuilder<> types(llvm::unwrap(module)->getContext());
  llvm::Type* number = types.getInt64Ty();
  llvm::Function* function = llvm::Function::Create(
      llvm::FunctionType::get(types.getVoidTy(), {types.getPtrTy(), types.getPtrTy(), number, number}, false),
      llvm::Function::ExternalLinkage, name, llvm::unwrap(module));
  function->setDoesNotThrow();
  // Without this, LLVM halves 512-bit vectors on the processors that it thinks prefer it.
  function->addFnAttr("prefer-vector-width", std::to_string(8 * unit.vector_bytes));
  LoopEmitter(function, signature, plan, unit).Emit();
}

}  // namespace tilewire::cpu
