// dl_detect: ranks the candidates, suppresses overlaps, and maps the boxes to the picture.
#include <algorithm>
#include <bit>
#include <cmath>

#include "core/base/status_macros.h"
#include "kernels/library/carver.h"
#include "kernels/library/detector_decoder.h"
#include "kernels/library/library.h"
#include "kernels/ops/class_names.h"
#include "kernels/ops/fit.h"
#include "kernels/ops/model_results.h"

// Every processor must round alike, and only some have a fused multiply and add.
#pragma STDC FP_CONTRACT OFF

namespace tilewire::library {
namespace {

struct Kept {
  Box box;  // As the model gave it.
  int32_t class_id;
};

struct Scratch {
  Scratch(int candidates, int capacity, Carver& carver)
      : ranking(carver.Take<Candidate>(Shortlist::Room(candidates))),
        kept(carver.Take<Kept>(capacity)),
        results(carver.Take<Detection>(capacity)) {}

  Candidate* ranking;
  Kept* kept;
  Detection* results;
};

double Area(const Box& box) { return (box.right - box.left) * (box.bottom - box.top); }

bool Overlaps(const Box& a, const Box& b, double most_iou) {
  const double width = std::min(a.right, b.right) - std::max(a.left, b.left);
  const double height = std::min(a.bottom, b.bottom) - std::max(a.top, b.top);
  return width > 0 && height > 0 && width * height > most_iou * (Area(a) + Area(b) - width * height);
}

float InPicture(const ops::AxisFit& axis, double position) {
  return static_cast<float>(std::clamp(axis.ToSource(position), 0.0, static_cast<double>(axis.source)));
}

class DetectBoxes final : public Executable {
 public:
  DetectBoxes(const ir::LibraryCall& call, ops::Detector detector)
      : detector_(std::move(detector)),
        width_(call.Int("width")),
        height_(call.Int("height")),
        candidates_(static_cast<int>(
            std::min<int64_t>(ops::kMostSuppressionCandidates, ElementCount(call.inputs[0])))),
        capacity_(call.Int("capacity")),
        placement_(ops::Place(call.params, ops::SourceOf(call.params), width_, height_)),
        names_(ops::ClassNames(call.params)) {}

  size_t ScratchBytes() const override { return CarvedBytes<Scratch>(candidates_, capacity_); }

  void Run(const FrameArgs& frame, RowRange, std::span<std::byte> memory) const override {
    const auto threshold = static_cast<float>(std::bit_cast<double>(frame.scalars[0]));
    const auto most_iou = std::bit_cast<double>(frame.scalars[1]);
    Carver carver(memory.data());
    const Scratch scratch(candidates_, capacity_, carver);
    const DetectorDecoder decoder(detector_, width_, height_, frame.inputs);
    Shortlist shortlist(scratch.ranking, candidates_);
    decoder.OfferCandidates(threshold, shortlist);

    size_t count = 0;
    for (const Candidate& candidate : shortlist.Ranked()) {
      const Box box = decoder.BoxOf(candidate.box);
      if (!std::isfinite(Area(box))) continue;
      const float x = InPicture(placement_.x, box.left);
      const float y = InPicture(placement_.y, box.top);
      const float width = InPicture(placement_.x, box.right) - x;
      const float height = InPicture(placement_.y, box.bottom) - y;
      if (width <= 0 || height <= 0) continue;
      const auto hides = [&](const Kept& kept) {
        return (detector_.across_classes || kept.class_id == candidate.class_id) &&
               Overlaps(kept.box, box, most_iou);
      };
      if (detector_.suppress && std::any_of(scratch.kept, scratch.kept + count, hides)) continue;
      scratch.kept[count] = {box, candidate.class_id};
      Detection& result = scratch.results[count] = candidate.Labelled(names_);
      std::tie(result.x, result.y, result.width, result.height) = std::tie(x, y, width, height);
      if (++count == capacity_) break;
    }
    WriteDetections({scratch.results, count}, frame.outputs[0]);
  }

 private:
  const ops::Detector detector_;
  const int width_;
  const int height_;
  const int candidates_;
  const int capacity_;
  const ops::Placement placement_;
  const std::vector<std::string> names_;
};

}  // namespace

Made MakeDetectBoxes(const ir::LibraryCall& call) {
  std::vector<ops::OpFault> faults;
  ops::Detector detector = ops::DescribeDetector(call.inputs, call.params, faults);
  TW_CHECK(faults.empty());
  return std::make_unique<DetectBoxes>(call, std::move(detector));
}

}  // namespace tilewire::library
