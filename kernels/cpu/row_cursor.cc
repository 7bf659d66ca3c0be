#include "kernels/cpu/row_cursor.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

namespace tilewire::cpu {
namespace {

// With this many bits, multiplying by the reciprocal divides exactly for rows and rings below 2^20.
constexpr int kReciprocalBits = 40;

constexpr int kMostPhases = 8;

template <typename Sample>
void FillSides(std::byte* row, int width, const LineBuffer& buffer) {
  auto* samples = reinterpret_cast<Sample*>(row);
  const auto left = static_cast<Sample>(buffer.side_border.value_or(samples[0]));
  const auto right = static_cast<Sample>(buffer.side_border.value_or(samples[width - 1]));
  std::fill(samples + buffer.columns.lo, samples, left);
  std::fill(samples + width, samples + buffer.columns.hi + 1, right);
}

constexpr std::array kFillSides = {FillSides<uint8_t>, FillSides<uint16_t>, FillSides<uint32_t>,
                                   FillSides<uint64_t>};

RowRange Common(RowRange a, RowRange b) { return {std::max(a.begin, b.begin), std::min(a.end, b.end)}; }

}  // namespace

ScratchLayout::ScratchLayout(const LineBufferPlan& lines) {
  for (const LineBuffer& buffer : lines.buffers)
    rings_.push_back(Reserve(static_cast<size_t>(buffer.rows) * buffer.row_bytes));
}

size_t ScratchLayout::Reserve(size_t bytes) {
  return std::exchange(bytes_, bytes_ + RoundUp(static_cast<int64_t>(bytes), kScratchAlignment));
}

std::byte* ScratchLayout::BorderRow(int64_t value, const LineBuffer& buffer) {
  std::vector<std::byte>& row = border_rows_[{value, buffer.sample_bytes(), buffer.row_bytes}];
  const auto* bytes = reinterpret_cast<const std::byte*>(&value);
  while (row.size() < buffer.row_bytes) row.insert(row.end(), bytes, bytes + buffer.sample_bytes());
  return row.data() + buffer.origin_bytes;
}

std::byte* RowCursor::Storage::RingRow(std::byte* scratch, uint64_t row) const {
  return scratch + offset + (row - (row * reciprocal >> kReciprocalBits) * ring_rows) * row_bytes;
}

RowCursor::Stride RowCursor::Storage::RingStride(std::byte* scratch, int64_t rows) const {
  if (rows == 0) return {};  // It may be a row of border, which is in no ring.
  const auto lap = static_cast<ptrdiff_t>(ring_rows * row_bytes);
  return {static_cast<ptrdiff_t>(rows % ring_rows * row_bytes), lap,
          reinterpret_cast<uintptr_t>(scratch + offset) + lap};
}

std::byte* RowCursor::Source::Row(int at, const Pass& pass) const {
  const int wanted = RowAt(y, at);
  const int row = std::clamp(wanted, 0, height - 1);
  if (row != wanted && border_row) return border_row;
  if (!in_frame) return RingRow(pass.scratch, row);
  const std::byte* pixels = pass.frame.inputs[image].Row(plane, row);
  if (!staged) return const_cast<std::byte*>(pixels);
  return static_cast<std::byte*>(std::memcpy(pass.scratch + offset, pixels, row_bytes));
}

// A loop also runs over halo rows, which other steps own: those rows of an output are thrown away.
std::byte* RowCursor::Sink::FrameRow(int y, const Pass& pass) const {
  const RowRange own = pass.stage_rows[stage];
  return y >= own.begin && y < own.end ? pass.frame.outputs[image].Row(plane, first_row + y) : nullptr;
}

RowCursor::Storage RowCursor::Locate(const ir::Pipeline& pipeline, ir::StageId id, const LineBuffer& buffer,
                                     bool may_stand_in, ScratchLayout& layout) {
  const ir::Stage& stage = pipeline.stages[id];
  Storage storage{
      id, stage.role != ir::Role::kComputed, stage.image, stage.plane, stage.height, stage.first_row()};
  if (storage.in_frame) {
    const size_t samples = std::max<size_t>(1, stage.values.size());
    storage.row_bytes = samples * stage.width * buffer.sample_bytes();
    if (may_stand_in) storage.offset = layout.Reserve(samples * buffer.row_bytes);
  } else {
    storage.row_bytes = buffer.row_bytes;
    storage.offset = layout.Ring(id) + buffer.origin_bytes;
    storage.ring_rows = buffer.rows;
  }
  storage.reciprocal = CeilDiv(int64_t{1} << kReciprocalBits, static_cast<int64_t>(storage.ring_rows));
  return storage;
}

RowCursor::RowCursor(const ir::Pipeline& pipeline, const LineBufferPlan& lines, const RowSignature& signature,
                     int lanes, ScratchLayout& layout)
    : moving_(signature.sinks().size() + signature.steady_sources()),
      width_(pipeline.stages[signature.sinks()[0].stage].width),
      first_kept_(signature.row_count() - signature.kept_rows()),
      scalars_(signature.scalars()),
      fetches_(signature.fetches().size()) {
  // Where vectors overhang, rows of the frame go through the scratch memory.
  const bool overhangs = signature.Overhangs(lanes);
  for (const RowSignature::Sink& sink : signature.sinks()) {
    const LineBuffer& buffer = lines.buffers[sink.stage];
    AddSink(Locate(pipeline, sink.stage, buffer, /*may_stand_in=*/true, layout), pipeline.stages[sink.stage],
            buffer, sink.summed, overhangs);
  }
  for (const RowSignature::Source& source : signature.sources()) {
    const LineBuffer& buffer = lines.buffers[source.stage];
    if (pipeline.stages[source.stage].role == ir::Role::kComputed && buffer.rows == 0) continue;  // A feed.
    const bool staged = overhangs && !source.gathered;
    sources_.push_back({Locate(pipeline, source.stage, buffer, staged, layout), source.y,
                        source.border ? layout.BorderRow(*source.border, buffer) : nullptr, staged});
  }
  for (size_t i = 0; i < signature.kept_rows(); ++i)
    kept_offsets_.push_back(layout.Reserve(RoundUp(width_, lanes) * sizeof(int64_t)));
  FindSteadyRows();
  pointers_offset_ = layout.Reserve(signature.row_count() * sizeof(std::byte*));
  scalars_offset_ = layout.Reserve(signature.scalar_count() * sizeof(int64_t));
  strides_offset_ = layout.Reserve(phases_ * moving_ * sizeof(Stride));
}

void RowCursor::AddSink(const Storage& storage, const ir::Stage& stage, const LineBuffer& buffer, bool summed,
                        bool overhangs) {
  Sink sink{storage, buffer, buffer.columns != ir::Interval{0, width_ - 1}};
  if (buffer.columns == ir::Interval{-1, width_} && !buffer.side_border && buffer.sample_bytes() <= 4) {
    edged_.push_back({static_cast<int>(sinks_.size()), buffer.sample_bytes()});
    sink.has_sides = false;
  }
  if (stage.fold && !summed) sink.fold = FindRowFold(*stage.fold, buffer.range);
  sink.direct = sink.in_frame && (summed || (!overhangs && !stage.fold));
  has_chores_ = has_chores_ || sink.has_sides || (sink.in_frame && !sink.direct);
  sinks_.push_back(sink);
}

void RowCursor::FindSteadyRows() {
  inside_ = {0, INT32_MAX};
  for (const Source& source : std::span(sources_).first(moving_ - sinks_.size())) {
    const auto [scale, offset, divisor] = source.y;
    const int period = divisor / std::gcd(scale, divisor);
    if (kMostPhases % period != 0 || (source.staged && source.in_frame)) {
      inside_ = {};
      return;
    }
    phases_ = std::max(phases_, period);
    if (scale == 0) continue;
    const auto first_to_read = [&](int64_t row) {
      return static_cast<int>(CeilDiv(row * source.y.divisor - source.y.offset, source.y.scale));
    };
    inside_ = Common(inside_, {first_to_read(0), first_to_read(source.height)});
  }
}

void RowCursor::SetStrides(State& state, const Pass& pass) const {
  const auto in_frame = [](const auto& image, const Storage& storage, int64_t rows) {
    return Stride{static_cast<ptrdiff_t>(image.planes[storage.plane].stride) * rows};
  };
  Stride* stride = state.strides;
  for (int y = 0; y < phases_; ++y) {
    for (const Sink& sink : sinks_)
      *stride++ =
          sink.direct ? in_frame(pass.frame.outputs[sink.image], sink, 1) : sink.RingStride(pass.scratch, 1);
    for (const Source& source : std::span(sources_).first(moving_ - sinks_.size())) {
      const int64_t rows = source.y(y) - source.y(y - 1);
      *stride++ = source.in_frame ? in_frame(pass.frame.inputs[source.image], source, rows)
                                  : source.RingStride(pass.scratch, rows);
    }
  }
}

RowCursor::State RowCursor::Start(RowRange rows, const Pass& pass) const {
  auto* pointers = reinterpret_cast<std::byte**>(pass.scratch + pointers_offset_);
  auto* scalars = reinterpret_cast<int64_t*>(pass.scratch + scalars_offset_);
  State state{rows, Common(rows, inside_), pointers, scalars,
              reinterpret_cast<Stride*>(pass.scratch + strides_offset_)};
  for (const Sink& sink : sinks_) {
    if (sink.direct) state.steady = Common(state.steady, pass.stage_rows[sink.stage]);
  }
  ++state.steady.begin;
  SetStrides(state, pass);
  pointers += first_kept_;
  for (const size_t offset : kept_offsets_) *pointers++ = pass.scratch + offset;

  scalars[RowSignature::kFirstY] = rows.begin;
  scalars += RowSignature::kFirstScalar;
  for (const int64_t index : scalars_) *scalars++ = pass.frame.scalars[index];
  std::fill_n(scalars, fetches_, reinterpret_cast<int64_t>(pass.scratch));  // Until a reader has started.
  return state;
}

void RowCursor::FindRows(int y, const State& state, const Pass& pass) const {
  std::byte** pointers = state.pointers;
  for (const Sink& sink : sinks_) {
    std::byte* direct = sink.direct ? sink.FrameRow(y, pass) : nullptr;
    *pointers++ = direct ? direct : sink.RingRow(pass.scratch, y);
  }
  const size_t wanted = y == state.scalars[RowSignature::kFirstY] ? sources_.size() : moving_ - sinks_.size();
  for (size_t i = 0; i < wanted; ++i) pointers[i] = sources_[i].Row(y, pass);
}

void RowCursor::DoChores(const State& state, const Pass& pass) const {
  std::byte* const* written = state.pointers;
  for (const Sink& sink : sinks_) {
    std::byte* row = *written++;
    if (sink.has_sides)
      kFillSides[std::countr_zero<unsigned>(sink.buffer.sample_bytes())](row, width_, sink.buffer);
    std::byte* target =
        sink.in_frame && !sink.direct ? sink.FrameRow(state.pending.begin - 1, pass) : nullptr;
    if (target && sink.fold) {
      sink.fold(row, width_, target);
    } else if (target) {
      std::memcpy(target, row, sink.row_bytes);
    }
  }
}

bool RowCursor::AreEndToEnd(RowRange rows, const Pass& pass) const {
  const auto joined = [&](const Storage& storage, const auto& image) {
    return rows.end <= storage.height && image.planes[storage.plane].stride == storage.row_bytes;
  };
  const auto reads = [&](const Source& source) { return joined(source, pass.frame.inputs[source.image]); };
  const auto writes = [&](const Sink& sink) {
    return sink.direct && pass.stage_rows[sink.stage] == rows && joined(sink, pass.frame.outputs[sink.image]);
  };
  return std::ranges::all_of(sources_, reads) && std::ranges::all_of(sinks_, writes);
}

}  // namespace tilewire::cpu
