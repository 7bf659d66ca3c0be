// dl_classify.
#include <cmath>
#include <limits>

#include "kernels/library/carver.h"
#include "kernels/library/library.h"
#include "kernels/library/shortlist.h"
#include "kernels/library/tensor_reader.h"
#include "kernels/ops/class_names.h"

namespace tilewire::library {
namespace {

struct Scratch {
  Scratch(int top_k, Carver& carver)
      : candidates(carver.Take<Candidate>(Shortlist::Room(top_k))), results(carver.Take<Detection>(top_k)) {}

  Candidate* candidates;
  Detection* results;
};

class Classify final : public Executable {
 public:
  explicit Classify(const ir::LibraryCall& call)
      : classes_(static_cast<int>(ElementCount(call.inputs[0]))),
        top_k_(call.Int("top_k")),
        activation_(call.Param<std::string>("activation")),
        scale_(call.Param<double>("scale")),
        threshold_(call.params.contains("threshold") ? call.Param<double>("threshold")
                                                     : -std::numeric_limits<double>::infinity()),
        names_(ops::ClassNames(call.params)) {}

  size_t ScratchBytes() const override { return CarvedBytes<Scratch>(top_k_); }

  void Run(const FrameArgs& frame, RowRange, std::span<std::byte> memory) const override {
    Carver carver(memory.data());
    const Scratch scratch(top_k_, carver);
    const TensorReader scores(frame.inputs[0]);
    Shortlist shortlist(scratch.candidates, top_k_);
    for (int i = 0; i < classes_; ++i) shortlist.Offer({scores.At(i), 0, i});
    const std::span<const Candidate> ranked = shortlist.Ranked();

    const bool softmax = activation_ == "softmax" && !ranked.empty();
    const double sum = softmax ? scores.SoftmaxSum(0, classes_, ranked[0].score, scale_) : 1;
    size_t count = 0;
    for (Candidate candidate : ranked) {
      double score = scale_ * candidate.score;
      if (softmax) score = std::exp(scale_ * (double{candidate.score} - ranked[0].score)) / sum;
      if (activation_ == "sigmoid") score = 1 / (1 + std::exp(-score));
      candidate.score = static_cast<float>(score);
      if (std::isfinite(candidate.score) && candidate.score > threshold_) {
        scratch.results[count++] = candidate.Labelled(names_);
      }
    }
    WriteDetections({scratch.results, count}, frame.outputs[0]);
  }

 private:
  const int classes_;
  const int top_k_;
  const std::string activation_;
  const double scale_;
  const double threshold_;
  const std::vector<std::string> names_;
};

}  // namespace

Made MakeClassify(const ir::LibraryCall& call) { return std::make_unique<Classify>(call); }

}  // namespace tilewire::library
