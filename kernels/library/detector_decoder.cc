#include "kernels/library/detector_decoder.h"

#include <algorithm>
#include <cmath>

#include "core/base/arithmetic.h"

// Every processor must round alike, and only some have a fused multiply and add.
#pragma STDC FP_CONTRACT OFF

namespace tilewire::library {
namespace {

using enum ops::DetectorLayout;

constexpr int kPiece = TensorReader::kPiece;
constexpr float kLargestClass = 1 << 24;

Box Centred(double x, double y, double width, double height) {
  return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
}

}  // namespace

class DetectorDecoder::Sieve {
 public:
  Sieve(const std::vector<int>& classes, float threshold, Shortlist& shortlist)
      : classes_(classes), threshold_(threshold), shortlist_(shortlist) {}

  bool Passes(float score) const { return score > threshold_; }

  void Offer(float score, int box, int class_id) {
    if (!Passes(score) || (!classes_.empty() && !std::ranges::binary_search(classes_, class_id))) return;
    shortlist_.Offer({score, box, class_id});
  }

  // For a class that the model wrote as a number, which may be none.
  void OfferNumbered(float score, int box, float class_id) {
    if (class_id >= 0 && class_id <= kLargestClass)
      Offer(score, box, static_cast<int>(std::lround(class_id)));
  }

 private:
  const std::vector<int>& classes_;
  const float threshold_;
  Shortlist& shortlist_;
};

void DetectorDecoder::OfferCandidates(float threshold, Shortlist& shortlist) const {
  Sieve sieve(detector_.kept_classes, threshold, shortlist);
  switch (detector_.layout) {
    case kYolov5:
    case kYolox: return ScanYoloRows(sieve);
    case kYolov8: return ScanYoloColumns(sieve);
    case kSsd: return ScanSsd(sieve);
    case kDetr: return ScanDetr(sieve);
    case kYolov10:
    case kSsdTflite:
    case kSsdCaffe: return ScanFinished(sieve);
  }
}

void DetectorDecoder::ScanYoloRows(Sieve& sieve) const {
  const TensorReader rows(tensors_[0]);
  for (int box = 0; box < detector_.boxes; ++box) {
    const int64_t start = int64_t{box} * (5 + detector_.classes);
    const float objectness = rows.At(start + 4);
    if (!sieve.Passes(objectness)) continue;  // Class scores are at most 1.
    const TensorReader::Best best = rows.Highest(start + 5, detector_.classes);
    sieve.Offer(objectness * best.score, box, best.index);
  }
}

void DetectorDecoder::ScanYoloColumns(Sieve& sieve) const {
  const TensorReader columns(tensors_[0]);
  const int boxes = detector_.boxes;
  float scores[kPiece];
  int32_t winners[kPiece];
  for (int start = 0; start < boxes; start += kPiece) {
    const int count = std::min(kPiece, boxes - start);
    columns.HighestAcross(int64_t{4} * boxes + start, count, boxes, detector_.classes, scores, winners);
    for (int i = 0; i < count; ++i) sieve.Offer(scores[i], start + i, winners[i]);
  }
}

void DetectorDecoder::ScanSsd(Sieve& sieve) const {
  const TensorReader scores(tensors_[0]);
  const int classes = detector_.classes;
  const int all = detector_.boxes * classes;
  float piece[kPiece];
  for (int start = 0; start < all; start += kPiece) {
    const int count = std::min(kPiece, all - start);
    scores.Read(start, count, piece);
    for (int i = 0; i < count; ++i) {
      if (!sieve.Passes(piece[i]) || (start + i) % classes == 0) continue;
      sieve.Offer(piece[i], (start + i) / classes, (start + i) % classes);
    }
  }
}

void DetectorDecoder::ScanDetr(Sieve& sieve) const {
  const TensorReader logits(tensors_[0]);
  const int classes = detector_.classes;
  for (int box = 0; box < detector_.boxes; ++box) {
    const int64_t start = int64_t{box} * (classes + 1);
    const TensorReader::Best best = logits.Highest(start, classes);
    // A query that cannot weigh its class against "no object" says nothing.
    if (!std::isfinite(best.score) || !std::isfinite(logits.At(start + classes))) continue;
    sieve.Offer(static_cast<float>(1 / logits.SoftmaxSum(start, classes + 1, best.score)), box, best.index);
  }
}

void DetectorDecoder::ScanFinished(Sieve& sieve) const {
  const TensorReader first(tensors_[0]);
  const bool counted = tensors_.size() == 4;
  const double count = counted ? double{TensorReader(tensors_[3]).At(0)} : detector_.boxes;
  for (int box = 0; box < detector_.boxes && box < count; ++box) {
    const int64_t row = box;
    if (detector_.layout == kSsdTflite) {
      sieve.OfferNumbered(TensorReader(tensors_[2]).At(row), box, TensorReader(tensors_[1]).At(row));
    } else if (detector_.layout == kYolov10) {
      sieve.OfferNumbered(first.At(6 * row + 4), box, first.At(6 * row + 5));
    } else if (first.At(7 * row) == 0) {
      sieve.OfferNumbered(first.At(7 * row + 2), box, first.At(7 * row + 1));
    } else if (first.At(7 * row) < 0) {
      break;  // It marks the end, and what follows is stale.
    }
  }
}

Box DetectorDecoder::BoxOf(int box) const {
  const Box stored = StoredBox(box);
  if (!detector_.fractions) return stored;
  return {stored.left * width_, stored.top * height_, stored.right * width_, stored.bottom * height_};
}

Box DetectorDecoder::StoredBox(int64_t box) const {
  const ops::DetectorLayout layout = detector_.layout;
  const TensorReader tensor(tensors_[layout == kSsd || layout == kDetr ? 1 : 0]);
  float n[4] = {};
  switch (layout) {
    case kYolov5:
    case kYolox: tensor.Read(box * (5 + detector_.classes), 4, n); break;
    case kYolov8:
      for (int64_t i = 0; i < 4; ++i) n[i] = tensor.At(i * detector_.boxes + box);
      break;
    case kYolov10: tensor.Read(box * 6, 4, n); break;
    case kSsdCaffe: tensor.Read(box * 7 + 3, 4, n); break;
    case kSsd:
    case kSsdTflite:
    case kDetr: tensor.Read(box * 4, 4, n); break;
  }
  if (layout == kYolox) return YoloxBox(box, n);
  if (layout == kSsdTflite) return {n[1], n[0], n[3], n[2]};
  if (layout == kYolov5 || layout == kYolov8 || layout == kDetr) return Centred(n[0], n[1], n[2], n[3]);
  return {n[0], n[1], n[2], n[3]};
}

// Verification saw that the grids have a cell for each box.
Box DetectorDecoder::YoloxBox(int64_t box, const float* numbers) const {
  for (int stride = ops::kYoloxFirstStride;; stride *= 2) {
    const int64_t columns = CeilDiv(width_, stride);
    const int64_t row = box / columns;
    if (const int64_t rows = CeilDiv(height_, stride); row >= rows) {
      box -= rows * columns;
      continue;
    }
    return Centred((numbers[0] + static_cast<double>(box % columns)) * stride,
                   (numbers[1] + static_cast<double>(row)) * stride, std::exp(double{numbers[2]}) * stride,
                   std::exp(double{numbers[3]}) * stride);
  }
}

}  // namespace tilewire::library
