#include "kernels/cpu/row_walk.h"

namespace tilewire::cpu {

using llvm::Value;

// The loop runs once over the whole steps, and again for one that ends with the row. That keeps the
// arithmetic of the overlap out of its steps, with a single copy of the body.
RowWalk::RowWalk(llvm::Function* function, int step, bool leads_in)
    : function_(function), step_(step), leads_in_(leads_in) {
  llvm::IRBuilder<> b(NewBlock());
  const auto go_on = [&] {
    llvm::BasicBlock* next = NewBlock();
    b.CreateBr(next);
    b.SetInsertPoint(next);
  };
  go_on();
  for (llvm::PHINode** phi : {&overlap_, &first_x_, &begin_, &end_}) *phi = b.CreatePHI(b.getInt64Ty(), 2);
  go_on();
  x_ = b.CreatePHI(b.getInt64Ty(), 2);
}

Value* RowWalk::Load(Value* array, int index, llvm::Type* type) const {
  llvm::IRBuilder<> b(entry()->getTerminator());
  return b.CreateLoad(type, b.CreateConstGEP1_64(type, array, index));
}

void RowWalk::AddToTotal(llvm::IRBuilder<>& b, Value* row, Value* terms) {
  llvm::PHINode* earlier = NewCarried(terms->getType());
  totals_.emplace_back(row, b.CreateAdd(earlier, terms));
  Carry(earlier, totals_.back().second);
}

void RowWalk::Finish(llvm::IRBuilder<>& b) {
  Value* next_x = b.CreateNSWAdd(x_, b.getInt64(step_));
  llvm::BasicBlock* start = first_x_->getParent();
  llvm::BasicBlock* stepped = b.GetInsertBlock();
  llvm::BasicBlock* rest = NewBlock();
  llvm::BasicBlock* done = NewBlock();
  b.CreateCondBr(b.CreateICmpSLE(next_x, end_), body(), rest);
  b.SetInsertPoint(rest);
  const auto restart = [&](llvm::PHINode* phi, Value* again, Value* first = nullptr) {
    phi->addIncoming(first ? first : llvm::Constant::getNullValue(phi->getType()), entry());
    phi->addIncoming(again, rest);
  };
  llvm::IRBuilder<> before(entry()->getTerminator());
  const auto steps_from_last = [&](int64_t steps) {
    return before.CreateAdd(last(), b.getInt64(steps * step_));
  };
  if (leads_in_) {
    // The first run stops where a whole vector of feeds still follows, unless it can end with the row.
    Value* is_whole = before.CreateIsNull(before.CreateAnd(last(), step_ - 1));
    restart(overlap_, b.getInt64(0));
    restart(first_x_, steps_from_last(-3), b.getInt64(-step_));
    restart(begin_, steps_from_last(-1));
    restart(end_, last(), before.CreateSelect(is_whole, last(), steps_from_last(-1)));
  } else {
    restart(overlap_, b.CreateSub(next_x, last()));
    restart(first_x_, last());
    restart(begin_, last());
    restart(end_, last(), last());
  }
  x_->addIncoming(first_x_, start);
  x_->addIncoming(next_x, stepped);
  for (const auto& [phi, next] : carried_) {
    llvm::PHINode* first = llvm::IRBuilder<>(first_x_).CreatePHI(phi->getType(), 2);
    restart(first, next);
    phi->addIncoming(first, start);
    phi->addIncoming(next, stepped);
  }
  b.CreateCondBr(b.CreateICmpSLT(x_, last()), start, done);
  b.SetInsertPoint(done);
  for (const auto& [row, lanes] : totals_)
    b.CreateAlignedStore(b.CreateSExt(b.CreateAddReduce(lanes), b.getInt64Ty()), row, llvm::Align(1));
  b.CreateRetVoid();
}

}  // namespace tilewire::cpu
