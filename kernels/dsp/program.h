// A kernel as DSP code: passes of scheduled instructions between buffers. It holds for any size of tile.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/dsp/machine.h"
#include "kernels/passes/fused_kernel.h"

namespace tilewire::dsp {

enum Axis { kAcross, kDown };
inline constexpr Axis kAxes[] = {kAcross, kDown};
using Size = std::array<int, 2>;  // By axis.

// The type of a register's lanes or of a buffer's samples.
struct Lane {
  int bits = 64;
  bool is_signed = true;

  static Lane For(ir::Interval range) { return {ir::LaneBitsFor(range), range.lo < 0}; }
  int bytes() const { return bits / 8; }
  bool operator==(const Lane&) const = default;
};

struct Buffer {
  enum Kind {
    kStreamed,   // Of an input or a table: each tile fetches its part.
    kPinned,     // Likewise, but fetched whole when a call starts.
    kExternal,   // Likewise, but never fetched. It is read a sample at a time.
    kTemporary,  // Never leaves the scratchpad.
    kOutput,
    kFolded,  // An output with one record a row, which the tiles across add to.
  };

  Kind kind = kTemporary;
  Size size{};
  ir::Interval range;
  int pixel_bytes = 0;  // Of a folded buffer: its record.
  int image = 0;
  int plane = 0;
  int first_row = 0;  // Of an output, in its plane.
  ir::Fold fold = ir::Fold::kSum;
  std::optional<int> copy_of;    // Of a temporary that is never written: the input to read in its place.
  std::vector<std::byte> table;  // If not empty, the packed samples that stand in for an input.

  Lane lane() const { return Lane::For(range); }
  bool is_output() const { return kind == kOutput || kind == kFolded; }
  int64_t RowBytes(int64_t columns) const { return kind == kFolded ? pixel_bytes : columns * pixel_bytes; }
  bool operator==(const Buffer&) const = default;
};

// How often an instruction runs. All but the last run on the scalar unit, and are broadcast.
enum Rate { kEachTile, kEachRow, kEachVector, kRates };

enum class Opcode {
  kConstant,     // `value`.
  kScalar,       // Run-time scalar number `value`.
  kColumn,       // Each lane's column.
  kRow,          // The row.
  kWeight,       // Of the current tap.
  kLoad,         // At `access`, moved by the current tap. Each lane takes `group` neighbours.
  kPick,         // Sample `value` of each group that a holds.
  kShuffle,      // Moves a's lanes to where a scaled load or an interleaved store needs them.
  kGather,       // At `access`, from (a, b).
  kConvert,      // a's low bits.
  kArithmetic,   // `op` on a, b and c. A wrap is to the values from b to b + c.
  kMultiplyAdd,  // a * b + c.
  kAccumulate,   // `op` on a and on its own result for the tap before.
  kStore,        // a, as sample `value` of each pixel of buffer `access.stage`.
  kFold,         // Adds a to the row's record in that buffer.
};

inline constexpr int kNoOperand = -1;

// An operation on all the lanes of one trip. Its result is in the register of its own number.
struct Instruction {
  Opcode opcode = Opcode::kArithmetic;
  ir::Op op = ir::Op::kAdd;
  std::array<int, 3> operands = {kNoOperand, kNoOperand, kNoOperand};
  Lane lane;
  int64_t value = 0;
  ir::Access access;
  int group = 1;
  Rate rate = kEachTile;

  // It takes `steps` steps that each need the one before. A step fills `parts` slots, most often one for each
  // machine vector that its lanes take up, and is done `latency` cycles after the last.
  int steps = 1;
  int parts = 1;
  Unit unit = kScalarUnit;
  int latency = 1;
};

struct Issue {
  int instruction = 0;
  int cycle = 0;  // From the start of its trip.
  int slot = 0;   // Among those of its unit.
};

// Of the instructions of one rate.
struct Schedule {
  std::vector<Issue> issues;  // By cycle.
  std::vector<int> order;     // The instructions, by their first issue.
  int interval = 0;           // From the start of one trip to that of the next.
  int length = 0;             // Of one trip. What exceeds the interval is the loop's prologue and epilogue.
};

// Coordinate i of a pass reads `first(i)` to `last(i)` of a buffer. The two maps differ only in their
// offsets.
struct Need {
  int buffer = 0;
  std::array<ir::IndexMap, 2> first;  // By axis.
  std::array<ir::IndexMap, 2> last;
};

struct Tap {
  int column = 0;
  int row = 0;
  int64_t weight = 1;
};

// A loop over a tile's rows, and in each a software-pipelined loop with a trip for each tap of each vector.
struct Pass {
  std::vector<int> writes;  // Buffers of one size.
  std::vector<Need> needs;
  std::vector<Tap> taps = {Tap{}};
  std::vector<Instruction> code;    // Operands come before their users.
  std::vector<int> external_reads;  // The gathers that stall the core for each lane.
  int lanes = 0;
  std::array<Schedule, kRates> schedules;
  int row_cycles = 0;  // To aim the row's pointers, start its loop and finish its folds.
};

struct Program {
  FusedKernel kernel;
  Size frame{};                 // What tiles divide: the widest output's columns, and the kernel's steps.
  std::vector<Buffer> buffers;  // The first are the kernel's stages.
  std::vector<Pass> passes;     // Producers come before their consumers.
};

// Errors are those of `Device::Map`.
absl::StatusOr<Program> Compile(const FusedKernel& kernel, const Machine& machine);

}  // namespace tilewire::dsp
