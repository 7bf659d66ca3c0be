#include "kernels/ops/model_results.h"

#include "absl/strings/str_cat.h"
#include "core/base/limits.h"
#include "kernels/ops/class_names.h"
#include "kernels/ops/contract.h"

namespace tilewire::ops {

PortDef NumbersPort(std::string name) {
  return TensorPort(std::move(name),
                    {Format::kU8, Format::kS16, Format::kU16, Format::kU32, Format::kS32, Format::kF32});
}

PortDef DetectionsPort(std::string name) {
  return {.name = std::move(name), .formats = {Format::kS32}, .kind = Kind::kDetections};
}

std::optional<std::vector<int>> SidesOf(const ValueSpec& tensor, size_t rank) {
  std::vector<int> sides = tensor.shape;
  while (sides.size() > rank && sides[0] == 1) sides.erase(sides.begin());
  if (sides.size() > rank) return std::nullopt;
  sides.insert(sides.begin(), rank - sides.size(), 1);
  return sides;
}

void CheckClassCount(Signature& signature, int64_t classes) {
  const int64_t names = std::ssize(ClassNames(signature.params));
  if (names == 0 || names == classes) return;
  signature.faults.push_back({signature.params.contains(kLabelsParam) ? kLabelsParam : kClassNamesParam,
                              absl::StrCat(classes, " names, one for each class of the tensor"),
                              absl::StrCat(names),
                              "check that they are this model's, and whether it has a background class"});
}

std::vector<ParamDef> SourceSizeParams() {
  return {IntParam("source_width", std::nullopt, {1, kMaxImageSide}, "Of the picture."),
          IntParam("source_height", std::nullopt, {1, kMaxImageSide}, "Of the picture.")};
}

Params SourceSize(const ImageSpec& picture) {
  return {{"source_width", int64_t{picture.width}}, {"source_height", int64_t{picture.height}}};
}

ImageSpec SourceOf(const Params& params) {
  return {Format::kU8, IntOf(params, "source_width"), IntOf(params, "source_height")};
}

}  // namespace tilewire::ops
