#include "kernels/cpu/row_reader.h"

#include <algorithm>
#include <bit>

#include "kernels/ir/reach.h"

namespace tilewire::cpu {
namespace {

using ir::Expr;
using ir::Interval;
using llvm::Value;

// A byte shuffle chooses within a block of this size, and gives 0 for a choice with its top bit set.
constexpr int kBlockBytes = VectorBuilder::kBlockBytes;
constexpr int kZeroByte = 0x80;

// Past this many shuffles for one block of results, single loads are as quick.
constexpr int kMostShuffles = 4;

}  // namespace

RowReader::RowReader(VectorBuilder& builder, const RowSignature& signature)
    : b_(builder), signature_(signature), function_(builder.GetInsertBlock()->getParent()) {
  for (size_t i = 0; i < signature.row_count(); ++i) rows_.push_back(Row(b_.getInt64(i)));
  for (size_t i = 0; i < signature.scalars().size(); ++i)
    scalars_.push_back(b_.LoadSample(function_->getArg(1), b_.getInt64(i), 64));
}

llvm::BasicBlock* RowReader::Block(const char* name) const {
  return llvm::BasicBlock::Create(function_->getContext(), name, function_);
}

Value* RowReader::Row(Value* index) {
  return b_.CreateLoad(b_.getPtrTy(), b_.CreateGEP(b_.getPtrTy(), function_->getArg(0), index));
}

// The loop runs once over the whole vectors, and again for one that ends with the row. That keeps the
// arithmetic of the overlap out of its steps, with a single copy of the body.
void RowReader::Loop(const std::function<void()>& step) {
  llvm::BasicBlock* entry = b_.GetInsertBlock();
  llvm::BasicBlock* start = Block("start");
  llvm::BasicBlock* loop = Block("row");
  b_.CreateBr(start);
  b_.SetInsertPoint(start);
  overlap_ = b_.CreatePHI(b_.getInt64Ty(), 2);
  llvm::PHINode* first_x = b_.CreatePHI(b_.getInt64Ty(), 2);
  b_.CreateBr(loop);
  b_.SetInsertPoint(loop);
  x_ = b_.CreatePHI(b_.getInt64Ty(), 2);
  column_ = b_.CreateAdd(x_, overlap_);
  step();

  Value* last = function_->getArg(2);
  Value* next_x = b_.CreateNSWAdd(x_, b_.getInt64(b_.lanes()));
  llvm::BasicBlock* stepped = b_.GetInsertBlock();
  llvm::BasicBlock* rest = Block("rest");
  llvm::BasicBlock* done = Block("done");
  b_.CreateCondBr(b_.CreateICmpSLE(next_x, last), loop, rest);
  b_.SetInsertPoint(rest);
  const auto restart = [&](llvm::PHINode* phi, Value* again) {
    phi->addIncoming(llvm::Constant::getNullValue(phi->getType()), entry);
    phi->addIncoming(again, rest);
  };
  restart(overlap_, b_.CreateSub(next_x, last));
  restart(first_x, last);
  x_->addIncoming(first_x, start);
  x_->addIncoming(next_x, stepped);
  for (const auto& [phi, next] : carried_) {
    llvm::PHINode* first = llvm::IRBuilder<>(first_x).CreatePHI(phi->getType(), 2);
    restart(first, next);
    phi->addIncoming(first, start);
    phi->addIncoming(next, stepped);
  }
  b_.CreateCondBr(b_.CreateICmpSLT(x_, last), start, done);
  b_.SetInsertPoint(done);
  for (const auto& [sink, lanes] : totals_)
    b_.CreateAlignedStore(b_.CreateSExt(b_.CreateAddReduce(lanes), b_.getInt64Ty()), SinkRow(sink),
                          llvm::Align(1));
  b_.CreateRetVoid();
}

Value* RowReader::Unseen(Value* values) {
  if (const auto found = unseen_.find(values); found != unseen_.end()) return found->second;
  // Only the last step has lanes to hide, so nothing here changes from step to step.
  Value* end = b_.CreateSub(function_->getArg(5), overlap_);
  const auto masked = [&] {
    const auto spread = [&](Value* scalar) { return b_.Broadcast(b_.CreateTrunc(scalar, b_.getInt8Ty())); };
    Value* from_column = b_.CreateSub(b_.CreateStepVector(b_.Ints(8)), spread(overlap_));
    return b_.CreateSelect(b_.CreateICmpULT(from_column, spread(b_.CreateSub(end, function_->getArg(2)))),
                           values, b_.Splat(0, BitsOf(values)));
  };
  Value* is_short = b_.CreateICmpSGT(x_, b_.CreateSub(end, b_.getInt64(b_.lanes())));
  return unseen_[values] = b_.Choose(is_short, masked, [&] { return values; });
}

void RowReader::AddToTotal(size_t sink, Value* terms) {
  llvm::PHINode* earlier = NewCarried(terms->getType());
  totals_.emplace_back(sink, b_.CreateAdd(earlier, terms));
  carried_.emplace_back(earlier, totals_.back().second);
}

Value* RowReader::Read(const Expr& read, int bits) {
  const ir::Access& access = read->access;
  const bool may_widen = read->range.lo >= 0 && bits > StoredBits(read);
  Value* samples = nullptr;
  if (access.x.scale == 0) {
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

std::vector<int64_t> RowReader::SourceColumns(const ir::IndexMap& map) const {
  const int64_t lanes = b_.lanes();
  const int64_t last = signature_.LastColumn(b_.lanes());
  std::vector<int64_t> columns;
  for (int64_t column = 0; column < last + lanes; column += lanes) {
    for (int64_t lane = 0; lane < lanes; ++lane)
      columns.push_back(map(std::min<int64_t>(std::min(column, last) + lane, signature_.width() - 1)));
  }
  return columns;
}

// Each block of results is picked from a few neighbouring blocks of the source, as tables say. Null if that
// does not suit the map or the vector unit.
Value* RowReader::Shuffled(const Expr& read, bool may_widen) {
  if (!b_.unit().x86) return nullptr;
  const int sample_bytes = StoredBits(read) / 8;
  const int lane_bytes = sample_bytes == 1 && (may_widen || b_.lanes() < kBlockBytes) ? 2 : sample_bytes;
  const int block_lanes = kBlockBytes / lane_bytes;
  const int blocks = b_.lanes() / block_lanes;
  const std::vector<int64_t> columns = SourceColumns(read->access.x);
  int64_t reach = 0;
  for (size_t i = 0; i < columns.size(); i += block_lanes)
    reach = std::max(reach, (columns[i + block_lanes - 1] - columns[i] + 1) * sample_bytes);
  const int64_t shuffles = CeilDiv(reach, kBlockBytes);
  const int64_t last_start = (columns.back() + 1) * sample_bytes - shuffles * kBlockBytes;
  if (shuffles > kMostShuffles || last_start < columns.front() * sample_bytes) return nullptr;

  std::vector<int64_t> starts;  // In bytes, by block of results.
  for (size_t i = 0; i < columns.size(); i += block_lanes)
    starts.push_back(std::min(columns[i] * sample_bytes, last_start));
  llvm::Constant* start_table = b_.ConstantArray(starts, 32);
  Value* first_block = b_.CreateUDiv(column_, b_.getInt64(block_lanes));
  Value* result = nullptr;
  for (int64_t skipped = 0; skipped < reach; skipped += kBlockBytes) {
    std::vector<int64_t> picks(columns.size() * lane_bytes, kZeroByte);
    for (size_t i = 0; i < columns.size(); ++i) {
      const int64_t at = columns[i] * sample_bytes - starts[i / block_lanes] - skipped;
      for (int byte = 0; byte < sample_bytes && at >= 0 && at < kBlockBytes; ++byte)
        picks[i * lane_bytes + byte] = at + byte;
    }
    llvm::SmallVector<Value*> loaded;
    for (int block = 0; block < blocks; ++block) {
      Value* start = b_.LoadSample(start_table, b_.CreateAdd(first_block, b_.getInt64(block)), 32);
      loaded.push_back(
          b_.LoadSamples(Row(read), b_.CreateAdd(b_.CreateSExt(start, b_.getInt64Ty()), b_.getInt64(skipped)),
                         8, kBlockBytes));
    }
    Value* part = b_.ShuffleBlocks(
        loaded, b_.LoadSamples(b_.ConstantArray(picks, 8), b_.CreateMul(column_, b_.getInt64(lane_bytes)), 8,
                               blocks * kBlockBytes));
    result = result ? b_.CreateOr(result, part) : part;
  }
  result = b_.CreateBitCast(result, b_.Ints(8 * lane_bytes));
  return may_widen ? result : b_.CreateTrunc(result, b_.Ints(8 * sample_bytes));
}

Value* RowReader::Scattered(const Expr& read) {
  const int bits = StoredBits(read);
  std::vector<int64_t> offsets = SourceColumns(read->access.x);
  const int64_t first = offsets.front();
  for (int64_t& offset : offsets) offset = (offset - first) * (bits / 8);
  return b_.LoadEach(b_.CreateGEP(b_.getIntNTy(bits), Row(read), b_.getInt64(first)),
                     b_.CreateGEP(b_.getInt32Ty(), b_.ConstantArray(offsets, 32), column_), bits);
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
