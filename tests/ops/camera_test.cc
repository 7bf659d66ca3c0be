// The ops between a sensor and a display, against OpenCV and against plain formulas.
#include <gmock/gmock.h>

#include <opencv2/calib3d.hpp>
#include <opencv2/imgproc.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/ops/pictures.h"
#include "tests/testing/random_image.h"

namespace tilewire::test {
namespace {

using enum Format;
using absl::StrCat;
using ::testing::HasSubstr;

TEST(DemosaicTest, InterpolatesAsOpenCvDoesWithAMirroredEdge) {
  // OpenCV names a pattern by the second row's second and third pixels.
  const std::pair<const char*, int> patterns[] = {{"rggb", cv::COLOR_BayerBG2RGB},
                                                  {"grbg", cv::COLOR_BayerGB2RGB},
                                                  {"gbrg", cv::COLOR_BayerGR2RGB},
                                                  {"bggr", cv::COLOR_BayerRG2RGB}};
  for (const auto& [pattern, code] : patterns) {
    for (const cv::Size size : {cv::Size(70, 16), cv::Size(5, 3), cv::Size(2, 2)}) {
      const Image raw = RandomImage({kU8, size.width, size.height}, code);
      cv::Mat want;
      cv::copyMakeBorder(ChannelsOf(raw)[0], want, 2, 2, 2, 2, cv::BORDER_REFLECT_101);
      cv::cvtColor(want, want, code);
      cv::Mat got;
      cv::merge(ChannelsOf(RunOp("demosaic", {raw}, StrCat("pattern: ", pattern))[0]), got);
      EXPECT_EQ(Distance(got, want(cv::Rect({2, 2}, size))), 0) << pattern << " " << size;
    }
  }
}

TEST(DemosaicTest, AppliesBlackLevelGainsAndGammaAtEveryDepth) {
  const double gains[] = {1.875, 1, 0.5};
  for (const int bits : {8, 10, 12, 14, 16}) {
    const int white = (1 << bits) - 1;
    const int black = 1 << (bits - 4);
    cv::Mat_<uint16_t> values(10, 66);
    const int past_white = white + white / 8;
    cv::RNG(bits).fill(values, cv::RNG::UNIFORM, 0, past_white);
    const Image raw = Draw({kU16, 66, 10}, [&](int x, int y) { return values(y, x); });
    cv::Mat linear;
    cv::copyMakeBorder(cv::min(values, white), linear, 2, 2, 2, 2, cv::BORDER_REFLECT_101);
    cv::cvtColor(linear, linear, cv::COLOR_BayerBG2RGB);
    for (const float gamma : {1.0F, 2.2F}) {
      const std::vector<cv::Mat> got =
          ChannelsOf(RunOp("demosaic", {raw},
                           StrCat("bits: ", bits, ", black_level: ", black,
                                  ", white_balance: [1.875, 1, 0.5], gamma: ", gamma))[0]);
      double worst = 0;
      for (int i = 0; i < 3 * 660; ++i) {
        const cv::Point at(i / 3 % 66, i / 3 / 66);
        const double light =
            (linear.at<cv::Vec3w>(at + cv::Point(2, 2))[i % 3] - black) * gains[i % 3] / (white - black);
        const double want = 255 * std::pow(std::clamp(light, 0.0, 1.0), 1.0 / gamma);
        worst = std::max(worst, std::abs(got[i % 3].at<uint8_t>(at) - want));
      }
      EXPECT_LE(worst, gamma == 1 ? 0.54 : 0.5) << bits << " bits, gamma " << gamma;
    }
  }
}

struct Lens {
  std::vector<double> distortion;
  bool fisheye = false;
  cv::Matx33d camera = {90, 0, 61.5, 0, 88, 47.25, 0, 0, 1};
  cv::Matx33d view = camera;

  std::string Params() const {
    const auto list = [](const auto& numbers) { return "[" + absl::StrJoin(numbers, ", ") + "]"; };
    return StrCat("camera_matrix: ", list(camera.val), ", new_camera_matrix: ", list(view.val),
                  ", distortion: ", list(distortion), ", model: ", fisheye ? "fisheye" : "pinhole");
  }

  // Of a channel whose samples each cover `step` pixels.
  cv::Mat Corrected(const cv::Mat& channel, cv::Size step = {1, 1}, int border = cv::BORDER_REPLICATE) const {
    const double across = 1.0 / step.width;
    const double down = 1.0 / step.height;
    const cv::Matx33d shrink = {across, 0, (across - 1) / 2, 0, down, (down - 1) / 2, 0, 0, 1};
    cv::Mat x;
    cv::Mat y;
    if (fisheye) {
      cv::fisheye::initUndistortRectifyMap(shrink * camera, distortion, cv::Matx33d::eye(), shrink * view,
                                           channel.size(), CV_32FC1, x, y);
    } else {
      cv::initUndistortRectifyMap(shrink * camera, distortion, cv::Matx33d::eye(), shrink * view,
                                  channel.size(), CV_32FC1, x, y);
    }
    cv::Mat corrected;
    cv::remap(channel, corrected, x, y, cv::INTER_LINEAR, border);
    return corrected;
  }
};

TEST(UndistortTest, EveryModelMatchesOpenCv) {
  const std::vector<double> all = {-0.3, 0.1,  0.01, -0.02, -0.02, 0.2,  0.05,
                                   0.01, 0.02, 0.01, -0.03, 0.02,  0.06, -0.09};
  std::vector<Lens> lenses = {{{-0.05, 0.03, -0.01, 0.002}, true},
                              {{0.1, 0, 0, 0}, true, {40, 0.5, 64, 0, 40, 48, 0, 0, 1}},
                              {.distortion = {0.2, 0, 0, 0}, .view = {60, 3, 70, 0, 65, 40, 0, 0, 1}}};
  for (const int count : {4, 5, 8, 12, 14}) lenses.push_back({{all.begin(), all.begin() + count}});
  const Image picture = SmoothImage({kU8, 128, 96});
  for (const Lens& lens : lenses) {
    const cv::Mat got = ChannelsOf(RunOp("undistort", {picture}, lens.Params())[0])[0];
    EXPECT_LE(Distance(got, lens.Corrected(ChannelsOf(picture)[0])), 1) << lens.Params();
  }
}

TEST(UndistortTest, CorrectsEachChannelOfEveryFormatAndKeepsTags) {
  const Lens lens = {{-0.3, 0.1, 0.01, -0.02}};
  for (const Format format : kPictureFormats) {
    const Image picture = SmoothImage(VideoSpec(format, 128, 96));
    const Image got = RunOp("undistort", {picture}, lens.Params())[0];
    EXPECT_EQ(got.spec(), picture.spec());
    for (size_t i = 0; i < Info(format).channels.size(); ++i) {
      const ChannelLayout& layout = Info(format).channels[i];
      const cv::Mat want = lens.Corrected(ChannelsOf(picture)[i], {layout.x_step, layout.y_step});
      EXPECT_LE(Distance(ChannelsOf(got)[i], want), 1) << Name(format) << " channel " << i;
    }
  }
}

TEST(UndistortTest, APerfectLensChangesNothingAtAnySize) {
  for (const ImageSpec& spec :
       {ImageSpec{kRgb, 1, 1}, {kRgb, 2, 3}, {kRgb, 67, 5}, {kNv12, 2, 2}, {kYuyv, 4, 1}}) {
    const Image picture = RandomImage(spec, 1);
    EXPECT_EQ(RunOp("undistort", {picture},
                    "camera_matrix: [[64, 0, 3], [0, 64, 2], [0, 0, 1]], distortion: [0, 0, 0, 0]", 0)[0],
              picture)
        << ToString(spec);
  }
}

TEST(UndistortTest, ScalesACalibrationAndPaintsTheUnseenBlack) {
  const Lens lens = {{0.4, 0, 0, 0}};
  const Image picture = SmoothImage(VideoSpec(kNv12, 64, 48));
  const std::vector<cv::Mat> got =
      ChannelsOf(RunOp("undistort", {picture}, lens.Params() + ", calibrated_size: [128, 96]", 0)[0]);
  const cv::Rect middle(12, 10, 40, 28);
  EXPECT_LE(Distance(got[0](middle), lens.Corrected(ChannelsOf(picture)[0], {2, 2})(middle)), 1);
  EXPECT_EQ(got[0].at<uint8_t>(0, 0), 16);
  EXPECT_EQ(got[1].at<uint8_t>(0, 0), 128);
}

TEST(MultiScaleTest, GivesEachSizeOfEveryFormatAsOpenCvDoes) {
  for (const Format format : kPictureFormats) {
    const Image picture = RandomImage(VideoSpec(format, 96, 40), 2);
    const std::vector<Image> got = RunOp("multi_scale", {picture}, "sizes: [[48, 20], [130, 34], [2, 2]]");
    ASSERT_EQ(got.size(), 3);
    EXPECT_EQ(got[1].spec(), VideoSpec(format, 130, 34));
    for (const Image& scaled : got) {
      for (size_t i = 0; i < Info(format).channels.size(); ++i) {
        cv::Mat want;
        cv::resize(ChannelsOf(picture)[i], want, ChannelsOf(scaled)[i].size(), 0, 0, cv::INTER_LINEAR);
        EXPECT_LE(Distance(ChannelsOf(scaled)[i], want), 1) << ToString(scaled.spec()) << " channel " << i;
      }
    }
  }
}

TEST(CropTest, CopiesTheRectangleOfEveryFormat) {
  for (const Format format : kPictureFormats) {
    const Image picture = RandomImage(VideoSpec(format, 96, 20), 3);
    const Image got = RunOp("crop", {picture}, "x: 6, y: 4, width: 70")[0];
    ASSERT_EQ(got.spec(), VideoSpec(format, 70, 16));
    for (size_t i = 0; i < Info(format).channels.size(); ++i) {
      const ChannelLayout& layout = Info(format).channels[i];
      const cv::Rect part({6 / layout.x_step, 4 / layout.y_step}, ChannelsOf(got)[i].size());
      EXPECT_EQ(Distance(ChannelsOf(got)[i], ChannelsOf(picture)[i](part)), 0) << Name(format);
    }
  }
}

// The picture must be `want` in that place.
void ExpectTile(const Image& mosaic, cv::Point at, const Image& want) {
  for (size_t i = 0; i < 3; ++i) {
    const ChannelLayout& layout = Info(mosaic.spec().format).channels[i];
    const cv::Rect part({at.x / layout.x_step, at.y / layout.y_step}, ChannelsOf(want)[i].size());
    EXPECT_EQ(Distance(ChannelsOf(mosaic)[i](part), ChannelsOf(want)[i]), 0) << at << " channel " << i;
  }
}

TEST(MosaicTest, LetterboxesEachCameraInItsCell) {
  for (const Format format : {kRgb, kNv12, kUyvy}) {
    const std::vector<Image> cameras = {RandomImage(VideoSpec(format, 80, 48), 1),
                                        RandomImage(VideoSpec(format, 30, 60), 2),
                                        RandomImage(VideoSpec(format, 10, 2), 3)};
    const Image got = RunOp("mosaic", cameras, "")[0];
    ASSERT_EQ(got.spec(), VideoSpec(format, 80, 48));
    ExpectTile(got, {0, 0}, RunOp("multi_scale", {cameras[0]}, "sizes: [[40, 24]]")[0]);
    ExpectTile(got, {54, 0}, RunOp("multi_scale", {cameras[1]}, "sizes: [[12, 24]]")[0]);
    ExpectTile(got, {0, 32}, RunOp("multi_scale", {cameras[2]}, "sizes: [[40, 8]]")[0]);
    const cv::Mat first = ChannelsOf(got)[0];
    for (const cv::Rect blank : {cv::Rect(40, 24, 40, 24), cv::Rect(40, 0, 14, 24), cv::Rect(0, 24, 40, 8)})
      EXPECT_EQ(cv::countNonZero(first(blank) != (IsYuv(format) ? 16 : 0)), 0) << blank;
  }
}

TEST(MosaicTest, ConvertsToTheFirstColourPicturesFormatAndTags) {
  const Image grey = RandomImage({kU8, 20, 10}, 1);
  const Image video = RandomImage(VideoSpec(kNv12, 20, 10), 2);
  const Image untagged = RandomImage({kIyuv, 20, 10}, 3);
  const Image rgb = RandomImage({kRgb, 20, 10}, 4);
  const auto as_video = [](const Image& picture) {
    return RunOp("color_convert", {picture},
                 "output_format: nv12, color_matrix: bt601, color_range: limited")[0];
  };
  const Image got =
      RunOp("mosaic", {grey, video, untagged, rgb}, "columns: 4, cell_width: 20, cell_height: 10")[0];
  ASSERT_EQ(got.spec(), VideoSpec(kNv12, 80, 10));
  ExpectTile(got, {0, 0}, as_video(RunOp("channel_combine", {grey, grey, grey}, "")[0]));
  ExpectTile(got, {20, 0}, video);
  ExpectTile(got, {40, 0}, as_video(untagged));
  ExpectTile(got, {60, 0}, as_video(rgb));
}

TEST(CameraOpsTest, RefuseWhatTheyCannotDo) {
  const ImageSpec video = {kNv12, 64, 48};
  const std::string camera = "camera_matrix: [50, 0, 32, 0, 50, 24, 0, 0, 1], ";
  EXPECT_THAT(FaultOf("demosaic", {{kU8, 4, 4}}, "bits: 10"), HasSubstr("declare the input as u16"));
  EXPECT_THAT(FaultOf("demosaic", {{kU16, 4, 4}}, "bits: 10, black_level: 1023"), HasSubstr("below 1023"));
  EXPECT_THAT(FaultOf("demosaic", {{kU8, 4, 4}}, "white_balance: 2"), HasSubstr("3 gains"));
  EXPECT_THAT(FaultOf("demosaic", {{kU8, 1, 4}}, ""), HasSubstr("at least 2x2"));
  EXPECT_THAT(FaultOf("undistort", {video}, camera + "distortion: [0, 0, 0]"),
              HasSubstr("4, 5, 8, 12 or 14"));
  EXPECT_THAT(FaultOf("undistort", {video}, camera + "distortion: [0, 0, 0, 0, 0], model: fisheye"),
              HasSubstr("4 coefficients for a fisheye"));
  EXPECT_THAT(FaultOf("undistort", {video},
                      "camera_matrix: [50, 0, 0, 0, 50, 0, 32, 24, 1], distortion: [0, 0, 0, 0]"),
              HasSubstr("row by row"));
  EXPECT_THAT(FaultOf("multi_scale", {video}, "sizes: [[32, 24], [16, 9]]"),
              HasSubstr("even number of rows"));
  EXPECT_THAT(FaultOf("multi_scale", {video}, "sizes: [[32, 24, 3]]"),
              HasSubstr("pairs of width and height"));
  EXPECT_THAT(FaultOf("crop", {video}, "x: 60, width: 6"), HasSubstr("ends at 66"));
  EXPECT_THAT(FaultOf("crop", {video}, "y: 48"), HasSubstr("height of 48"));
  EXPECT_THAT(FaultOf("crop", {video}, "x: 1, width: 4"), HasSubstr("even number of columns"));
  EXPECT_THAT(FaultOf("mosaic", {video, video}, "cell_width: 33"), HasSubstr("even number of columns"));
  EXPECT_THAT(FaultOf("mosaic", {video, video}, "cell_width: 20000"), HasSubstr("sides up to 32767"));
}

}  // namespace
}  // namespace tilewire::test
