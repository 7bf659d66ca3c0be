#include "kernels/cpu/cpu_executable.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <map>
#include <tuple>

#include "core/base/status_macros.h"
#include "kernels/cpu/row_folds.h"
#include "kernels/ir/reach.h"

namespace tilewire::cpu {
namespace {

// A division for each row pointer took a tenth of the time of light kernels. With this many bits, multiplying
// by the reciprocal is exact for rows and rings below 2^20.
constexpr int kReciprocalBits = 40;

// Where a stage's rows lie: in the frame, or in a ring in the scratch memory.
struct Storage {
  ir::StageId stage = 0;
  bool in_frame = false;
  int image = 0;
  int plane = 0;
  int height = 0;
  int first_row = 0;     // In the frame's plane.
  size_t row_bytes = 0;  // In the frame, those in use; in a ring, from one row to the next.
  // Of column 0 in the scratch memory: for a ring its first row, and for the frame a row that can stand in.
  size_t offset = 0;
  uint64_t ring_rows = 1;
  uint64_t reciprocal = uint64_t{1} << kReciprocalBits;  // Of `ring_rows`, rounded up.

  std::byte* RingRow(std::byte* scratch, uint64_t row) const {
    return scratch + offset + (row - (row * reciprocal >> kReciprocalBits) * ring_rows) * row_bytes;
  }
};

struct Source : Storage {
  ir::IndexMap y;
  std::byte* border_row = nullptr;  // Null if the edge is replicated.
  bool staged = false;              // The loop gets a copy of the frame's row.
};

struct Sink : Storage {
  LineBuffer buffer;
  int width = 0;
  void (*fill_sides)(std::byte* row, int width, const LineBuffer& buffer) = nullptr;  // Null if none is read.
  RowFold fold = nullptr;
  bool direct = false;  // The loop writes to the frame itself.
};

struct Loop {
  CompiledLoop code;
  LoopPace pace;
  int64_t last_column = 0;
  int width = 0;
  std::vector<Source> sources;
  size_t steady_sources = 0;
  std::vector<Sink> sinks;
  std::vector<size_t> kept_offsets;
  std::vector<int64_t> scalars;
  size_t scalars_offset = 0;
};

template <typename Sample>
void FillSides(std::byte* row, int width, const LineBuffer& buffer) {
  auto* samples = reinterpret_cast<Sample*>(row);
  const auto left = static_cast<Sample>(buffer.side_border.value_or(samples[0]));
  const auto right = static_cast<Sample>(buffer.side_border.value_or(samples[width - 1]));
  if (buffer.columns.lo == -1 && buffer.columns.hi == width) {
    samples[-1] = left;  // By far the commonest case, and a call to fill would cost as much as a short row.
    samples[width] = right;
    return;
  }
  std::fill(samples + buffer.columns.lo, samples, left);
  std::fill(samples + width, samples + buffer.columns.hi + 1, right);
}

constexpr std::array kFillSides = {FillSides<uint8_t>, FillSides<uint16_t>, FillSides<uint32_t>,
                                   FillSides<uint64_t>};

// Whether the loop gives the same pixels if rows are laid end to end, and taken as one.
bool IgnoresRowEnds(const RowSignature& signature, const ir::Pipeline& pipeline) {
  return std::ranges::all_of(signature.exprs(), [&](const ir::Expr& expr) {
    if (!expr->reads()) return !expr.Is(ir::Op::kX) && !expr.Is(ir::Op::kY);
    const ir::IndexMap& x = expr->access.x;
    return expr.Is(ir::Op::kRead) && expr->access.y.identity() && IsRegular(x) && x.divisor == 1 &&
           x.offset >= 0 && x.offset < x.scale &&
           pipeline.stages[expr->access.stage].width == x.scale * signature.width();
  });
}

class CpuExecutable : public Executable {
 public:
  CpuExecutable(const FusedKernel& kernel, const LineBufferPlan& plan, const std::vector<BoundLoop>& loops)
      : kernel_(kernel), unit_(plan.unit) {
    size_t most_rows = 0;
    for (const BoundLoop& loop : loops) {
      most_rows = std::max(most_rows, loop.signature.row_count());
    }
    stage_rows_offset_ = Reserve(kernel.pipeline.stages.size() * sizeof(RowRange));
    pending_offset_ = Reserve(loops.size() * sizeof(RowRange));
    first_rows_offset_ = Reserve(loops.size() * sizeof(int));
    pointers_offset_ = Reserve(most_rows * sizeof(std::byte*));
    std::vector<size_t> rings;
    for (const LineBuffer& buffer : plan.buffers)
      rings.push_back(Reserve(static_cast<size_t>(buffer.rows) * buffer.row_bytes));
    for (size_t i = 0; i < loops.size(); ++i)
      AddLoop(loops[i], kernel.loops[i].width, plan.paces[i], plan, rings);
    pointwise_ = loops.size() == 1 && IgnoresRowEnds(loops[0].signature, kernel.pipeline) &&
                 std::ranges::all_of(loops_[0].sinks, [&](const Sink& sink) {
                   return sink.direct && !kernel.pipeline.stages[sink.stage].fold;
                 });
  }

  size_t ScratchBytes() const override { return scratch_bytes_; }

  void Run(const FrameArgs& frame, RowRange steps, std::span<std::byte> memory) const override {
    TW_CHECK(memory.size() >= scratch_bytes_ && frame.scalars.size() == kernel_.pipeline.scalars.size());
    std::byte* scratch = memory.data();
    const std::span stage_rows(reinterpret_cast<RowRange*>(scratch + stage_rows_offset_),
                               kernel_.pipeline.stages.size());
    auto* pending = reinterpret_cast<RowRange*>(scratch + pending_offset_);
    auto* first_rows = reinterpret_cast<int*>(scratch + first_rows_offset_);
    kernel_.StageRows(steps, stage_rows);

    int64_t first_tick = INT64_MAX;
    int64_t last_tick = INT64_MIN;
    for (size_t i = 0; i < loops_.size(); ++i) {
      const Loop& loop = loops_[i];
      auto* scalars = reinterpret_cast<int64_t*>(scratch + loop.scalars_offset);
      for (int64_t index : loop.scalars) *scalars++ = frame.scalars[index];
      RowRange& rows = pending[i] = kernel_.loops[i].Rows(stage_rows);
      first_rows[i] = rows.begin;
      // A call for each row would cost the lightest loops a quarter of their time.
      if (pointwise_ && AreEndToEnd(loop, rows, stage_rows, frame)) {
        RunRow(loop, rows.begin, rows.begin, frame, scratch, rows.size());
        return;
      }
      while (loop.pace.eager && !rows.empty()) RunRow(loop, rows.begin++, first_rows[i], frame, scratch);
      if (rows.empty()) continue;
      first_tick = std::min(first_tick, CeilDiv(rows.begin * unit_ - loop.pace.lead, loop.pace.rate));
      last_tick = std::max(last_tick, CeilDiv((rows.end - 1) * unit_ - loop.pace.lead, loop.pace.rate));
    }
    for (int64_t tick = first_tick; tick <= last_tick; ++tick) {
      for (size_t i = 0; i < loops_.size(); ++i) {
        const int64_t due = tick * loops_[i].pace.rate + loops_[i].pace.lead;
        RowRange& rows = pending[i];
        while (!rows.empty() && rows.begin * unit_ <= due)
          RunRow(loops_[i], rows.begin++, first_rows[i], frame, scratch);
      }
    }
  }

 private:
  size_t Reserve(size_t bytes) {
    return std::exchange(scratch_bytes_,
                         scratch_bytes_ + RoundUp(static_cast<int64_t>(bytes), kScratchAlignment));
  }

  Storage Locate(ir::StageId id, bool may_stand_in, const LineBufferPlan& plan,
                 const std::vector<size_t>& rings) {
    const ir::Stage& stage = kernel_.pipeline.stages[id];
    const LineBuffer& buffer = plan.buffers[id];
    Storage storage{
        id, stage.role != ir::Role::kComputed, stage.image, stage.plane, stage.height, stage.first_row()};
    if (storage.in_frame) {
      const size_t samples = std::max<size_t>(1, stage.values.size());
      storage.row_bytes = samples * stage.width * buffer.sample_bytes();
      if (may_stand_in) storage.offset = Reserve(samples * buffer.row_bytes);
    } else {
      storage.row_bytes = buffer.row_bytes;
      storage.offset = rings[id] + buffer.origin_bytes;
      storage.ring_rows = buffer.rows;
      storage.reciprocal = CeilDiv(int64_t{1} << kReciprocalBits, buffer.rows);
    }
    return storage;
  }

  std::byte* BorderRow(int64_t value, const LineBuffer& buffer) {
    std::vector<std::byte>& row = border_rows_[{value, buffer.sample_bytes(), buffer.row_bytes}];
    const auto* bytes = reinterpret_cast<const std::byte*>(&value);
    while (row.size() < buffer.row_bytes) row.insert(row.end(), bytes, bytes + buffer.sample_bytes());
    return row.data() + buffer.origin_bytes;
  }

  void AddLoop(const BoundLoop& bound, int width, LoopPace pace, const LineBufferPlan& plan,
               const std::vector<size_t>& rings) {
    const int lanes = bound.code.lanes;
    Loop loop{bound.code, pace};
    // Where vectors overhang, rows of the frame go through the scratch memory.
    const bool overhangs = bound.signature.Overhangs(lanes);
    loop.width = width;
    loop.last_column = bound.signature.LastColumn(lanes);
    loop.steady_sources = bound.signature.steady_sources();
    for (size_t i = 0; i < bound.signature.kept_rows(); ++i)
      loop.kept_offsets.push_back(Reserve(RoundUp(width, lanes) * sizeof(int64_t)));
    loop.scalars = bound.signature.scalars();
    loop.scalars_offset = Reserve(loop.scalars.size() * sizeof(int64_t));
    for (const RowSignature::Source& source : bound.signature.sources()) {
      const bool staged = overhangs && !source.gathered;
      loop.sources.push_back({Locate(source.stage, staged, plan, rings), source.y,
                              source.border ? BorderRow(*source.border, plan.buffers[source.stage]) : nullptr,
                              staged});
    }
    for (const RowSignature::Sink& sink : bound.signature.sinks()) {
      const LineBuffer& buffer = plan.buffers[sink.stage];
      const bool has_sides = buffer.columns != ir::Interval{0, width - 1};
      loop.sinks.push_back({Locate(sink.stage, /*may_stand_in=*/true, plan, rings), buffer, width,
                            has_sides ? kFillSides[std::countr_zero<unsigned>(sink.sample_bytes)] : nullptr});
      Sink& added = loop.sinks.back();
      const std::optional<ir::Fold> fold = kernel_.pipeline.stages[sink.stage].fold;
      if (fold && !sink.summed) added.fold = FindRowFold(*fold, buffer.range);
      added.direct = added.in_frame && (sink.summed || (!overhangs && !fold));
    }
    loops_.push_back(std::move(loop));
  }

  static std::byte* SourceRow(const Source& source, int y, const FrameArgs& frame, std::byte* scratch) {
    const int wanted = source.y.shift() ? y + source.y.offset : static_cast<int>(source.y(y));
    const int row = std::clamp(wanted, 0, source.height - 1);
    if (row != wanted && source.border_row) return source.border_row;
    if (!source.in_frame) return source.RingRow(scratch, row);
    const std::byte* pixels = frame.inputs[source.image].Row(source.plane, row);
    if (!source.staged) return const_cast<std::byte*>(pixels);
    return static_cast<std::byte*>(std::memcpy(scratch + source.offset, pixels, source.row_bytes));
  }

  static bool AreEndToEnd(const Loop& loop, RowRange rows, std::span<const RowRange> stage_rows,
                          const FrameArgs& frame) {
    const auto joined = [&](const Storage& storage, const auto& image) {
      return rows.end <= storage.height && image.planes[storage.plane].stride == storage.row_bytes;
    };
    return rows.size() > 1 &&
           std::ranges::all_of(
               loop.sources,
               [&](const Source& source) { return joined(source, frame.inputs[source.image]); }) &&
           std::ranges::all_of(loop.sinks, [&](const Sink& sink) {
             return stage_rows[sink.stage] == rows && joined(sink, frame.outputs[sink.image]);
           });
  }

  // Takes `count` rows as one, which must then lie end to end.
  void RunRow(const Loop& loop, int y, int first_y, const FrameArgs& frame, std::byte* scratch,
              int count = 1) const {
    // A loop also runs over halo rows, which other steps own: those rows of an output are thrown away.
    const auto frame_row = [&](const Sink& sink) {
      const RowRange own = reinterpret_cast<RowRange*>(scratch + stage_rows_offset_)[sink.stage];
      return y >= own.begin && y < own.end ? frame.outputs[sink.image].Row(sink.plane, sink.first_row + y)
                                           : nullptr;
    };
    auto* const pointers = reinterpret_cast<std::byte**>(scratch + pointers_offset_);
    const size_t wanted = y == first_y ? loop.sources.size() : loop.steady_sources;
    for (size_t i = 0; i < wanted; ++i) pointers[i] = SourceRow(loop.sources[i], y, frame, scratch);
    std::byte** next = pointers + loop.sources.size();
    std::byte* const* written = next;
    for (const Sink& sink : loop.sinks) {
      std::byte* direct = sink.direct ? frame_row(sink) : nullptr;
      *next++ = direct ? direct : sink.RingRow(scratch, y);
    }
    for (size_t offset : loop.kept_offsets) *next++ = scratch + offset;

    loop.code.function(pointers, reinterpret_cast<int64_t*>(scratch + loop.scalars_offset),
                       loop.last_column + int64_t{count - 1} * loop.width, y, first_y, loop.width);

    for (const Sink& sink : loop.sinks) {
      std::byte* row = *written++;
      if (sink.fill_sides) sink.fill_sides(row, sink.width, sink.buffer);
      std::byte* target = sink.in_frame && !sink.direct ? frame_row(sink) : nullptr;
      if (target && sink.fold) {
        sink.fold(row, sink.width, target);
      } else if (target) {
        std::memcpy(target, row, sink.row_bytes);
      }
    }
  }

  const FusedKernel kernel_;
  const int64_t unit_;
  std::vector<Loop> loops_;
  std::map<std::tuple<int64_t, int, int>, std::vector<std::byte>> border_rows_;  // Only read once built.
  bool pointwise_ = false;  // One loop, from the frame to the frame, that ignores where rows end.
  size_t scratch_bytes_ = 0;
  size_t stage_rows_offset_ = 0;
  size_t pending_offset_ = 0;
  size_t first_rows_offset_ = 0;
  size_t pointers_offset_ = 0;
};

}  // namespace

std::unique_ptr<Executable> MakeExecutable(const FusedKernel& kernel, const LineBufferPlan& plan,
                                           const std::vector<BoundLoop>& loops) {
  return std::make_unique<CpuExecutable>(kernel, plan, loops);
}

}  // namespace tilewire::cpu
