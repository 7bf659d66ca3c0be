// Reads candidates and their boxes from a detector's tensors, in each layout.
#pragma once

#include <span>

#include "kernels/library/shortlist.h"
#include "kernels/library/tensor_reader.h"
#include "kernels/ops/detector_layouts.h"

namespace tilewire::library {

struct Box {
  double left;
  double top;
  double right;
  double bottom;
};

// For one frame. Borrows its arguments.
class DetectorDecoder {
 public:
  // `width` and `height` are those of the model's input.
  DetectorDecoder(const ops::Detector& detector, int width, int height,
                  std::span<const ConstImageView> tensors)
      : detector_(detector), width_(width), height_(height), tensors_(tensors) {}

  // Offers those of a kept class whose score is above `threshold`.
  void OfferCandidates(float threshold, Shortlist& shortlist) const;

  // In the pixels of the model's input. It may hold any numbers.
  Box BoxOf(int box) const;

 private:
  class Sieve;

  void ScanYoloRows(Sieve& sieve) const;
  void ScanYoloColumns(Sieve& sieve) const;
  void ScanSsd(Sieve& sieve) const;
  void ScanDetr(Sieve& sieve) const;
  void ScanFinished(Sieve& sieve) const;

  Box StoredBox(int64_t box) const;
  Box YoloxBox(int64_t box, const float* numbers) const;

  const ops::Detector& detector_;
  const int width_;
  const int height_;
  const std::span<const ConstImageView> tensors_;
};

}  // namespace tilewire::library
