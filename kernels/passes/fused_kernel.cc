// Infers, from the rows wanted of the outputs, the rows needed of every stage and input.
#include "kernels/passes/fused_kernel.h"

#include <algorithm>

namespace tilewire {
namespace {

constexpr double kTypicalPixelNs = 0.5;

RowRange ShareOf(const ImageSpec& output, RowRange steps, int all_steps, int sheets = 1) {
  const auto row = [&](int64_t step) {
    return static_cast<int>(
        RoundDown(step * (output.height / sheets) / all_steps, Info(output.format).height_multiple));
  };
  return {row(steps.begin), row(steps.end)};
}

std::vector<RowRange> LibraryInputRows(const ir::Pipeline& pipeline, RowRange steps) {
  const ir::LibraryCall& call = *pipeline.library;
  std::vector<RowRange> inputs(pipeline.inputs.size());
  for (size_t port = 0; port < call.inputs.size() && !steps.empty(); ++port) {
    const ImageSpec& image = call.inputs[port];
    const int halo = port < call.shape.halos.size() ? call.shape.halos[port] : ir::kWholeInput;
    RowRange rows = {0, image.height};
    if (halo != ir::kWholeInput) {
      const int multiple = Info(image.format).height_multiple;
      const int64_t end = CeilDiv(int64_t{steps.end} * image.height, call.shape.steps) + halo;
      rows = {static_cast<int>(
                  RoundDown(std::max(0, ShareOf(image, steps, call.shape.steps).begin - halo), multiple)),
              static_cast<int>(std::min<int64_t>(image.height, RoundUp(end, multiple)))};
    }
    inputs[call.input_images[port]] = Hull(inputs[call.input_images[port]], rows);
  }
  return inputs;
}

}  // namespace

RowRange RowLoop::Rows(std::span<const RowRange> stage_rows) const {
  RowRange rows;
  for (ir::StageId stage : stages) rows = Hull(rows, stage_rows[stage]);
  return rows;
}

int FusedKernel::steps() const {
  if (pipeline.library) return pipeline.library->shape.steps;
  int tallest = 0;
  for (const ir::Stage& stage : pipeline.stages) {
    if (stage.role == ir::Role::kOutput) tallest = std::max(tallest, stage.height);
  }
  return tallest;
}

int FusedKernel::HaloSteps() const {
  const int all_steps = steps();
  const std::vector<RowRange> read = InputRows({all_steps / 2, all_steps / 2 + 1});
  int64_t halo = 0;
  for (size_t i = 0; i < read.size(); ++i) {
    const int height = pipeline.inputs[i].height;
    // An input that every step may read whole is not worked through again by each.
    if (read[i].size() < height) halo = std::max(halo, int64_t{read[i].size()} * all_steps / height - 1);
  }
  return static_cast<int>(halo);
}

int64_t FusedKernel::StepPixels() const {
  int64_t pixels = 0;
  if (pipeline.library) {
    pixels = static_cast<int64_t>(pipeline.library->shape.typical_ns / kTypicalPixelNs);
  } else {
    for (const auto* images : {&pipeline.inputs, &pipeline.outputs}) {
      for (const ImageSpec& image : *images) pixels = std::max(pixels, int64_t{image.width} * image.height);
    }
  }
  return std::max<int64_t>(1, pixels / steps());
}

RowRange FusedKernel::OutputRows(int output, RowRange range) const {
  RowRange rows = SheetRows(output, range);
  if (!range.empty() && range.end == steps()) rows.end = pipeline.outputs[output].height;
  return rows;
}

int FusedKernel::Sheets(int output) const {
  // Outputs come last.
  const auto stage = std::find_if(pipeline.stages.rbegin(), pipeline.stages.rend(), [&](const ir::Stage& s) {
    return s.role == ir::Role::kOutput && s.image == output;
  });
  return stage == pipeline.stages.rend() ? 1 : stage->sheets;
}

RowRange FusedKernel::SheetRows(int output, RowRange range) const {
  return ShareOf(pipeline.outputs[output], range, steps(), Sheets(output));
}

std::vector<RowRange> FusedKernel::WrittenRows(int output, RowRange range) const {
  const int height = pipeline.outputs[output].height;
  const int sheet_height = height / Sheets(output);
  const RowRange rows = SheetRows(output, range);
  std::vector<RowRange> written;
  for (int top = 0; top < height; top += sheet_height) written.push_back({top + rows.begin, top + rows.end});
  return written;
}

RowRange FusedKernel::StepsFor(int output, RowRange rows) const {
  if (rows.empty()) return {};
  if (Sheets(output) > 1) return {0, steps()};
  const ImageSpec& spec = pipeline.outputs[output];
  const int multiple = Info(spec.format).height_multiple;
  const auto first_step_at = [&](int64_t row) {
    return static_cast<int>(CeilDiv(row * steps(), spec.height));
  };
  return {first_step_at(RoundDown(rows.begin, multiple) + multiple) - 1,
          first_step_at(RoundUp(rows.end, multiple))};
}

void FusedKernel::StageRows(RowRange range, std::span<RowRange> rows) const {
  const int all_steps = steps();
  for (size_t id = 0; id < rows.size(); ++id) {
    const ir::Stage& stage = pipeline.stages[id];
    rows[id] = {};
    if (stage.role != ir::Role::kOutput) continue;
    const ImageSpec& image = pipeline.outputs[stage.image];
    const RowRange share = ShareOf(image, range, all_steps, stage.sheets);
    const int y_step = image.height / stage.sheets / stage.height;
    rows[id] = {share.begin / y_step, share.end / y_step};
  }
  for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
    const RowRange own = loop->Rows(rows);
    if (own.empty()) continue;
    for (const RowDependence& source : loop->sources) {
      const auto inside = [&](int64_t row) {
        return static_cast<int>(std::clamp<int64_t>(row, 0, pipeline.stages[source.stage].height - 1));
      };
      rows[source.stage] =
          Hull(rows[source.stage], {inside(source.first(own.begin)), inside(source.last(own.end - 1)) + 1});
    }
  }
}

std::vector<RowRange> FusedKernel::InputRows(RowRange range) const {
  if (pipeline.library) return LibraryInputRows(pipeline, range);
  std::vector<RowRange> rows(pipeline.stages.size());
  StageRows(range, rows);
  std::vector<RowRange> inputs(pipeline.inputs.size());
  for (size_t id = 0; id < rows.size(); ++id) {
    const ir::Stage& stage = pipeline.stages[id];
    if (stage.role != ir::Role::kInput || rows[id].empty()) continue;
    const ImageSpec& image = pipeline.inputs[stage.image];
    const int64_t y_step = image.height / stage.height;
    const int multiple = Info(image.format).height_multiple;
    inputs[stage.image] =
        Hull(inputs[stage.image], {static_cast<int>(RoundDown(rows[id].begin * y_step, multiple)),
                                   static_cast<int>(RoundUp(rows[id].end * y_step, multiple))});
  }
  return inputs;
}

}  // namespace tilewire
