// Finds the rows that a loop reads and writes, in the frame or in line buffers, as it goes down the image.
#pragma once

#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "kernels/cpu/row_folds.h"
#include "kernels/cpu/row_function.h"
#include "kernels/passes/backend.h"

namespace tilewire::cpu {

// Shares out a kernel's scratch memory, and keeps its rows of constant border.
class ScratchLayout {
 public:
  explicit ScratchLayout(const LineBufferPlan& lines);

  size_t bytes() const { return bytes_; }
  size_t Reserve(size_t bytes);
  size_t Ring(ir::StageId stage) const { return rings_[stage]; }
  std::byte* BorderRow(int64_t value, const LineBuffer& buffer);

 private:
  size_t bytes_ = 0;
  std::vector<size_t> rings_;
  std::map<std::tuple<int64_t, int, int>, std::vector<std::byte>> border_rows_;  // Only read once built.
};

// As `map(y)`, which divides even by 1.
inline int RowAt(const ir::IndexMap& map, int y) {
  return static_cast<int>(map.divisor == 1 ? int64_t{map.scale} * y + map.offset : map(y));
}

// One call of `Executable::Run`.
struct Pass {
  const FrameArgs& frame;
  std::byte* scratch;
  std::span<const RowRange> stage_rows;
};

// It never changes, so threads can share it. What does change is in its `State`, in the scratch memory.
class RowCursor {
 public:
  // How a pointer moves to its next row, away from the top and the bottom.
  struct Stride {
    ptrdiff_t step = 0;
    ptrdiff_t lap = 0;  // Of its ring, which it goes round on reaching `end`.
    uintptr_t end = UINTPTR_MAX;
  };

  struct State {
    RowRange pending;
    RowRange steady;       // The rows whose pointers follow from those of the row before.
    std::byte** pointers;  // Its function's arrays.
    int64_t* scalars;
    Stride* strides;  // For each phase, one for each pointer.
  };

  RowCursor(const ir::Pipeline& pipeline, const LineBufferPlan& lines, const RowSignature& signature,
            int lanes, ScratchLayout& layout);

  size_t ScalarOffset(int index) const {
    return scalars_offset_ + index * sizeof(int64_t);
  }  // In the scratch memory.

  State Start(RowRange rows, const Pass& pass) const;

  // Points at the next pending row, and takes it off the list.
  void Next(State& state, const Pass& pass) const {
    const int y = state.pending.begin++;
    state.scalars[RowSignature::kY] = y;
    if (y < state.steady.begin || y >= state.steady.end) return FindRows(y, state, pass);
    const Stride* strides = state.strides + (y & (phases_ - 1)) * moving_;
    std::byte** pointers = state.pointers;
#pragma GCC unroll 1
    for (size_t i = 0, count = moving_; i < count; ++i) {
      std::byte* next = pointers[i] + strides[i].step;
      // A mask, since the compiler would make a branch of a choice.
      const ptrdiff_t is_past = -static_cast<ptrdiff_t>(reinterpret_cast<uintptr_t>(next) >= strides[i].end);
      pointers[i] = next - (is_past & strides[i].lap);
    }
  }

  // After the function has run: writes borders beside its rows, and takes those that stood in to the frame.
  void Finish(const State& state, const Pass& pass) const {
    for (const Edged& edged : edged_) {
      std::byte* row = state.pointers[edged.pointer];
      if (edged.sample_bytes == 1) {
        RepeatEnds<uint8_t>(row);
      } else if (edged.sample_bytes == 2) {
        RepeatEnds<uint16_t>(row);
      } else {
        RepeatEnds<uint32_t>(row);
      }
    }
    if (has_chores_) DoChores(state, pass);
  }

  // Whether it writes only to the frame itself, and `rows` lie end to end in every image.
  bool AreEndToEnd(RowRange rows, const Pass& pass) const;

 private:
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
    uint64_t reciprocal = 0;  // Of `ring_rows`, rounded up.

    std::byte* RingRow(std::byte* scratch, uint64_t row) const;
    Stride RingStride(std::byte* scratch, int64_t rows) const;
  };
  struct Source : Storage {
    ir::IndexMap y;
    std::byte* border_row = nullptr;  // Null if the edge is replicated.
    bool staged = false;              // The loop gets a copy of the frame's row.

    std::byte* Row(int at, const Pass& pass) const;
  };
  struct Sink : Storage {
    LineBuffer buffer;
    bool has_sides = false;  // Other than those of `edged_`.
    RowFold fold = nullptr;
    bool direct = false;  // The loop writes to the frame itself.

    std::byte* FrameRow(int y, const Pass& pass) const;
  };
  // A sink whose border is one more of its end pixels, which is by far the commonest.
  struct Edged {
    int pointer;
    int sample_bytes;
  };

  template <typename Sample>
  void RepeatEnds(std::byte* row) const {
    auto* samples = reinterpret_cast<Sample*>(row);
    const ptrdiff_t width = width_;
    samples[-1] = samples[0];
    samples[width] = samples[width - 1];
  }

  static Storage Locate(const ir::Pipeline& pipeline, ir::StageId id, const LineBuffer& buffer,
                        bool may_stand_in, ScratchLayout& layout);
  void AddSink(const Storage& storage, const ir::Stage& stage, const LineBuffer& buffer, bool summed,
               bool overhangs);
  void FindSteadyRows();
  void SetStrides(State& state, const Pass& pass) const;
  void FindRows(int y, const State& state, const Pass& pass) const;
  void DoChores(const State& state, const Pass& pass) const;

  size_t moving_;   // The pointers that move at every row: those of sinks and of steady sources.
  int phases_ = 1;  // The rows after which their strides repeat. A power of two.
  int width_;
  bool has_chores_ = false;
  std::vector<Edged> edged_;
  std::vector<Sink> sinks_;
  std::vector<Source> sources_;
  size_t first_kept_;
  std::vector<size_t> kept_offsets_;
  std::vector<int64_t> scalars_;
  size_t fetches_;
  RowRange inside_;  // The rows at which every steady source is read in place.
  size_t pointers_offset_;
  size_t scalars_offset_;
  size_t strides_offset_;
};

}  // namespace tilewire::cpu
