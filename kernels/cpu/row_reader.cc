#include "kernels/cpu/row_reader.h"

#include <algorithm>
#include <bit>

#include "kernels/ir/reach.h"

namespace tilewire::cpu {
namespace {

using ir::Expr;
using ir::Interval;
using llvm::Value;

}  // namespace

RowReader::RowReader(VectorBuilder& builder, RowWalk& walk, const RowSignature& signature, Value* x)
    : b_(builder), signature_(signature), walk_(walk), x_(x), column_(b_.CreateAdd(x, walk.overlap())) {
  for (int i = 0; i < signature.row_count(); ++i) rows_.push_back(walk.Row(i));
}

Value* RowReader::SourceRow(Value* index) {
  index = b_.CreateAdd(index, b_.getInt64(signature_.sinks().size()));
  return b_.CreateLoad(b_.getPtrTy(), b_.CreateGEP(b_.getPtrTy(), walk_.rows(), index));
}

Value* RowReader::Unseen(Value* values) {
  if (const auto found = unseen_.find(values); found != unseen_.end()) return found->second;
  // Only the last step has lanes to hide, so nothing here changes from step to step.
  Value* end = b_.CreateSub(walk_.width(), walk_.overlap());
  const auto masked = [&] {
    const auto spread = [&](Value* scalar) { return b_.Broadcast(b_.CreateTrunc(scalar, b_.getInt8Ty())); };
    Value* from_column = b_.CreateSub(b_.CreateStepVector(b_.Ints(8)), spread(walk_.overlap()));
    return b_.CreateSelect(b_.CreateICmpULT(from_column, spread(b_.CreateSub(end, walk_.last()))), values,
                           b_.Splat(0, BitsOf(values)));
  };
  Value* is_short = b_.CreateICmpSGT(x_, b_.CreateSub(end, b_.getInt64(b_.lanes())));
  return unseen_[values] = b_.Choose(is_short, masked, [&] { return values; });
}

Value* RowReader::Read(const Expr& read, int bits) {
  const ir::Access& access = read->access;
  const bool may_widen = read->range.lo >= 0 && bits > StoredBits(read);
  Value* samples = nullptr;
  if (const auto feed = feeds_.find(access.stage); feed != feeds_.end()) {
    const auto by = static_cast<int>(FloorDiv(access.x.offset, access.x.scale));
    const auto [before, here, after] = feed->second[access.x.offset - by * access.x.scale];
    samples = by < 0 ? b_.Across(before, here, b_.lanes() + by) : b_.Across(here, after, by);
  } else if (access.x.scale == 0) {
    samples = b_.Broadcast(b_.LoadSample(Row(read), b_.getInt64(access.x(0)), StoredBits(read)));
  } else {
    samples = IsRegular(access.x) ? Regular(read, may_widen) : Shuffled(read, may_widen);
  }
  return b_.Resize(samples ? samples : Scattered(read), read->range, bits);
}

// One load of every sample in reach, then a shuffle if the map strides or repeats.
Value* RowReader::Regular(const Expr& read, bool may_widen) {
  const ir::IndexMap& map = read->access.x;
  const int stored = StoredBits(read);
  const Interval span = ir::Span(map, b_.lanes());
  Value* start = b_.CreateMul(b_.CreateUDiv(x_, b_.getInt64(map.divisor)), b_.getInt64(map.scale));
  Value* samples = b_.LoadSamples(Row(read), b_.CreateAdd(start, b_.getInt64(span.lo)), stored,
                                  static_cast<int>(span.hi - span.lo + 1));
  if (map.shift()) return samples;
  if (may_widen && (map.scale == 2 || map.scale == 4) && stored * map.scale <= 32) {
    // Each group is already a wider lane.
    Value* groups = b_.CreateBitCast(samples, b_.Ints(stored * map.scale));
    return b_.CreateAnd(b_.CreateLShr(groups, stored * (map(0) - span.lo)), (1 << stored) - 1);
  }
  llvm::SmallVector<int> picks;
  for (int lane = 0; lane < b_.lanes(); ++lane) picks.push_back(static_cast<int>(map(lane) - span.lo));
  return b_.Pick(samples, picks);
}

std::set<int> RowReader::LineOffsets(const Expr& gather) const {
  const ir::Access& access = gather->access;
  std::set<int> offsets;
  for (const Expr& other : signature_.exprs()) {
    if (other.Is(ir::Op::kGather) && other->operands == gather->operands &&
        other->access.stage == access.stage && other->access.y == access.y) {
      offsets.insert(other->access.x.offset);
    }
  }
  return offsets;
}

std::optional<int> RowReader::PairOffset(const Expr& gather) const {
  const ir::Access& access = gather->access;
  if (StoredBits(gather) > 16 || signature_.SourceOf(*gather.get()).gathered->width < 2) return std::nullopt;
  const std::set<int> offsets = LineOffsets(gather);
  const int first = access.x.offset - (access.x.offset - *offsets.begin()) % 2;
  return offsets.contains(first) && offsets.contains(first + 1) ? std::optional(first) : std::nullopt;
}

Value* RowReader::Gather(const Expr& gather, Value* x, Value* y, int bits) {
  const ir::Access& access = gather->access;
  const auto [width, height] = *signature_.SourceOf(*gather.get()).gathered;
  const int stored = StoredBits(gather);
  const auto moved = [&](Value* at, int by) { return b_.CreateAdd(at, b_.Splat(by, 32)); };
  Value* column = moved(x, access.x.offset);
  Value* row = moved(y, access.y.offset);
  const auto load = [&](Value* inside_column, int load_bits) {
    Value* stride =
        b_.CreateTrunc(b_.CreatePtrDiff(b_.getInt8Ty(), Row(gather, 1), Row(gather)), b_.getInt32Ty());
    Value* offsets = b_.CreateAdd(b_.CreateMul(b_.Clamp(row, {0, height - 1}), b_.Broadcast(stride)),
                                  b_.CreateMul(inside_column, b_.Splat(stored / 8, 32)));
    if (!gather[0]->uniform || !gather[1]->uniform)
      return b_.LoadEach(Row(gather), b_.Spill(offsets), load_bits);
    Value* offset = b_.CreateZExt(b_.CreateExtractElement(offsets, uint64_t{0}), b_.getInt64Ty());
    return b_.Broadcast(b_.LoadSample(b_.CreatePtrAdd(Row(gather), offset), b_.getInt64(0), load_bits));
  };

  Value* pixels = nullptr;
  const GatherLine line = {access.stage, gather[0].get(), gather[1].get(), access.y.offset};
  const std::set<int> offsets = LineOffsets(gather);
  const Interval reach = {*offsets.begin(), *offsets.rbegin()};
  const Interval columns = {-reach.lo, width - 1 - reach.hi};  // From which every offset lies inside.
  if (offsets.size() > 1 && stored < 32 && columns.Contains(gather[0]->range)) {
    // Neighbours come in words, the last of which ends with the last of them.
    const int64_t in_word = std::min<int64_t>(32 / stored, std::bit_floor<uint64_t>(reach.hi - reach.lo + 1));
    const auto start = static_cast<int>(
        std::min(reach.lo + RoundDown(access.x.offset - reach.lo, in_word), reach.hi + 1 - in_word));
    Value*& word = words_[{line, start}];
    if (!word) word = load(moved(b_.Clamp(x, columns), start), static_cast<int>(in_word) * stored);
    pixels = b_.CreateAnd(b_.CreateLShr(word, stored * (access.x.offset - start)), (1 << stored) - 1);
    if (gather->bounds.lo < 0) pixels = b_.CreateTrunc(pixels, b_.Ints(stored));
  } else if (const std::optional<int> first = PairOffset(gather)) {
    Value* wanted = moved(x, *first);
    Value* left = b_.Clamp(wanted, {0, width - 2});
    Value*& pair = words_[{line, *first}];
    if (!pair) pair = load(left, 2 * stored);
    Value* is_right =
        *first == access.x.offset ? b_.CreateICmpSGT(wanted, left) : b_.CreateICmpSGE(wanted, left);
    pixels = b_.CreateSelect(is_right, b_.CreateLShr(pair, stored), b_.CreateAnd(pair, (1 << stored) - 1));
    if (gather->bounds.lo < 0) pixels = b_.CreateTrunc(pixels, b_.Ints(stored));
  } else {
    pixels = load(b_.Clamp(column, {0, width - 1}), stored);
  }
  pixels = b_.Resize(pixels, gather->bounds, bits);
  if (!access.border) return pixels;
  Value* inside = b_.CreateAnd(b_.CreateICmpULT(column, b_.Splat(width, 32)),
                               b_.CreateICmpULT(row, b_.Splat(height, 32)));
  return b_.CreateSelect(inside, pixels, b_.Splat(*access.border, bits));
}

}  // namespace tilewire::cpu
