#include "absl/strings/str_format.h"
#include "core/base/limits.h"
#include "kernels/ops/contract.h"
#include "kernels/ops/picture.h"

namespace tilewire::ops {
namespace {

void Crop(OpBuilder& op) {
  const auto channels = Info(op.InputSpec(0).format).channels;
  for (int i = 0; i < std::ssize(channels); ++i) {
    op.Emit(op.Read(op.Input(0, i).Shifted(IntOf(op.call().params, "x") / channels[i].x_step,
                                           IntOf(op.call().params, "y") / channels[i].y_step)));
  }
}

// The side of the rectangle along one axis, or 0 while it cannot be known.
int Side(Signature& signature, const char* start_name, const char* side_name, int input_side) {
  const int start = IntOf(signature.params, start_name);
  const bool given = signature.params.contains(side_name);
  const int side = given ? IntOf(signature.params, side_name) : std::max(1, input_side - start);
  if (input_side == 0) return given ? side : 0;
  if (start + side > input_side) {
    signature.faults.push_back(
        {start < input_side ? side_name : start_name,
         absl::StrFormat("a rectangle within the input's %s of %d", side_name, input_side),
         absl::StrFormat("one that ends at %d", start + side), "move it, or make it smaller"});
  }
  return side;
}

void InferCropped(Signature& signature) {
  ValueSpec output = signature.inputs[0];
  output.width = Side(signature, "x", "width", output.width);
  output.height = Side(signature, "y", "height", output.height);
  const Params& params = signature.params;
  if (signature.faults.empty() &&
      CheckEven(signature, output.format, {"x", IntOf(params, "x")}, {"y", IntOf(params, "y")})) {
    CheckEven(signature, output.format, {"width", output.width}, {"height", output.height});
  }
  if (!output.sized()) output.width = output.height = 0;
  signature.outputs = {output};
}

}  // namespace

std::vector<OpDef> CropOps() {
  const std::vector<Format> formats(AllFormats().begin(), AllFormats().end());
  return {{.name = "crop",
           .doc = "A rectangle of the input, unchanged. It lies wholly inside, and splits no chroma sample.",
           .inputs = {{"src", formats}},
           .outputs = {{"dst", formats}},
           .params = {IntParam("x", 0, {0, kMaxImageSide - 1}, "Its first column."),
                      IntParam("y", 0, {0, kMaxImageSide - 1}, "Its first row."),
                      Derived(IntParam("width", {}, {1, kMaxImageSide}, "Up to the right edge if left out.")),
                      Derived(IntParam("height", {}, {1, kMaxImageSide}, "Down to the bottom if left out."))},
           .infer = InferCropped,
           .body = Crop}};
}

}  // namespace tilewire::ops
