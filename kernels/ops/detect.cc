// A detector's tensors as boxes in the pixels of the picture that it saw.
#include "core/data/detections.h"
#include "kernels/ops/class_names.h"
#include "kernels/ops/detector_layouts.h"
#include "kernels/ops/expansion.h"
#include "kernels/ops/fit.h"
#include "kernels/ops/model_results.h"

namespace tilewire::ops {
namespace {

constexpr int kMostKept = 10'000;
constexpr double kElementNs = 0.5;
constexpr double kSuppressionNs = 20'000;

std::vector<PortDef> TensorPorts() {
  return {NumbersPort("tensor0"), Optional(NumbersPort("tensor1")), Optional(NumbersPort("tensor2")),
          Optional(NumbersPort("tensor3"))};
}

std::vector<ParamDef> SharedParams() {
  ParamDef layout = ChoiceParam("layout", DetectorLayoutNames(), "What the tensors hold.");
  layout.default_value.reset();
  return {
      layout,
      IntParam("width", std::nullopt, {1, kMaxImageSide}, "Of the model's input, as in `dl_preprocess`."),
      IntParam("height", std::nullopt, {1, kMaxImageSide}, "Likewise."),
      FitParam(),
      ShorterSideParam(),
      Derived(ChoiceParam("units", {"pixels", "fractions"},
                          "Of the boxes, in the model's input. YOLO layouts default to pixels.")),
      Tunable(RealParam("threshold", 0.25, 0, 1, "A box's score must be above it.")),
      Derived(ChoiceParam("suppression", {"per_class", "across_classes", "none"},
                          "The default is `per_class` for yolov5, yolov8, yolox and ssd, and else `none`.")),
      Tunable(
          RealParam("iou_threshold", 0.45, 0, 1, "The intersection over union above which it suppresses.")),
      {.name = "classes",
       .type = ParamType::kLines,
       .doc = "The names or numbers of the classes to keep. The default is all.",
       .derived = true},
      IntParam("capacity", 100, {1, kMostKept}, "The most detections to give."),
      ClassNamesParam()};
}

// The tensors start at input `first`.
Infer InferDetections(size_t first) {
  return [first](Signature& signature) {
    const Detector detector =
        DescribeDetector(std::span(signature.inputs).subspan(first), signature.params, signature.faults);
    if (signature.faults.empty() && detector.classes > 0) CheckClassCount(signature, detector.classes);
    signature.outputs = {DetectionsSpec(IntOf(signature.params, "capacity"))};
  };
}

void ExpandDetect(Expansion& op) {
  const std::vector<ValueId>& inputs = op.inputs();
  op.Output(0, op.Add("detect_boxes", {inputs.begin() + 1, inputs.end()}, SourceSize(op.Spec(inputs[0])))[0]);
}

ir::LibraryShape OneStep(const Signature& signature) {
  return {.typical_ns = kSuppressionNs + kElementNs * static_cast<double>(ElementCount(signature.inputs[0]))};
}

}  // namespace

std::vector<OpDef> DetectOps() {
  OpDef detect = {
      .name = "dl_detect",
      .doc =
          "A detector's boxes in the pixels of `image`, of which only the size is used, best first. With N "
          "boxes "
          "and any leading sides of 1, the layouts are these. `yolov5`: N rows of centre x and y, width, "
          "height, objectness and class scores; the score is the objectness times the best class's. "
          "`yolov8`: "
          "N columns of the same without objectness. `yolox`: as yolov5, but a row belongs to a cell of the "
          "grids of strides 8, 16, 32 and perhaps 64, and holds an offset from that cell and the logarithm "
          "of "
          "the size, in strides. `yolov10`: N rows of left, top, right, bottom, score and class. `ssd`: "
          "scores "
          "and then corners in that order; class 0 is the background, and a box counts once for each other "
          "class. `ssd_tflite`: boxes as top, left, bottom, right, then classes, scores and perhaps their "
          "count. `ssd_caffe`: N rows of image 0, class, score and corners. `detr`: logits whose last class "
          "means no object, and boxes by centre and size; the score is the best other class's softmax. The "
          "30,000 best that pass `threshold` and `classes` are taken by falling score, ties in the tensor's "
          "order, and one is dropped if it overlaps a kept one too much. Boxes are then clipped to the "
          "picture. One that is not finite, or has no area in the picture, is ignored.",
      .inputs = TensorPorts(),
      .outputs = {DetectionsPort("detections")},
      .params = SharedParams(),
      .infer = InferDetections(1),
      .expand = ExpandDetect};
  detect.inputs.insert(detect.inputs.begin(), {"image", {AllFormats().begin(), AllFormats().end()}});
  detect.params.push_back(LabelsParam());

  OpDef step = {.name = "detect_boxes",
                .doc = "dl_detect, for a picture of a given size.",
                .inputs = TensorPorts(),
                .outputs = detect.outputs,
                .params = SharedParams(),
                .infer = InferDetections(0),
                .library = OneStep,
                .internal = true};
  for (const ParamDef& param : SourceSizeParams()) step.params.push_back(param);
  return {detect, step};
}

}  // namespace tilewire::ops
