#include "bench/common/workload.h"

#include <opencv2/imgproc.hpp>

#include "bench/common/mat.h"
#include "core/base/status_macros.h"
#include "core/media/picture.h"
#include "graph/reader.h"
#include "graph/verifier.h"

namespace tilewire::bench {
namespace {

constexpr int kMovePixels = 4;

}  // namespace

absl::StatusOr<graph::Graph> SizedExample(const std::string& example, int width, int height) {
  TW_ASSIGN_OR_RETURN(graph::Graph graph, graph::ReadGraphFile("examples/" + example + ".yaml"));
  for (graph::Input& input : graph.inputs) {
    input.width = width;
    input.height = height;
  }
  return graph;
}

absl::StatusOr<Workload> LoadWorkload(const std::string& example, const std::string& photo, int width,
                                      int height) {
  Workload workload;
  TW_ASSIGN_OR_RETURN(workload.graph, SizedExample(example, width, height));
  TW_ASSIGN_OR_RETURN(workload.verified, graph::Verify(workload.graph));
  for (int value : workload.verified.inputs) {
    const ImageSpec& spec = workload.verified.values[value].spec;
    TW_ASSIGN_OR_RETURN(Image original, media::ReadPicture(photo, spec.format));
    const int left =
        std::min(kMovePixels * static_cast<int>(workload.inputs.size()), original.spec().width - 1);
    const cv::Mat moved = AsMat(original.view()).colRange(left, original.spec().width);
    cv::resize(moved, AsMat(workload.inputs.emplace_back(spec).view()), {width, height}, 0, 0,
               cv::INTER_CUBIC);
  }
  return workload;
}

}  // namespace tilewire::bench
