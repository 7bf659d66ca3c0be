// Lens correction. Source positions are worked out as they are needed, so there are no maps to make or send.
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/limits.h"
#include "kernels/ops/contract.h"
#include "kernels/ops/lens.h"
#include "kernels/ops/picture.h"
#include "kernels/ops/sampling.h"

namespace tilewire::ops {
namespace {

using ir::Expr;
using ir::Float;

constexpr int64_t kPixel = 2 * kHalfPixel;
constexpr double kLargestEntry = 1e7;

// One axis of a camera matrix.
struct Projection {
  double focal;
  double centre;

  // For the same view in `ratio` times as many samples.
  Projection Scaled(double ratio) const { return {focal * ratio, (centre + 0.5) * ratio - 0.5}; }
};

struct Camera {
  Projection x;
  Projection y;
  double skew;  // As a share of the focal length across.
};

// A matrix of the parameters, for a channel with this many samples.
Camera CameraOf(const OpBuilder& op, const char* name, int width, int height) {
  const auto& k = op.Param<RealList>(name);
  const ImageSpec& input = op.InputSpec(0);
  const IntList size =
      op.Has("calibrated_size") ? op.Param<IntList>("calibrated_size") : IntList{input.width, input.height};
  return {Projection{k[0], k[2]}.Scaled(width / static_cast<double>(size[0])),
          Projection{k[4], k[5]}.Scaled(height / static_cast<double>(size[1])), k[1] / k[0]};
}

Float Number(double value) { return ir::FloatConstant(static_cast<float>(value)); }

Float OnLensPlane(const Expr& coordinate, const Projection& projection) {
  return (ToFloat(coordinate) - Number(projection.centre)) * Number(1 / projection.focal);
}

// In 32768ths of a sample.
Expr Position(const Float& at, const Projection& projection) {
  constexpr ir::Interval kPositions = {-(1 << 30), 1 << 30};
  const Float scaled = at * Number(projection.focal * kPixel) + Number(projection.centre * kPixel);
  // Every comparison with NaN fails, so it gets the lowest position.
  return ToInteger(Max(Number(kPositions.lo), scaled), kPositions);
}

// Where each sample of a channel of this size comes from.
struct Source {
  int width = 0;
  int height = 0;
  Expr x;
  Expr y;
};

Source FindSource(OpBuilder& op, int width, int height) {
  const Camera camera = CameraOf(op, "camera_matrix", width, height);
  const Camera view = op.Has("new_camera_matrix") ? CameraOf(op, "new_camera_matrix", width, height) : camera;
  LensPoint ideal = {OnLensPlane(ir::X(width), view.x), OnLensPlane(ir::Y(height), view.y)};
  if (view.skew != 0) ideal.x = ideal.x - ideal.y * Number(view.skew);
  const auto& coefficients = op.Param<RealList>("distortion");
  const LensPoint seen =
      op.Is("model", "fisheye") ? ThroughFisheye(ideal, coefficients) : ThroughPinhole(ideal, coefficients);
  return {width, height, op.Read(op.Temporary("x", width, height, Position(seen.x, camera.x))),
          op.Read(op.Temporary("y", width, height, Position(seen.y, camera.y)))};
}

// Reads the input's own memory, where the channels of a pixel lie side by side.
Expr Sample(const OpBuilder& op, const ir::Access& stored, const Source& source) {
  // Stopping just short of the last sample gives the same bits, and keeps all four reads inside.
  const auto held = [](const Expr& at, int side) {
    return Saturate(at, {0, std::max<int64_t>(0, (side - 1) * kPixel - 1)});
  };
  const Expr x = held(source.x, source.width);
  const Expr y = held(source.y, source.height);
  const Expr column = (x >> kPositionBits) * stored.x.scale;
  const Expr row = y >> kPositionBits;
  const auto across = [&](int dy) {
    const ir::Access left = ir::Access{.stage = stored.stage}.Shifted(stored.x.offset, dy);
    return Lerp(op.Gather(left, column, row), op.Gather(left.Shifted(stored.x.scale, 0), column, row),
                FractionOf(x));
  };
  return Lerp(across(0), across(1), FractionOf(y));
}

void Undistort(OpBuilder& op) {
  const ImageSpec& spec = op.InputSpec(0);
  const auto inside = [](const Expr& at, int side) {
    return Less(-kHalfPixel - 1, at) & Less(at, side * kPixel - kHalfPixel);
  };
  Source source;
  for (int i = 0; i < std::ssize(Info(spec.format).channels); ++i) {
    // The port is whole, so each channel is a plain read of an input's plane.
    const ir::Stage channel = op.pipeline().stages[op.Input(0, i).stage];
    if (channel.width != source.width) source = FindSource(op, channel.width, channel.height);
    const Expr sample = Sample(op, channel.values[0]->access, source);
    const ir::Border& border = op.call().border;
    op.Emit(border ? Select(inside(source.x, source.width) & inside(source.y, source.height), sample,
                            GreySample(spec, i, *border))
                   : sample);
  }
}

void CheckMatrix(Signature& signature, const char* name) {
  if (!signature.params.contains(name)) return;
  const auto& k = std::get<RealList>(signature.params.at(name));
  constexpr double kLeastFocal = 1e-3;
  if (k.size() == 9 && std::min(k[0], k[4]) >= kLeastFocal && k[3] == 0 && k[6] == 0 && k[7] == 0 &&
      k[8] == 1)
    return;
  signature.faults.push_back(
      {name, "[fx, skew, cx, 0, fy, cy, 0, 0, 1] with positive focal lengths",
       k.size() == 9 ? "[" + absl::StrJoin(k, ", ") + "]" : absl::StrFormat("%d numbers", k.size()),
       "copy the calibration's 3 by 3 camera matrix, row by row"});
}

void InferUndistorted(Signature& signature) {
  CheckMatrix(signature, "camera_matrix");
  CheckMatrix(signature, "new_camera_matrix");
  const Params& params = signature.params;
  const size_t count = std::get<RealList>(params.at("distortion")).size();
  const bool fisheye = std::get<std::string>(params.at("model")) == "fisheye";
  if (count != 4 && (fisheye || (count != 5 && count != 8 && count != 12 && count != 14))) {
    signature.faults.push_back(
        {"distortion", fisheye ? "4 coefficients for a fisheye" : "4, 5, 8, 12 or 14 coefficients",
         std::to_string(count), "copy all that the calibration gave, and check `model`"});
  }
  if (const auto size = params.find("calibrated_size");
      size != params.end() && std::get<IntList>(size->second).size() != 2) {
    signature.faults.push_back({"calibrated_size", "a width and a height",
                                absl::StrFormat("%d numbers", std::get<IntList>(size->second).size()),
                                "write it as [1920, 1080]"});
  }
  signature.outputs = {signature.inputs[0]};
}

ParamDef Numbers(std::string name, std::string doc) {
  return RealListParam(std::move(name), std::nullopt, -kLargestEntry, kLargestEntry, std::move(doc));
}

}  // namespace

std::vector<OpDef> UndistortOps() {
  return {
      {.name = "undistort",
       .doc =
           "Takes a lens's distortion out of a picture, by the models of OpenCV's `initUndistortRectifyMap` "
           "and its fisheye namesake. Each channel is corrected at its stored size. A sample's source is "
           "worked out in f32, cut to 32768ths of a sample, held within the image and sampled as by "
           "`warp_affine` with `bilinear`. Under a constant border, a source more than half a sample outside "
           "gives the grey of `border_value`.",
       .inputs = {Whole(GreyOrColour("src"))},
       .outputs = {GreyOrColour("dst")},
       .params = {Numbers("camera_matrix", "The calibration's 3 by 3 matrix, as 9 numbers or 3 rows."),
                  Numbers(
                      "distortion",
                      "Pinhole: the first 4, 5, 8, 12 or 14 of k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, "
                      "s4, tau x and tau y. Fisheye: k1 to k4."),
                  ChoiceParam("model", {"pinhole", "fisheye"},
                              "Whether `cv::calibrateCamera` or `cv::fisheye::calibrate` gave the numbers."),
                  Derived(Numbers("new_camera_matrix",
                                  "The output's camera, if it is not the input's. Shorter focal lengths show "
                                  "more.")),
                  Derived({.name = "calibrated_size",
                           .type = ParamType::kIntList,
                           .doc = "The width and height that both matrices are for, if the input is the same "
                                  "view at another size.",
                           .min = 1,
                           .max = kMaxImageSide})},
       .infer = InferUndistorted,
       .body = Undistort}};
}

}  // namespace tilewire::ops
