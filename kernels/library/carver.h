#pragma once

#include <cstddef>
#include <cstdint>

#include "core/base/arithmetic.h"
#include "kernels/passes/backend.h"

namespace tilewire::library {

// Cuts arrays out of scratch, each on its own cache lines. Without scratch, it only adds up their sizes.
class Carver {
 public:
  explicit Carver(std::byte* scratch = nullptr) : scratch_(scratch) {}

  template <typename T>
  T* Take(size_t count) {
    T* const array = scratch_ == nullptr ? nullptr : reinterpret_cast<T*>(scratch_ + bytes_);
    bytes_ += RoundUp(static_cast<int64_t>(count * sizeof(T)), kScratchAlignment);
    return array;
  }
  size_t bytes() const { return bytes_; }

 private:
  std::byte* scratch_;
  size_t bytes_ = 0;
};

// What the constructor of `Arrays` takes from the carver that is its last argument.
template <typename Arrays, typename... Sizes>
size_t CarvedBytes(const Sizes&... sizes) {
  Carver carver;
  const Arrays arrays(sizes..., carver);
  return carver.bytes();
}

}  // namespace tilewire::library
