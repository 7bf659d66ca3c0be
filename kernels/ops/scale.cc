// Resizing whole images.
#include "absl/strings/str_format.h"
#include "core/base/limits.h"
#include "kernels/ops/picture.h"
#include "kernels/ops/resample.h"

namespace tilewire::ops {
namespace {

constexpr int kMostSizes = 8;

void Scale(OpBuilder& op) {
  const ImageSpec& from = op.InputSpec(0);
  const ImageSpec& to = op.OutputSpec();
  op.Emit(Resample(op, op.Input(0), {from.width, to.width}, {from.height, to.height}));
}

void InferScaled(Signature& signature) {
  signature.outputs = {{Format::kU8, IntOf(signature.params, "width"), IntOf(signature.params, "height")}};
}

void MultiScale(OpBuilder& op) {
  const ImageSpec& from = op.InputSpec(0);
  const auto channels = Info(from.format).channels;
  for (int output = 0; output < std::ssize(op.call().outputs); ++output) {
    const ImageSpec& to = op.OutputSpec(output);
    for (int i = 0; i < std::ssize(channels); ++i) {
      const ChannelLayout& channel = channels[i];
      op.Emit(Resample(op, {.stage = op.Input(0, i).stage},
                       {from.width / channel.x_step, to.width / channel.x_step},
                       {from.height / channel.y_step, to.height / channel.y_step}),
              output);
    }
  }
}

void InferMultiScaled(Signature& signature) {
  const ValueSpec& input = signature.inputs[0];
  const auto& sizes = std::get<IntMatrix>(signature.params.at("sizes"));
  if (sizes.size() > kMostSizes || sizes[0].size() != 2) {
    signature.faults.push_back({"sizes", absl::StrFormat("1 to %d pairs of width and height", kMostSizes),
                                absl::StrFormat("%d rows of %d", sizes.size(), sizes[0].size()),
                                "write it as [[1280, 720], [640, 360]]"});
    return;
  }
  for (const IntList& size : sizes) {
    ValueSpec& output = signature.outputs.emplace_back(input);
    output.width = static_cast<int>(size[0]);
    output.height = static_cast<int>(size[1]);
    if (!CheckEven(signature, input.format, {"sizes", output.width}, {"sizes", output.height})) return;
    if (input.sized() &&
        !CheckResizing(signature, Place(Fit::kStretch, input.width, input.height, size[0], size[1]))) {
      return;
    }
  }
}

}  // namespace

std::vector<OpDef> MultiScaleOps() {
  std::vector<PortDef> outputs;
  for (int i = 0; i < kMostSizes; ++i) outputs.push_back(GreyOrColour(absl::StrFormat("dst%d", i)));
  return {
      {.name = "multi_scale",
       .doc = "Resizes a picture to several sizes in one pass over it. Each channel is resized at its stored "
              "size, with a replicated edge, as by `scale_image`. The antialiased modes are Pillow's: "
              "across, then down, each time sat((2^21 + sum of w * p) >> 22). Where `from` samples become "
              "`to`, sample j of the source has for result i the weight f(abs(j + 0.5 - (i + 0.5) * from / "
              "to) / max(from / to, 1)), and w is its share of their sum times 2^22, rounded. f is the "
              "triangle, or the Catmull-Rom cubic.",
       .inputs = {GreyOrColour("src")},
       .outputs = outputs,
       .params = {{.name = "sizes",
                   .type = ParamType::kIntMatrix,
                   .doc = "A width and a height for each output.",
                   .min = 1,
                   .max = kMaxImageSide},
                  ResamplingParam()},
       .infer = InferMultiScaled,
       .body = MultiScale}};
}

std::vector<OpDef> ScaleOps() {
  return {{.name = "scale_image",
           .doc = "Resizes an image of W by H pixels. It is sampled as in `warp_affine`, at "
                  "X = ((2x + 1) * W * 16384) // width - 16384, and Y likewise. With `area` the result is "
                  "(sum + n // 2) // n over the n pixels in columns (x * W) // width up to but not including "
                  "ceil((x + 1) * W / width), and rows likewise.",
           .inputs = {U8("src")},
           .outputs = {U8("dst")},
           .params = {IntParam("width", std::nullopt, {1, kMaxImageSide}, "The output's width."),
                      IntParam("height", std::nullopt, {1, kMaxImageSide}, "The output's height."),
                      ChoiceParam("interpolation", {"bilinear", "nearest", "area"},
                                  "How the input is sampled. `area` suits shrinking to less than half.")},
           .infer = InferScaled,
           .body = Scale}};
}

}  // namespace tilewire::ops
