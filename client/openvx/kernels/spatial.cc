// Filters, and kernels that move pixels.
#include <algorithm>
#include <cmath>

#include "client/openvx/kernels/built_in.h"

namespace tilewire::openvx {
namespace {

using Rows = std::vector<std::vector<double>>;

template <typename Item>
Rows RowsOf(const Block& block) {
  Rows rows(block.meta().height, std::vector<double>(block.meta().width));
  size_t index = 0;
  for (std::vector<double>& row : rows) {
    for (double& entry : row) entry = block.Get<Item>(index++);
  }
  return rows;
}

void Filter3x3(Call& call, const char* op) {
  call.Write(1, call.Add(op, {call.Pixels(0, {kU8})}), kU8, Reach::Around(1));
}

void Sobel(Call& call) {
  const std::vector<Value> gradients = call.Add(2, "sobel_3x3", {call.Pixels(0, {kU8})});
  for (const int axis : {0, 1}) call.Write(1 + axis, gradients[axis], kS16, Reach::Around(1));
}

void DirectionalSuppression(Call& call) {
  const std::vector<Value> inputs = {call.Pixels(0, {kU8}), call.Pixels(1, {kS16})};
  call.Write(2, call.Add("non_max_suppression_directional", inputs), kS16, Reach::Around(1));
}

void Convolve(Call& call) {
  const Convolution& convolution = call.At<Convolution>(1);
  const Value source = call.Pixels(0, {kU8});
  const vx_df_image format = call.OutputFormat(2, {kS16, kU8});
  const Value result = call.Add("custom_convolution", {source},
                                {{"coefficients", MakeLiteral(RowsOf<vx_int16>(convolution))},
                                 {"scale", MakeLiteral(convolution.scale)},
                                 {"output_format", {FormatName(format)}}});
  const int64_t across = convolution.meta().width / 2;
  const int64_t down = convolution.meta().height / 2;
  call.Write(2, result, format, {across, down, across, down});
}

void NonLinearFilter(Call& call) {
  const std::string function = call.Choice(0, {{VX_NONLINEAR_FILTER_MEDIAN, "median"},
                                               {VX_NONLINEAR_FILTER_MIN, "min"},
                                               {VX_NONLINEAR_FILTER_MAX, "max"}});
  const Value source = call.Pixels(1, {kU8});
  const Matrix& matrix = call.At<Matrix>(2);
  const Meta& meta = matrix.meta();
  call.Require(meta.element == VX_TYPE_UINT8, 2, VX_ERROR_INVALID_TYPE, "must be a matrix of VX_TYPE_UINT8");
  if (!call.Require(std::max(meta.width, meta.height) <= kMaxMaskSide, 2, VX_ERROR_INVALID_DIMENSION,
                    "must be at most 9x9"))
    return;
  Rows mask = RowsOf<vx_uint8>(matrix);
  const bool blank = std::ranges::all_of(mask, [](const auto& row) { return std::ranges::max(row) == 0; });
  // It may be filled in after verification.
  call.Require(!blank || call.verifying(), 2, VX_ERROR_INVALID_VALUE, "must not be all zeros");
  if (blank) mask[0][0] = 1;
  const int64_t x = matrix.origin.x;
  const int64_t y = matrix.origin.y;
  const Value result = call.Add(
      "non_linear_filter", {source},
      {{"function", {function}}, {"mask", MakeLiteral(mask)}, {"origin", MakeLiteral(std::vector{x, y})}});
  call.Write(3, result, kU8, {x, y, meta.width - 1 - x, meta.height - 1 - y});
}

Params Resampling(const Meta& size, const std::string& interpolation) {
  return {{"width", MakeLiteral(size.width)},
          {"height", MakeLiteral(size.height)},
          {"interpolation", {interpolation}}};
}

std::string Interpolation(Call& call, int port) {
  return call.Choice(
      port, {{VX_INTERPOLATION_NEAREST_NEIGHBOR, "nearest"}, {VX_INTERPOLATION_BILINEAR, "bilinear"}});
}

void Scale(Call& call) {
  const Value source = call.Pixels(0, {kU8});
  const Meta size = ImageMeta(kU8, call.Declared(1).width, call.Declared(1).height);
  call.Require(size.width * size.height > 0, 1, VX_ERROR_INVALID_DIMENSION,
               "needs a size, even if it is virtual");
  const std::string interpolation = !call.Has(2)
                                        ? "nearest"
                                        : call.Choice(2, {{VX_INTERPOLATION_NEAREST_NEIGHBOR, "nearest"},
                                                          {VX_INTERPOLATION_BILINEAR, "bilinear"},
                                                          {VX_INTERPOLATION_AREA, "area"}});
  call.Write(1, call.Add("scale_image", {source}, Resampling(size, interpolation)), size,
             Rescaled(call.valid(), call.size(), size));
}

// Any multiple of a perspective matrix is the same map. This one is within the op's limits, with bits to
// spare.
void Normalize(Rows& matrix, const Meta& size) {
  constexpr int kLargestExponent = 14;
  double largest = 0;
  for (const std::vector<double>& row : matrix) {
    largest =
        std::max(largest, std::abs(row[0]) * size.width + std::abs(row[1]) * size.height + std::abs(row[2]));
  }
  if (largest == 0 || (largest >= 1 && largest < 2 << kLargestExponent)) return;
  for (std::vector<double>& row : matrix) {
    for (double& entry : row) entry = std::ldexp(entry, kLargestExponent - std::ilogb(largest));
  }
}

// OpenVX stores the transpose of the op's matrix.
void Warp(Call& call, const char* op, int coordinates) {
  const Value source = call.Pixels(0, {kU8});
  const Matrix& stored = call.At<Matrix>(1);
  call.Require(stored.meta().element == VX_TYPE_FLOAT32, 1, VX_ERROR_INVALID_TYPE,
               "must be a matrix of VX_TYPE_FLOAT32");
  if (!call.Require(stored.meta().width == coordinates && stored.meta().height == 3, 1,
                    VX_ERROR_INVALID_DIMENSION,
                    coordinates == 2 ? "must have 2 columns and 3 rows" : "must have 3 columns and 3 rows")) {
    return;
  }
  Rows matrix(coordinates, std::vector<double>(3));
  for (int i = 0; i < 3 * coordinates; ++i) {
    const double entry = matrix[i % coordinates][i / coordinates] = stored.Get<vx_float32>(i);
    if (!call.Require(std::isfinite(entry), 1, VX_ERROR_INVALID_VALUE, "must be finite")) return;
  }
  const Meta& given = call.Declared(3);
  const Meta size = ImageMeta(kU8, given.width ? given.width : call.size().width,
                              given.height ? given.height : call.size().height);
  if (coordinates == 3) Normalize(matrix, size);
  Params params = Resampling(size, Interpolation(call, 2));
  params["matrix"] = MakeLiteral(matrix);
  call.Write(3, call.Add(op, {source}, std::move(params)), size, BoundsOf(size));
}

void RemapPixels(Call& call) {
  const Meta& table = call.MetaOf(1);
  const Meta from = ImageMeta(kU8, table.source_width, table.source_height);
  const Meta to = ImageMeta(kU8, table.width, table.height);
  const ValueSpec map(Format::kF32, static_cast<int>(to.width), static_cast<int>(to.height));
  const std::vector<Value> inputs = {call.Pixels(0, {kU8}, &from), call.Read(1, Recipe::Part::kMapX, map),
                                     call.Read(1, Recipe::Part::kMapY, map)};
  call.Write(3, call.Add("remap", inputs, {{"interpolation", {Interpolation(call, 2)}}}), to, BoundsOf(to));
}

}  // namespace

std::vector<Signature> SpatialKernels() {
  const std::vector<Port> unary = {kImageIn, kImageOut};
  const std::vector<Port> warp = {kImageIn, In(VX_TYPE_MATRIX), kScalarIn, kImageOut};
  return {
      Standard(VX_KERNEL_BOX_3x3, "box_3x3", unary, [](Call& call) { Filter3x3(call, "box_3x3"); }),
      Standard(VX_KERNEL_GAUSSIAN_3x3, "gaussian_3x3", unary,
               [](Call& call) { Filter3x3(call, "gaussian_3x3"); }),
      Standard(VX_KERNEL_MEDIAN_3x3, "median_3x3", unary, [](Call& call) { Filter3x3(call, "median_3x3"); }),
      Standard(VX_KERNEL_ERODE_3x3, "erode_3x3", unary, [](Call& call) { Filter3x3(call, "erode_3x3"); }),
      Standard(VX_KERNEL_DILATE_3x3, "dilate_3x3", unary, [](Call& call) { Filter3x3(call, "dilate_3x3"); }),
      Standard(VX_KERNEL_SOBEL_3x3, "sobel_3x3", {kImageIn, Optional(kImageOut), Optional(kImageOut)}, Sobel),
      Standard(VX_KERNEL_CUSTOM_CONVOLUTION, "custom_convolution",
               {kImageIn, In(VX_TYPE_CONVOLUTION), kImageOut}, Convolve),
      Standard(VX_KERNEL_NON_LINEAR_FILTER, "non_linear_filter",
               {kScalarIn, kImageIn, In(VX_TYPE_MATRIX), kImageOut}, NonLinearFilter),
      Standard(VX_KERNEL_SCALE_IMAGE, "scale_image", {kImageIn, kImageOut, Optional(kScalarIn)}, Scale),
      Standard(VX_KERNEL_WARP_AFFINE, "warp_affine", warp, [](Call& call) { Warp(call, "warp_affine", 2); }),
      Standard(VX_KERNEL_WARP_PERSPECTIVE, "warp_perspective", warp,
               [](Call& call) { Warp(call, "warp_perspective", 3); }),
      Standard(VX_KERNEL_REMAP, "remap", {kImageIn, In(VX_TYPE_REMAP), kScalarIn, kImageOut}, RemapPixels),
      {VX_KERNEL_TILEWIRE_DIRECTIONAL_SUPPRESSION,
       "dev.tilewire.non_max_suppression_directional",
       {kImageIn, kImageIn, kImageOut},
       DirectionalSuppression},
  };
}

}  // namespace tilewire::openvx
