// A segmentation as a mask of the picture's size, in two steps: the class of each cell of the tensor, and
// then of each pixel. Scores are interpolated only between cells whose classes differ.
#include "absl/strings/str_cat.h"
#include "kernels/ops/expansion.h"
#include "kernels/ops/fit.h"
#include "kernels/ops/model_results.h"

namespace tilewire::ops {
namespace {

constexpr int kMostClasses = 256;
constexpr double kLargest = 1e30;
constexpr double kScoreNs = 0.5;
constexpr double kPixelNs = 1.5;

std::vector<ParamDef> GridParams() {
  return {ChoiceParam("layout", {"nchw", "nhwc", "classes"},
                      "Scores by class, row and column; by row, column and class; or each cell's class."),
          RealParam("threshold", 0.5, -kLargest, kLargest,
                    "With one score a cell, class 1 is where it is above this. Use 0 for logits.")};
}

std::vector<ParamDef> MaskParams() {
  std::vector<ParamDef> params = GridParams();
  params.insert(
      params.end(),
      {Derived(IntParam("width", 1, {1, kMaxImageSide},
                        "Of the model's input, as in `dl_preprocess`. The default is the tensor's.")),
       Derived(IntParam("height", 1, {1, kMaxImageSide}, "Likewise.")), FitParam(), ShorterSideParam(),
       ChoiceParam("interpolation", {"bilinear", "nearest"}, "Of scores. Classes are always nearest.")});
  return params;
}

// The cells, as an image.
ValueSpec CheckGrid(Signature& signature, const ValueSpec& tensor) {
  const std::optional<ScoreGrid> grid = ScoreGridOf(tensor, signature.params);
  if (grid && grid->channels <= kMostClasses && std::max(grid->width, grid->height) <= kMaxImageSide) {
    return {Format::kU8, grid->width, grid->height};
  }
  signature.faults.push_back(
      {"scores",
       absl::StrCat("one picture's cells in layout ", std::get<std::string>(signature.params.at("layout")),
                    ", with at most ", kMostClasses, " classes and ", kMaxImageSide, " cells a side"),
       ToString(tensor), "set `layout` to the model's"});
  return ValueSpec(Format::kU8);
}

void InferMask(Signature& signature) {
  CheckGrid(signature, signature.inputs[1]);
  signature.outputs = {{Format::kU8, signature.inputs[0].width, signature.inputs[0].height}};
}

void InferPixels(Signature& signature) {
  const ValueSpec cells = CheckGrid(signature, signature.inputs[0]);
  if (signature.inputs[1] != cells) {
    signature.faults.push_back({"cells", ToString(cells), ToString(signature.inputs[1]), "use dl_segment"});
  }
  signature.outputs = {ValueSpec(SourceOf(signature.params))};
}

void ExpandSegment(Expansion& op) {
  const ValueId scores = op.inputs()[1];
  const ValueId cells = op.Add("segment_cells", {scores})[0];
  op.Output(0, op.Add("segment_pixels", {scores, cells}, SourceSize(op.Spec(op.inputs()[0])))[0]);
}

ir::LibraryShape CellRows(const Signature& signature) {
  return {.steps = signature.outputs[0].height,
          .typical_ns = kScoreNs * static_cast<double>(ElementCount(signature.inputs[0]))};
}

ir::LibraryShape PixelRows(const Signature& signature) {
  const ValueSpec& mask = signature.outputs[0];
  return {.steps = mask.height, .typical_ns = kPixelNs * mask.width * mask.height};
}

}  // namespace

std::optional<ScoreGrid> ScoreGridOf(const ValueSpec& tensor, const Params& params) {
  const auto& layout = std::get<std::string>(params.at("layout"));
  const std::optional<std::vector<int>> sides = SidesOf(tensor, 3);
  if (!sides) return std::nullopt;
  const int outer = (*sides)[0];
  const int middle = (*sides)[1];
  const int inner = (*sides)[2];
  if (layout == "nchw") return ScoreGrid{inner, middle, outer, int64_t{middle} * inner, 1};
  if (layout == "nhwc") return ScoreGrid{middle, outer, inner, 1, inner};
  if (outer == 1) return ScoreGrid{inner, middle, 0, 0, 1};
  return inner == 1 ? std::optional(ScoreGrid{middle, outer, 0, 0, 1}) : std::nullopt;
}

std::vector<OpDef> SegmentOps() {
  std::vector<ParamDef> pixel_params = MaskParams();
  for (const ParamDef& param : SourceSizeParams()) pixel_params.push_back(param);
  return {
      {.name = "dl_segment",
       .doc =
           "The class of each pixel of `image`, of which only the size is used. The tensor's cells cover the "
           "model's input. A pixel's centre is mapped among them under `fit`, scores are interpolated there "
           "as by PyTorch without `align_corners`, and the first highest wins. NaN never wins. A pixel that "
           "was cropped away, and a cell whose class is not from 0 to 255, is class 0.",
       .inputs = {{"image", {AllFormats().begin(), AllFormats().end()}}, NumbersPort("scores")},
       .outputs = {U8("mask")},
       .params = MaskParams(),
       .infer = InferMask,
       .expand = ExpandSegment},
      {.name = "segment_cells",
       .doc = "The class of each cell.",
       .inputs = {NumbersPort("scores")},
       .outputs = {U8("cells")},
       .params = GridParams(),
       .infer = [](Signature& signature) { signature.outputs = {CheckGrid(signature, signature.inputs[0])}; },
       .library = CellRows,
       .internal = true},
      {.name = "segment_pixels",
       .doc = "The class of each pixel of a picture of a given size.",
       .inputs = {NumbersPort("scores"), U8("cells")},
       .outputs = {U8("mask")},
       .params = pixel_params,
       .infer = InferPixels,
       .library = PixelRows,
       .internal = true},
  };
}

}  // namespace tilewire::ops
