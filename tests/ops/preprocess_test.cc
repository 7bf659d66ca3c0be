// `dl_preprocess` against OpenCV's calls, and the colour spaces against their standards.
#include <gmock/gmock.h>

#include <opencv2/imgproc.hpp>

#include "absl/strings/str_cat.h"
#include "core/data/colour_space.h"
#include "graph/program.h"
#include "graph/reader.h"
#include "graph/verifier.h"
#include "kernels/ops/fit.h"
#include "tests/ops/harness.h"
#include "tests/ops/pictures.h"
#include "tests/testing/random_image.h"

namespace tilewire::test {
namespace {

using enum Format;
using absl::StrCat;
using ::testing::HasSubstr;

cv::Mat Carrier(const Image& tensor) {
  const ImageSpec& spec = tensor.spec();
  return cv::Mat(spec.height, spec.width, spec.format == kF32 ? CV_32F : CV_8U,
                 const_cast<std::byte*>(tensor.bytes().data()))
      .clone();
}

cv::Mat Preprocessed(const Image& picture, const std::string& params) {
  return Carrier(RunOp("dl_preprocess", {picture}, params)[0]);
}

cv::Mat Interleaved(const Image& picture) {
  cv::Mat merged;
  cv::merge(ChannelsOf(picture), merged);
  return merged;
}

cv::Mat Resized(const cv::Mat& picture, cv::Size size, int interpolation = cv::INTER_LINEAR_EXACT) {
  cv::Mat resized;
  cv::resize(picture, resized, size, 0, 0, interpolation);
  return resized;
}

// By the standards' own equations.
cv::Vec3d ExactRgb(double y, double u, double v, ColourTags tags) {
  const bool limited = tags.range == ColourRange::kLimited;
  const double kr = tags.matrix == ColourMatrix::kBt601 ? 0.299 : 0.2126;
  const double kb = tags.matrix == ColourMatrix::kBt601 ? 0.114 : 0.0722;
  const double luma = limited ? (y - 16) * 255 / 219 : y;
  const double red = luma + 2 * (1 - kr) * (v - 128) * (limited ? 255.0 / 224 : 1);
  const double blue = luma + 2 * (1 - kb) * (u - 128) * (limited ? 255.0 / 224 : 1);
  return {red, (luma - kr * red - kb * blue) / (1 - kr - kb), blue};
}

TEST(ColourSpaceTest, IsWithinOneOfTheStandardsAndKeepsGrey) {
  for (const ColourTags tags : kAllTags) {
    const ColourSpace space(tags);
    const cv::Vec3d origin = ExactRgb(0, 0, 0, tags);
    cv::Matx33d to_rgb;
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) to_rgb(j, i) = (ExactRgb(i == 0, i == 1, i == 2, tags) - origin)[j];
    }
    const cv::Matx33d to_yuv = to_rgb.inv();
    int worst = 0;
    const auto compare = [&](const std::array<int, 3>& got, const cv::Vec3d& exact) {
      for (int i = 0; i < 3; ++i)
        worst = std::max(worst, std::abs(std::clamp(got[i], 0, 255) - cv::saturate_cast<uint8_t>(exact[i])));
    };
    for (int a = 0; a < 256; a += 3) {
      for (int b = 0; b < 256; b += 3) {
        for (int c = 0; c < 256; c += 3) {
          compare(space.ToRgb(a, b, c), ExactRgb(a, b, c, tags));
          compare(space.ToYuv(a, b, c), to_yuv * (cv::Vec3d(a, b, c) - origin));
        }
      }
      const auto [y, u, v] = space.ToYuv(a, a, a);
      EXPECT_TRUE(u == 128 && v == 128);
      EXPECT_THAT(space.ToRgb(y, u, v), testing::Each(space.ToRgb(y, u, v)[0]));
    }
    EXPECT_LE(worst, 1) << ToString(tags);
  }
}

TEST(ColourSpaceTest, ColorConvertFollowsTheInputsTags) {
  for (const ColourTags tags : kAllTags) {
    const Call call = {{RandomImage({kNv12, 70, 12, tags}, 1)}, ParseParams("output_format: rgb")};
    EXPECT_EQ(RunOp("color_convert", call.inputs, "output_format: rgb"), RunOracle("color_convert", call));
    EXPECT_EQ(RunOp("color_convert", call.inputs, "output_format: yuyv")[0].spec().colour, tags);
    EXPECT_EQ(RunOp("copy", call.inputs, ""), call.inputs);
  }
}

TEST(ColourSpaceTest, LimitedBt601IsOpenCvsNv12) {
  Image video = RandomImage(VideoSpec(kNv12, 70, 12), 2);
  cv::Mat packed(18, 70, CV_8U, video.bytes().data());
  cv::max(packed.rowRange(0, 12), 16, packed.rowRange(0, 12));  // OpenCV clips luma below black first.
  cv::Mat want;
  cv::cvtColor(packed, want, cv::COLOR_YUV2RGB_NV12);
  EXPECT_LE(Distance(Interleaved(RunOp("color_convert", {video}, "output_format: rgb")[0]), want), 1);
}

TEST(FitTest, PlacesPicturesAsModelsOwnPipelinesDo) {
  const auto placed = [](ops::Fit fit, int width, int height, int side, int shorter_side = 0) {
    const auto [x, y] = ops::Place(fit, width, height, side, side, shorter_side);
    return std::vector{x.scaled, y.scaled, x.offset, y.offset};
  };
  using testing::ElementsAre;
  EXPECT_THAT(placed(ops::Fit::kLetterbox, 1920, 1080, 640), ElementsAre(640, 360, 0, 140));
  EXPECT_THAT(placed(ops::Fit::kLetterbox, 375, 500, 415), ElementsAre(311, 415, 52, 0));
  EXPECT_THAT(placed(ops::Fit::kLetterboxTopLeft, 500, 334, 416), ElementsAre(416, 277, 0, 0));
  EXPECT_THAT(placed(ops::Fit::kCrop, 640, 480, 224, 235), ElementsAre(313, 235, -44, -6));
  EXPECT_THAT(placed(ops::Fit::kCrop, 480, 640, 224), ElementsAre(224, 298, 0, -37));
  EXPECT_THAT(placed(ops::Fit::kLetterbox, 30'000, 1, 64), ElementsAre(64, 1, 0, 31));
}

TEST(PreprocessTest, FitsAsOpenCvsCallsDo) {
  for (const cv::Size size : {cv::Size(150, 61), cv::Size(37, 90), cv::Size(9, 7), cv::Size(1, 1)}) {
    const Image picture = RandomImage({kRgb, size.width, size.height}, size.width);
    for (int fit = 0; fit < 4; ++fit) {
      const int shorter_side = fit == 3 ? 51 : 0;
      const auto [x, y] =
          ops::Place(static_cast<ops::Fit>(fit), size.width, size.height, 44, 40, shorter_side);
      const cv::Rect placed(x.offset, y.offset, x.scaled, y.scaled);
      const cv::Rect shown = placed & cv::Rect(0, 0, 44, 40);
      const cv::Mat want(40, 44, CV_8UC3, cv::Scalar::all(114));
      Resized(Interleaved(picture), placed.size())(shown - placed.tl()).copyTo(want(shown));
      const std::string params =
          StrCat("width: 44, height: 40, layout: nhwc, output_format: u8, fit: ", ops::FitNames()[fit],
                 ", shorter_side: ", shorter_side);
      EXPECT_LE(Distance(Preprocessed(picture, params).reshape(3), want), 2) << size << " " << params;
    }
  }
}

TEST(PreprocessTest, ACropIsPartOfTheWholeResizedPicture) {
  const Image picture = RandomImage({kU8, 400, 130}, 3);
  for (const char* mode : {"nearest", "bilinear", "area", "bilinear_antialias", "bicubic_antialias"}) {
    const std::string params = StrCat("channels: gray, output_format: u8, interpolation: ", mode);
    const cv::Mat whole = Preprocessed(picture, params + ", width: 46, height: 15");
    const cv::Mat part =
        Preprocessed(picture, params + ", width: 20, height: 11, fit: crop, shorter_side: 15");
    EXPECT_EQ(Distance(part, whole(cv::Rect(13, 2, 20, 11))), 0) << mode;
  }
}

TEST(PreprocessTest, TakesEveryFormatAndFollowsItsTags) {
  int turn = 0;
  for (const Format format : kPictureFormats) {
    const ColourTags tags = IsYuv(format) ? kAllTags[turn++ % 4] : ColourTags{};
    const Image picture = SmoothImage({format, 94, 50, tags});
    std::vector<cv::Mat> channels = ChannelsOf(picture);
    channels.resize(3, channels[0]);
    for (cv::Mat& channel : channels) {
      channel.convertTo(channel, CV_64F);
      channel = Resized(channel, {40, 36}, cv::INTER_LINEAR);
    }
    cv::Mat want;
    cv::merge(channels, want);
    if (IsYuv(format))
      want.forEach<cv::Vec3d>([&](cv::Vec3d& p, const int*) { p = ExactRgb(p[0], p[1], p[2], tags); });
    want.convertTo(want, CV_32F);
    EXPECT_LE(Distance(Preprocessed(picture, "width: 40, height: 36, layout: nhwc").reshape(3), want), 3.5)
        << ToString(picture.spec());
  }
}

TEST(PreprocessTest, OrdersNormalisesAndLaysOutTheSamePixels) {
  const Image picture = RandomImage(VideoSpec(kNv12, 60, 34), 4);
  const std::string shape = "width: 35, height: 33, fit: letterbox, pad_value: 9, ";
  const cv::Mat pixels = Preprocessed(picture, shape + "layout: nhwc, output_format: u8").reshape(3);
  std::vector<cv::Mat> planes;
  cv::split(pixels, planes);
  std::swap(planes[0], planes[2]);
  const float means[] = {103.53F, 116.28F, 123.675F};
  const float scales[] = {0.017F, 2, -0.5F};
  for (int i = 0; i < 3; ++i) {
    planes[i].convertTo(planes[i], CV_32F);
    for (float& value : cv::Mat_<float>(planes[i])) value = (value - means[i]) * scales[i];
  }
  cv::Mat planar;
  cv::Mat interleaved;
  cv::vconcat(planes, planar);
  cv::merge(planes, interleaved);
  const std::string terms = shape + "channels: bgr, mean: [103.53, 116.28, 123.675], scale: [0.017, 2, -0.5]";
  EXPECT_EQ(Distance(Preprocessed(picture, terms), planar), 0);
  EXPECT_EQ(Distance(Preprocessed(picture, terms + ", layout: nhwc").reshape(3), interleaved), 0);
  planar.convertTo(planar, CV_8U);
  EXPECT_LE(Distance(Preprocessed(picture, terms + ", output_format: u8"), planar), 1);
  cv::Mat gray;
  cv::cvtColor(pixels, gray, cv::COLOR_RGB2GRAY);
  EXPECT_LE(Distance(Preprocessed(picture, shape + "channels: gray, output_format: u8"), gray), 1);
}

TEST(PreprocessTest, ABandOfEveryPlaneReadsOnlyItsOwnRows) {
  const Call call = {{Image({kNv12, 1920, 1080})}, ParseParams("width: 640, height: 540")};
  const graph::VerifiedGraph graph = OneNodeGraph("dl_preprocess", call);
  EXPECT_THAT(graph.values[graph.outputs[0]].spec.shape, testing::ElementsAre(1, 3, 540, 640));
  const FusedKernel kernel = graph::BuildProgram(graph).kernel;
  EXPECT_EQ(kernel.steps(), 540);
  EXPECT_THAT(kernel.WrittenRows(0, {10, 20}),
              testing::ElementsAre(RowRange{10, 20}, RowRange{550, 560}, RowRange{1090, 1100}));
  EXPECT_EQ(kernel.InputRows({10, 20})[0], (RowRange{20, 40}));
  EXPECT_EQ(kernel.OutputRows(0, {0, 539}), (RowRange{0, 539}));
  EXPECT_EQ(kernel.OutputRows(0, {0, 540}), (RowRange{0, 1620}));
}

TEST(PreprocessTest, ANodeInTheSameKernelReadsTheTensor) {
  const Image picture = RandomImage({kRgb, 30, 20}, 5);
  for (const char* layout : {"nchw", "nhwc"}) {
    const auto written = graph::ParseGraph(StrCat(
        "{inputs: [{name: a, format: rgb, width: 30, height: 20}], outputs: [t, z], nodes: [{op: copy, "
        "inputs: [t], outputs: [z]}, {op: dl_preprocess, inputs: [a], outputs: [t], params: {width: 17, "
        "height: 9, layout: ",
        layout, "}}]}"));
    const std::vector<Image> outputs = RunOnCpu(graph::Verify(written.value()).value(), {picture}, 4);
    EXPECT_EQ(outputs[0], outputs[1]) << layout;
  }
}

TEST(PreprocessTest, RefusesWhatItCannotDo) {
  const auto fault = [](const ImageSpec& input, const std::string& params) {
    return FaultOf("dl_preprocess", {input}, "width: 8, height: 8, " + params);
  };
  EXPECT_THAT(fault({kRgb, 9, 9}, "mean: [1, 2]"), HasSubstr("one for each of 3 channels"));
  EXPECT_THAT(fault({kRgb, 9, 9}, "shorter_side: 9"), HasSubstr("fit: crop"));
  EXPECT_THAT(fault({kRgb, 9000, 1}, "fit: crop"), HasSubstr("sides up to 32767"));
  EXPECT_THAT(fault({kRgb, 900, 9}, "interpolation: bicubic_antialias"), HasSubstr("at most 40 times"));
  EXPECT_THAT(FaultOf("color_convert", {{kNv12, 2, 2}}, "output_format: rgb, color_matrix: bt601"),
              HasSubstr("belong on the graph's input"));
}

}  // namespace
}  // namespace tilewire::test
