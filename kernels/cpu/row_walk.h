// The loop of a RowFunction, which steps along the rows.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <utility>
#include <vector>

namespace tilewire::cpu {

class RowWalk {
 public:
  // Writes the start of the function, up to the body of its loop.
  // With `leads_in`, each run of steps starts early, for feeds to be computed.
  RowWalk(llvm::Function* function, int step, bool leads_in);

  llvm::BasicBlock* entry() const { return &function_->getEntryBlock(); }
  llvm::BasicBlock* body() const { return x_->getParent(); }  // Its first block.
  llvm::BasicBlock* NewBlock() const {
    return llvm::BasicBlock::Create(function_->getContext(), "", function_);
  }

  llvm::Value* rows() const { return function_->getArg(0); }
  llvm::Value* last() const { return function_->getArg(2); }
  llvm::Value* width() const { return function_->getArg(3); }

  // Entries of the function's arrays, loaded before the loop.
  llvm::Value* Row(int index) const {
    return Load(rows(), index, llvm::PointerType::get(rows()->getContext(), 0));
  }
  llvm::Value* Scalar(int index) const { return Load(function_->getArg(1), index, x_->getType()); }

  llvm::Value* x() const { return x_; }
  llvm::Value* overlap() const { return overlap_; }  // Of this step with the one before.
  llvm::Value* IsLeadingIn(llvm::IRBuilder<>& b) const { return b.CreateICmpSLT(x_, begin_); }

  // A value that passes from one step to the next. It starts as 0.
  llvm::PHINode* NewCarried(llvm::Type* type) const {
    return llvm::PHINode::Create(type, 2, "", x_->getIterator());
  }
  void Carry(llvm::PHINode* carried, llvm::Value* next) { carried_.emplace_back(carried, next); }

  // After the last step, `row` gets the sum of all lanes of all steps, as one int64.
  void AddToTotal(llvm::IRBuilder<>& b, llvm::Value* row, llvm::Value* terms);

  // Writes the rest of the function. `b` stands at the end of the body.
  void Finish(llvm::IRBuilder<>& b);

 private:
  llvm::Value* Load(llvm::Value* array, int index, llvm::Type* type) const;

  llvm::Function* function_;
  int step_;
  bool leads_in_;
  llvm::PHINode* overlap_;
  llvm::PHINode* first_x_;  // Of a run: its first step, the first that stores, and where the last may start.
  llvm::PHINode* begin_;
  llvm::PHINode* end_;
  llvm::PHINode* x_;
  std::vector<std::pair<llvm::PHINode*, llvm::Value*>> carried_;
  std::vector<std::pair<llvm::Value*, llvm::Value*>> totals_;  // A row, and its sums lane by lane.
};

}  // namespace tilewire::cpu
