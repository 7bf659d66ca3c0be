#include "kernels/cpu/lazy_executable.h"

#include <atomic>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "core/base/cpu_time.h"

namespace tilewire::cpu {
namespace {

using Compile = std::function<absl::StatusOr<std::unique_ptr<Executable>>()>;

// The caller's scratch was sized before there was any code to ask.
std::span<std::byte> OwnScratch(size_t bytes) {
  thread_local std::vector<std::byte> memory;
  memory.resize(std::max(memory.size(), bytes + kScratchAlignment));
  return {memory.data() + (-reinterpret_cast<uintptr_t>(memory.data()) % kScratchAlignment), bytes};
}

class LazyExecutable : public Executable {
 public:
  LazyExecutable(std::unique_ptr<Executable> slow, std::chrono::nanoseconds patience, Compile compile)
      : slow_(std::move(slow)), compile_(std::move(compile)), patience_ns_(patience.count()) {}

  size_t ScratchBytes() const override { return slow_->ScratchBytes(); }

  void Run(const FrameArgs& frame, RowRange steps, std::span<std::byte> scratch) const override {
    if (compiled_) return fast_->Run(frame, steps, OwnScratch(fast_->ScratchBytes()));
    if (patience_ns_ <= 0)
      std::call_once(started_, [this] { compiler_ = std::jthread([this] { TakeOver(); }); });
    const std::chrono::nanoseconds before = ThreadTime();
    slow_->Run(frame, steps, scratch);
    patience_ns_ -= (ThreadTime() - before).count();
  }

 private:
  void TakeOver() const {
    if (auto compiled = compile_(); compiled.ok()) fast_ = *std::move(compiled);
    compiled_ = fast_ != nullptr;
  }

  const std::unique_ptr<Executable> slow_;
  const Compile compile_;
  mutable std::atomic<int64_t> patience_ns_;
  mutable std::unique_ptr<Executable> fast_;  // Constant once `compiled_`.
  mutable std::atomic<bool> compiled_ = false;
  mutable std::once_flag started_;
  mutable std::jthread compiler_;  // Last, so that it has ended before the rest is destroyed.
};

}  // namespace

std::unique_ptr<Executable> MakeLazyExecutable(std::unique_ptr<Executable> slow,
                                               std::chrono::nanoseconds patience, Compile compile) {
  return std::make_unique<LazyExecutable>(std::move(slow), patience, std::move(compile));
}

}  // namespace tilewire::cpu
