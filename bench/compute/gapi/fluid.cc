// The pipelines that G-API's Fluid kernels can express. They have no directional suppression, no pyramids and
// no NV12. The driver builds this file against conda-forge's OpenCV, since Debian's has no G-API.
#include <cmath>
#include <map>
#include <opencv2/gapi.hpp>
#include <opencv2/gapi/core.hpp>
#include <opencv2/gapi/fluid/core.hpp>
#include <opencv2/gapi/fluid/gfluidkernel.hpp>
#include <opencv2/gapi/fluid/imgproc.hpp>
#include <opencv2/gapi/imgproc.hpp>
#include <opencv2/imgproc.hpp>

#include "bench/compute/turns.h"

namespace tilewire::bench {
namespace {

namespace g = cv::gapi;
using cv::GMat;
using Inputs = std::vector<GMat>;
using Graphs = std::map<std::string, std::function<GMat(const Inputs&)>>;
using Gradient = std::function<std::tuple<GMat, GMat>(const GMat& input, int depth)>;

constexpr int kBorder = cv::BORDER_REPLICATE;
constexpr int kEdgeThreshold = 100;
const cv::Mat kSquare = cv::Mat::ones(3, 3, CV_8U);

cv::GScalar Scalar(int value) { return cv::GScalar(cv::Scalar(value)); }
GMat Blur(const GMat& image) { return g::gaussianBlur(image, {3, 3}, 0, 0, kBorder); }
// Their default border never wins, so it gives the same pixels as replicating.
GMat Erode(const GMat& image) { return g::erode(image, kSquare); }
GMat Dilate(const GMat& image) { return g::dilate(image, kSquare); }
GMat Square(const GMat& image) { return g::mul(image, image); }

GMat Separable(const GMat& image, int depth, const cv::Matx13f& across, const cv::Matx13f& down) {
  return g::sepFilter(image, depth, cv::Mat(across), cv::Mat(down), {-1, -1}, {}, kBorder);
}

// Each way to mark the pixels of a u8 image that are above `limit`.
std::map<std::string, std::function<GMat(const GMat&)>> Cuts(int limit) {
  return {{"threshold",
           [=](const GMat& a) { return g::threshold(a, Scalar(limit), Scalar(255), cv::THRESH_BINARY); }},
          {"cmpGT", [=](const GMat& a) { return g::cmpGT(a, Scalar(limit)); }},
          {"inRange", [=](const GMat& a) { return g::inRange(a, Scalar(limit + 1), Scalar(255)); }}};
}

void AddEdges(const std::string& calls, const Gradient& gradient, Graphs& graphs) {
  const int limit = kEdgeThreshold * (kEdgeThreshold + 1);
  for (const int depth : {CV_16S, CV_32F}) {
    const std::string start = calls + " to " + cv::depthToString(depth) + ", mul ×2, add, ";
    const auto squares = [=](const Inputs& in) {
      const auto [gx, gy] = gradient(in[0], depth);
      return Square(gx) + Square(gy);
    };
    graphs[start + "cmpGT"] = [=](const Inputs& in) { return g::cmpGT(squares(in), Scalar(limit)); };
    // The sums are whole numbers, so arithmetic can compare them too.
    graphs[start + "subC, mulC"] = [=](const Inputs& in) {
      return g::mulC(g::subC(squares(in), Scalar(limit), CV_8U), Scalar(255));
    };
  }
}

Graphs SobelEdges() {
  Graphs graphs;
  const auto blurred = [](const GMat& rgb) {
    return Blur(g::RGB2Gray(rgb, 54 / 256.F, 183 / 256.F, 19 / 256.F));
  };
  AddEdges(
      "RGB2Gray, gaussianBlur, SobelXY",
      [=](const GMat& rgb, int depth) { return g::SobelXY(blurred(rgb), depth, 1, 3, 1, 0, kBorder); },
      graphs);
  return graphs;
}

Graphs PrewittEdges() {
  Graphs graphs;
  AddEdges(
      "sepFilter ×2",
      [](const GMat& gray, int depth) {
        return std::tuple(Separable(gray, depth, {-1, 0, 1}, {1, 1, 1}),
                          Separable(gray, depth, {1, 1, 1}, {-1, 0, 1}));
      },
      graphs);
  return graphs;
}

Graphs UnsharpMask() {
  cv::Matx33f kernel = cv::Matx31f(1, 2, 1) * cv::Matx13f(1, 2, 1) * (-1.5 / 16);
  kernel(1, 1) += 2.5;
  return {{"gaussianBlur, addWeighted",
           [](const Inputs& in) { return g::addWeighted(in[0], 2.5, Blur(in[0]), -1.5, 0); }},
          {"filter2D",
           [=](const Inputs& in) { return g::filter2D(in[0], -1, cv::Mat(kernel), {-1, -1}, {}, kBorder); }}};
}

Graphs Morphology() {
  Graphs graphs;
  for (const auto& [name, cut] : Cuts(127)) {
    graphs[name + ", erode, dilate ×2, erode"] = [=](const Inputs& in) {
      return Erode(Dilate(Dilate(Erode(cut(in[0])))));
    };
  }
  return graphs;
}

Graphs MotionMask() {
  Graphs graphs;
  for (const auto& [name, cut] : Cuts(20)) {
    graphs["gaussianBlur ×2, absDiff, " + name + ", erode, dilate"] = [=](const Inputs& in) {
      return Dilate(Erode(cut(g::absDiff(Blur(in[0]), Blur(in[1])))));
    };
  }
  return graphs;
}

Graphs HarrisResponse() {
  return {{"SobelXY, mul ×3, sepFilter ×3, seven pointwise kernels", [](const Inputs& in) {
             const auto [gx, gy] = g::SobelXY(in[0], CV_32F, 1, 3, 1.0 / (255 * 3 * 4), 0, kBorder);
             const auto block = [](const GMat& term) {
               return Separable(term, CV_32F, {1, 1, 1}, {1, 1, 1});
             };
             const GMat a = block(Square(gx));
             const GMat b = block(Square(gy));
             const GMat trace = a + b;
             return g::mul(a, b) - Square(block(g::mul(gx, gy))) - g::mul(trace, trace, 0.04);
           }}};
}

Graphs RawToRgb() {
  return {{"BayerGR2RGB, split3, LUT ×3, merge3", [](const Inputs& in) {
             const auto toned = [](const GMat& channel, double gain) {
               cv::Mat_<uint8_t> table(1, 256);
               for (int i = 0; i < 256; ++i)
                 table(i) = cv::saturate_cast<uint8_t>(
                     255 * std::pow(gain * std::max(0, i - 16) / (255 - 16), 1 / 2.2));
               return g::LUT(channel, table);
             };
             const auto [red, green, blue] = g::split3(g::BayerGR2RGB(in[0]));
             return g::merge3(toned(red, 2), toned(green, 1), toned(blue, 1.5));
           }}};
}

struct Pipeline {
  Graphs (*graphs)();
  int input_type = CV_8UC1;
  int output_type = CV_8UC1;
  int inputs = 1;
};

// With no other kernels on offer, a graph that Fluid cannot run is an error.
cv::GCompileArgs FluidOn(const Heat& heat) {
  auto args =
      cv::compile_args(g::use_only{g::combine(g::core::fluid::kernels(), g::imgproc::fluid::kernels())});
  if (heat.threads == 1) return args;
  cv::GFluidParallelOutputRois bands;
  const int rows = heat.height / heat.threads;
  for (int i = 0; i < heat.threads; ++i)
    bands.parallel_rois.push_back({{cv::Rect(0, i * rows, heat.width, rows)}});
  const cv::GFluidParallelFor on_threads{[](size_t count, const std::function<void(size_t)>& band) {
    cv::parallel_for_({0, static_cast<int>(count)}, [&](const cv::Range& range) {
      for (int i = range.start; i < range.end; ++i) band(i);
    });
  }};
  args.emplace_back(bands);
  args.emplace_back(on_threads);
  return args;
}

std::vector<Variant> Prepare(const Heat& heat) {
  static const std::map<std::string, Pipeline> kPipelines = {
      {"sobel_edges", {SobelEdges, CV_8UC3}},
      {"prewitt_edges", {PrewittEdges}},
      {"unsharp_mask", {UnsharpMask}},
      {"morphology", {Morphology}},
      {"motion_mask", {.graphs = MotionMask, .inputs = 2}},
      {"harris_response", {HarrisResponse, CV_8UC1, CV_32FC1}},
      {"raw_to_rgb", {RawToRgb, CV_8UC1, CV_8UC3}}};
  if (!kPipelines.contains(heat.pipeline)) return {};
  const Pipeline& pipeline = kPipelines.at(heat.pipeline);
  cv::setNumThreads(heat.threads);
  const cv::Size size(heat.width, heat.height);
  const cv::GMatDesc input(CV_MAT_DEPTH(pipeline.input_type), CV_MAT_CN(pipeline.input_type), size);
  std::vector<Variant> variants;
  for (const auto& [name, build] : pipeline.graphs()) {
    const Inputs inputs(pipeline.inputs);
    cv::GCompiled compiled = cv::GComputation(inputs, {build(inputs)})
                                 .compile(cv::GMetaArgs(pipeline.inputs, cv::GMetaArg(input)), FluidOn(heat));
    variants.push_back(
        {name, [=, output = cv::Mat(size, pipeline.output_type, heat.output)](const std::byte* data) mutable {
           cv::GRunArgs frames;
           for (int i = 0; i < pipeline.inputs; ++i) {
             const cv::Mat frame(size, pipeline.input_type, const_cast<std::byte*>(data));
             frames.emplace_back(frame);
             data += frame.total() * frame.elemSize();
           }
           compiled(std::move(frames), cv::gout(output));
         }});
  }
  return variants;
}

}  // namespace
}  // namespace tilewire::bench

int main(int argc, char** argv) {
  return argc == 2 ? tilewire::bench::TakeTurns(std::stoi(argv[1]), CV_VERSION, tilewire::bench::Prepare) : 2;
}
