#include "kernels/dsp/timing.h"

#include <algorithm>
#include <utility>

namespace tilewire::dsp {
namespace {

Extent Owned(const Program& program, const Buffer& output, Axis axis, Extent part) {
  if (axis == kDown) {
    const RowRange rows = program.kernel.SheetRows(output.image, part);
    const int y_step = program.kernel.pipeline.outputs[output.image].height /
                       program.kernel.Sheets(output.image) / output.size[kDown];
    return {rows.begin / y_step, rows.end / y_step};
  }
  const auto column = [&](int64_t at) {
    return static_cast<int>(at * output.size[kAcross] / program.frame[kAcross]);
  };
  return {column(part.begin), column(part.end)};
}

void AddPassCost(const Program& program, const Machine& machine, const Pass& pass, int64_t columns,
                 int64_t rows, TileCost& cost) {
  const Schedule& loop = pass.schedules[kEachVector];
  const int64_t trips = CeilDiv(columns, pass.lanes) * std::ssize(pass.taps);
  const int64_t row_cycles =
      pass.row_cycles + pass.schedules[kEachRow].length + (trips - 1) * loop.interval + loop.length;
  cost.compute_cycles += machine.loop_setup_cycles + pass.schedules[kEachTile].length + rows * row_cycles;
  cost.issues += rows * trips * std::ssize(loop.issues);
  const int64_t reads[kRates] = {1, rows, rows * columns};
  for (const int id : pass.external_reads) {
    const Instruction& read = pass.code[id];
    cost.compute_cycles += reads[read.rate] * machine.external_read_cycles;
    cost.external_bytes += reads[read.rate] * program.buffers[read.access.stage].pixel_bytes;
  }
}

int64_t BytesOf(ImageSpec image, RowRange rows) {
  image.height = rows.size();
  return static_cast<int64_t>(image.PackedBytes());
}

}  // namespace

bool Side::CostsTheSame(const Side& other) const {
  const auto same = [](const std::vector<Extent>& a, const std::vector<Extent>& b) {
    return std::ranges::equal(a, b, {}, &Extent::size, &Extent::size);
  };
  return first == other.first && last == other.last && same(held, other.held) && same(owned, other.owned) &&
         same(passes, other.passes);
}

Side SideOf(const Program& program, Axis axis, Extent part) {
  const size_t buffers = program.buffers.size();
  Side side{std::vector<Extent>(buffers), std::vector<Extent>(buffers),
            std::vector<Extent>(program.passes.size()), part.begin == 0, part.end == program.frame[axis]};
  for (size_t id = 0; id < buffers; ++id) {
    const Buffer& buffer = program.buffers[id];
    if (buffer.is_output()) side.held[id] = side.owned[id] = Owned(program, buffer, axis, part);
  }
  for (size_t index = program.passes.size(); index-- > 0;) {
    const Pass& pass = program.passes[index];
    Extent& own = side.passes[index];
    for (const int id : pass.writes) own = Hull(own, side.held[id]);
    if (own.empty()) continue;
    for (const int id : pass.writes) side.held[id] = own;
    for (const Need& need : pass.needs) {
      const int64_t limit = program.buffers[need.buffer].size[axis] - 1;
      const auto begin = static_cast<int>(std::clamp<int64_t>(need.first[axis](own.begin), 0, limit));
      const auto last = static_cast<int>(std::clamp<int64_t>(need.last[axis](own.end - 1), 0, limit));
      side.held[need.buffer] = Hull(side.held[need.buffer], {begin, last + 1});
    }
  }
  return side;
}

std::vector<Extent> Split(Extent range, int size) {
  std::vector<Extent> parts;
  for (int at = range.begin; at < range.end; at = parts.back().end)
    parts.push_back({at, std::min(range.end, (at / size + 1) * size)});
  return parts;
}

TileCost CostOf(const Program& program, const Machine& machine, const Side& across, const Side& down) {
  TileCost cost;
  const auto transfer = [&](int64_t row_bytes, int64_t rows) -> int64_t {
    cost.external_bytes += row_bytes * rows;
    return row_bytes * rows == 0 ? 0 : machine.DmaCycles(row_bytes, rows);
  };
  for (size_t id = 0; id < program.buffers.size(); ++id) {
    const Buffer& buffer = program.buffers[id];
    if (buffer.kind == Buffer::kStreamed)
      cost.fetch_cycles += transfer(buffer.RowBytes(across.held[id].size()), down.held[id].size());
    if (buffer.kind == Buffer::kOutput || (buffer.kind == Buffer::kFolded && across.last))
      cost.store_cycles += transfer(buffer.RowBytes(across.owned[id].size()), down.owned[id].size());
    if (buffer.kind == Buffer::kFolded && across.first)
      cost.compute_cycles += machine.ClearCycles(int64_t{buffer.pixel_bytes} * down.held[id].size());
  }
  for (size_t index = 0; index < program.passes.size(); ++index) {
    const int columns = across.passes[index].size();
    const int rows = down.passes[index].size();
    if (columns > 0 && rows > 0) AddPassCost(program, machine, program.passes[index], columns, rows, cost);
  }
  return cost;
}

void Timeline::Add(const TileCost& tile, int64_t count) {
  // After two, the tiles before and after the one being computed are of this kind too.
  const int64_t changing = std::min<int64_t>(count, 2);
  for (int i = 0; i < changing; ++i) {
    counts_.cycles += std::max(computing_.compute_cycles, storing_.store_cycles + tile.fetch_cycles);
    storing_ = std::exchange(computing_, tile);
  }
  const int64_t dma_cycles = tile.fetch_cycles + tile.store_cycles;
  counts_.cycles += (count - changing) * std::max(tile.compute_cycles, dma_cycles);
  counts_.compute_cycles += count * tile.compute_cycles;
  counts_.dma_cycles += count * dma_cycles;
  counts_.external_bytes += count * tile.external_bytes;
  counts_.issues += count * tile.issues;
}

Counts Timeline::Finish() {
  Add({}, 2);
  return counts_;
}

std::vector<ColumnRun> ColumnRuns(const Program& program, int tile_width) {
  std::vector<ColumnRun> runs;
  for (const Extent part : Split({0, program.frame[kAcross]}, tile_width)) {
    Side side = SideOf(program, kAcross, part);
    if (runs.empty() || !side.CostsTheSame(runs.back().side)) runs.push_back({std::move(side)});
    ++runs.back().count;
  }
  return runs;
}

Counts Predict(const Program& program, const Machine& machine, const std::vector<ColumnRun>& columns,
               int tile_height, RowRange steps) {
  Timeline timeline;
  const Side band = SideOf(program, kDown, steps);
  for (size_t id = 0; id < program.buffers.size(); ++id) {
    const Buffer& buffer = program.buffers[id];
    if (buffer.kind != Buffer::kPinned || band.held[id].empty()) continue;
    const int64_t row_bytes = buffer.RowBytes(buffer.size[kAcross]);
    timeline.Add({.fetch_cycles = machine.DmaCycles(row_bytes, buffer.size[kDown]),
                  .external_bytes = row_bytes * buffer.size[kDown]},
                 1);
  }
  Side priced;
  std::vector<TileCost> costs(columns.size());
  for (const Extent part : Split(steps, tile_height)) {
    if (Side down = SideOf(program, kDown, part); !down.CostsTheSame(priced)) {
      priced = std::move(down);
      for (size_t i = 0; i < columns.size(); ++i)
        costs[i] = CostOf(program, machine, columns[i].side, priced);
    }
    for (size_t i = 0; i < columns.size(); ++i) timeline.Add(costs[i], columns[i].count);
  }
  return timeline.Finish();
}

double CallNs(const FusedKernel& kernel, const Machine& machine, RowRange steps, const Residence& residence) {
  const ir::Pipeline& pipeline = kernel.pipeline;
  const std::vector<RowRange> input_rows = kernel.InputRows(steps);
  int64_t flushed = 0;
  int64_t invalidated = 0;
  for (size_t port = 0; port < pipeline.inputs.size(); ++port) {
    if (!residence.Input(port)) flushed += BytesOf(pipeline.inputs[port], input_rows[port]);
  }
  for (int port = 0; port < std::ssize(pipeline.outputs); ++port) {
    if (!residence.Output(port))
      invalidated += BytesOf(pipeline.outputs[port], kernel.OutputRows(port, steps));
  }
  return machine.ipc_ns + static_cast<double>(flushed) * machine.flush_ns_per_byte +
         static_cast<double>(invalidated) * machine.invalidate_ns_per_byte;
}

}  // namespace tilewire::dsp
