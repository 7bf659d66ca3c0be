// The pixels that one vector of a row loop reads.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "kernels/cpu/row_function.h"
#include "kernels/cpu/row_walk.h"
#include "kernels/cpu/strided_sum.h"
#include "kernels/cpu/vector_builder.h"

namespace tilewire::cpu {

// Each read gives the exact pixels in lanes of `bits`, which are at least as wide as the stored samples.
class RowReader {
 public:
  // `builder` stands in the body of the walk. `x` is the column of the first lane.
  RowReader(VectorBuilder& builder, RowWalk& walk, const RowSignature& signature, llvm::Value* x);

  // Reads of `stage` then come from its vectors for the step before, this one and the next. A second call
  // gives its odd pixels.
  void Feed(ir::StageId stage, std::array<llvm::Value*, 3> vectors) { feeds_[stage].push_back(vectors); }

  llvm::Value* x() const { return x_; }
  llvm::Value* y() const { return Scalar(RowSignature::kY); }
  llvm::Value* Scalar(int index) const { return walk_.Scalar(index); }
  llvm::Value* Row(const ir::Expr& read, int dy = 0) const {
    return rows_[signature_.sinks().size() + signature_.SourceIndex(*read.get(), dy)];
  }
  llvm::Value* SinkRow(size_t sink) const { return rows_[sink]; }

  llvm::Value* Read(const ir::Expr& read, int bits);
  llvm::Value* Window(const ir::Expr& window, int bits);

  // Its low 16 bits for bytes, and its low 32 for wider samples. Null if no instruction suits it.
  llvm::Value* Sum(std::span<const StridedSum> rows);

  // `x` and `y` are its operands, frozen, in 32 bits. Lanes past a row's end hold rubbish, so no value of
  // theirs leads outside the stage.
  llvm::Value* Gather(const ir::Expr& gather, llvm::Value* x, llvm::Value* y, int bits);

  // `values`, with 0 in the lanes that an earlier step covered or that lie past the row's end.
  llvm::Value* Unseen(llvm::Value* values);

  // After the last step, the sink gets the sum of all lanes of all steps, as one int64.
  void AddToTotal(size_t sink, llvm::Value* terms) { walk_.AddToTotal(b_, SinkRow(sink), terms); }

 private:
  using TapStep = std::function<llvm::Value*(llvm::Value* carried, llvm::Value* pixel, llvm::Value* weight)>;
  using GatherLine = std::tuple<ir::StageId, const ir::Node*, const ir::Node*, int>;

  llvm::Value* SourceRow(llvm::Value* index);
  int StoredBits(const ir::Expr& read) const { return 8 * signature_.SourceOf(*read.get()).sample_bytes; }

  // The source's column for each lane of each step.
  std::vector<int64_t> SourceColumns(const ir::IndexMap& map) const;
  llvm::Value* Regular(const ir::Expr& read, bool may_widen);
  llvm::Value* Shuffled(const ir::Expr& read, bool may_widen);
  llvm::Value* Permuted(const ir::Expr& read, int lane_bytes);
  llvm::Value* Scattered(const ir::Expr& read);

  llvm::Value* SumOfRow(const StridedSum& sum);
  llvm::Value* SumOfPairs(const StridedSum& sum);
  llvm::Value* SumOfPermuted(const StridedSum& sum, const BytePairs& pairs);
  llvm::Value* SumOfChannels(const StridedSum& sum, const BytePairs& pairs);

  // The x offsets of the gathers that differ from this one in nothing else, and its own.
  std::set<int> LineOffsets(const ir::Expr& gather) const;

  // The x offset of the first of two gathers that one load serves, if this is one of them.
  std::optional<int> PairOffset(const ir::Expr& gather) const;

  llvm::Value* Taps(const ir::Expr& window, int count, llvm::Value* start, const TapStep& step);
  llvm::Value* Tap(const ir::Expr& window, int column, int row, int bits);
  llvm::Value* SumDown(const ir::Expr& window, int bits);
  llvm::Value* SumAcross(const ir::Expr& window, int bits);

  VectorBuilder& b_;
  const RowSignature& signature_;
  RowWalk& walk_;
  llvm::Value* x_;
  llvm::Value* column_;  // Where the step would start if it never overlapped the one before.
  std::map<ir::StageId, std::vector<std::array<llvm::Value*, 3>>> feeds_;
  std::vector<llvm::Value*> rows_;
  std::map<llvm::Value*, llvm::Value*> unseen_;
  std::map<std::pair<GatherLine, int>, llvm::Value*> words_;  // Loaded already, by line and x offset.
};

}  // namespace tilewire::cpu
