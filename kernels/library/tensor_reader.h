#pragma once

#include <cstdint>

#include "core/data/image.h"

namespace tilewire::library {

// Reads a tensor of any format as f32. Elements count with the last dimension fastest. Borrows the carrier.
class TensorReader {
 public:
  static constexpr int kPiece = 1024;  // A length that suits an array on the stack.

  explicit TensorReader(const ConstImageView& carrier);

  void Read(int64_t first, int count, float* numbers) const;

  float At(int64_t index) const {
    float number = 0;
    Read(index, 1, &number);
    return number;
  }

  struct Best {
    float score;
    int index;
  };

  // The first of the highest, counted from `first`. NaN never wins: if all are, the score is -infinity.
  Best Highest(int64_t first, int count) const;

  // For `count` elements from `first`, up to kPiece: the highest of that element and of those `step` apart
  // after it, `layers` in all, and which of them it is.
  void HighestAcross(int64_t first, int count, int64_t step, int layers, float* scores,
                     int32_t* winners) const;

  // The sum of exp(scale * (element - highest)) over those that are finite.
  double SoftmaxSum(int64_t first, int count, float highest, double scale = 1) const;

 private:
  BasicPlane<const std::byte> plane_;
  uint32_t width_;
  SampleType sample_;
};

}  // namespace tilewire::library
