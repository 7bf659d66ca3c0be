// The pieces from which ops state their ports, parameters and rules.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "kernels/ir/expr.h"
#include "kernels/ops/op_def.h"

namespace tilewire::ops {

using Infer = std::function<void(Signature&)>;

inline constexpr ir::Interval kU8Range = {0, UINT8_MAX};
inline constexpr ir::Interval kS16Range = {INT16_MIN, INT16_MAX};

PortDef U8(std::string name);
PortDef S16(std::string name);
PortDef U8OrS16(std::string name);
PortDef Colour(std::string name);
PortDef GreyOrColour(std::string name);
PortDef ScalarPort(std::string name, std::vector<Format> formats);
PortDef TensorPort(std::string name, std::vector<Format> formats);
PortDef KeypointsPort(std::string name);
PortDef PyramidPort(std::string name, std::vector<Format> formats);
PortDef Optional(PortDef port);
PortDef Whole(PortDef port);

// "NAME0" and optional ports after it, enough for the levels of `pyramids` pyramids.
std::vector<PortDef> LevelPorts(const std::string& name, const std::vector<Format>& formats,
                                int pyramids = 1);

ParamDef BoolParam(std::string name, bool fallback, std::string doc);
ParamDef IntParam(std::string name, std::optional<int64_t> fallback, ir::Interval bounds, std::string doc);
ParamDef RealParam(std::string name, std::optional<double> fallback, double min, double max, std::string doc);
ParamDef RealListParam(std::string name, std::optional<RealList> fallback, double min, double max,
                       std::string doc);
ParamDef ChoiceParam(std::string name, std::vector<std::string> choices,
                     std::string doc);  // First is default.
ParamDef ColourFormatParam(Format fallback);
ParamDef OverflowParam();
ParamDef Tunable(ParamDef param);
ParamDef Derived(ParamDef param);  // It has no default, and may be left out.

// A pyramid's `scale`, and its value.
ParamDef ScaleParam();
PyramidScale ScaleOf(const Params& params);

int IntOf(const Params& params, std::string_view name);

// The format that the parameter `output_format` names.
Format OutputFormat(const Signature& signature);

// Gives the outputs these formats and the size that all inputs must share. `ports` names the inputs.
void SizeLikeInputs(Signature& signature, const std::vector<Format>& formats,
                    const std::vector<std::string>& ports = {});

// Rules for ops whose outputs have fixed formats, or the one format that all their inputs must share.
Infer Gives(std::vector<Format> formats, std::vector<std::string> ports = {});
Infer KeepsFormat(std::vector<std::string> ports = {});

// Adds a fault about `output_format` if the first output breaks its format's size rule.
void CheckOutputSize(Signature& signature);

// `value` in the first output's format, by the rule that `OverflowParam` chose.
ir::Expr Overflowed(const OpBuilder& op, const ir::Expr& value);

ir::Mask ToMask(const IntMatrix& matrix);

}  // namespace tilewire::ops
