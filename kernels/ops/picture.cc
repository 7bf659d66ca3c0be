#include "kernels/ops/picture.h"

#include "absl/strings/str_format.h"
#include "core/data/colour_space.h"
#include "kernels/ops/contract.h"

namespace tilewire::ops {
namespace {

using ir::Expr;

// A channel that is stored as `from`, at a pixel of one stored as `to`: repeated, or the floored mean.
Expr Restored(const OpBuilder& op, ir::StageId stage, const ChannelLayout& from, const ChannelLayout& to) {
  const int columns = std::max(1, to.x_step / from.x_step);
  const int rows = std::max(1, to.y_step / from.y_step);
  Expr sum = 0;
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) {
      sum = sum + op.Read({.stage = stage,
                           .x = {columns, column, std::max(1, from.x_step / to.x_step)},
                           .y = {rows, row, std::max(1, from.y_step / to.y_step)}});
    }
  }
  return sum / (columns * rows);
}

Triple Saturated(Triple channels) {
  for (Expr& channel : channels) {
    if (!kU8Range.Contains(channel->range)) channel = Saturate(channel, kU8Range);
  }
  return channels;
}

}  // namespace

Triple RgbToYuv(const Triple& rgb, ColourTags tags) {
  return Saturated(ColourSpace(tags).ToYuv(rgb[0], rgb[1], rgb[2]));
}

Triple YuvToRgb(const Triple& yuv, ColourTags tags) {
  return Saturated(ColourSpace(tags).ToRgb(yuv[0], yuv[1], yuv[2]));
}

std::vector<Expr> Converted(OpBuilder& op, const ImageSpec& from, std::vector<ir::StageId> channels,
                            const ImageSpec& to) {
  if (to.format == Format::kU8) return {op.Read({.stage = channels[0]})};
  if (from.format == Format::kU8) channels.assign(3, ir::StageId{channels[0]});
  const auto stored = Info(from.format == Format::kU8 ? Format::kRgb : from.format).channels;
  const auto wanted = Info(to.format).channels;
  const bool same_space = IsYuv(from.format) == IsYuv(to.format) && from.colour == to.colour;
  const ChannelLayout& pixel = wanted[0];
  Triple values;
  for (int i = 0; i < 3; ++i)
    values[i] = Restored(op, channels[i], stored[i], same_space ? wanted[i] : pixel);
  if (!same_space && IsYuv(from.format)) values = YuvToRgb(values, from.colour);
  if (!same_space && IsYuv(to.format)) values = RgbToYuv(values, to.colour);
  std::vector<Expr> converted;
  for (int i = 0; i < 3; ++i) {
    // Chroma is converted at every pixel first and averaged second.
    if (!same_space && wanted[i].x_step > 1) {
      const ir::Access full = op.Temporary({&wanted[i].name, 1}, to.width, to.height, values[i]);
      values[i] = Restored(op, full.stage, pixel, wanted[i]);
    }
    converted.push_back(values[i]);
  }
  if (wanted.size() == 4) converted.emplace_back(255);
  return converted;
}

int64_t GreySample(const ImageSpec& picture, int channel, int64_t level) {
  const int64_t grey = std::clamp(level, kU8Range.lo, kU8Range.hi);
  if (IsYuv(picture.format)) return ColourSpace(picture.colour).ToYuv(grey, grey, grey)[channel];
  return channel < 3 ? grey : kU8Range.hi;
}

std::vector<ParamDef> YuvOutputParams(Format fallback, const std::string& otherwise) {
  return {ColourFormatParam(fallback),
          Derived(ChoiceParam("color_matrix", {Name(ColourMatrix::kBt709), Name(ColourMatrix::kBt601)},
                              "Of a YUV output. If left out, " + otherwise + "bt709.")),
          Derived(ChoiceParam("color_range", {Name(ColourRange::kFull), Name(ColourRange::kLimited)},
                              "Of a YUV output. If left out, " + otherwise + "full."))};
}

void TagOutput(Signature& signature) {
  ImageSpec& output = signature.outputs[0];
  const auto chosen = [&](const char* param, const std::string& otherwise) {
    const auto found = signature.params.find(param);
    if (found == signature.params.end()) return otherwise;
    if (!IsYuv(output.format)) {
      signature.faults.push_back({param, "a YUV output_format beside it", Name(output.format),
                                  "remove it; the tags of a YUV input belong on the graph's input"});
    }
    return std::get<std::string>(found->second);
  };
  const ColourTags inherited = signature.inputs[0].colour;
  const std::string matrix = chosen("color_matrix", Name(inherited.matrix));
  const std::string range = chosen("color_range", Name(inherited.range));
  if (IsYuv(output.format)) output.colour = *ParseColourTags(output.format, matrix, range);
}

bool CheckEven(Signature& signature, Format format, const NamedNumber& column, const NamedNumber& row) {
  const FormatInfo& info = Info(format);
  const bool across = column.value % info.width_multiple != 0;
  if (!across && row.value % info.height_multiple == 0) return true;
  const NamedNumber& odd = across ? column : row;
  signature.faults.push_back(
      {odd.param, absl::StrFormat("an even number of %s for %s", across ? "columns" : "rows", info.name),
       std::to_string(odd.value), "make it even, or put a color_convert to rgb or yuv4 before this node"});
  return false;
}

}  // namespace tilewire::ops
