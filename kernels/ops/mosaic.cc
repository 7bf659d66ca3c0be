// Several pictures in a grid.
#include <cmath>

#include "absl/strings/str_format.h"
#include "kernels/ops/picture.h"
#include "kernels/ops/resample.h"

namespace tilewire::ops {
namespace {

using ir::Expr;

constexpr int kMostPictures = 16;

struct Grid {
  ImageSpec cell;  // With the output's format and tags.
  int columns;
  int rows;
};

Grid GridOf(const Params& params, const std::vector<ValueSpec>& inputs) {
  const auto count = static_cast<int>(inputs.size());
  const auto given = [&](const char* name, int64_t otherwise) {
    return params.contains(name) ? IntOf(params, name) : static_cast<int>(otherwise);
  };
  const auto coloured =
      std::ranges::find_if(inputs, [](const ValueSpec& s) { return s.format != Format::kU8; });
  Grid grid{coloured == inputs.end() ? inputs[0] : *coloured, given("columns", std::ceil(std::sqrt(count)))};
  grid.rows = static_cast<int>(CeilDiv(count, grid.columns));
  const auto share = [&](int side) {
    return side == 0 ? 0 : std::max<int64_t>(2, RoundDown(side / grid.columns, 2));
  };
  grid.cell.width = given("cell_width", share(inputs[0].width));
  grid.cell.height = given("cell_height", share(inputs[0].height));
  return grid;
}

// Sizes and offsets are rounded down to where chroma samples begin.
Placement PlaceInCell(const Params& params, const ImageSpec& input, const ImageSpec& cell) {
  Placement placement = Place(params, input, cell.width, cell.height);
  const auto align = [](AxisFit& fit, int multiple) {
    fit.scaled = std::max<int64_t>(multiple, RoundDown(fit.scaled, multiple));
    fit.offset = fit.offset / multiple * multiple;
  };
  align(placement.x, Info(cell.format).width_multiple);
  align(placement.y, Info(cell.format).height_multiple);
  return placement;
}

// An input's channels in the output's format, as they are read from the top left of its cell.
std::vector<ir::Access> Fitted(OpBuilder& op, int input, const ImageSpec& cell) {
  const ImageSpec& from = op.InputSpec(input);
  const Placement placement = PlaceInCell(op.call().params, from, cell);
  const Resizing x = Shown(placement.x, cell.width);
  const Resizing y = Shown(placement.y, cell.height);
  const auto from_layouts = Info(from.format).channels;
  const auto layouts = Info(cell.format).channels;
  // Chroma goes straight to the size at which the output stores it, or to full size on its way to RGB.
  ImageSpec resized = from;
  if (IsYuv(from.format)) resized.format = IsYuv(cell.format) ? cell.format : Format::kYuv4;
  ImageSpec shown = cell;
  shown.width = resized.width = x.count;
  shown.height = resized.height = y.count;
  std::vector<ir::StageId> channels;
  for (int i = 0; i < std::ssize(from_layouts); ++i) {
    const auto part = [](const Resizing& whole, int from_step, int step) {
      return Resizing{whole.from / from_step, whole.to / step, whole.first / step, whole.count / step};
    };
    const ChannelLayout& layout = Info(resized.format).channels[i];
    const Resizing across = part(x, from_layouts[i].x_step, layout.x_step);
    const Resizing down = part(y, from_layouts[i].y_step, layout.y_step);
    const Expr value = Resample(op, {.stage = op.Input(input, i).stage}, across, down);
    channels.push_back(op.Temporary("resized", across.count, down.count, value).stage);
  }
  std::vector<ir::Access> fitted;
  for (const Expr& value : Converted(op, resized, channels, shown)) {
    const auto i = static_cast<int>(fitted.size());
    const auto inset = [](const AxisFit& fit, int step) {
      return static_cast<int>(std::max<int64_t>(0, fit.offset) / step);
    };
    ir::Access access =
        op.Temporary("fitted", x.count / layouts[i].x_step, y.count / layouts[i].y_step, value);
    access.border = GreySample(cell, i, op.Int("pad_value"));
    fitted.push_back(
        access.Shifted(-inset(placement.x, layouts[i].x_step), -inset(placement.y, layouts[i].y_step)));
  }
  return fitted;
}

void Mosaic(OpBuilder& op) {
  std::vector<ValueSpec> inputs;
  for (int i = 0; i < op.inputs(); ++i) inputs.push_back(op.InputSpec(i));
  const Grid grid = GridOf(op.call().params, inputs);
  std::vector<std::vector<ir::Access>> pictures;
  for (int i = 0; i < op.inputs(); ++i) pictures.push_back(Fitted(op, i, grid.cell));

  const auto layouts = Info(grid.cell.format).channels;
  for (size_t channel = 0; channel < layouts.size(); ++channel) {
    const int width = grid.cell.width / layouts[channel].x_step;
    const int height = grid.cell.height / layouts[channel].y_step;
    Expr whole = 0;
    for (int row = 0; row < grid.rows; ++row) {
      Expr strip;
      for (int column = 0; column < grid.columns && row * grid.columns + column < op.inputs(); ++column) {
        const Expr cell = op.Read(pictures[row * grid.columns + column][channel].Shifted(-column * width, 0));
        strip = column == 0 ? cell : Select(Less(ir::X(grid.columns * width), column * width), strip, cell);
      }
      // Zero outside its own rows, so it is computed only as they come due.
      ir::Access placed = op.Temporary("row", grid.columns * width, height, strip).Shifted(0, -row * height);
      placed.border = 0;
      whole = whole | op.Read(placed);
    }
    op.Emit(whole);
  }
}

void InferMosaic(Signature& signature) {
  const Grid grid = GridOf(signature.params, signature.inputs);
  ValueSpec& output = signature.outputs.emplace_back(grid.cell);
  output.width *= grid.cell.sized() ? grid.columns : 0;
  output.height *= grid.cell.sized() ? grid.rows : 0;
  if (!CheckEven(signature, output.format, {"cell_width", grid.cell.width},
                 {"cell_height", grid.cell.height}))
    return;
  for (const ValueSpec& input : signature.inputs) {
    if (input.sized() && grid.cell.sized() &&
        !CheckResizing(signature, PlaceInCell(signature.params, input, grid.cell))) {
      return;
    }
  }
}

}  // namespace

std::vector<OpDef> MosaicOps() {
  std::vector<PortDef> inputs = {GreyOrColour("src0")};
  for (int i = 1; i < kMostPictures; ++i)
    inputs.push_back(Optional(GreyOrColour(absl::StrFormat("src%d", i))));
  ParamDef fit = FitParam();
  fit.default_value = std::string("letterbox");
  const auto side = [](const std::string& name) {
    return Derived(
        IntParam("cell_" + name, {}, {1, kMaxImageSide},
                 absl::StrFormat("If left out, the first input's %s over `columns`, made even.", name)));
  };
  return {
      {.name = "mosaic",
       .doc = "Lays pictures out in a grid, row by row. They may differ in size, format and colour tags. The "
              "output has the format and tags of the first input that is not u8. Each is fitted to its cell, "
              "with sizes and offsets rounded down to whole chroma samples, resized as by `multi_scale`, and "
              "then converted as by `color_convert`.",
       .inputs = inputs,
       .outputs = {GreyOrColour("dst")},
       .params = {Derived(IntParam("columns", {}, {1, kMostPictures},
                                   "If left out, those of the smallest square that holds every input.")),
                  side("width"), side("height"), fit, ResamplingParam(),
                  IntParam("pad_value", 0, kU8Range, "The grey of padding and of empty cells.")},
       .infer = InferMosaic,
       .body = Mosaic}};
}

}  // namespace tilewire::ops
