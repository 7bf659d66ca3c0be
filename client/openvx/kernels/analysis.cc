// Statistics, edges, corners and tracking. All but the last look only at the valid region.
#include <algorithm>
#include <cmath>
#include <limits>

#include "client/openvx/kernels/built_in.h"

namespace tilewire::openvx {
namespace {

constexpr int64_t kOpenCapacity = 10'000;  // For a virtual array that states none.
constexpr double kLargestReal = std::numeric_limits<float>::max();

Meta ArrayMeta(const Call& call, int port, vx_enum element, int64_t if_open = kOpenCapacity) {
  const int64_t capacity = call.Declared(port).count;
  return {.type = VX_TYPE_ARRAY, .element = element, .count = capacity > 0 ? capacity : if_open};
}

graph::Literal Capacity(int64_t points) { return MakeLiteral(std::min<int64_t>(points, kMaxKeypoints)); }

// The points were found in the valid region, and count from its corner.
void WritePoints(Call& call, int port, Value points, vx_enum element) {
  if (!call.Has(port)) return;
  call.WriteOther(port, points, ArrayMeta(call, port, element),
                  [&array = call.At<Array>(port), from = call.valid()](const client::Buffer& result) {
                    const std::vector<Keypoint> found = result.typed().Keypoints();
                    array.size = std::min<size_t>(found.size(), array.meta().count);
                    for (size_t i = 0; i < array.size; ++i) {
                      const vx_coordinates2d_t at = {found[i].x + from.start_x, found[i].y + from.start_y};
                      if (array.meta().element == VX_TYPE_COORDINATES2D) {
                        array.Set(i, at);
                      } else {
                        array.Set(i, vx_keypoint_t{.x = static_cast<vx_int32>(at.x),
                                                   .y = static_cast<vx_int32>(at.y),
                                                   .strength = found[i].strength,
                                                   .tracking_status = 1});
                      }
                    }
                    return VX_SUCCESS;
                  });
}

// Every level is counted and then put in its bin, since a distribution may reach beyond a byte.
void Histogram(Call& call) {
  const Value counts = call.Add("histogram", {call.ValidPixels(0, {kU8})});
  call.WriteOther(1, counts, call.MetaOf(1),
                  [&bins = call.At<Distribution>(1)](const client::Buffer& result) {
                    const Meta& meta = bins.meta();
                    const std::vector<double> levels = result.typed().Numbers();
                    std::fill_n(bins.data(), bins.bytes(), std::byte{});
                    for (int64_t level = std::max<int64_t>(meta.offset, 0);
                         level < std::min<int64_t>(std::ssize(levels), meta.offset + meta.range); ++level) {
                      const size_t bin = (level - meta.offset) * meta.count / meta.range;
                      bins.Set(bin, bins.Get<vx_uint32>(bin) + static_cast<vx_uint32>(levels[level]));
                    }
                    return VX_SUCCESS;
                  });
}

void OverValidPixels(Call& call, const char* op, vx_df_image format) {
  call.WriteValidPixels(1, call.Add(op, {call.ValidPixels(0, {kU8})}), format);
}

void MeanStdDev(Call& call) {
  const std::vector<Value> results = call.Add(2, "mean_stddev", {call.ValidPixels(0, {kU8})});
  for (const int i : {0, 1}) call.WriteNumber(1 + i, results[i], VX_TYPE_FLOAT32);
}

void MinMaxLoc(Call& call) {
  int64_t capacity = 1;
  for (const int port : {3, 4}) {
    if (call.Has(port)) capacity = std::max(capacity, ArrayMeta(call, port, VX_TYPE_COORDINATES2D).count);
  }
  const std::vector<Value> results =
      call.Add(6, "minmaxloc", {call.ValidPixels(0, {kU8, kS16})}, {{"capacity", Capacity(capacity)}});
  for (const int i : {0, 1}) {
    call.WriteNumber(1 + i, results[i], call.size().format == kU8 ? VX_TYPE_UINT8 : VX_TYPE_INT16);
    WritePoints(call, 3 + i, results[2 + i], VX_TYPE_COORDINATES2D);
    call.WriteNumber(5 + i, results[4 + i], VX_TYPE_SIZE);
  }
}

int64_t WindowSide(Call& call, int port) {
  const int64_t side = call.Integer(port, VX_TYPE_INT32, 3, 7);
  call.Require(side % 2 == 1, port, VX_ERROR_INVALID_VALUE, "must be 3, 5 or 7");
  return side;
}

void Canny(Call& call) {
  const Value source = call.ValidPixels(0, {kU8});
  const Threshold& limits = call.At<Threshold>(1);
  call.Require(limits.meta().element == VX_THRESHOLD_TYPE_RANGE, 1, VX_ERROR_INVALID_TYPE,
               "must be a range threshold");
  call.Require(limits.any_input || limits.meta().format == kU8 || limits.meta().format == kS16, 1,
               VX_ERROR_INVALID_FORMAT, "must be for U8 or S16 input");
  const int64_t upper = std::clamp<int64_t>(limits.Number(Threshold::kUpper), 0, INT16_MAX);
  const int64_t lower = std::clamp<int64_t>(limits.Number(Threshold::kLower), 0, upper);
  const int64_t side = WindowSide(call, 2);
  const std::string norm = call.Choice(3, {{VX_NORM_L1, "l1"}, {VX_NORM_L2, "l2"}});
  const Value edges =
      call.Add("canny_edge_detector", {source}, {{"gradient_size", MakeLiteral(side)}, {"norm", {norm}}},
               {{"lower", lower}, {"upper", upper}});
  call.WriteValidPixels(4, edges, kU8, Reach::Around(side / 2 + 1));
}

void Corners(Call& call, const char* op, int output, Params params, Tunables tunables) {
  params["capacity"] = Capacity(ArrayMeta(call, output, VX_TYPE_KEYPOINT).count);
  const std::vector<Value> results =
      call.Add(2, op, {call.ValidPixels(0, {kU8})}, std::move(params), std::move(tunables));
  WritePoints(call, output, results[0], VX_TYPE_KEYPOINT);
  call.WriteNumber(output + 1, results[1], VX_TYPE_SIZE);
}

bool Flag(Call& call, int port) { return call.Integer(port, VX_TYPE_BOOL, INT32_MIN, INT32_MAX) != 0; }

void FastCorners(Call& call) {
  const double threshold = std::floor(call.Real(1, 0, std::nextafter(256.0F, 0.0F)));
  Corners(call, "fast_corners", 3, {{"nonmax_suppression", {Flag(call, 2)}}},
          {{"threshold", std::clamp(threshold, 1.0, 254.0)}});
}

void HarrisCorners(Call& call) {
  Corners(
      call, "harris_corners", 6,
      {{"gradient_size", MakeLiteral(WindowSide(call, 4))}, {"block_size", MakeLiteral(WindowSide(call, 5))}},
      {{"threshold", call.Real(1, 0, kLargestReal)},
       {"min_distance", call.Real(2, 0, 30)},
       {"sensitivity", call.Real(3, 0, 0.25)}});
}

// The op tracks through half-scale pyramids. For another scale it gets one that shrinks at least as far.
Value HalfScaleLevels(Call& call, int port) {
  const Meta& meta = call.MetaOf(port);
  if (FitsOneValue(meta)) return call.Levels(port, kU8);
  constexpr double kSlack = 1e-3;  // Four steps of VX_SCALE_PYRAMID_ORB are not exactly a half.
  const double halvings = std::ceil(-std::log2(meta.scale()) * static_cast<double>(meta.count - 1) - kSlack);
  const int levels = std::clamp(static_cast<int>(halvings) + 1, 1, kMaxPyramidLevels);
  return call.Add("gaussian_pyramid", {call.FirstLevel(port, kU8)}, {{"levels", MakeLiteral(levels)}});
}

void OpticalFlow(Call& call) {
  constexpr int64_t kMostIterations = 100;
  std::vector<Value> inputs = {HalfScaleLevels(call, 0), HalfScaleLevels(call, 1), call.Points(2)};
  call.Require(call.MetaOf(0) == call.MetaOf(1), 1, VX_ERROR_INVALID_DIMENSION,
               "must have the old pyramid's size and levels");
  if (Flag(call, 8)) inputs.push_back(call.Points(3));
  const std::string end = call.Choice(5, {{VX_TERM_CRITERIA_ITERATIONS, "iterations"},
                                          {VX_TERM_CRITERIA_EPSILON, "epsilon"},
                                          {VX_TERM_CRITERIA_BOTH, "both"}});
  const double epsilon = call.Real(6, 0, kLargestReal);
  const int64_t iterations =
      std::clamp<int64_t>(call.Integer(7, VX_TYPE_UINT32, 0, UINT32_MAX), 1, kMostIterations);
  const int64_t window = call.Integer(9, VX_TYPE_SIZE, 2, kMaxFlowWindow) | 1;
  const Value moved = call.Add("optical_flow_pyr_lk", inputs, {{"window", MakeLiteral(window)}},
                               {{"epsilon", end == "iterations" ? 0 : epsilon},
                                {"iterations", end == "epsilon" ? kMostIterations : iterations}});
  call.WriteOther(4, moved, ArrayMeta(call, 4, VX_TYPE_KEYPOINT, call.MetaOf(2).count),
                  [&old = call.At<Array>(2), &array = call.At<Array>(4)](const client::Buffer& result) {
                    const std::vector<Keypoint> found = result.typed().Keypoints();
                    array.size = std::min({found.size(), old.size, static_cast<size_t>(array.meta().count)});
                    for (size_t i = 0; i < array.size; ++i) {
                      auto point = old.Get<vx_keypoint_t>(i);
                      point.x = found[i].x;
                      point.y = found[i].y;
                      point.tracking_status = found[i].tracking_status;
                      array.Set(i, point);
                    }
                    return VX_SUCCESS;
                  });
}

}  // namespace

std::vector<Signature> AnalysisKernels() {
  constexpr Port kNumber = Out(VX_TYPE_SCALAR);
  constexpr Port kPoints = Out(VX_TYPE_ARRAY);
  return {
      Standard(VX_KERNEL_HISTOGRAM, "histogram", {kImageIn, Out(VX_TYPE_DISTRIBUTION)}, Histogram),
      Standard(VX_KERNEL_EQUALIZE_HISTOGRAM, "equalize_histogram", {kImageIn, kImageOut},
               [](Call& call) { OverValidPixels(call, "equalize_histogram", kU8); }),
      Standard(VX_KERNEL_INTEGRAL_IMAGE, "integral_image", {kImageIn, kImageOut},
               [](Call& call) { OverValidPixels(call, "integral_image", VX_DF_IMAGE_U32); }),
      Standard(VX_KERNEL_MEAN_STDDEV, "mean_stddev", {kImageIn, kNumber, Optional(kNumber)}, MeanStdDev),
      Standard(VX_KERNEL_MINMAXLOC, "minmaxloc",
               {kImageIn, kNumber, kNumber, Optional(kPoints), Optional(kPoints), Optional(kNumber),
                Optional(kNumber)},
               MinMaxLoc),
      Standard(VX_KERNEL_CANNY_EDGE_DETECTOR, "canny_edge_detector",
               {kImageIn, In(VX_TYPE_THRESHOLD), kScalarIn, kScalarIn, kImageOut}, Canny),
      Standard(VX_KERNEL_FAST_CORNERS, "fast_corners",
               {kImageIn, kScalarIn, kScalarIn, kPoints, Optional(kNumber)}, FastCorners),
      Standard(VX_KERNEL_HARRIS_CORNERS, "harris_corners",
               {kImageIn, kScalarIn, kScalarIn, kScalarIn, kScalarIn, kScalarIn, kPoints, Optional(kNumber)},
               HarrisCorners),
      Standard(VX_KERNEL_OPTICAL_FLOW_PYR_LK, "optical_flow_pyr_lk",
               {In(VX_TYPE_PYRAMID), In(VX_TYPE_PYRAMID), In(VX_TYPE_ARRAY), In(VX_TYPE_ARRAY), kPoints,
                kScalarIn, kScalarIn, kScalarIn, kScalarIn, kScalarIn},
               OpticalFlow),
  };
}

}  // namespace tilewire::openvx
