#include "worker/plugins/abi_values.h"

#include <algorithm>
#include <iterator>

#include "absl/strings/str_format.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"

namespace tilewire::plugins {
namespace {

static_assert(TW_MAX_PLANES == kMaxPlanes && TW_MAX_RANK == kMaxTensorDimensions && kKeypointsInRow == 16 &&
                  sizeof(tw_point) == sizeof(Keypoint),
              "plugins depend on these; a change needs a new TW_ABI_VERSION");

// By type, and by bit.
constexpr Kind kKinds[] = {Kind::kImage, Kind::kScalar, Kind::kTensor, Kind::kKeypoints};
constexpr Format kFormats[] = {Format::kU8,   Format::kS16,  Format::kU16,  Format::kU32,  Format::kS32,
                               Format::kF32,  Format::kRgb,  Format::kRgbx, Format::kYuv4, Format::kIyuv,
                               Format::kNv12, Format::kNv21, Format::kUyvy, Format::kYuyv};

constexpr double kUsualPixelNs = 2;

int32_t TypeOf(Kind kind) { return static_cast<int32_t>(std::ranges::find(kKinds, kind) - kKinds); }
uint32_t BitOf(Format format) { return 1U << (std::ranges::find(kFormats, format) - kFormats); }

int32_t BitsOf(ColourTags tags) {
  return (tags.matrix == ColourMatrix::kBt601 ? TW_BT601 : 0) |
         (tags.range == ColourRange::kLimited ? TW_LIMITED_RANGE : 0);
}

ColourTags TagsOf(int32_t bits) {
  return {(bits & TW_BT601) != 0 ? ColourMatrix::kBt601 : ColourMatrix::kBt709,
          (bits & TW_LIMITED_RANGE) != 0 ? ColourRange::kLimited : ColourRange::kFull};
}

absl::StatusOr<ValueSpec> TensorFromAbi(const tw_spec& spec, Format format) {
  absl::Status bad = absl::InvalidArgumentError(
      absl::StrFormat("a tensor needs a rank from 1 to %d, positive sides and at most %d elements",
                      TW_MAX_RANK, kMaxImagePixels));
  if (spec.rank < 1 || spec.rank > TW_MAX_RANK) return bad;
  std::vector<int> shape(spec.shape, spec.shape + spec.rank);
  int64_t elements = 1;
  for (const int side : shape) {
    elements *= side;
    if (side < 1 || elements > kMaxImagePixels) return bad;
  }
  return TensorSpec(format, std::move(shape));
}

void PutArgument(const ops::ParamDef& param, const ops::ParamValue& value, Packet& packet) {
  tw_argument argument{};
  const auto* text = std::get_if<std::string>(&value);
  const auto* matrix = std::get_if<ops::RealMatrix>(&value);
  if (const auto* flag = std::get_if<bool>(&value)) argument.number = *flag;
  if (const auto* integer = std::get_if<int64_t>(&value)) argument.number = static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&value)) argument.number = *real;
  if (text != nullptr)
    argument.number = static_cast<double>(std::ranges::find(param.choices, *text) - param.choices.begin());
  if (matrix != nullptr) {
    argument.rows = static_cast<int32_t>(matrix->size());
    argument.columns = static_cast<int32_t>(matrix->front().size());
  }
  packet.Put(argument);
  packet.PutText(text != nullptr ? *text : "");
  for (int row = 0; row < argument.rows; ++row) {
    for (const double entry : (*matrix)[row]) packet.Put(entry);
  }
}

}  // namespace

std::optional<Kind> KindOf(int32_t type) {
  if (type < 0 || type >= std::ssize(kKinds)) return std::nullopt;
  return kKinds[type];
}

std::vector<Format> FormatsOf(uint32_t bits) {
  std::vector<Format> formats;
  std::ranges::copy_if(kFormats, std::back_inserter(formats),
                       [&](Format format) { return (bits & BitOf(format)) != 0; });
  return formats;
}

tw_spec ToAbi(const ValueSpec& spec) {
  tw_spec plain{.type = TypeOf(spec.kind),
                .format = BitOf(spec.format),
                .width = spec.width,
                .height = spec.height,
                .capacity = spec.capacity,
                .rank = static_cast<int32_t>(spec.shape.size())};
  std::ranges::copy(spec.shape, plain.shape);
  if (spec.kind == Kind::kImage) plain.colour = BitsOf(spec.colour);
  return plain;
}

tw_node NodeOf(const ops::OpDef& op, std::span<const ValueSpec> inputs) {
  tw_node node{.input_count = static_cast<int32_t>(inputs.size()),
               .output_count = static_cast<int32_t>(op.outputs.size()),
               .halo = TW_WHOLE_FRAME,
               .pixel_ns = kUsualPixelNs};
  std::ranges::transform(inputs, node.inputs, ToAbi);
  const auto image = std::ranges::find(inputs, Kind::kImage, &ValueSpec::kind);
  const ImageSpec model = image == inputs.end() ? ImageSpec() : image->carrier();
  std::ranges::transform(op.outputs, node.outputs, [&](const ops::PortDef& port) {
    const Format format = std::ranges::count(port.formats, model.format) > 0 ? model.format : port.formats[0];
    tw_spec spec{TypeOf(*port.kind), BitOf(format), model.width, model.height};
    if (port.kind == Kind::kImage) spec.colour = BitsOf(model.colour);
    return spec;
  });
  return node;
}

absl::StatusOr<ValueSpec> FromAbi(const tw_spec& spec, const ops::PortDef& port, bool sized) {
  const auto format = std::ranges::find(port.formats, spec.format, BitOf);
  if (format == port.formats.end() || spec.type != TypeOf(*port.kind))
    return absl::InvalidArgumentError("its type or format is not one that the port declares");
  if (port.kind == Kind::kScalar) return ScalarSpec(*format);
  if (port.kind == Kind::kTensor) return TensorFromAbi(spec, *format);
  if (port.kind == Kind::kKeypoints) {
    if (spec.capacity >= 1 && spec.capacity <= kMaxKeypoints) return KeypointsSpec(spec.capacity);
    return absl::InvalidArgumentError(
        absl::StrFormat("keypoints need a capacity from 1 to %d, not %d", kMaxKeypoints, spec.capacity));
  }
  ImageSpec image{*format};
  if (sized) {
    TW_ASSIGN_OR_RETURN(image, MakeImageSpec(*format, spec.width, spec.height));
  }
  if (IsYuv(*format)) image.colour = TagsOf(spec.colour);
  return ValueSpec(image);
}

Packet NodeRequest(Request kind, const ops::OpDef& op, const tw_node& node, const ops::Params& params) {
  Packet packet;
  packet.Put(kind);
  packet.PutText(op.name);
  packet.Put(node);
  packet.Put(static_cast<int32_t>(op.params.size()));
  for (const ops::ParamDef& param : op.params)
    PutArgument(param, param.tunable ? *param.default_value : params.at(param.name), packet);
  return packet;
}

std::string TextIn(std::span<const char> field) {
  return Printable(std::string(field.begin(), std::ranges::find(field, '\0')));
}

}  // namespace tilewire::plugins
