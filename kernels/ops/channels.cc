// Taking colour images apart and putting them together. No value changes.
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

#include "kernels/ops/contract.h"
#include "kernels/ops/picture.h"

namespace tilewire::ops {
namespace {

constexpr const char* kCombinePorts[] = {"first", "second", "third", "fourth"};

// The channel's place in the format's list, or the list's length if it has no such channel.
int FindChannel(Format format, const std::string& name) {
  const auto channels = Info(format).channels;
  return static_cast<int>(std::ranges::find(channels, name[0], &ChannelLayout::name) - channels.begin());
}

void InferExtract(Signature& signature) {
  const ImageSpec& input = signature.inputs[0];
  const auto channels = Info(input.format).channels;
  const auto& name = std::get<std::string>(signature.params.at("channel"));
  const int index = FindChannel(input.format, name);
  if (index == channels.size()) {
    const std::string names = absl::StrJoin(
        channels, ", ", [](std::string* out, const ChannelLayout& channel) { *out += channel.name; });
    signature.faults.push_back({"channel", absl::StrFormat("a channel of %s (%s)", Name(input.format), names),
                                name, "choose one of those, or insert a color_convert node before this one"});
    return;
  }
  signature.outputs = {
      {Format::kU8, input.width / channels[index].x_step, input.height / channels[index].y_step}};
}

void InferCombine(Signature& signature) {
  const ImageSpec& first = signature.inputs[0];
  const FormatInfo& info = Info(OutputFormat(signature));
  signature.outputs = {{OutputFormat(signature), first.width, first.height}};
  if (signature.inputs.size() != info.channels.size()) {
    signature.faults.push_back(
        {"output_format", absl::StrFormat("%d inputs for %s", info.channels.size(), info.name),
         std::to_string(signature.inputs.size()), "connect one input for each channel"});
    return;
  }
  CheckOutputSize(signature);
  TagOutput(signature);
  if (!signature.faults.empty() || !first.sized()) return;
  for (size_t i = 1; i < info.channels.size(); ++i) {
    const ImageSpec& input = signature.inputs[i];
    const ImageSpec stored{Format::kU8, first.width / info.channels[i].x_step,
                           first.height / info.channels[i].y_step};
    if (!input.sized() || input == stored) continue;
    signature.faults.push_back({kCombinePorts[i], ToString(stored), ToString(input),
                                absl::StrFormat("give channel %c the size at which %s stores it",
                                                info.channels[i].name, info.name)});
  }
}

}  // namespace

std::vector<OpDef> ChannelOps() {
  return {
      {.name = "channel_extract",
       .doc = "One channel at its stored size, so U of iyuv has half the width and height.",
       .inputs = {Colour("src")},
       .outputs = {U8("dst")},
       .params = {ChoiceParam("channel", {"y", "u", "v", "r", "g", "b", "a"},
                              "The channel; a is the X of rgbx.")},
       .infer = InferExtract,
       .body =
           [](OpBuilder& op) {
             op.Emit(
                 op.Read(op.Input(0, FindChannel(op.InputSpec(0).format, op.Param<std::string>("channel")))));
           }},
      {.name = "channel_combine",
       .doc = "A colour image from R, G, B (and X for rgbx) or Y, U, V. Each input has its channel's stored "
              "size.",
       .inputs = {U8(kCombinePorts[0]),
                  U8(kCombinePorts[1]),
                  U8(kCombinePorts[2]),
                  {kCombinePorts[3], {Format::kU8}, /*optional=*/true}},
       .outputs = {Colour("dst")},
       .params = YuvOutputParams(Format::kRgb),
       .infer = InferCombine,
       .body =
           [](OpBuilder& op) {
             for (int i = 0; i < op.inputs(); ++i) op.Emit(op.Pixel(i));
           }},
  };
}

}  // namespace tilewire::ops
