#include "kernels/library/tensor_reader.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace tilewire::library {
namespace {

constexpr float kNoScore = -std::numeric_limits<float>::infinity();

template <typename Sample>
void Convert(const std::byte* row, size_t first, int count, float* numbers) {
  for (int i = 0; i < count; ++i) {
    Sample sample;
    std::memcpy(&sample, row + (first + i) * sizeof(Sample), sizeof(Sample));
    numbers[i] = static_cast<float>(sample);
  }
}

}  // namespace

TensorReader::TensorReader(const ConstImageView& carrier)
    : plane_(carrier.planes[0]), width_(carrier.spec.width), sample_(Info(carrier.spec.format).sample) {}

void TensorReader::Read(int64_t first, int count, float* numbers) const {
  const std::byte* row = plane_.data + static_cast<uint32_t>(first) / width_ * plane_.stride;
  for (uint32_t x = static_cast<uint32_t>(first) % width_; count > 0; x = 0, row += plane_.stride) {
    const int in_row = std::min(count, static_cast<int>(width_ - x));
    switch (sample_) {
      case SampleType::kU8: Convert<uint8_t>(row, x, in_row, numbers); break;
      case SampleType::kS16: Convert<int16_t>(row, x, in_row, numbers); break;
      case SampleType::kU16: Convert<uint16_t>(row, x, in_row, numbers); break;
      case SampleType::kU32: Convert<uint32_t>(row, x, in_row, numbers); break;
      case SampleType::kS32: Convert<int32_t>(row, x, in_row, numbers); break;
      case SampleType::kF32: Convert<float>(row, x, in_row, numbers); break;
    }
    numbers += in_row;
    count -= in_row;
  }
}

TensorReader::Best TensorReader::Highest(int64_t first, int count) const {
  Best best = {kNoScore, 0};
  float piece[kPiece];
  for (int start = 0; start < count; start += kPiece) {
    const int length = std::min(kPiece, count - start);
    Read(first + start, length, piece);
    for (int i = 0; i < length; ++i) {
      if (piece[i] > best.score) best = {piece[i], start + i};
    }
  }
  return best;
}

void TensorReader::HighestAcross(int64_t first, int count, int64_t step, int layers, float* __restrict scores,
                                 int32_t* __restrict winners) const {
  std::fill_n(scores, count, kNoScore);
  std::fill_n(winners, count, 0);
  float piece[kPiece];
  for (int layer = 0; layer < layers; ++layer) {
    Read(first + layer * step, count, piece);
    // Without a branch, so that the compiler makes vectors of it.
    for (int i = 0; i < count; ++i) {
      const int32_t higher = -static_cast<int32_t>(piece[i] > scores[i]);
      winners[i] += (layer - winners[i]) & higher;
      scores[i] = std::max(scores[i], piece[i]);
    }
  }
}

double TensorReader::SoftmaxSum(int64_t first, int count, float highest, double scale) const {
  double sum = 0;
  float piece[kPiece];
  for (int start = 0; start < count; start += kPiece) {
    const int length = std::min(kPiece, count - start);
    Read(first + start, length, piece);
    for (int i = 0; i < length; ++i) {
      if (std::isfinite(piece[i])) sum += std::exp(scale * (double{piece[i]} - highest));
    }
  }
  return sum;
}

}  // namespace tilewire::library
