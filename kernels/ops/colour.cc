// Conversion between colour formats and colour spaces.
#include "kernels/ops/contract.h"
#include "kernels/ops/picture.h"

namespace tilewire::ops {
namespace {

void Convert(OpBuilder& op) {
  for (const ir::Expr& channel :
       Converted(op, op.InputSpec(0), op.call().inputs[0]->channels, op.OutputSpec()))
    op.Emit(channel);
}

void InferConvert(Signature& signature) {
  const Format format = OutputFormat(signature);
  // A node that names tags stays valid whichever tags a stream then brings.
  const bool names_tags =
      signature.params.contains("color_matrix") || signature.params.contains("color_range");
  if (format == signature.inputs[0].format && !names_tags) {
    signature.faults.push_back({"output_format", "a format other than the input's", Name(format),
                                "choose another output_format, or use a copy node"});
  }
  SizeLikeInputs(signature, {format});
  CheckOutputSize(signature);
  TagOutput(signature);
}

}  // namespace

std::vector<OpDef> ColourOps() {
  return {{.name = "color_convert",
           .doc =
               "Converts between two colour formats, by the tags of the YUV side. For BT.709 in full range, "
               "Y = (54 R + 183 G + 19 B + 128) >> 8, U = (128 B - 29 R - 99 G + 32895) >> 8 and "
               "V = (128 R - 116 G - 12 B + 32895) >> 8. With u = U - 128 and v = V - 128, "
               "R = sat(Y + ((101 v + 32) >> 6)), G = sat(Y + ((32 - 12 u - 30 v) >> 6)) and "
               "B = sat(Y + ((119 u + 32) >> 6)). For other tags, each of Y, U and V is "
               "sat(base + ((r R + g G + b B + 16384) >> 15)): r, b and r + g + b are the standard's factors "
               "times "
               "2^15, rounded, and the base is 128, or for Y the 0 or 16 of black. Each of R, G and B is "
               "sat((16 + a sum of terms) >> 5), where a term is (k s + 128) >> 8 for s = Y - black, u or v; "
               "k is "
               "the size of the standard's factor times 2^13, rounded, and G subtracts those of u and v. A "
               "change "
               "of tags goes through RGB. Chroma grows by repetition and shrinks by the floored mean of "
               "the converted pixels. X is ignored on input and 255 on output.",
           .inputs = {Colour("src")},
           .outputs = {Colour("dst")},
           .params = YuvOutputParams(Format::kIyuv, "the input's, which for RGB is "),
           .infer = InferConvert,
           .body = Convert}};
}

}  // namespace tilewire::ops
