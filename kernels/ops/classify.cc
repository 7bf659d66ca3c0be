// The best classes of a classifier's scores.
#include <algorithm>

#include "core/data/detections.h"
#include "kernels/ops/class_names.h"
#include "kernels/ops/contract.h"
#include "kernels/ops/model_results.h"

namespace tilewire::ops {
namespace {

constexpr int kMostRanks = 10'000;
constexpr double kScoreNs = 10;
constexpr double kLargest = 1e30;

void InferClasses(Signature& signature) {
  const ValueSpec& scores = signature.inputs[0];
  signature.outputs = {DetectionsSpec(IntOf(signature.params, "top_k"))};
  if (std::ranges::count_if(scores.shape, [](int side) { return side > 1; }) <= 1) {
    return CheckClassCount(signature, ElementCount(scores));
  }
  signature.faults.push_back({"scores", "one score for each class, as in 1x1000", ToString(scores),
                              "connect a classifier's output, or use dl_detect or dl_segment"});
}

}  // namespace

std::vector<OpDef> ClassifyOps() {
  return {{.name = "dl_classify",
           .doc =
               "The `top_k` classes with the highest scores, best first, as detections with empty boxes. Of "
               "equal scores, the lower class comes first. A score is multiplied by `scale` and then "
               "activated, in f64. One that is not finite is left out, also from softmax's sum.",
           .inputs = {NumbersPort("scores")},
           .outputs = {DetectionsPort("classes")},
           .params = {IntParam("top_k", 5, {1, kMostRanks}, "The most classes to give."),
                      ChoiceParam("activation", {"softmax", "sigmoid", "none"},
                                  "Use `none` if the model already gives probabilities."),
                      RealParam("scale", 1, 1e-30, kLargest, "For integer scores, such as 1 / 256 for u8."),
                      Derived(RealParam("threshold", 0, -kLargest, kLargest,
                                        "If given, only activated scores above it are kept.")),
                      LabelsParam(), ClassNamesParam()},
           .infer = InferClasses,
           .library = [](const Signature& signature) {
             return ir::LibraryShape{.typical_ns =
                                         kScoreNs * static_cast<double>(ElementCount(signature.inputs[0]))};
           }}};
}

}  // namespace tilewire::ops
