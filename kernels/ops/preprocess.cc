// From a camera's picture to a network's input, in one pass.
#include "absl/strings/str_format.h"
#include "kernels/ops/picture.h"
#include "kernels/ops/resample.h"

namespace tilewire::ops {
namespace {

using ir::Expr;

// Within these, a tensor's carrier has a row for each row of the picture, or of each of its planes.
constexpr ir::Interval kSides = {4, 8192};
constexpr double kLargestTerm = 1e6;

// The part of the picture that shows, in the tensor's channels.
std::vector<Expr> Colours(OpBuilder& op, const Resizing& x, const Resizing& y) {
  const ImageSpec& from = op.InputSpec(0);
  const auto layouts = Info(from.format).channels;
  Triple rgb;
  for (int i = 0; i < 3; ++i) {
    if (i >= std::ssize(layouts)) {
      rgb[i] = rgb[0];
      continue;
    }
    const Expr value =
        Resample(op, {.stage = op.Input(0, i).stage}, {x.from / layouts[i].x_step, x.to, x.first, x.count},
                 {y.from / layouts[i].y_step, y.to, y.first, y.count});
    rgb[i] = op.Read(op.Temporary("resized", x.count, y.count, value));
  }
  if (IsYuv(from.format)) rgb = YuvToRgb(rgb, from.colour);
  if (op.Is("channels", "gray"))
    return {layouts.size() == 1 ? rgb[0] : RgbToYuv(rgb, {ColourMatrix::kBt601, ColourRange::kFull})[0]};
  if (op.Is("channels", "bgr")) std::swap(rgb[0], rgb[2]);
  return {rgb.begin(), rgb.end()};
}

Expr Normalised(const OpBuilder& op, const Expr& pixel, size_t channel) {
  const auto term = [&](const char* name) {
    const auto& list = op.Param<RealList>(name);
    return static_cast<float>(list[list.size() == 1 ? 0 : channel]);
  };
  const bool bytes = op.OutputSpec().format == Format::kU8;
  if (bytes && term("mean") == 0 && term("scale") == 1) return pixel;
  ir::Float value = ToFloat(pixel);
  if (term("mean") != 0) value = value - ir::FloatConstant(term("mean"));
  if (term("scale") != 1) value = value * ir::FloatConstant(term("scale"));
  return bytes ? ToInteger(value + ir::FloatConstant(0.5), kU8Range) : value.bits;
}

void Preprocess(OpBuilder& op) {
  const Params& params = op.call().params;
  const int width = IntOf(params, "width");
  const int height = IntOf(params, "height");
  const Placement placement = Place(params, op.InputSpec(0), width, height);
  const Resizing x = Shown(placement.x, width);
  const Resizing y = Shown(placement.y, height);
  const auto inset = [](const AxisFit& fit) { return static_cast<int>(std::max<int64_t>(0, fit.offset)); };
  std::vector<Expr> colours = Colours(op, x, y);
  for (size_t i = 0; i < colours.size(); ++i) {
    ir::Access shown = op.Temporary("shown", x.count, y.count, colours[i]);
    shown.border = op.Int("pad_value");
    colours[i] = Normalised(op, op.Read(shown.Shifted(-inset(placement.x), -inset(placement.y))), i);
  }
  op.EmitColours(colours, /*planar=*/op.Is("layout", "nchw"));
}

void InferPreprocessed(Signature& signature) {
  const Params& params = signature.params;
  const auto is = [&](const char* name, const char* choice) {
    return std::get<std::string>(params.at(name)) == choice;
  };
  const int width = IntOf(params, "width");
  const int height = IntOf(params, "height");
  const int channels = is("channels", "gray") ? 1 : 3;
  for (const char* name : {"mean", "scale"}) {
    const size_t count = std::get<RealList>(params.at(name)).size();
    if (count == 1 || count == channels) continue;
    signature.faults.push_back(
        {name, channels == 1 ? "one number" : "one number, or one for each of 3 channels",
         absl::StrFormat("%d numbers", count), "list them in the order of `channels`"});
  }
  if (IntOf(params, "shorter_side") != 0 && !is("fit", "crop")) {
    signature.faults.push_back({"shorter_side", "`fit: crop` beside it",
                                std::get<std::string>(params.at("fit")),
                                "set `fit`, or remove this parameter"});
  }
  if (const ValueSpec& input = signature.inputs[0]; input.sized())
    CheckResizing(signature, Place(params, input, width, height));
  signature.outputs = {TensorSpec(OutputFormat(signature), is("layout", "nchw")
                                                               ? std::vector{1, channels, height, width}
                                                               : std::vector{1, height, width, channels})};
}

}  // namespace

std::vector<OpDef> PreprocessOps() {
  return {
      {.name = "dl_preprocess",
       .doc =
           "Makes a network's input of a picture, in one pass. Each channel is resized as by `multi_scale`, "
           "chroma straight to the full new size. YUV is then converted to RGB as by `color_convert`, grey "
           "gives equal R, G and B, and `gray` is the Y of BT.601 in full range. Each value p, padding "
           "included, becomes (p - mean) * scale in f32; for u8, 0.5 is added and the sum is cut to 0..255.",
       .inputs = {GreyOrColour("src")},
       .outputs = {TensorPort("tensor", {Format::kF32, Format::kU8})},
       .params = {IntParam("width", std::nullopt, kSides, "Of the tensor's picture."),
                  IntParam("height", std::nullopt, kSides, "Of the tensor's picture."), FitParam(),
                  ShorterSideParam(), ResamplingParam(),
                  IntParam("pad_value", 114, kU8Range, "The grey of a letterbox's padding."),
                  ChoiceParam("channels", {"rgb", "bgr", "gray"}, "The tensor's channels, in order."),
                  RealListParam("mean", RealList{0}, -kLargestTerm, kLargestTerm,
                                "In pixel values from 0 to 255: one number, or one for each channel."),
                  RealListParam("scale", RealList{1}, -kLargestTerm, kLargestTerm,
                                "Likewise. For a deviation std on a scale of 0 to 1, it is 1 / (255 * std)."),
                  ChoiceParam("layout", {"nchw", "nhwc"}, "The order of the tensor's dimensions. N is 1."),
                  ChoiceParam("output_format", {"f32", "u8"}, "The format of its elements.")},
       .infer = InferPreprocessed,
       .body = Preprocess}};
}

}  // namespace tilewire::ops
