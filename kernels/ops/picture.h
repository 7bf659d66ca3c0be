// What the ops on grey and colour pictures share: colour spaces, and the rules of subsampled formats.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "kernels/ops/op_builder.h"

namespace tilewire::ops {

using Triple = std::array<ir::Expr, 3>;

Triple RgbToYuv(const Triple& rgb, ColourTags tags);
Triple YuvToRgb(const Triple& yuv, ColourTags tags);

// The channels of `to`, each at its stored size, from those of a picture of the same size. Grey is taken as
// equal R, G and B, and is not a colour picture's target.
std::vector<ir::Expr> Converted(OpBuilder& op, const ImageSpec& from, std::vector<ir::StageId> channels,
                                const ImageSpec& to);

// What a channel holds where the picture is grey at this level, which is clamped to 0..255.
int64_t GreySample(const ImageSpec& picture, int channel, int64_t level);

// `output_format`, and the tags that `TagOutput` then gives to the first output in place of the first
// input's.
std::vector<ParamDef> YuvOutputParams(Format fallback, const std::string& otherwise = "");
void TagOutput(Signature& signature);

struct NamedNumber {
  std::string param;
  int value;
};

// Adds a fault, and returns false, if a column or a row would split the format's chroma samples.
bool CheckEven(Signature& signature, Format format, const NamedNumber& column, const NamedNumber& row);

}  // namespace tilewire::ops
