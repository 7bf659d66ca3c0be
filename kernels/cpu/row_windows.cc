// The windows that passes leave whole: running sums, and loops over a table of taps.
#include "core/base/status_macros.h"
#include "kernels/cpu/row_reader.h"
#include "kernels/ir/reach.h"

namespace tilewire::cpu {
namespace {

using ir::Expr;
using ir::Interval;
using llvm::Value;

Interval PixelRange(const Expr& window) {
  const ir::Border& border = window->access.border;
  return border ? Union(window->bounds, {*border, *border}) : window->bounds;
}

}  // namespace

// Folds `step` over the first `count` taps.
Value* RowReader::Taps(const Expr& window, int count, Value* start, const TapStep& step) {
  const ir::Access& access = window->access;
  std::vector<int64_t> taps;
  for (int row = 0; row < window->mask.rows; ++row) {
    for (int column = 0; column < window->mask.columns; ++column) {
      const int64_t weight = window->mask.at(column, row);
      if (weight != 0)
        taps.insert(taps.end(),
                    {signature_.SourceIndex(*window.get(), row), access.x.offset + column, weight});
    }
  }
  llvm::Constant* table = b_.ConstantArray(taps, 64);
  const auto bits = static_cast<int>(start->getType()->getScalarSizeInBits());
  return b_.Fold(count, start, [&](Value* carried, Value* tap) {
    const auto field = [&](int i) {
      return b_.LoadSample(table, b_.CreateAdd(b_.CreateMul(tap, b_.getInt64(3)), b_.getInt64(i)), 64);
    };
    Value* samples =
        b_.LoadSamples(SourceRow(field(0)), b_.CreateAdd(x_, field(1)), StoredBits(window), b_.lanes());
    return step(carried, b_.Resize(samples, PixelRange(window), bits), field(2));
  });
}

Value* RowReader::Tap(const Expr& window, int column, int row, int bits) {
  const ir::Access& access = window->access;
  Value* at = b_.CreateAdd(x_, b_.getInt64(access.x.offset + column));
  return b_.Resize(b_.LoadSamples(Row(window, row), at, StoredBits(window), b_.lanes()), PixelRange(window),
                   bits);
}

// From row to row it keeps the sum of all taps but the last. Each step has a place of its own for that, since
// the last two may overlap.
Value* RowReader::SumDown(const Expr& window, int bits) {
  const int last = window->mask.rows - 1;
  Value* kept = rows_[signature_.KeptRowIndex(window)];
  Value* earlier = b_.Choose(
      b_.CreateICmpEQ(y(), Scalar(RowSignature::kFirstY)),
      [&] {
        return Taps(window, last, b_.Splat(0, bits),
                    [&](Value* sum, Value* pixel, Value*) { return b_.CreateAdd(sum, pixel); });
      },
      [&] { return b_.LoadSamples(kept, column_, bits, b_.lanes()); });
  Value* sum = b_.CreateAdd(earlier, Tap(window, 0, last, bits));
  Value* next = b_.CreateSub(sum, Tap(window, 0, 0, bits));
  b_.StoreInterleaved(kept, column_, {&next, 1});
  return sum;
}

// From step to step it keeps the same of the first lane. The other lanes add up what enters and what leaves.
Value* RowReader::SumAcross(const Expr& window, int bits) {
  const ir::Access& access = window->access;
  const int last = window->mask.columns - 1;
  llvm::PHINode* kept = walk_.NewCarried(b_.Ints(bits));
  Value* starts_afresh = b_.CreateOr(b_.CreateIsNull(column_), b_.CreateICmpNE(x_, column_));
  Value* earlier = b_.Choose(
      starts_afresh,
      [&] {
        Value* start = b_.CreateAdd(x_, b_.getInt64(access.x.offset));
        return b_.Broadcast(b_.Fold(last, b_.getIntN(bits, 0), [&](Value* sum, Value* tap) {
          Value* sample = b_.LoadSample(Row(window), b_.CreateAdd(start, tap), StoredBits(window));
          return b_.CreateAdd(sum, b_.CreateIntCast(sample, sum->getType(), PixelRange(window).lo < 0));
        }));
      },
      [&] { return kept; });
  Value* leaving = Tap(window, 0, 0, bits);
  Value* changes = b_.PrefixSums(b_.CreateSub(Tap(window, last, 0, bits), leaving));
  Value* total = b_.CreateShuffleVector(changes, llvm::SmallVector<int>(b_.lanes(), b_.lanes() - 1));
  walk_.Carry(kept, b_.CreateAdd(earlier, total));
  return b_.CreateAdd(b_.CreateAdd(earlier, leaving), changes);
}

Value* RowReader::Window(const Expr& window, int bits) {
  if (IsRunningSum(*window.get()))
    return window->mask.rows > 1 ? SumDown(window, bits) : SumAcross(window, bits);
  const int taps = window->mask.taps();
  const Interval pixels = PixelRange(window);
  const auto narrowed = [&](Value* scalar) {
    return b_.Broadcast(b_.CreateTrunc(scalar, b_.getIntNTy(bits)));
  };
  if (window->reduction == ir::Reduction::kSum) {
    return Taps(window, taps, b_.Splat(0, bits), [&](Value* sum, Value* pixel, Value* weight) {
      return b_.CreateAdd(sum, b_.CreateMul(pixel, narrowed(weight)));
    });
  }
  if (window->reduction != ir::Reduction::kMedian) {
    const bool greater = window->reduction == ir::Reduction::kMax;
    return Taps(window, taps, b_.Splat(greater ? pixels.lo : pixels.hi, bits),
                [&](Value* best, Value* pixel, Value*) { return b_.Extreme(greater, best, pixel, pixels); });
  }
  // The median is the greatest value with at most half of the pixels below it; it is found a bit at a time.
  TW_CHECK(pixels.lo >= 0 && ir::BitsFor({0, taps}) <= bits);
  const int value_bits = ir::BitsFor(pixels);
  return b_.Fold(value_bits, b_.Splat(0, bits), [&](Value* median, Value* round) {
    Value* guess =
        b_.CreateOr(median, narrowed(b_.CreateLShr(b_.getInt64(int64_t{1} << (value_bits - 1)), round)));
    Value* below = Taps(window, taps, b_.Splat(0, bits), [&](Value* count, Value* pixel, Value*) {
      return b_.CreateAdd(count, b_.CreateZExt(b_.CreateICmpULT(pixel, guess), b_.Ints(bits)));
    });
    return b_.CreateSelect(b_.CreateICmpULE(below, b_.Splat(taps / 2, bits)), guess, median);
  });
}

}  // namespace tilewire::cpu
