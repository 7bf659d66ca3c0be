// Each kernel against its op, called through the C++ client. That compiles what the OpenVX library first
// interprets.
#include <cstring>
#include <numeric>

#include "client/cpp/client.h"
#include "client/cpp/graph_builder.h"
#include "client/cpp/private_cluster.h"
#include "tests/openvx/fixture.h"

namespace tilewire::test {
namespace {

using client::MakeLiteral;
using ::testing::ElementsAre;
using Params = std::map<std::string, graph::Literal>;
using Rows = std::vector<std::vector<double>>;

class Kernels : public OpenVx {
 protected:
  static std::vector<TypedValue> Op(const std::string& op, const std::vector<vx_image>& images,
                                    const Params& params = {}) {
    static const auto cluster = client::PrivateCluster::Start().value();
    static const auto& client = *new auto(client::Client::Connect(cluster->address()).value());
    const std::map<vx_df_image, Format> formats = {{kU8, Format::kU8},
                                                   {kS16, Format::kS16},
                                                   {VX_DF_IMAGE_RGB, Format::kRgb},
                                                   {VX_DF_IMAGE_NV21, Format::kNv21}};
    std::vector<Bytes> pixels;
    std::vector<TypedView> views;
    for (vx_image image : images) {
      const ImageSpec spec = {formats.at(Query<vx_df_image>(vxQueryImage, image, VX_IMAGE_FORMAT)),
                              static_cast<int>(Bounds(image).end_x), static_cast<int>(Bounds(image).end_y)};
      views.emplace_back(
          PackedView(spec, reinterpret_cast<std::byte*>(pixels.emplace_back(Pixels(image)).data())));
    }
    return client.RunOp(op, views, params).value();
  }

  static Bytes BytesOf(const ConstImageView& view) {
    const Image image = Image::CopyOf(view);
    return {reinterpret_cast<const uint8_t*>(image.bytes().data()),
            reinterpret_cast<const uint8_t*>(image.bytes().data()) + image.bytes().size()};
  }

  void Expect(vx_status status, vx_image out, const std::string& op, const std::vector<vx_image>& images,
              const Params& params = {}, int port = 0) {
    ASSERT_EQ(status, VX_SUCCESS) << op;
    EXPECT_EQ(Pixels(out), BytesOf(std::as_const(Op(op, images, params)[port]).view())) << op;
  }

  static graph::Literal Text(const char* text) { return MakeLiteral(text); }

  vx_image a_ = Noise();
  vx_image b_ = Noise();
  vx_image s_ = Noise(kS16);
  vx_image t_ = Noise(kS16);
  vx_image u8_ = Blank();
  vx_image s16_ = Blank(kS16);
};

TEST_F(Kernels, Pointwise) {
  Expect(vxuAnd(context_, a_, b_, u8_), u8_, "and", {a_, b_});
  Expect(vxuOr(context_, a_, b_, u8_), u8_, "or", {a_, b_});
  Expect(vxuXor(context_, a_, b_, u8_), u8_, "xor", {a_, b_});
  Expect(vxuMin(context_, a_, b_, u8_), u8_, "min", {a_, b_});
  Expect(vxuMax(context_, s_, t_, s16_), s16_, "max", {s_, t_});
  Expect(vxuAbsDiff(context_, s_, t_, s16_), s16_, "absdiff", {s_, t_});
  Expect(vxuMagnitude(context_, s_, t_, s16_), s16_, "magnitude", {s_, t_});
  Expect(vxuPhase(context_, s_, t_, u8_), u8_, "phase", {s_, t_});
  Expect(vxuAdd(context_, a_, b_, VX_CONVERT_POLICY_SATURATE, u8_), u8_, "add", {a_, b_},
         {{"output_format", Text("u8")}});
  Expect(vxuSubtract(context_, a_, s_, VX_CONVERT_POLICY_WRAP, s16_), s16_, "subtract", {a_, s_},
         {{"overflow", Text("wrap")}});
  Expect(vxuMultiply(context_, s_, a_, 1 / 255.0F, VX_CONVERT_POLICY_WRAP, VX_ROUND_POLICY_TO_NEAREST_EVEN,
                     s16_),
         s16_, "multiply", {s_, a_},
         {{"scale", {1 / 255.0}}, {"overflow", Text("wrap")}, {"rounding", Text("to_nearest_even")}});
  Expect(vxuWeightedAverage(context_, a_, Number(VX_TYPE_FLOAT32, 0.25F), b_, u8_), u8_, "weighted_average",
         {a_, b_}, {{"alpha", {0.25}}});
  Expect(vxuConvertDepth(context_, s_, u8_, VX_CONVERT_POLICY_SATURATE, 7), u8_, "convertdepth", {s_},
         {{"shift", {7.0}}});
  ASSERT_VX(vxuCopy(context_, Ref(s_), Ref(s16_)));
  Expect(vxuAccumulateSquareImage(context_, a_, Number(VX_TYPE_UINT32, 3), s16_), s16_, "accumulate_square",
         {a_, s_}, {{"shift", {3.0}}});
  ASSERT_VX(vxuCopy(context_, Ref(b_), Ref(u8_)));
  Expect(vxuAccumulateWeightedImage(context_, a_, Number(VX_TYPE_FLOAT32, 0.25F), u8_), u8_,
         "accumulate_weighted", {a_, b_}, {{"alpha", {0.25}}});

  std::vector<int16_t> table(65'536);
  std::iota(table.rbegin(), table.rend(), INT16_MIN);
  vx_lut lut = vxCreateLUT(context_, VX_TYPE_INT16, table.size());
  ASSERT_VX(vxCopyLUT(lut, table.data(), VX_WRITE_ONLY, kHost));
  Expect(vxuTableLookup(context_, s_, lut, s16_), s16_, "table_lookup", {s_},
         {{"table", MakeLiteral(table)}});
}

TEST_F(Kernels, AbsDiffWidensBytesForAnS16Output) {
  vx_image wide[] = {Blank(kS16), Blank(kS16)};
  ASSERT_VX(vxuConvertDepth(context_, a_, wide[0], VX_CONVERT_POLICY_WRAP, 0));
  ASSERT_VX(vxuConvertDepth(context_, b_, wide[1], VX_CONVERT_POLICY_WRAP, 0));
  Expect(vxuAbsDiff(context_, a_, b_, s16_), s16_, "absdiff", {wide[0], wide[1]});
  Expect(vxuAbsDiff(context_, s_, b_, s16_), s16_, "absdiff", {s_, wide[1]});
  Expect(vxuAbsDiff(context_, a_, b_, u8_), u8_, "absdiff", {a_, b_});
  EXPECT_EQ(vxuAbsDiff(context_, s_, b_, u8_), VX_ERROR_INVALID_FORMAT);
}

TEST_F(Kernels, Colour) {
  vx_image rgb = Noise(VX_DF_IMAGE_RGB);
  vx_image nv21 = Blank(VX_DF_IMAGE_NV21);
  vx_image chroma = Blank(kU8, 17, 11);
  Expect(vxuColorConvert(context_, rgb, nv21), nv21, "color_convert", {rgb},
         {{"output_format", Text("nv21")}});
  Expect(vxuChannelExtract(context_, nv21, VX_CHANNEL_V, chroma), chroma, "channel_extract", {nv21},
         {{"channel", Text("v")}});
  Expect(vxuChannelCombine(context_, a_, chroma, chroma, nullptr, nv21), nv21, "channel_combine",
         {a_, chroma, chroma}, {{"output_format", Text("nv21")}});
  EXPECT_EQ(vxuChannelExtract(context_, rgb, VX_CHANNEL_A, u8_), VX_ERROR_INVALID_VALUE);

  // The standard's BT.601: R = Y + 1.403 V, G = Y - 0.344 U - 0.714 V and B = Y + 1.773 U.
  const vx_pixel_value_t yuv = {.YUV = {100, 148, 178}};
  const vx_enum space = VX_COLOR_SPACE_BT601_625;
  ASSERT_VX(vxSetImagePixelValues(nv21, &yuv));
  ASSERT_VX(vxSetImageAttribute(nv21, VX_IMAGE_SPACE, &space, sizeof(space)));
  ASSERT_VX(vxuColorConvert(context_, nv21, rgb));
  EXPECT_NEAR(Pixels(rgb)[0], 170.2, 1);
  EXPECT_NEAR(Pixels(rgb)[1], 57.4, 1);
  EXPECT_NEAR(Pixels(rgb)[2], 135.5, 1);
}

TEST_F(Kernels, Filters) {
  Expect(vxuBox3x3(context_, a_, u8_), u8_, "box_3x3", {a_});
  Expect(vxuGaussian3x3(context_, a_, u8_), u8_, "gaussian_3x3", {a_});
  Expect(vxuMedian3x3(context_, a_, u8_), u8_, "median_3x3", {a_});
  Expect(vxuErode3x3(context_, a_, u8_), u8_, "erode_3x3", {a_});
  Expect(vxuSobel3x3(context_, a_, nullptr, s16_), s16_, "sobel_3x3", {a_}, {}, 1);

  int16_t weights[3][5] = {{1, 2, 3, 4, 5}, {0, -7, 0, 0, 0}, {9, 0, 0, 0, 0}};
  const vx_uint32 scale = 4;
  vx_convolution convolution = vxCreateConvolution(context_, 5, 3);
  ASSERT_VX(vxCopyConvolutionCoefficients(convolution, weights, VX_WRITE_ONLY, kHost));
  ASSERT_VX(vxSetConvolutionAttribute(convolution, VX_CONVOLUTION_SCALE, &scale, sizeof(scale)));
  Expect(vxuConvolve(context_, a_, convolution, s16_), s16_, "custom_convolution", {a_},
         {{"coefficients", MakeLiteral(weights)}, {"scale", {4.0}}});
  EXPECT_THAT(ValidRegion(s16_), ElementsAre(2, 1, 32, 21));

  vx_matrix cross = vxCreateMatrixFromPatternAndOrigin(context_, VX_PATTERN_CROSS, 3, 3, 0, 1);
  Expect(vxuNonLinearFilter(context_, VX_NONLINEAR_FILTER_MEDIAN, a_, cross, u8_), u8_, "non_linear_filter",
         {a_},
         {{"mask", MakeLiteral(Rows{{0, 1, 0}, {1, 1, 1}, {0, 1, 0}})},
          {"origin", MakeLiteral(std::vector{0, 1})}});
}

TEST_F(Kernels, Geometry) {
  vx_image small = Blank(kU8, 17, 11);
  Expect(vxuScaleImage(context_, a_, small, VX_INTERPOLATION_AREA), small, "scale_image", {a_},
         {{"width", {17.0}}, {"height", {11.0}}, {"interpolation", Text("area")}});
  Expect(vxuHalfScaleGaussian(context_, a_, small, 3), small, "halfscale_gaussian", {a_},
         {{"kernel_size", {3.0}}});

  float affine[3][2] = {{0.9F, 0.25F}, {-0.5F, 1}, {3, -2}};
  vx_matrix matrix = vxCreateMatrix(context_, VX_TYPE_FLOAT32, 2, 3);
  ASSERT_VX(vxCopyMatrix(matrix, affine, VX_WRITE_ONLY, kHost));
  Expect(vxuWarpAffine(context_, a_, matrix, VX_INTERPOLATION_BILINEAR, u8_), u8_, "warp_affine", {a_},
         {{"matrix", MakeLiteral(Rows{{0.9, -0.5, 3}, {0.25, 1, -2}})}});

  constexpr float kHuge = 1 << 20;  // Beyond the op's limit, but the same map.
  float perspective[3][3] = {{kHuge, 0, kHuge / 64}, {0, kHuge, 0}, {2 * kHuge, 0, kHuge}};
  matrix = vxCreateMatrix(context_, VX_TYPE_FLOAT32, 3, 3);
  ASSERT_VX(vxCopyMatrix(matrix, perspective, VX_WRITE_ONLY, kHost));
  Expect(vxuWarpPerspective(context_, a_, matrix, VX_INTERPOLATION_NEAREST_NEIGHBOR, u8_), u8_,
         "warp_perspective", {a_},
         {{"matrix", MakeLiteral(Rows{{1, 0, 2}, {0, 1, 0}, {1 / 64.0, 0, 1}})},
          {"interpolation", Text("nearest")}});

  vx_remap remap = vxCreateRemap(context_, 34, 22, 17, 11);
  vxRemapNode(graph_, a_, remap, VX_INTERPOLATION_NEAREST_NEIGHBOR, small);
  for (const int x : {5, 6}) {
    ASSERT_VX(vxSetRemapPoint(remap, 1, 0, x, 2));
    ASSERT_VX(vxProcessGraph(graph_));
    EXPECT_EQ(Pixels(small)[1], Pixels(a_)[2 * 34 + x]);
  }
}

TEST_F(Kernels, Pyramids) {
  for (const float scale : {VX_SCALE_PYRAMID_HALF, VX_SCALE_PYRAMID_ORB}) {
    vx_pyramid pyramid = vxCreatePyramid(context_, 3, scale, 34, 22, kU8);
    ASSERT_VX(vxuGaussianPyramid(context_, a_, pyramid));
    const TypedValue expected =
        Op("gaussian_pyramid", {a_}, {{"levels", {3.0}}, {"scale", Text(scale == 0.5F ? "half" : "orb")}})[0];
    for (const int level : {0, 1, 2})
      EXPECT_EQ(Pixels(vxGetPyramidLevel(pyramid, level)), BytesOf(expected.view().Level(level)));
  }
  // The same picture as U8 and as S16 has the same details, and each comes back from them.
  ASSERT_VX(vxuConvertDepth(context_, a_, s16_, VX_CONVERT_POLICY_WRAP, 0));
  const TypedValue expected = Op("laplacian_pyramid", {a_}, {{"levels", {2.0}}})[0];
  for (const auto& [picture, format] : {std::pair(a_, kU8), std::pair(a_, kS16), std::pair(s16_, kS16)}) {
    vx_pyramid details = vxCreatePyramid(context_, 2, VX_SCALE_PYRAMID_HALF, 34, 22, kS16);
    vx_image lowest = Blank(format, 9, 6);
    vx_image rebuilt = Blank(picture == a_ ? kU8 : kS16);
    ASSERT_VX(vxuLaplacianPyramid(context_, picture, details, lowest));
    for (const int level : {0, 1})
      EXPECT_EQ(Pixels(vxGetPyramidLevel(details, level)), BytesOf(expected.view().Level(level)));
    ASSERT_VX(vxuLaplacianReconstruct(context_, details, lowest, rebuilt));
    EXPECT_EQ(Pixels(rebuilt), Pixels(picture));
  }
}

TEST_F(Kernels, Statistics) {
  Expect(vxuEqualizeHist(context_, a_, u8_), u8_, "equalize_histogram", {a_});
  vx_distribution distribution = vxCreateDistribution(context_, 4, 100, 200);
  ASSERT_VX(vxuHistogram(context_, a_, distribution));
  std::vector<uint32_t> counts(4);
  std::vector<uint32_t> expected(4);
  ASSERT_VX(vxCopyDistribution(distribution, counts.data(), VX_READ_ONLY, kHost));
  double sum = 0;
  for (const int pixel : Pixels(a_)) {
    if (pixel >= 100) ++expected[(pixel - 100) / 50];
    sum += pixel;
  }
  EXPECT_EQ(counts, expected);
  float mean = 0;
  ASSERT_VX(vxuMeanStdDev(context_, a_, &mean, nullptr));
  EXPECT_FLOAT_EQ(mean, sum / (34 * 22));
}

TEST_F(Kernels, EdgesFollowTheirLimitsUpAndDown) {
  vx_threshold limits = vxCreateThresholdForImage(context_, VX_THRESHOLD_TYPE_RANGE, kS16, kU8);
  vxCannyEdgeDetectorNode(graph_, a_, limits, 3, VX_NORM_L2, u8_);
  for (const int16_t lower : {100, 300, 500, 50}) {
    vx_pixel_value_t range[] = {{.S16 = lower}, {.S16 = static_cast<int16_t>(lower + 90)}};
    ASSERT_VX(vxCopyThresholdRange(limits, &range[0], &range[1], VX_WRITE_ONLY, kHost));
    Expect(vxProcessGraph(graph_), u8_, "canny_edge_detector", {a_},
           {{"lower", MakeLiteral(lower)}, {"upper", MakeLiteral(lower + 90)}, {"norm", Text("l2")}});
  }
  EXPECT_EQ(vxCopyThresholdValue(limits, std::array{vx_pixel_value_t{}}.data(), VX_READ_ONLY, kHost),
            VX_ERROR_NOT_COMPATIBLE);
}

TEST_F(Kernels, CornersAreFoundAndTrackedThroughADelay) {
  vx_array points = vxCreateArray(context_, VX_TYPE_KEYPOINT, 3);
  vx_scalar count = Number(VX_TYPE_SIZE, vx_size{0});
  ASSERT_VX(vxuFastCorners(context_, a_, Number(VX_TYPE_FLOAT32, 20.7F), vx_true_e, points, count));
  const std::vector<Keypoint> expected = std::as_const(Op("fast_corners", {a_})[0]).view().Keypoints();
  EXPECT_EQ(Read<vx_size>(count), expected.size());
  ASSERT_EQ(Items<vx_keypoint_t>(points).size(), 3);
  EXPECT_EQ(Items<vx_keypoint_t>(points)[2].x, expected[2].x);

  vx_image frame = Blank(kU8, 96, 64);
  const auto draw_square = [&](vx_uint32 left) {
    const vx_rectangle_t square = {left, 20, left + 24, 44};
    const vx_pixel_value_t levels[] = {{.U8 = 0}, {.U8 = 200}};
    vxSetImagePixelValues(frame, &levels[0]);
    vxSetImagePixelValues(vxCreateImageFromROI(frame, &square), &levels[1]);
  };
  vx_delay pyramids =
      vxCreateDelay(context_, Ref(vxCreatePyramid(context_, 2, VX_SCALE_PYRAMID_HALF, 96, 64, kU8)), 2);
  vx_delay corners = vxCreateDelay(context_, Ref(vxCreateArray(context_, VX_TYPE_KEYPOINT, 100)), 2);
  const auto pyramid = [&](int slot) {
    return reinterpret_cast<vx_pyramid>(vxGetReferenceFromDelay(pyramids, slot));
  };
  const auto list = [&](int slot) {
    return reinterpret_cast<vx_array>(vxGetReferenceFromDelay(corners, slot));
  };
  draw_square(20);
  ASSERT_VX(vxuGaussianPyramid(context_, frame, pyramid(-1)));
  ASSERT_VX(vxuHarrisCorners(context_, frame, Number(VX_TYPE_FLOAT32, 1e-4F), Number(VX_TYPE_FLOAT32, 5.0F),
                             Number(VX_TYPE_FLOAT32, 0.04F), 3, 3, list(-1), nullptr));
  const std::vector<vx_keypoint_t> first = Items<vx_keypoint_t>(list(-1));
  ASSERT_EQ(first.size(), 4);
  vxOpticalFlowPyrLKNode(graph_, pyramid(-1), pyramid(0), list(-1), list(-1), list(0), VX_TERM_CRITERIA_BOTH,
                         Number(VX_TYPE_FLOAT32, 0.01F), Number(VX_TYPE_UINT32, 20),
                         Number(VX_TYPE_BOOL, vx_false_e), 9);
  vxGaussianPyramidNode(graph_, frame, pyramid(0));
  for (vx_delay delay : {pyramids, corners}) ASSERT_VX(vxRegisterAutoAging(graph_, delay));
  for (const int left : {22, 24, 26}) {
    draw_square(left);
    ASSERT_VX(vxProcessGraph(graph_));
  }
  const std::vector<vx_keypoint_t> last = Items<vx_keypoint_t>(list(-1));
  ASSERT_EQ(last.size(), 4);
  for (size_t i = 0; i < last.size(); ++i)
    EXPECT_TRUE(last[i].x == first[i].x + 6 && last[i].y == first[i].y && last[i].tracking_status == 1) << i;

  vx_pyramid orb[2];
  for (const int i : {0, 1}) {
    orb[i] = vxCreatePyramid(context_, 5, VX_SCALE_PYRAMID_ORB, 96, 64, kU8);
    draw_square(26 + 3 * i);
    ASSERT_VX(vxuGaussianPyramid(context_, frame, orb[i]));
  }
  ASSERT_VX(vxuOpticalFlowPyrLK(context_, orb[0], orb[1], list(-1), list(-1), list(0), VX_TERM_CRITERIA_BOTH,
                                Number(VX_TYPE_FLOAT32, 0.01F), Number(VX_TYPE_UINT32, 20),
                                Number(VX_TYPE_BOOL, vx_false_e), 9));
  const std::vector<vx_keypoint_t> moved = Items<vx_keypoint_t>(list(0));
  ASSERT_EQ(moved.size(), 4);
  for (size_t i = 0; i < moved.size(); ++i)
    EXPECT_TRUE(moved[i].x == last[i].x + 3 && moved[i].y == last[i].y) << i;
}

}  // namespace
}  // namespace tilewire::test
