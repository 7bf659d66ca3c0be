// Strided sums, by x86's multiply-add instructions.
#include <set>

#include "kernels/cpu/row_reader.h"

namespace tilewire::cpu {

using llvm::Value;

Value* RowReader::Sum(std::span<const StridedSum> rows) {
  if (!b_.unit().x86) return nullptr;
  if (!signature_.filters_in_pairs()) return rows.size() == 1 ? SumOfRow(rows[0]) : nullptr;
  // Without products it is quicker to pull the samples apart, since the two pixels of a pair share them.
  const auto only_adds = [](const StridedSum& row) {
    return std::ranges::all_of(row.weights, [](const auto& tap) { return std::abs(tap.second) <= 2; });
  };
  if (std::ranges::all_of(rows, only_adds)) return nullptr;
  Value* total = b_.Splat(0, 16);
  for (const StridedSum& row : rows) {
    Value* part = feeds_.contains(row.read->access.stage) ? nullptr : SumOfRow(row);
    if (!part) return nullptr;
    total = b_.CreateAdd(total, part);
  }
  return total;
}

Value* RowReader::SumOfRow(const StridedSum& sum) {
  const bool bytes = StoredBits(sum.read) == 8 && sum.read->range.lo >= 0;
  const bool shorts = StoredBits(sum.read) == 16 && ir::RangeOf(SampleType::kS16).Contains(sum.read->range);
  Value* total = nullptr;
  if (sum.stride() == 2 && (bytes || shorts)) {
    total = SumOfPairs(sum);
  } else if (const std::optional<BytePairs> pairs = bytes ? AsBytePairs(sum) : std::nullopt) {
    total = b_.unit().Has("avx512vbmi") ? SumOfPermuted(sum, *pairs) : SumOfChannels(sum, *pairs);
  }
  return total ? b_.CreateAdd(total, b_.Splat(sum.constant, BitsOf(total))) : nullptr;
}

Value* RowReader::SumOfPairs(const StridedSum& sum) {
  const int stored = StoredBits(sum.read);
  std::set<int> starts;
  for (const auto& [offset, weight] : sum.weights) starts.insert(static_cast<int>(RoundDown(offset, 2)));
  const auto suits = [&](int start) { return SuitsBytePair(sum.weight(start), sum.weight(start + 1)); };
  if (stored == 8 && !std::ranges::all_of(starts, suits)) return nullptr;
  Value* total = b_.Splat(0, 2 * stored);
  for (const int start : starts) {
    Value* at = b_.CreateAdd(b_.CreateShl(x_, 1), b_.getInt64(start));
    Value* samples = b_.LoadSamples(Row(sum.read), at, stored, 2 * b_.lanes());
    const int64_t weights[] = {sum.weight(start), sum.weight(start + 1)};
    total = b_.CreateAdd(total, b_.PairProducts(samples, b_.Repeated(weights, stored, 2 * b_.lanes())));
  }
  return total;
}

Value* RowReader::SumOfPermuted(const StridedSum& sum, const BytePairs& pairs) {
  const int stride = sum.stride();
  const auto group = static_cast<int>(RoundDown(pairs.offsets[0], stride));
  Value* at = b_.CreateAdd(b_.CreateMul(x_, b_.getInt64(stride)), b_.getInt64(group));
  Value* samples = b_.LoadSamples(Row(sum.read), at, 8, stride * b_.lanes());
  const auto products = [&](int first) {
    llvm::SmallVector<int> picks;
    for (int i = 0; i < 2 * b_.lanes(); ++i)
      picks.push_back(i / 2 * stride + pairs.offsets[first + i % 2] - group);
    return b_.PairProducts(b_.Pick(samples, picks),
                           b_.Repeated(std::span(pairs.weights).subspan(first, 2), 8, 2 * b_.lanes()));
  };
  Value* first = products(0);
  return b_.CreateAdd(first, products(2));
}

// A block of 8 results comes from two blocks of the source, each with 4 pixels.
Value* RowReader::SumOfChannels(const StridedSum& sum, const BytePairs& pairs) {
  constexpr int kBlock = VectorBuilder::kBlockBytes;
  constexpr int kPixels = kBlock / 2;
  const int stride = sum.stride();
  const auto group = static_cast<int>(RoundDown(pairs.offsets[0], stride));
  const int bytes = 2 * b_.lanes();
  Value* products[2] = {};
  for (const int half : {0, 1}) {
    const int skipped = half * (kPixels * stride - kBlock);
    llvm::SmallVector<Value*> blocks;
    for (int first = 0; first < b_.lanes(); first += kPixels) {
      Value* at =
          b_.CreateAdd(b_.CreateMul(x_, b_.getInt64(stride)), b_.getInt64(group + first * stride + skipped));
      blocks.push_back(b_.LoadSamples(Row(sum.read), at, 8, kBlock));
    }
    // The second half has its pairs the other way round, so that a blend and a rotation line them up.
    std::vector<int64_t> picks;
    std::vector<int64_t> weights;
    for (int i = 0; i < kBlock; ++i) {
      const int term = 2 * (i / kPixels ^ half) + i % 2;
      const int pixel = half * kPixels / 2 + i % kPixels / 2;
      picks.push_back(pixel * stride + pairs.offsets[term] - group - skipped);
      weights.push_back(pairs.weights[term]);
    }
    products[half] = b_.PairProducts(b_.ShuffleBlocks(blocks, b_.Repeated(picks, 8, bytes)),
                                     b_.Repeated(weights, 8, bytes));
  }
  llvm::SmallVector<int> firsts;
  llvm::SmallVector<int> seconds;
  for (int lane = 0; lane < b_.lanes(); ++lane) {
    const bool upper = lane % kPixels >= kPixels / 2;
    firsts.push_back(upper ? b_.lanes() + lane : lane);
    seconds.push_back(upper ? b_.lanes() + lane - kPixels / 2 : lane + kPixels / 2);
  }
  return b_.CreateAdd(b_.CreateShuffleVector(products[0], products[1], firsts),
                      b_.CreateShuffleVector(products[0], products[1], seconds));
}

}  // namespace tilewire::cpu
