#include "kernels/fpga/design.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "kernels/fpga/circuit/collector.h"
#include "kernels/fpga/circuit/loop_body.h"
#include "kernels/ir/walk.h"

namespace tilewire::fpga {
namespace {

constexpr int64_t kLargestValue = int64_t{1} << 62;
constexpr int kLargestRomBits = 20;
constexpr int kUsualLatency = 64;  // Clocks.

bool IsFloat(ir::Op op) { return op >= ir::Op::kFloatAdd && op <= ir::Op::kToInteger; }

absl::Status CheckOperations(const FusedKernel& kernel) {
  if (kernel.pipeline.library) {
    return absl::UnimplementedError(absl::StrFormat("has the library op %s, which is code for a processor",
                                                    Quoted(kernel.pipeline.library->op)));
  }
  if (kernel.pipeline.inputs.empty()) return absl::UnimplementedError("has no input to start a frame");
  absl::Status too_wide = absl::UnimplementedError("needs values of more than 62 bits");
  for (const RowLoop& loop : kernel.loops) {
    for (const ir::Expr& expr : ir::PostOrder(loop.values)) {
      if (IsFloat(expr->op)) return absl::UnimplementedError("needs floating point");
      // A window's weights may be split into terms a few times larger than their sum.
      if (expr->range.Magnitude() > (expr.Is(ir::Op::kWindow) ? kLargestValue / 8 : kLargestValue))
        return too_wide;
      if (expr.Is(ir::Op::kLookup) && ir::BitsFor(expr[0]->range) > kLargestRomBits) {
        return absl::ResourceExhaustedError("has a table too large for block RAM");
      }
    }
  }
  for (const ir::Stage& stage : kernel.pipeline.stages) {
    if (stage.sheets > 1) return absl::UnimplementedError("writes a planar tensor, which is not one raster");
    if (stage.fold == ir::Fold::kSum && stage.range.Magnitude() > kLargestValue / stage.width)
      return too_wide;
  }
  return absl::OkStatus();
}

// Refuses what could never fit, in far less time than building it would take.
absl::Status CheckSize(const ir::Pipeline& pipeline, const Schedule& schedule, int64_t most_luts) {
  int64_t luts = 0;
  for (const RowLoop& loop : schedule.loops) {
    for (const ir::Expr& expr : ir::PostOrder(loop.values)) {
      if (!expr.Is(ir::Op::kLookup)) luts += RoughLuts(*expr.get()) * schedule.paces[loop.stages[0]].lanes;
    }
  }
  for (const auto& [source, column] : schedule.columns) {
    luts += column.rows_above * schedule.paces[source.first].lanes *
            ir::BitsFor(pipeline.stages[source.first].range);
  }
  if (luts <= most_luts) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrFormat("needs about %d LUTs, far more than there are", luts));
}

std::map<int64_t, Wire> AddScalars(rtl::Builder& builder, const Schedule& schedule) {
  std::map<int64_t, ir::Interval> ranges;
  for (const RowLoop& loop : schedule.loops) {
    for (const ir::Expr& expr : ir::PostOrder(loop.values)) {
      if (!expr.Is(ir::Op::kScalar)) continue;
      ir::Interval& range = ranges.try_emplace(expr->value, expr->range).first->second;
      range = ir::Union(range, expr->range);
    }
  }
  std::map<int64_t, Wire> wires;
  for (const auto& [index, range] : ranges)
    wires[index] = builder.Input(absl::StrCat("scalar_", index), range);
  return wires;
}

void AddLoop(const RowLoop& loop, const Surroundings& around) {
  const std::vector<ir::Stage>& stages = around.pipeline.stages;
  const Pace& pace = around.schedule.paces[loop.stages[0]];
  rtl::Builder& builder = around.path.builder();
  const int section = builder.BeginSection(
      "Loop for " + absl::StrJoin(loop.stages, ", ",
                                  [&](std::string* out, ir::StageId id) { *out += stages[id].name; }),
      absl::StrFormat("%d by %d, from line %d. Lanes: %d. Clocks a beat: %d. Lines a row: %d.", loop.width,
                      loop.height, pace.rows.first_line, pace.lanes, pace.beat_clocks, pace.rows.row_lines));
  std::vector<std::vector<Value>> values = LoopBody(loop, around).Build();
  for (size_t i = 0; i < values.size(); ++i) {
    const ir::StageId id = loop.stages[i];
    builder.ResumeSection(section);
    if (stages[id].role == ir::Role::kOutput) {
      around.ports.Send(id, Collect(around.path, stages[id], pace, values[i]));
    } else {
      around.windows.Add(id, std::move(values[i]));
    }
  }
}

Design Assemble(const FusedKernel& kernel, const Schedule& schedule, const DesignOptions& options,
                int64_t top_line) {
  const ir::Pipeline& pipeline = kernel.pipeline;
  rtl::Builder builder;
  Raster raster(builder, schedule.line_clocks, top_line);
  const std::map<int64_t, Wire> scalars = AddScalars(builder, schedule);
  Datapath path(builder, raster, options.technology, options.stage_ns);
  WindowGenerator windows(pipeline, schedule, path);
  Ports ports(pipeline, path);
  Design design = {.kernel = kernel,
                   .pixels_per_clock = options.pixels_per_clock,
                   .line_clocks = schedule.line_clocks,
                   .line_multiple = schedule.line_multiple};

  for (ir::StageId id = 0; id < std::ssize(pipeline.stages); ++id) {
    const ir::Stage& stage = pipeline.stages[id];
    const Pace& pace = schedule.paces[id];
    if (schedule.tables.contains(id)) ports.LoadTable(id);
    if (stage.role == ir::Role::kInput && pace.lanes > 0) windows.Add(id, ports.Receive(id, pace));
    std::optional<RowPace>& start = design.stage_paces.emplace_back();
    if (pace.lanes > 0)
      start = {pace.rows.first_line - (stage.fold == ir::Fold::kHistogram), pace.rows.row_lines};
  }
  for (const RowLoop& loop : schedule.loops)
    AddLoop(loop, {pipeline, schedule, path, windows, ports, scalars});

  design.start_clocks = ports.Close();
  design.sources = ports.sources();
  design.sinks = ports.sinks();
  for (const auto& [index, wire] : scalars) design.scalars.push_back(static_cast<int>(index));
  design.netlist = std::move(builder).Finish();
  return design;
}

}  // namespace

absl::StatusOr<Design> BuildDesign(const FusedKernel& kernel, const DesignOptions& options) {
  const int pixels = options.pixels_per_clock;
  if (!IsPixelsPerClock(pixels)) {
    return absl::InvalidArgumentError(
        absl::StrFormat("can take 1, 2, 4 or 8 pixels a clock, not %d", pixels));
  }
  TW_RETURN_IF_ERROR(CheckOperations(kernel));
  TW_ASSIGN_OR_RETURN(const Schedule schedule, MakeSchedule(kernel, pixels));
  TW_RETURN_IF_ERROR(CheckSize(kernel.pipeline, schedule, options.most_rough_luts));

  // The line counter must outlast the pipeline, whose depth is known only once it is built.
  int64_t lines = 0;
  for (size_t id = 0; id < schedule.paces.size(); ++id) {
    if (schedule.paces[id].lanes > 0)
      lines = std::max(lines, schedule.paces[id].rows.Line(kernel.pipeline.stages[id].height));
  }
  lines += CeilDiv(kUsualLatency, schedule.line_clocks) + 1;
  while (true) {
    const int64_t top_line = (int64_t{1} << ir::BitsFor({0, lines})) - 1;
    Design design = Assemble(kernel, schedule, options, top_line);
    lines = design.RunFor(design.AllSteps()).last_line + 1;
    if (lines <= top_line) return design;
  }
}

}  // namespace tilewire::fpga
