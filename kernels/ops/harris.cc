// Harris corners. The response and its peaks are IR; sorting and spacing them is a library step.
#include <cmath>
#include <limits>

#include "kernels/ir/feature_layouts.h"
#include "kernels/ops/expansion.h"
#include "kernels/ops/features.h"

namespace tilewire::ops {
namespace {

using ir::Expr;

constexpr int64_t kAboveEveryResponse = int64_t{1} << 58;
constexpr int kMostSensitivity = 1 << 14;  // 0.25, with 16 fraction bits.
constexpr double kListNsForCell = 1;

// floor(threshold * unit), exactly: the product can have more bits than any float.
int64_t ResponseFloor(double threshold, int64_t unit) {
  if (threshold * static_cast<double>(unit) >= static_cast<double>(kAboveEveryResponse)) {
    return kAboveEveryResponse;
  }
  constexpr int kDigits = std::numeric_limits<double>::digits;
  int exponent = 0;
  const auto mantissa = static_cast<int64_t>(std::ldexp(std::frexp(threshold, &exponent), kDigits));
  const __int128 floor = (__int128{mantissa} * unit) >> std::min(kDigits - exponent, 127);
  return std::min(static_cast<int64_t>(floor), kAboveEveryResponse);
}

// 255 at least `margin` inside every edge, else 0. A white image on a black border keeps sizes out of the
// code.
Expr InsideMask(OpBuilder& op, int margin) {
  ir::Access white = op.Temporary("inside", UINT8_MAX);
  white.border = 0;
  return op.Read(white.Shifted(-margin, -margin)) & op.Read(white.Shifted(margin, margin));
}

Expr IsPeak(const OpBuilder& op, const ir::Access& score, const Expr& floor) {
  const auto at = [&](int dx, int dy) { return op.Read(score.Shifted(dx, dy)); };
  const Expr centre = at(0, 0);
  Expr above = Less(floor, centre);
  Expr beaten = 0;
  for (const auto& [dx, dy] : {std::pair{1, 0}, {-1, 1}, {0, 1}, {1, 1}}) {
    above = above & Less(at(dx, dy), centre);
    beaten = beaten | Less(centre, at(-dx, -dy));
  }
  return above & (beaten ^ 1);
}

Expr Response(OpBuilder& op) {
  const int shift = ir::HarrisShift(op.Int("gradient_size"));
  const auto scaled = [&](const Expr& g) { return (g + ((1 << shift) >> 1)) >> shift; };
  const Gradient sobel = SobelPair(op);
  const ir::Access gx = op.Temporary("gx", scaled(sobel.x));
  const ir::Access gy = op.Temporary("gy", scaled(sobel.y));
  const auto side = static_cast<int>(op.Int("block_size"));
  // Each row of a block multiplies afresh. Rows of products would take three times the room, and leave the
  // cache.
  const auto block_sum = [&](std::string_view name, const ir::Access& first, const ir::Access& second) {
    Expr down = 0;
    for (int dy = -side / 2; dy <= side / 2; ++dy) {
      const Expr slope = op.Read(first.Shifted(0, dy));
      down = down + (first == second ? Square(slope) : slope * op.Read(second.Shifted(0, dy)));
    }
    return op.Window(ir::Reduction::kSum, op.Temporary(name, down), {side, 1});
  };
  const Expr a = block_sum("xx", gx, gx);
  const Expr b = block_sum("yy", gy, gy);
  const Expr c = block_sum("xy", gx, gy);
  const Expr sensitivity = op.Setting(
      "sensitivity", std::llround(std::ldexp(op.Param<double>("sensitivity"), 16)), {0, kMostSensitivity});
  const Expr trace = a + b;
  const Expr inside = InsideMask(op, static_cast<int>(op.Int("gradient_size") / 2) + side / 2);
  return Select(Equal(inside, 0), 0, a * b - Square(c) - ((sensitivity * trace) >> 16) * trace);
}

int64_t Unit(const OpBuilder& op) { return ir::HarrisUnit(op.Int("gradient_size"), op.Int("block_size")); }

void DrawResponse(OpBuilder& op) {
  op.Emit((ToFloat(Response(op)) / ir::FloatConstant(static_cast<float>(Unit(op)))).bits);
}

void FindPeaks(OpBuilder& op) {
  const ir::Access response = op.Temporary("response", Response(op));
  const Expr floor = op.Setting("threshold", ResponseFloor(op.Param<double>("threshold"), Unit(op)),
                                {0, kAboveEveryResponse});
  const Expr tagged = (op.Read(response) << ir::kPeakTagBits) | ir::kPeakPresent;
  const ir::Access peaks = op.Temporary("peaks", Within(Select(IsPeak(op, response, floor), tagged, 0),
                                                        {0, kAboveEveryResponse << ir::kPeakTagBits}));

  // Peaks lie inside a margin, so a cell that hangs over the edge repeats only zeros.
  const auto at = [&](int x, int y) { return op.Read({.stage = peaks.stage, .x = {2, x}, .y = {2, y}}); };
  const Expr right = at(1, 0) | at(1, 1);
  const Expr below = at(0, 1) | at(1, 1);
  const Expr cell =
      at(0, 0) | right | below | ((right & ir::kPeakPresent) >> 2) | ((below & ir::kPeakPresent) >> 1);
  op.Emit(Wrap(cell, op.OutputRange()), 0);
  op.Emit(cell >> 32, 1);
}

void InferHarris(Signature& signature) {
  CheckOdd(signature, "gradient_size");
  CheckOdd(signature, "block_size");
  GiveCorners(signature);
}

void InferResponse(Signature& signature) {
  CheckOdd(signature, "gradient_size");
  CheckOdd(signature, "block_size");
  SizeLikeInputs(signature, {Format::kF32});
}

void InferCells(Signature& signature) {
  const ImageSpec& image = signature.inputs[0];
  signature.outputs.assign(2, {Format::kU32, (image.width + 1) / 2, (image.height + 1) / 2});
}

void InferList(Signature& signature) {
  SizeLikeInputs(signature, {}, {"low", "high"});
  GiveCorners(signature);
}

void ExpandHarris(Expansion& op) {
  op.ReplicateBorder();
  const std::vector<ValueId> results = op.Add("harris_list", op.Add("harris_peaks", op.inputs()));
  for (int port : {0, 1}) op.Output(port, results[port]);
}

}  // namespace

std::vector<OpDef> HarrisOps() {
  const ParamDef threshold = Tunable(RealParam("threshold", 0.0001F, 0, std::numeric_limits<float>::max(),
                                               "A corner's strength is above this."));
  const ParamDef distance =
      Tunable(RealParam("min_distance", 5, 0, 30, "No two corners are nearer than this, in pixels."));
  const ParamDef sensitivity =
      Tunable(RealParam("sensitivity", 0.04F, 0, 0.25, "The more, the fewer edges pass as corners."));
  const ParamDef block = IntParam("block_size", 3, {3, 7}, "The side of the summed block: 3, 5 or 7.");
  const std::vector<PortDef> cells = {{"low", {Format::kU32}}, {"high", {Format::kU32}}};
  return {
      {.name = "harris_corners",
       .doc =
           "Harris corners, strongest first. Each Sobel value g becomes (g + 2^h // 2) >> h, where h is 0, 4 "
           "or "
           "6 for sizes 3, 5 or 7. A, B and C are the sums of gx^2, gy^2 and gx gy over the centred block, "
           "T = A + B, and K is `sensitivity` times 65536, rounded half up. The response is "
           "R = A B - C^2 - ((K T) >> 16) T, and `strength` is R / U with "
           "U = (255 block_size 2^(gradient_size - 1 - h))^4. A pixel whose windows leave the image has R = "
           "0, "
           "so the border does not matter. A peak has R above floor(threshold U), no less than its 4 earlier "
           "neighbours in raster order, and above its 4 later ones. Peaks are taken by falling R, ties in "
           "raster order, and each is kept unless one kept before is nearer than `min_distance`.",
       .inputs = {U8("src")},
       .outputs = CornerPorts(),
       .params = {threshold, distance, sensitivity, GradientSizeParam(), block, CapacityParam()},
       .infer = InferHarris,
       .expand = ExpandHarris},
      {.name = "harris_response",
       .doc = "R / U at every pixel, with R and U as in `harris_corners`. Each is rounded to f32 before the "
              "division. It is positive at corners and negative along edges, and helps in choosing a "
              "`threshold`.",
       .inputs = {U8("src")},
       .outputs = {{"dst", {Format::kF32}}},
       .params = {sensitivity, GradientSizeParam(), block},
       .infer = InferResponse,
       .body = DrawResponse},
      {.name = "harris_peaks",
       .doc = "The peak of each 2x2 cell, if it has one.",
       .inputs = {U8("src")},
       .outputs = cells,
       .params = {threshold, sensitivity, GradientSizeParam(), block},
       .infer = InferCells,
       .body = FindPeaks,
       .internal = true},
      {.name = "harris_list",
       .doc = "The peaks, sorted and spaced.",
       .inputs = cells,
       .outputs = CornerPorts(),
       .params = {distance, GradientSizeParam(), block, CapacityParam()},
       .infer = InferList,
       .library =
           [](const Signature& signature) {
             return ir::LibraryShape{.typical_ns = kListNsForCell * PixelsOf(signature.inputs[0])};
           },
       .internal = true},
  };
}

}  // namespace tilewire::ops
