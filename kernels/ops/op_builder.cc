#include "kernels/ops/op_builder.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "core/base/status_macros.h"

namespace tilewire::ops {

ir::Stage StagedImage::ChannelStage(int channel) const {
  const ChannelLayout& layout = Info(spec.format).channels[channel];
  return {.name = layout.name ? absl::StrFormat("%s.%c", name, layout.name) : name,
          .width = spec.width / layout.x_step,
          .height = spec.height / layout.y_step};
}

ir::Access OpBuilder::Input(int input, int channel) const {
  ir::Access access{.stage = call_.inputs[input]->channels[channel]};
  if (call_.border) {
    const ir::Interval range = ir::RangeOf(Info(InputSpec(input).format).sample);
    access.border = std::clamp(*call_.border, range.lo, range.hi);
  }
  return access;
}

ir::Expr OpBuilder::Window(ir::Reduction reduction, const ir::Access& centre, ir::Mask mask) const {
  const ir::Access corner = centre.Shifted(-(mask.columns / 2), -(mask.rows / 2));
  return pipeline_.Window(reduction, corner, std::move(mask));
}

bool OpBuilder::IsTunable(std::string_view name) const {
  return std::ranges::find(call_.tunable, name) != call_.tunable.end();
}

ir::Expr OpBuilder::Setting(std::string_view name, int64_t value, ir::Interval bounds) {
  if (!IsTunable(name)) return value;
  TW_CHECK(bounds.Contains({value, value}));
  pipeline_.scalars.push_back(value);
  call_.settings.emplace_back(name);
  return ir::Scalar(static_cast<int>(pipeline_.scalars.size()) - 1, bounds);
}

ir::Access OpBuilder::Temporary(std::string_view name, int width, int height, const ir::Expr& value) {
  return {.stage = pipeline_.Add({.name = absl::StrFormat("%s:%s", call_.outputs[0].name, name),
                                  .width = width,
                                  .height = height,
                                  .values = {value},
                                  .nodes = {call_.node},
                                  .temporary = true})};
}

void OpBuilder::Emit(const ir::Expr& value, int output) {
  TW_CHECK(OutputRange(output).Contains(value->range));
  StagedImage& image = call_.outputs[output];
  ir::Stage stage = image.ChannelStage(static_cast<int>(image.channels.size()));
  stage.values = {value};
  stage.nodes = {call_.node};
  image.channels.push_back(pipeline_.Add(std::move(stage)));
}

void OpBuilder::EmitColours(std::span<const ir::Expr> colours, bool planar, int output) {
  StagedImage& image = call_.outputs[output];
  const auto count = static_cast<int>(colours.size());
  const int width = image.spec.width / (planar ? 1 : count);
  const int height = image.spec.height / (planar ? count : 1);
  const ir::Expr column = ir::X(image.spec.width);
  const ir::Expr colour = planar ? ir::Y(image.spec.height) / height : column - column / count * count;
  ir::Expr carrier;  // Computed only for a node that reads the tensor in the same kernel.
  for (int i = 0; i < count; ++i) {
    ir::Access part = Temporary(std::to_string(i), width, height, colours[i]);
    image.colours.push_back(part.stage);
    if (planar) part.y.offset = -i * height;
    if (!planar) part.x.divisor = count;
    carrier = i == 0 ? Read(part) : Select(Equal(colour, i), Read(part), carrier);
  }
  image.planar = planar;
  image.channels = {Temporary("carrier", image.spec.width, image.spec.height, carrier).stage};
}

void OpBuilder::EmitFold(ir::Fold fold, const ir::Expr& value, int output, std::optional<int> width) {
  TW_CHECK(fold != ir::Fold::kHistogram || ir::RangeOf(SampleType::kU8).Contains(value->range));
  StagedImage& image = call_.outputs[output];
  image.channels = {Temporary("terms", width.value_or(InputSpec(0).width), image.spec.height, value).stage};
  image.fold = fold;
}

}  // namespace tilewire::ops
