// Kernels whose result at a pixel depends on that pixel alone.
#include <algorithm>

#include "client/openvx/kernels/built_in.h"

namespace tilewire::openvx {
namespace {

const Call::Formats kColourFormats = {VX_DF_IMAGE_RGB,  VX_DF_IMAGE_RGBX, VX_DF_IMAGE_YUV4, VX_DF_IMAGE_IYUV,
                                      VX_DF_IMAGE_NV12, VX_DF_IMAGE_NV21, VX_DF_IMAGE_UYVY, VX_DF_IMAGE_YUYV};

vx_df_image ColourOutput(Call& call, int port) {
  call.Require(call.Declared(port).format != 0, port, VX_ERROR_INVALID_FORMAT,
               "needs a format, even if it is virtual");
  return call.OutputFormat(port, kColourFormats);
}

void ColorConvert(Call& call) {
  const vx_df_image format = ColourOutput(call, 1);
  const vx_enum space = call.At<Image>(0).space.value_or(VX_COLOR_SPACE_BT709);
  const bool bt601 = (space == VX_COLOR_SPACE_BT601_525 || space == VX_COLOR_SPACE_BT601_625) &&
                     IsYuv(ToFormat(call.MetaOf(0).format).value_or(Format::kU8)) &&
                     !IsYuv(*ToFormat(format));
  const Value source =
      call.Pixels(0, kColourFormats, nullptr, bt601 ? Recipe::Part::kAsBt601 : Recipe::Part::kWhole);
  call.Require(format != call.size().format, 1, VX_ERROR_INVALID_FORMAT, "must not have the input's format");
  call.Write(1, call.Add("color_convert", {source}, {{"output_format", {FormatName(format)}}}), format);
}

Meta ChannelMeta(const Meta& image, const ChannelLayout& channel) {
  return ImageMeta(kU8, image.width / channel.x_step, image.height / channel.y_step);
}

void ChannelExtract(Call& call) {
  const Value source = call.Pixels(0, kColourFormats);
  const char name = call.Choice(1, {{VX_CHANNEL_R, "r"},
                                    {VX_CHANNEL_G, "g"},
                                    {VX_CHANNEL_B, "b"},
                                    {VX_CHANNEL_A, "a"},
                                    {VX_CHANNEL_Y, "y"},
                                    {VX_CHANNEL_U, "u"},
                                    {VX_CHANNEL_V, "v"},
                                    {VX_CHANNEL_0, "0"},
                                    {VX_CHANNEL_1, "1"},
                                    {VX_CHANNEL_2, "2"},
                                    {VX_CHANNEL_3, "3"}})[0];
  if (!call.ok()) return;
  const auto channels = Info(*ToFormat(call.size().format)).channels;
  const size_t index =
      name <= '3' ? name - '0' : std::ranges::find(channels, name, &ChannelLayout::name) - channels.begin();
  if (!call.Require(index < channels.size(), 1, VX_ERROR_INVALID_VALUE, "is not a channel of the input"))
    return;
  const Meta meta = ChannelMeta(call.size(), channels[index]);
  call.Write(2, call.Add("channel_extract", {source}, {{"channel", {std::string(1, channels[index].name)}}}),
             meta, Rescaled(call.valid(), call.size(), meta));
}

void ChannelCombine(Call& call) {
  const vx_df_image format = ColourOutput(call, 4);
  const auto channels = Info(*ToFormat(format)).channels;
  std::vector<Value> planes;
  for (int port = 0; port < std::ssize(channels); ++port) {
    if (!call.Require(call.Has(port), port, VX_ERROR_NOT_SUFFICIENT, "is needed for the output's format"))
      return;
    const Meta size = ChannelMeta(call.MetaOf(0), channels[port]);
    planes.push_back(call.Pixels(port, {kU8}, &size));
  }
  call.Write(4, call.Add("channel_combine", planes, {{"output_format", {FormatName(format)}}}), format);
}

std::string Overflow(Call& call, int port) {
  return call.Choice(port, {{VX_CONVERT_POLICY_WRAP, "wrap"}, {VX_CONVERT_POLICY_SATURATE, "saturate"}});
}

void Arithmetic(Call& call, const char* op, int output, Params params, Tunables tunables = {}) {
  const std::vector<Value> operands = {call.Pixels(0, {kU8, kS16}), call.Pixels(1, {kU8, kS16})};
  const bool bytes = call.MetaOf(0).format == kU8 && call.MetaOf(1).format == kU8;
  const vx_df_image format =
      bytes ? call.OutputFormat(output, {kS16, kU8}) : call.OutputFormat(output, {kS16});
  params["output_format"] = {FormatName(format)};
  call.Write(output, call.Add(op, operands, std::move(params), std::move(tunables)), format);
}

void Multiply(Call& call) {
  constexpr double kLeastScale = 0x1p-30;  // Below it every product rounds to 0.
  const double scale = call.Real(2, 0, 65'536);
  const std::string rounding = call.Choice(
      4, {{VX_ROUND_POLICY_TO_ZERO, "to_zero"}, {VX_ROUND_POLICY_TO_NEAREST_EVEN, "to_nearest_even"}});
  Arithmetic(call, "multiply", 5, {{"overflow", {Overflow(call, 3)}}, {"rounding", {rounding}}},
             {{"scale", scale < kLeastScale ? 0 : scale}});
}

// Both inputs and the output have one format.
void Alike(Call& call, const char* op, Call::Formats formats) {
  const Value first = call.Pixels(0, formats);
  const auto format = static_cast<vx_df_image>(call.size().format);
  call.Write(2, call.Add(op, {first, call.Pixels(1, {format})}), format);
}

// U8 inputs give U8 unless the output says S16, which is what programs with virtual images count on.
void AbsDiff(Call& call) {
  std::vector<Value> operands = {call.Pixels(0, {kU8, kS16}), call.Pixels(1, {kU8, kS16})};
  const bool bytes = call.MetaOf(0).format == kU8 && call.MetaOf(1).format == kU8;
  const vx_df_image format = bytes ? call.OutputFormat(2, {kU8, kS16}) : call.OutputFormat(2, {kS16});
  for (const int port : {0, 1}) {
    if (call.MetaOf(port).format != format) operands[port] = call.Add("convertdepth", {operands[port]});
  }
  call.Write(2, call.Add("absdiff", operands), format);
}

void Polar(Call& call, const char* op, vx_df_image format) {
  call.Write(2, call.Add(op, {call.Pixels(0, {kS16}), call.Pixels(1, {kS16})}), format);
}

void WeightedAverage(Call& call) {
  const std::vector<Value> operands = {call.Pixels(0, {kU8}), call.Pixels(2, {kU8})};
  call.Write(3, call.Add("weighted_average", operands, {}, {{"alpha", call.Real(1, 0, 1)}}), kU8);
}

void Accumulate(Call& call, const char* op, int accumulator, vx_df_image format, Tunables tunables) {
  const std::vector<Value> operands = {call.Pixels(0, {kU8}), call.Pixels(accumulator, {format})};
  call.Write(accumulator, call.Add(op, operands, {}, std::move(tunables)), format);
}

void ConvertDepth(Call& call) {
  const Value source = call.Pixels(0, {kU8, kS16});
  const Value result = call.Add("convertdepth", {source}, {{"overflow", {Overflow(call, 2)}}},
                                {{"shift", call.Integer(3, VX_TYPE_INT32, 0, 7)}});
  call.Write(1, result, call.size().format == kU8 ? kS16 : kU8);
}

void TableLookup(Call& call) {
  const Value source = call.Pixels(0, {kU8, kS16});
  const Lut& lut = call.At<Lut>(1);
  const bool bytes = lut.meta().element == VX_TYPE_UINT8;
  call.Require(bytes == (call.size().format == kU8), 1, VX_ERROR_INVALID_TYPE,
               "must hold the input's type of pixel");
  std::vector<int> table(lut.meta().count);
  for (size_t i = 0; i < table.size(); ++i) table[i] = bytes ? lut.Get<vx_uint8>(i) : lut.Get<vx_int16>(i);
  call.Write(2, call.Add("table_lookup", {source}, {{"table", MakeLiteral(table)}}), bytes ? kU8 : kS16);
}

void ThresholdPixels(Call& call) {
  const Value source = call.Pixels(0, {kU8, kS16});
  const Threshold& threshold = call.At<Threshold>(1);
  call.Require((threshold.any_input || threshold.meta().format == call.size().format) &&
                   threshold.meta().output_format == kU8,
               1, VX_ERROR_INVALID_FORMAT, "must be for the input's format, and for U8 output");
  const auto number = [&](Threshold::Field field) {
    return static_cast<double>(std::clamp<int64_t>(threshold.Number(field), INT16_MIN, INT16_MAX));
  };
  Tunables tunables = {{"true_value", number(Threshold::kTrue)}, {"false_value", number(Threshold::kFalse)}};
  const bool range = threshold.meta().element == VX_THRESHOLD_TYPE_RANGE;
  if (range) {
    tunables["lower"] = number(Threshold::kLower);
    tunables["upper"] = std::max(number(Threshold::kLower), number(Threshold::kUpper));
    if (number(Threshold::kUpper) < number(Threshold::kLower))
      tunables["true_value"] = number(Threshold::kFalse);
  } else {
    tunables["value"] = number(Threshold::kValue);
  }
  call.Write(
      2, call.Add("threshold", {source}, {{"type", MakeLiteral(range ? "range" : "binary")}}, tunables), kU8);
}

void Copy(Call& call) {
  Data& from = call.At<Data>(0);
  Data& to = call.At<Data>(1);
  if (!call.Require(from.type() == to.type() && from.type() != VX_TYPE_DELAY, 1, VX_ERROR_INVALID_TYPE,
                    "must be a data object of the input's type")) {
    return;
  }
  if (from.type() != VX_TYPE_IMAGE)
    return call.WriteOnHost(1, from.meta(), [&] { return to.CopyFrom(from); });
  const auto format = static_cast<vx_df_image>(from.meta().format);
  call.Write(1, call.Add("copy", {call.Pixels(0, {format})}), format);
}

}  // namespace

std::vector<Signature> PointwiseKernels() {
  constexpr Port kAccumulator = {VX_BIDIRECTIONAL, VX_TYPE_IMAGE};
  const std::vector<Port> binary = {kImageIn, kImageIn, kImageOut};
  const std::vector<Port> with_policy = {kImageIn, kImageIn, kScalarIn, kImageOut};
  return {
      Standard(VX_KERNEL_COLOR_CONVERT, "color_convert", {kImageIn, kImageOut}, ColorConvert),
      Standard(VX_KERNEL_CHANNEL_EXTRACT, "channel_extract", {kImageIn, kScalarIn, kImageOut},
               ChannelExtract),
      Standard(VX_KERNEL_CHANNEL_COMBINE, "channel_combine",
               {kImageIn, kImageIn, Optional(kImageIn), Optional(kImageIn), kImageOut}, ChannelCombine),
      Standard(VX_KERNEL_ADD, "add", with_policy,
               [](Call& call) { Arithmetic(call, "add", 3, {{"overflow", {Overflow(call, 2)}}}); }),
      Standard(VX_KERNEL_SUBTRACT, "subtract", with_policy,
               [](Call& call) { Arithmetic(call, "subtract", 3, {{"overflow", {Overflow(call, 2)}}}); }),
      Standard(VX_KERNEL_MULTIPLY, "multiply",
               {kImageIn, kImageIn, kScalarIn, kScalarIn, kScalarIn, kImageOut}, Multiply),
      Standard(VX_KERNEL_ABSDIFF, "absdiff", binary, AbsDiff),
      Standard(VX_KERNEL_MIN, "min", binary, [](Call& call) { Alike(call, "min", {kU8, kS16}); }),
      Standard(VX_KERNEL_MAX, "max", binary, [](Call& call) { Alike(call, "max", {kU8, kS16}); }),
      Standard(VX_KERNEL_AND, "and", binary, [](Call& call) { Alike(call, "and", {kU8}); }),
      Standard(VX_KERNEL_OR, "or", binary, [](Call& call) { Alike(call, "or", {kU8}); }),
      Standard(VX_KERNEL_XOR, "xor", binary, [](Call& call) { Alike(call, "xor", {kU8}); }),
      Standard(VX_KERNEL_NOT, "not", {kImageIn, kImageOut},
               [](Call& call) { call.Write(1, call.Add("not", {call.Pixels(0, {kU8})}), kU8); }),
      Standard(VX_KERNEL_MAGNITUDE, "magnitude", binary, [](Call& call) { Polar(call, "magnitude", kS16); }),
      Standard(VX_KERNEL_PHASE, "phase", binary, [](Call& call) { Polar(call, "phase", kU8); }),
      Standard(VX_KERNEL_WEIGHTED_AVERAGE, "weighted_average", {kImageIn, kScalarIn, kImageIn, kImageOut},
               WeightedAverage),
      Standard(VX_KERNEL_ACCUMULATE, "accumulate", {kImageIn, kAccumulator},
               [](Call& call) { Accumulate(call, "accumulate", 1, kS16, {}); }),
      Standard(VX_KERNEL_ACCUMULATE_WEIGHTED, "accumulate_weighted", {kImageIn, kScalarIn, kAccumulator},
               [](Call& call) {
                 Accumulate(call, "accumulate_weighted", 2, kU8, {{"alpha", call.Real(1, 0, 1)}});
               }),
      Standard(VX_KERNEL_ACCUMULATE_SQUARE, "accumulate_square", {kImageIn, kScalarIn, kAccumulator},
               [](Call& call) {
                 Accumulate(call, "accumulate_square", 2, kS16,
                            {{"shift", call.Integer(1, VX_TYPE_UINT32, 0, 15)}});
               }),
      Standard(VX_KERNEL_CONVERTDEPTH, "convertdepth", {kImageIn, kImageOut, kScalarIn, kScalarIn},
               ConvertDepth),
      Standard(VX_KERNEL_TABLE_LOOKUP, "table_lookup", {kImageIn, In(VX_TYPE_LUT), kImageOut}, TableLookup),
      Standard(VX_KERNEL_THRESHOLD, "threshold", {kImageIn, In(VX_TYPE_THRESHOLD), kImageOut},
               ThresholdPixels),
      Standard(VX_KERNEL_COPY, "copy", {In(VX_TYPE_REFERENCE), Out(VX_TYPE_REFERENCE)}, Copy),
  };
}

}  // namespace tilewire::openvx
