#include <cmath>
#include <limits>
#include <opencv2/imgproc.hpp>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "graph/verifier.h"
#include "gtest/gtest.h"
#include "hwy/targets.h"
#include "tests/ops/flow_oracles.h"
#include "tests/ops/harness.h"
#include "tests/testing/random.h"
#include "tests/testing/random_image.h"
#include "tests/testing/reference.h"

namespace tilewire::test {
namespace {

using enum Format;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();

// Internal ops too.
absl::StatusOr<graph::VerifiedGraph> VerifyOne(const std::string& op, const std::vector<Image>& inputs,
                                               const std::string& params) {
  graph::Graph graph;
  graph::Node& node = graph.nodes.emplace_back(graph::Node{.op = op, .params = ParseParams(params)});
  for (const Image& image : inputs) {
    const auto [format, width, height, colour] = image.spec();
    node.inputs.push_back(absl::StrCat("in", node.inputs.size()));
    graph.inputs.push_back(
        {.name = node.inputs.back(), .format = Name(format), .width = width, .height = height});
  }
  for (const ops::PortDef& port : ops::FindAnyOp(op)->outputs) node.outputs.push_back(port.name);
  graph.outputs = node.outputs;
  return graph::Verify(graph, {.expanded = true});
}

std::vector<Image> Flow(const std::vector<Image>& frames, const std::string& params = "",
                        int band_steps = 0) {
  return RunOnCpu(VerifyOne("simple_flow", frames, params).value(), frames, band_steps);
}

// The tolerance is 0, on every vector unit and in any bands.
void ExpectFormula(const std::string& op, const std::vector<Image>& inputs, const std::string& params) {
  SCOPED_TRACE(absl::StrCat(op, " {", params, "} on ", ToString(inputs[0].spec())));
  const graph::VerifiedGraph graph = VerifyOne(op, inputs, params).value();
  const std::vector<Image> want = FlowOracles().at(op)({inputs, ParseParams(params)});
  int band_steps = 0;
  for (int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    const std::vector<Image> got = RunOnCpu(graph, inputs, band_steps++);
    for (size_t port = 0; port < want.size(); ++port) {
      EXPECT_TRUE(SameImage(got[port].view(), want[port].view()))
          << hwy::TargetName(target) << ", port " << port;
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

class FlowStepTest : public ::testing::TestWithParam<std::pair<int, int>> {
 protected:
  Image Frame() { return RandomImage({kRgbx, width_, height_}, random_.Between(0, 1000)); }

  // With `wild`, some values are what a peer could scribble.
  Image Reals(int most, bool wild, int shrink = 1) {
    return DrawReals((width_ + shrink - 1) / shrink, (height_ + shrink - 1) / shrink, [&](int, int) {
      if (wild && random_.OneIn(20)) return random_.Pick<float>({kNan, kInfinity, -kInfinity, 3e9, -1e30});
      return static_cast<float>(random_.Between(-64 * most, 64 * most)) / 64;
    });
  }

  Image Weights() {
    return DrawReals(width_, height_,
                     [&](int, int) { return random_.Pick<float>({0, 0, 0.001, 1, 37.5, 9e4}); });
  }

  const int width_ = GetParam().first;
  const int height_ = GetParam().second;
  Random random_{7};
};

TEST_P(FlowStepTest, Halve) { ExpectFormula("flow_halve", {Frame()}, ""); }

TEST_P(FlowStepTest, Search) {
  const Image irregular =
      Draw({kU8, (width_ + 1) / 2, (height_ + 1) / 2}, [&](int, int) { return random_.OneIn(9); });
  const std::string sigmas = ", sigma_dist: 4.1, sigma_color: 60";
  const Image frame = Frame();
  ExpectFormula("flow_search", {frame, Frame(), Reals(2, true, 2), Reals(2, true, 2), irregular},
                "averaging_block_size: 2, max_flow: 4, spacing: 4" + sigmas);
  ExpectFormula("flow_search", {frame, frame, Reals(1, false, 2), Reals(1, false, 2), irregular},
                "averaging_block_size: 1, max_flow: 2, spacing: 2" + sigmas);
  ExpectFormula("flow_search", {frame, Frame()}, "averaging_block_size: 0, max_flow: 1, spacing: 1" + sigmas);
}

TEST_P(FlowStepTest, Occlusion) {
  for (int spacing : {1, 2, 4}) {
    ExpectFormula("flow_occlusion",
                  {Reals(2, true), Reals(2, true), Weights(), Reals(2, true), Reals(2, true), Weights()},
                  absl::StrCat("occ_thr: 4.5, spacing: ", spacing));
  }
}

TEST_P(FlowStepTest, Smooth) {
  for (const char* params : {"radius: 2, stride: 1, sigma_dist: 55, sigma_color: 25.5",
                             "radius: 3, stride: 5, sigma_dist: 4, sigma_color: 90",
                             "radius: 0, stride: 1, sigma_dist: 0.1, sigma_color: 0.1"}) {
    ExpectFormula("flow_smooth", {Frame(), Reals(9, false), Reals(9, false), Weights()}, params);
  }
}

TEST_P(FlowStepTest, Irregularity) {
  ExpectFormula("flow_irregularity", {Reals(2, false), Reals(2, false)},
                "averaging_block_size: 2, speed_up_thr: 3.5");
  ExpectFormula("flow_irregularity", {Reals(2, true), Reals(2, true)},
                "averaging_block_size: 1, speed_up_thr: 3");
}

TEST_P(FlowStepTest, ToColor) {
  ExpectFormula("flow_to_color", {Reals(9, true), Reals(9, true)}, "max_flow: 7.5");
}

INSTANTIATE_TEST_SUITE_P(Sizes, FlowStepTest,
                         ::testing::Values(std::pair{1, 1}, std::pair{2, 9}, std::pair{17, 2},
                                           std::pair{45, 19}));

TEST(FlowTest, TheLargestCostsDoNotOverflow) {
  const Image black({kRgbx, 3, 3});
  Image white = black;
  std::ranges::fill(white.bytes().subspan(4), std::byte{255});
  for (const std::vector<Image>& frames : {std::vector{black, white}, std::vector{white, black}}) {
    for (const char* radii :
         {"averaging_block_size: 6, max_flow: 9", "averaging_block_size: 1, max_flow: 32"}) {
      ExpectFormula("flow_search", frames,
                    absl::StrCat(radii, ", spacing: 2, sigma_dist: 1e6, sigma_color: 1e6"));
    }
  }
}

TEST(FlowTest, TheWheelHasItsSixColoursAndAWhiteCentre) {
  const auto colour = [](double degrees, double speed) {
    const double angle = degrees * CV_PI / 180;
    const std::vector<Image> flow = {DrawReals(1, 1, [=](int, int) { return speed * std::cos(angle); }),
                                     DrawReals(1, 1, [=](int, int) { return speed * std::sin(angle); })};
    const Image picture = RunOnCpu(VerifyOne("flow_to_color", flow, "").value(), flow)[0];
    return std::vector{int(picture.bytes()[0]), int(picture.bytes()[1]), int(picture.bytes()[2])};
  };
  EXPECT_THAT(colour(0, 0), ElementsAre(255, 255, 255));
  EXPECT_THAT(colour(0, 2), ElementsAre(255, 204, 204));
  EXPECT_THAT(colour(0, 10), ElementsAre(255, 0, 0));
  EXPECT_THAT(colour(60, 10), ElementsAre(255, 255, 0));
  EXPECT_THAT(colour(120, 99), ElementsAre(0, 255, 0));
  EXPECT_THAT(colour(180, 10), ElementsAre(0, 255, 255));
  EXPECT_THAT(colour(240, 10), ElementsAre(0, 0, 255));
  EXPECT_THAT(colour(300, 10), ElementsAre(255, 0, 255));
  EXPECT_THAT(colour(0, kNan), ElementsAre(0, 0, 0));
}

// A texture with detail at several scales, seen through `map`, which takes its pixels to those of the frame.
cv::Mat Texture(const cv::Matx23d& map, const cv::Scalar& tint = cv::Scalar::all(128)) {
  cv::RNG random(3);
  cv::Mat texture(cv::Size(160, 120), CV_32FC3, tint);
  for (int grain : {3, 8, 20}) {
    cv::Mat noise(texture.size() / grain, CV_32FC3);
    random.fill(noise, cv::RNG::UNIFORM, cv::Scalar::all(-25), cv::Scalar::all(25));
    cv::resize(noise, noise, texture.size(), 0, 0, cv::INTER_CUBIC);
    texture += noise;
  }
  cv::Mat frame;
  cv::warpAffine(texture, frame, map, texture.size(), cv::INTER_CUBIC, cv::BORDER_REFLECT);
  frame.convertTo(frame, CV_8U);
  return frame;
}

cv::Matx23d Shift(double x, double y) { return {1, 0, x, 0, 1, y}; }

Image AsImage(const cv::Mat& frame) {
  return Image::CopyOf(
      PackedView({frame.channels() == 1 ? kU8 : kRgb, frame.cols, frame.rows}, frame.ptr<std::byte>()));
}

// The mean end-point error within `area`.
double Error(const std::vector<Image>& flow, const cv::Matx23d& map,
             const cv::Rect& area = {0, 0, 160, 120}) {
  double sum = 0;
  for (int y = area.y; y < area.br().y; ++y) {
    for (int x = area.x; x < area.br().x; ++x) {
      const cv::Vec2d end = map * cv::Vec3d(x, y, 1);
      sum += std::hypot(end[0] - x - RealAt(flow[0], x, y), end[1] - y - RealAt(flow[1], x, y));
    }
  }
  return sum / area.area();
}

TEST(FlowTest, FollowsShiftsRotationAndZoom) {
  const Image from = AsImage(Texture(Shift(0, 0)));
  const std::pair<cv::Matx23d, double> motions[] = {{Shift(0, 0), 0},
                                                    {Shift(0.4, -1.7), 0.1},
                                                    {Shift(-14, 9), 0.1},
                                                    {cv::getRotationMatrix2D({80, 60}, 2, 1), 0.25},
                                                    {cv::getRotationMatrix2D({80, 60}, 0, 1.04), 0.25}};
  for (const auto& [map, tolerance] : motions) {
    EXPECT_LE(Error(Flow({from, AsImage(Texture(map))}), map), tolerance) << map;
  }
}

TEST(FlowTest, KeepsAForegroundApartFromItsBackground) {
  const cv::Rect box(50, 36, 56, 48);
  const cv::Point move(6, -4);
  const cv::Mat object = Texture(Shift(30, 30), {200, 70, 60})(box);
  cv::Mat from = Texture(Shift(0, 0));
  cv::Mat to = Texture(Shift(-2, 1));
  object.copyTo(from(box));
  object.copyTo(to(box + move));
  for (const char* params : {"", "speed_up_thr: 0.25", "layers: 1, max_flow: 8, postprocess_window: 5"}) {
    const std::vector<Image> flow = Flow({AsImage(from), AsImage(to)}, params);
    EXPECT_LE(Error(flow, Shift(move.x, move.y), box), 0.2) << params;
    EXPECT_LE(Error(flow, Shift(-2, 1), {0, box.br().y, 160, 20}), 0.2) << params;
  }
}

TEST(FlowTest, AGreyFrameIsThreeEqualChannels) {
  std::vector<Image> greys;
  std::vector<Image> colours;
  for (cv::Mat frame : {Texture(Shift(0, 0)), Texture(Shift(3, 2))}) {
    cv::extractChannel(frame, frame, 1);
    greys.push_back(AsImage(frame));
    cv::cvtColor(frame, frame, cv::COLOR_GRAY2RGB);
    colours.push_back(AsImage(frame));
  }
  const std::vector<Image> flow = Flow(greys);
  EXPECT_TRUE(flow == Flow(colours));
  EXPECT_LE(Error(flow, Shift(3, 2)), 0.1);
}

TEST(FlowTest, AnySizeGivesFiniteFlowWhateverTheBands) {
  for (const auto& [width, height] : {std::pair{1, 1}, {1, 40}, {40, 1}, {3, 2}, {31, 33}, {67, 63}}) {
    const std::vector<Image> frames = {RandomImage({kRgb, width, height}, 1),
                                       RandomImage({kRgb, width, height}, 2)};
    for (const char* params :
         {"layers: 12", "postprocess_window: 0, upscale_averaging_radius: 64, occ_thr: 0"}) {
      SCOPED_TRACE(absl::StrCat(width, "x", height, " ", params));
      const std::vector<Image> flow = Flow(frames, params);
      EXPECT_TRUE(std::isfinite(Error(flow, Shift(0, 0), {0, 0, width, height})));
      for (int band_steps : {1, 7}) EXPECT_TRUE(flow == Flow(frames, params, band_steps));
    }
  }
}

TEST(FlowTest, OneOutputMayStayUnconnected) {
  const std::vector<Image> frames = {RandomImage({kRgb, 40, 36}, 1), RandomImage({kRgb, 40, 36}, 2)};
  graph::Graph graph = graph::ToGraph(VerifyOne("simple_flow", frames, "").value());
  graph.outputs = graph.nodes[0].outputs = {"flow_x"};
  EXPECT_TRUE(RunOnCpu(graph::Verify(graph).value(), frames)[0] == Flow(frames)[0]);
}

TEST(FlowTest, RefusesBadFramesAndParameters) {
  const Image frame({kRgb, 8, 8});
  const auto fault = [&](const Image& to, const std::string& params) {
    return VerifyOne("simple_flow", {frame, to}, params).status().ToString();
  };
  EXPECT_THAT(fault(Image({kRgb, 8, 9}), ""), HasSubstr("same size"));
  EXPECT_THAT(fault(Image({kU8, 8, 8}), ""), HasSubstr("same format"));
  EXPECT_THAT(fault(frame, "max_flow: 10, averaging_block_size: 6"), HasSubstr("at most 256"));
  for (const std::string param :
       {"layers: 0", "layers: 13", "max_flow: 0", "max_flow: 33", "averaging_block_size: 7", "sigma_dist: 0",
        "sigma_color_fix: -1", "postprocess_window: 65", "upscale_averaging_radius: -1", "occ_thr: -1",
        "speed_up_thr: 1e30"}) {
    EXPECT_THAT(fault(frame, param), HasSubstr(param.substr(0, param.find(':'))));
  }
  const Image guide({kRgbx, 8, 8});
  const Image small({kF32, 3, 4});
  EXPECT_THAT(
      VerifyOne("flow_search", {guide, guide, small, small, Image({kU8, 4, 4})}, "").status().ToString(),
      HasSubstr("half that size"));
}

}  // namespace
}  // namespace tilewire::test
