// The memory of a simulated DSP during one call: its scratchpad, and the frame outside.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/dsp/program.h"
#include "kernels/dsp/tiling.h"
#include "kernels/dsp/timing.h"

namespace tilewire::dsp {

struct Tile {
  const Side* across;
  const Side* down;
  int half = 0;      // Of the buffers that swap after each tile,
  int row_half = 0;  // and of the folded ones, which swap after each row of tiles.
};

class Memory {
 public:
  // Borrows all but the machine.
  Memory(const Program& program, const Tiling& tiling, const Machine& machine, const FrameArgs& frame)
      : program_(program),
        tiling_(tiling),
        frame_(frame),
        scratchpad_(machine.scratchpad_bytes, std::byte{0xcd}) {}

  // Where the tile has `columns` of a buffer's row, or the row's record. Null, and a fault, unless the tile
  // holds them and they lie inside both the buffer's place and the scratchpad.
  std::byte* Local(const Tile& tile, int id, int row, Extent columns) {
    const Buffer& buffer = program_.buffers[id];
    const Place& place = tiling_.places[id];
    const bool folded = buffer.kind == Buffer::kFolded;
    const Extent across = folded ? columns : tile.across->held[id];
    const Extent down = tile.down->held[id];
    const int64_t start = place.offsets[folded ? tile.row_half : tile.half];
    const int64_t offset =
        (row - down.begin) * place.pitch + int64_t{columns.begin - across.begin} * buffer.pixel_bytes;
    const int64_t end = offset + buffer.RowBytes(columns.size());
    if (row >= down.begin && row < down.end && columns.begin >= across.begin && columns.end <= across.end &&
        end <= place.bytes && start + end <= std::ssize(scratchpad_)) {
      return &scratchpad_[start + offset];
    }
    faulted_ = true;
    return nullptr;
  }

  // A pixel of an input or a table.
  const std::byte* Source(const Buffer& buffer, int row, int64_t column) const {
    const std::byte* start = buffer.table.empty()
                                 ? frame_.inputs[buffer.image].Row(buffer.plane, row)
                                 : &buffer.table[row * buffer.RowBytes(buffer.size[kAcross])];
    return start + column * buffer.pixel_bytes;
  }

  std::byte* Destination(const Buffer& buffer, int row, int64_t column) const {
    return frame_.outputs[buffer.image].Row(buffer.plane, buffer.first_row + row) +
           column * buffer.pixel_bytes;
  }

  int64_t Scalar(int64_t index) const { return frame_.scalars[index]; }
  bool faulted() const { return faulted_; }

 private:
  const Program& program_;
  const Tiling& tiling_;
  const FrameArgs& frame_;
  std::vector<std::byte> scratchpad_;
  bool faulted_ = false;
};

}  // namespace tilewire::dsp
