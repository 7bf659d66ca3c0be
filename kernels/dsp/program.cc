// Turns a kernel's loops into passes, with more passes before them for their large windows.
#include "kernels/dsp/program.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/status_macros.h"
#include "kernels/dsp/schedule.h"
#include "kernels/dsp/selection.h"
#include "kernels/ir/formula.h"
#include "kernels/ir/reach.h"
#include "kernels/ir/sorting_network.h"
#include "kernels/ir/walk.h"

namespace tilewire::dsp {
namespace {

using ir::Expr;
using ir::Op;

// These stand for the program memory, and keep mapping quick.
constexpr int kMostBuffers = 1024;
constexpr int64_t kMostOperations = 16'384;
constexpr int64_t kMostIssues = 131'072;

constexpr int kRunRadix = 4;

absl::Status TooLarge(int64_t limit, const char* what) {
  return absl::ResourceExhaustedError(
      absl::StrFormat("needs more than the %d %s of a DSP program", limit, what));
}

bool IsFloat(const Expr& expr) { return expr->op >= Op::kFloatAdd && expr->op <= Op::kToInteger; }

// Inputs are copied to give them room for a border, which the DSP's load unit does not need.
std::optional<int> CopiedInput(const ir::Pipeline& pipeline, const ir::Stage& stage) {
  const Expr& value = stage.values[0];
  if (!value.Is(Op::kRead) || value->access != ir::Access{value->access.stage}) return std::nullopt;
  const ir::Stage& source = pipeline.stages[value->access.stage];
  const bool whole = source.width == stage.width && source.height == stage.height;
  return source.role == ir::Role::kInput && whole ? std::optional(value->access.stage) : std::nullopt;
}

Buffer BufferOf(const ir::Pipeline& pipeline, const ir::Stage& stage) {
  Buffer buffer{
      .size = {stage.width, stage.height}, .range = stage.range, .image = stage.image, .plane = stage.plane};
  buffer.pixel_bytes = buffer.lane().bytes();
  if (stage.role == ir::Role::kInput) buffer.kind = Buffer::kStreamed;
  if (stage.role == ir::Role::kComputed) buffer.copy_of = CopiedInput(pipeline, stage);
  if (stage.role != ir::Role::kOutput) return buffer;
  const ImageSpec& image = pipeline.outputs[stage.image];
  buffer.first_row = stage.first_row();
  buffer.pixel_bytes = static_cast<int>(image.RowBytes(stage.plane));
  if (stage.fold) {
    buffer.kind = Buffer::kFolded;
    buffer.fold = *stage.fold;
  } else {
    buffer.kind = Buffer::kOutput;
    buffer.range = ir::RangeOf(Info(image.format).sample);
    buffer.pixel_bytes /= stage.width;
  }
  return buffer;
}

class Compiler {
 public:
  Compiler(const FusedKernel& kernel, const Machine& machine) : machine_(machine), program_{kernel} {}

  absl::StatusOr<Program> Run() && {
    const ir::Pipeline& pipeline = program_.kernel.pipeline;
    program_.frame[kDown] = program_.kernel.steps();
    for (const ir::Stage& stage : pipeline.stages) {
      program_.buffers.push_back(BufferOf(pipeline, stage));
      if (stage.role != ir::Role::kOutput) continue;
      const int columns = stage.fold ? stage.width : pipeline.outputs[stage.image].width;
      program_.frame[kAcross] = std::max(program_.frame[kAcross], columns);
    }
    for (const RowLoop& loop : program_.kernel.loops) {
      PassSource source;
      for (const ir::StageId id : loop.stages) {
        if (program_.buffers[id].copy_of) continue;
        const std::vector<Expr>& values = pipeline.stages[id].values;
        source.writes.push_back(id);
        source.values.insert(source.values.end(), values.begin(), values.end());
      }
      if (source.writes.empty()) continue;
      for (const Expr& read : ir::ReadsOf(loop.values)) {
        if (!read.Is(Op::kWindow)) continue;
        TW_ASSIGN_OR_RETURN(source.windows[read.get()], Expand(read, {loop.width, loop.height}));
      }
      TW_RETURN_IF_ERROR(AddPass(source));
    }
    return std::move(program_);
  }

 private:
  absl::Status Spend(const std::vector<Expr>& values) {
    const std::vector<Expr> exprs = ir::PostOrder(values);
    if (std::ranges::any_of(exprs, IsFloat)) return absl::InvalidArgumentError("needs floating point");
    operations_ += std::ssize(exprs);
    return operations_ > kMostOperations ? TooLarge(kMostOperations, "operations") : absl::OkStatus();
  }

  absl::Status AddPass(const PassSource& source) {
    TW_RETURN_IF_ERROR(Spend(source.values));
    Pass& pass = program_.passes.emplace_back(SelectInstructions(source, machine_, program_.buffers));
    if (program_.buffers.size() > kMostBuffers) return TooLarge(kMostBuffers, "buffers");
    issues_ += AssignUnits(pass, program_.buffers, machine_);
    if (issues_ > kMostIssues) return TooLarge(kMostIssues, "issue slots");
    SchedulePass(pass, machine_);
    return absl::OkStatus();
  }

  // Computes `value` in a pass of its own.
  absl::StatusOr<ir::Access> Store(const Expr& value, Size size) {
    const auto id = static_cast<int>(program_.buffers.size());
    program_.buffers.push_back(
        {.size = size, .range = value->range, .pixel_bytes = Lane::For(value->range).bytes()});
    TW_RETURN_IF_ERROR(AddPass({{id}, {value}}));
    return ir::Access{id};
  }

  Expr Read(const ir::Access& access) const {
    return Expr(ir::Node{.op = Op::kRead, .bounds = program_.buffers[access.stage].range, .access = access});
  }

  absl::StatusOr<Expr> Expand(const Expr& window, Size size) {
    if (window->reduction == ir::Reduction::kMedian) return Median(*window.get());
    if (ir::IsRunningSum(*window.get())) return LongSum(*window.get(), size);
    TW_ASSIGN_OR_RETURN(const ir::Access stored, Store(window, size));
    return Read(stored);
  }

  absl::StatusOr<Expr> Median(const ir::Node& window) {
    const ir::Mask& mask = window.mask;
    std::vector<Expr> sorted;
    for (int tap = 0; tap < mask.columns * mask.rows; ++tap) {
      const int column = tap % mask.columns;
      const int row = tap / mask.columns;
      if (mask.at(column, row) != 0) sorted.push_back(Read(window.access.Shifted(column, row)));
    }
    ir::SortingNetwork(sorted.size(), [&](size_t a, size_t b) {
      std::tie(sorted[a], sorted[b]) = std::pair(Min(sorted[a], sorted[b]), Max(sorted[a], sorted[b]));
    });
    Expr median = sorted[sorted.size() / 2];
    TW_RETURN_IF_ERROR(Spend({median}));
    return median;
  }

  // A running sum would tie each pixel to the one before. Instead each pass adds runs four times as long as
  // the last, and the total takes of each length as many as that digit of its own length says.
  absl::StatusOr<Expr> LongSum(const ir::Node& window, Size size) {
    const Axis axis = window.mask.rows == 1 ? kAcross : kDown;
    const int length = window.mask.columns * window.mask.rows;
    ir::Access runs = window.access;
    const auto add_runs = [&](Expr sum, int begin, int end, int run) {
      for (int at = begin; at < end; at += run) {
        const Expr term = Read(axis == kAcross ? runs.Shifted(at, 0) : runs.Shifted(0, at));
        sum = sum ? sum + term : term;
      }
      return sum;
    };
    Expr total;
    int run = 1;
    for (; length / run >= 2 * kRunRadix; run *= kRunRadix) {
      const int covered = static_cast<int>(RoundDown(length, int64_t{run} * kRunRadix));
      total = add_runs(total, covered, static_cast<int>(RoundDown(length, run)), run);
      Size longer = size;
      longer[axis] += covered - run * kRunRadix;
      TW_ASSIGN_OR_RETURN(runs, Store(add_runs({}, 0, run * kRunRadix, run), longer));
    }
    return add_runs(total, 0, static_cast<int>(RoundDown(length, run)), run);
  }

  const Machine& machine_;
  Program program_;
  int64_t operations_ = 0;
  int64_t issues_ = 0;
};

}  // namespace

absl::StatusOr<Program> Compile(const FusedKernel& kernel, const Machine& machine) {
  const ir::Pipeline& pipeline = kernel.pipeline;
  if (pipeline.library) return absl::InvalidArgumentError("is a library op, which has no DSP code");
  for (const auto* images : {&pipeline.inputs, &pipeline.outputs}) {
    if (std::ranges::count(*images, Format::kF32, &ImageSpec::format) > 0)
      return absl::InvalidArgumentError("needs floating point for its f32 values");
  }
  if (pipeline.stages.size() > kMostBuffers) return TooLarge(kMostBuffers, "buffers");
  return Compiler(kernel, machine).Run();
}

}  // namespace tilewire::dsp
