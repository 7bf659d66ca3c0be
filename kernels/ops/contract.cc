#include "kernels/ops/contract.h"

#include "absl/strings/str_format.h"
#include "kernels/ops/op_builder.h"

namespace tilewire::ops {

PortDef U8(std::string name) { return {std::move(name), {Format::kU8}}; }
PortDef S16(std::string name) { return {std::move(name), {Format::kS16}}; }
PortDef U8OrS16(std::string name) { return {std::move(name), {Format::kU8, Format::kS16}}; }

PortDef Colour(std::string name) {
  PortDef port{std::move(name)};
  for (Format format : AllFormats()) {
    if (Info(format).channels.size() > 1) port.formats.push_back(format);
  }
  return port;
}

PortDef GreyOrColour(std::string name) {
  PortDef port = Colour(std::move(name));
  port.formats.insert(port.formats.begin(), Format::kU8);
  return port;
}

PortDef ScalarPort(std::string name, std::vector<Format> formats) {
  return {.name = std::move(name), .formats = std::move(formats), .kind = Kind::kScalar};
}

PortDef TensorPort(std::string name, std::vector<Format> formats) {
  return {.name = std::move(name), .formats = std::move(formats), .kind = Kind::kTensor};
}

PortDef KeypointsPort(std::string name) {
  return {.name = std::move(name), .formats = {Format::kS32}, .kind = Kind::kKeypoints};
}

PortDef PyramidPort(std::string name, std::vector<Format> formats) {
  return {.name = std::move(name), .formats = std::move(formats), .kind = Kind::kPyramid};
}

PortDef Optional(PortDef port) {
  port.optional = true;
  return port;
}

PortDef Whole(PortDef port) {
  port.whole = true;
  return port;
}

std::vector<PortDef> LevelPorts(const std::string& name, const std::vector<Format>& formats, int pyramids) {
  std::vector<PortDef> ports;
  for (int i = 0; i < pyramids * kMaxPyramidLevels; ++i) {
    ports.push_back({.name = name + std::to_string(i), .formats = formats, .optional = i > 0});
  }
  return ports;
}

ParamDef BoolParam(std::string name, bool fallback, std::string doc) {
  return {
      .name = std::move(name), .type = ParamType::kBool, .doc = std::move(doc), .default_value = fallback};
}

ParamDef IntParam(std::string name, std::optional<int64_t> fallback, ir::Interval bounds, std::string doc) {
  return {.name = std::move(name),
          .type = ParamType::kInt,
          .doc = std::move(doc),
          .default_value = fallback,
          .min = static_cast<double>(bounds.lo),
          .max = static_cast<double>(bounds.hi)};
}

ParamDef RealParam(std::string name, std::optional<double> fallback, double min, double max,
                   std::string doc) {
  return {.name = std::move(name),
          .type = ParamType::kReal,
          .doc = std::move(doc),
          .default_value = fallback,
          .min = min,
          .max = max};
}

ParamDef RealListParam(std::string name, std::optional<RealList> fallback, double min, double max,
                       std::string doc) {
  ParamDef param = RealParam(std::move(name), std::nullopt, min, max, std::move(doc));
  param.type = ParamType::kRealList;
  if (fallback) param.default_value = *std::move(fallback);
  return param;
}

ParamDef ChoiceParam(std::string name, std::vector<std::string> choices, std::string doc) {
  return {.name = std::move(name),
          .type = ParamType::kChoice,
          .doc = std::move(doc),
          .default_value = choices.front(),
          .choices = std::move(choices)};
}

ParamDef ColourFormatParam(Format fallback) {
  std::vector<std::string> names;
  for (Format format : Colour("").formats) names.push_back(Name(format));
  ParamDef param = ChoiceParam("output_format", std::move(names), "The output's format.");
  param.default_value = Name(fallback);
  return param;
}

ParamDef OverflowParam() {
  return ChoiceParam("overflow", {"saturate", "wrap"},
                     "Whether a result outside the output's format is clamped or keeps its low bits.");
}

ParamDef Tunable(ParamDef param) {
  param.tunable = true;
  return param;
}

ParamDef Derived(ParamDef param) {
  param.default_value.reset();
  param.derived = true;
  return param;
}

ParamDef ScaleParam() {
  return ChoiceParam("scale", {Name(PyramidScale::kHalf), Name(PyramidScale::kOrb)},
                     "A side of level k is ceil(side / 2^k), or for orb ceil(side / 2^(k / 4)).");
}

PyramidScale ScaleOf(const Params& params) {
  return std::get<std::string>(params.at("scale")) == Name(PyramidScale::kOrb) ? PyramidScale::kOrb
                                                                               : PyramidScale::kHalf;
}

int IntOf(const Params& params, std::string_view name) {
  return static_cast<int>(std::get<int64_t>(params.find(name)->second));
}

Format OutputFormat(const Signature& signature) {
  return *ParseFormat(std::get<std::string>(signature.params.at("output_format")));
}

void SizeLikeInputs(Signature& signature, const std::vector<Format>& formats,
                    const std::vector<std::string>& ports) {
  ImageSpec size;
  for (size_t i = 0; i < signature.inputs.size(); ++i) {
    const ImageSpec& input = signature.inputs[i];
    if (!size.sized()) size = input;
    if (!input.sized() || (input.width == size.width && input.height == size.height)) continue;
    signature.faults.push_back({ports.at(i), absl::StrFormat("size %dx%d", size.width, size.height),
                                absl::StrFormat("%dx%d", input.width, input.height),
                                "give all of this node's inputs the same size"});
  }
  for (Format format : formats) signature.outputs.push_back({format, size.width, size.height});
}

Infer Gives(std::vector<Format> formats, std::vector<std::string> ports) {
  return [formats = std::move(formats), ports = std::move(ports)](Signature& signature) {
    SizeLikeInputs(signature, formats, ports);
  };
}

Infer KeepsFormat(std::vector<std::string> ports) {
  return [ports = std::move(ports)](Signature& signature) {
    const Format format = signature.inputs[0].format;
    for (size_t i = 1; i < signature.inputs.size(); ++i) {
      if (signature.inputs[i].format == format) continue;
      signature.faults.push_back({ports.at(i), Name(format) + ", like the first input",
                                  Name(signature.inputs[i].format),
                                  "insert a convertdepth node before one of them"});
    }
    SizeLikeInputs(signature, {format}, ports);
  };
}

void CheckOutputSize(Signature& signature) {
  const ImageSpec& output = signature.outputs[0];
  const FormatInfo& info = Info(output.format);
  if (output.width % info.width_multiple == 0 && output.height % info.height_multiple == 0) return;
  signature.faults.push_back(
      {"output_format",
       absl::StrFormat("an even width%s for %s", info.height_multiple > 1 ? " and height" : "", info.name),
       absl::StrFormat("%dx%d", output.width, output.height),
       "crop the input to even sides, or use output_format yuv4, which takes any size"});
}

ir::Expr Overflowed(const OpBuilder& op, const ir::Expr& value) {
  return op.Is("overflow", "wrap") ? Wrap(value, op.OutputRange()) : Saturate(value, op.OutputRange());
}

ir::Mask ToMask(const IntMatrix& matrix) {
  ir::Mask mask{static_cast<int>(matrix[0].size()), static_cast<int>(matrix.size())};
  for (const IntList& row : matrix) mask.weights.insert(mask.weights.end(), row.begin(), row.end());
  return mask;
}

}  // namespace tilewire::ops
