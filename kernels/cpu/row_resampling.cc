// Reads through index maps that have no short period, by tables.
#include <algorithm>

#include "kernels/cpu/row_reader.h"

namespace tilewire::cpu {
namespace {

using ir::Expr;
using llvm::Value;

// A byte shuffle chooses within a block of this size, and gives 0 for a choice with its top bit set.
constexpr int kBlockBytes = VectorBuilder::kBlockBytes;
constexpr int kZeroByte = 0x80;

// Past this many shuffles for one block of results, single loads are as quick.
constexpr int kMostShuffles = 4;

}  // namespace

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

// With byte permutes, a whole register of results is picked from one or two of the source. Neighbouring taps
// pick from the same ones.
Value* RowReader::Permuted(const Expr& read, int lane_bytes) {
  constexpr int kRegister = 64;
  const int sample_bytes = StoredBits(read) / 8;
  const int in_register = kRegister / lane_bytes;
  if (!b_.unit().Has("avx512vbmi") || b_.lanes() < in_register) return nullptr;
  ir::IndexMap left = read->access.x;
  ir::IndexMap right = left;
  for (const Expr& other : signature_.exprs()) {
    const ir::IndexMap& x = other->access.x;
    if (!other.Is(ir::Op::kRead) || Row(other) != Row(read) || x.scale != left.scale ||
        x.divisor != left.divisor)
      continue;
    left = std::min(left, x);
    right = std::max(right, x);
  }
  const std::vector<int64_t> firsts = SourceColumns(left);
  const std::vector<int64_t> lasts = SourceColumns(right);
  int64_t reach = 0;
  for (size_t i = 0; i < firsts.size(); i += in_register)
    reach = std::max(reach, RoundUp((lasts[i + in_register - 1] - firsts[i] + 1) * sample_bytes, kRegister));
  const int64_t last_start = (lasts.back() + 1) * sample_bytes - reach;
  if (reach > 2 * kRegister || last_start < firsts.front() * sample_bytes) return nullptr;

  const std::vector<int64_t> columns = SourceColumns(read->access.x);
  std::vector<int64_t> starts;  // In bytes, by register of results.
  std::vector<int64_t> picks;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (i % in_register == 0) starts.push_back(std::min(firsts[i] * sample_bytes, last_start));
    for (int byte = 0; byte < lane_bytes; ++byte)
      picks.push_back(columns[i] * sample_bytes - starts.back() + byte % sample_bytes);
  }
  llvm::Constant* start_table = b_.ConstantArray(starts, 32);
  llvm::Constant* pick_table = b_.ConstantArray(picks, 8);
  llvm::SmallVector<Value*> parts;
  for (int first = 0; first < b_.lanes(); first += in_register) {
    Value* column = b_.CreateAdd(column_, b_.getInt64(first));
    Value* start = b_.LoadSample(start_table, b_.CreateUDiv(column, b_.getInt64(in_register)), 32);
    Value* bytes =
        b_.LoadSamples(Row(read), b_.CreateSExt(start, b_.getInt64Ty()), 8, static_cast<int>(reach));
    Value* at = b_.CreateMul(column, b_.getInt64(lane_bytes));
    parts.push_back(b_.PermuteRegisters(bytes, b_.LoadSamples(pick_table, at, 8, kRegister)));
  }
  Value* result = b_.CreateBitCast(b_.Join(parts), b_.Ints(8 * lane_bytes));
  return lane_bytes > sample_bytes ? b_.CreateAnd(result, UINT8_MAX) : result;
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
  if (Value* permuted = Permuted(read, lane_bytes))
    return may_widen ? permuted : b_.CreateTrunc(permuted, b_.Ints(8 * sample_bytes));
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

}  // namespace tilewire::cpu
