// The loop along a row, and the pixels that each of its steps reads.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "kernels/cpu/row_function.h"
#include "kernels/cpu/vector_builder.h"

namespace tilewire::cpu {

// Each read gives the exact pixels in lanes of `bits`, which are at least as wide as the stored samples.
class RowReader {
 public:
  // `builder` stands in the entry block of a RowFunction.
  RowReader(VectorBuilder& builder, const RowSignature& signature);

  // Writes the rest of the function, with `step` as the body of its loop. All below is for use inside it.
  void Loop(const std::function<void()>& step);

  llvm::Value* x() const { return x_; }  // Of the first lane.
  llvm::Value* y() const { return function_->getArg(3); }
  llvm::Value* Scalar(const ir::Node& scalar) const { return scalars_[signature_.ScalarIndex(scalar)]; }
  llvm::Value* Row(const ir::Expr& read, int dy = 0) const {
    return rows_[signature_.SourceIndex(*read.get(), dy)];
  }
  llvm::Value* SinkRow(size_t sink) const { return rows_[signature_.sources().size() + sink]; }

  llvm::Value* Read(const ir::Expr& read, int bits);
  llvm::Value* Window(const ir::Expr& window, int bits);

  // `x` and `y` are its operands, frozen, in 32 bits. Lanes past a row's end hold rubbish, so no value of
  // theirs leads outside the stage.
  llvm::Value* Gather(const ir::Expr& gather, llvm::Value* x, llvm::Value* y, int bits);

  // `values`, with 0 in the lanes that an earlier step covered or that lie past the row's end.
  llvm::Value* Unseen(llvm::Value* values);

  // After the last step, the sink gets the sum of all lanes of all steps, as one int64.
  void AddToTotal(size_t sink, llvm::Value* terms);

 private:
  using TapStep = std::function<llvm::Value*(llvm::Value* carried, llvm::Value* pixel, llvm::Value* weight)>;
  using GatherLine = std::tuple<ir::StageId, const ir::Node*, const ir::Node*, int>;

  llvm::BasicBlock* Block(const char* name) const;
  llvm::Value* Row(llvm::Value* index);
  llvm::PHINode* NewCarried(llvm::Type* type) const {
    return llvm::PHINode::Create(type, 2, "", x_->getIterator());
  }
  int StoredBits(const ir::Expr& read) const { return 8 * signature_.SourceOf(*read.get()).sample_bytes; }

  // The source's column for each lane of each step.
  std::vector<int64_t> SourceColumns(const ir::IndexMap& map) const;
  llvm::Value* Regular(const ir::Expr& read, bool may_widen);
  llvm::Value* Shuffled(const ir::Expr& read, bool may_widen);
  llvm::Value* Scattered(const ir::Expr& read);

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
  llvm::Function* function_;
  std::vector<llvm::Value*> rows_;
  std::vector<llvm::Value*> scalars_;
  llvm::Value* column_ = nullptr;  // Where the step would start if it never overlapped the one before.
  llvm::PHINode* x_ = nullptr;
  llvm::PHINode* overlap_ = nullptr;                              // The difference of the two.
  std::vector<std::pair<llvm::PHINode*, llvm::Value*>> carried_;  // From one step to the next.
  std::vector<std::pair<size_t, llvm::Value*>> totals_;           // By sink, lane by lane.
  std::map<llvm::Value*, llvm::Value*> unseen_;
  std::map<std::pair<GatherLine, int>, llvm::Value*> words_;  // Loaded already, by line and x offset.
};

}  // namespace tilewire::cpu
