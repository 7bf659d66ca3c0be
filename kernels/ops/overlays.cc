// Detections and masks, drawn over a picture in its own format.
#include "kernels/ops/contract.h"
#include "kernels/ops/model_results.h"

namespace tilewire::ops {
namespace {

constexpr double kCopyNsForByte = 0.15;
constexpr double kTintNsForByte = 0.8;

void InferTinted(Signature& signature) {
  SizeLikeInputs(signature, {}, {"image", "mask"});
  signature.outputs = {signature.inputs[0]};
}

ir::LibraryShape ByRows(const Signature& signature, int second_halo, double byte_ns) {
  const ValueSpec& image = signature.outputs[0];
  return {.steps = image.height / Info(image.format).height_multiple,
          .halos = {0, second_halo},
          .typical_ns = byte_ns * static_cast<double>(image.PackedBytes())};
}

}  // namespace

std::vector<OpDef> OverlayOps() {
  return {
      {.name = "draw_detections",
       .doc =
           "The picture with each detection's box and caption, in the colour of its class. Earlier "
           "detections "
           "lie on top. Those with an empty box, as `dl_classify` gives, are listed in the top left corner. "
           "A "
           "caption shows the class's number if there is no label; it has Latin, Greek and Cyrillic letters. "
           "Colours follow a YUV picture's tags, and edges lie on whole chroma samples.",
       .inputs = {GreyOrColour("image"), DetectionsPort("detections")},
       .outputs = {GreyOrColour("dst")},
       .params = {ChoiceParam("caption", {"label_and_score", "label", "none"}, "What is written."),
                  Derived(IntParam("thickness", 2, {1, 64},
                                   "Of the lines, in pixels. The default grows with the picture, from 2.")),
                  Derived(IntParam("text_size", 12, {6, 128},
                                   "In pixels. The default grows with the picture, from 12."))},
       .infer = [](Signature& signature) { signature.outputs = {signature.inputs[0]}; },
       .library =
           [](const Signature& signature) { return ByRows(signature, ir::kWholeInput, kCopyNsForByte); }},
      {.name = "draw_mask",
       .doc =
           "The picture, tinted with the colour of each pixel's class. With a = round(256 * opacity), a "
           "sample p "
           "becomes (p * (256 - a) + colour * a + 128) >> 8. A chroma sample follows the first pixel that it "
           "covers. Colours follow a YUV picture's tags.",
       .inputs = {GreyOrColour("image"), U8("mask")},
       .outputs = {GreyOrColour("dst")},
       .params = {Tunable(RealParam("opacity", 0.5, 0, 1, "How strong the tint is.")),
                  IntParam("background", 0, {-1, 255}, "The class that is not tinted, or -1 for none.")},
       .infer = InferTinted,
       .library = [](const Signature& signature) { return ByRows(signature, 0, kTintNsForByte); }},
  };
}

}  // namespace tilewire::ops
