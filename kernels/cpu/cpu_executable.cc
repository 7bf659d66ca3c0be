#include "kernels/cpu/cpu_executable.h"

#include <algorithm>

#include "core/base/status_macros.h"
#include "kernels/cpu/row_cursor.h"
#include "kernels/ir/reach.h"

namespace tilewire::cpu {
namespace {

// Whether the loop gives the same pixels if rows are laid end to end, and taken as one.
bool IgnoresRowEnds(const RowSignature& signature, const ir::Pipeline& pipeline) {
  const auto folds = [&](const RowSignature::Sink& sink) {
    return pipeline.stages[sink.stage].fold.has_value();
  };
  return std::ranges::none_of(signature.sinks(), folds) &&
         std::ranges::all_of(signature.exprs(), [&](const ir::Expr& expr) {
           if (!expr->reads()) return !expr.Is(ir::Op::kX) && !expr.Is(ir::Op::kY);
           const ir::IndexMap& x = expr->access.x;
           return expr.Is(ir::Op::kRead) && expr->access.y.identity() && IsRegular(x) && x.divisor == 1 &&
                  x.offset >= 0 && x.offset < x.scale &&
                  pipeline.stages[expr->access.stage].width == x.scale * signature.width();
         });
}

class CpuExecutable : public Executable {
 public:
  CpuExecutable(const LoopPlan& plan, const std::vector<CompiledLoop>& code)
      : kernel_(plan.kernel), unit_(plan.lines.unit), layout_(plan.lines) {
    stage_rows_offset_ = layout_.Reserve(kernel_.pipeline.stages.size() * sizeof(RowRange));
    states_offset_ = layout_.Reserve(code.size() * sizeof(RowCursor::State));
    std::vector<int> next_slots;
    for (size_t i = 0; i < code.size(); ++i) {
      const RowSignature& signature = plan.signatures[i];
      loops_.push_back({code[i], plan.lines.paces[i], signature.LastColumn(code[i].lanes), signature.width(),
                        RowCursor(kernel_.pipeline, plan.lines, signature, code[i].lanes, layout_)});
      next_slots.push_back(signature.first_fetch());
    }
    for (const Fetch& fetch : plan.fetches) {
      const ir::Stage& stage = kernel_.pipeline.stages[fetch.stage];
      loops_[fetch.reader].wants.push_back(
          {stage.image, stage.plane, stage.height, fetch.rows, fetch.row_bytes * fetch.piece / fetch.pieces,
           loops_[fetch.host].cursor.ScalarOffset(next_slots[fetch.host]++)});
    }
    pointwise_ = code.size() == 1 && IgnoresRowEnds(plan.signatures[0], kernel_.pipeline);
  }

  size_t ScratchBytes() const override { return layout_.bytes(); }

  void Run(const FrameArgs& frame, RowRange steps, std::span<std::byte> memory) const override {
    TW_CHECK(memory.size() >= layout_.bytes() && frame.scalars.size() == kernel_.pipeline.scalars.size());
    std::byte* scratch = memory.data();
    const std::span stage_rows(reinterpret_cast<RowRange*>(scratch + stage_rows_offset_),
                               kernel_.pipeline.stages.size());
    auto* states = reinterpret_cast<RowCursor::State*>(scratch + states_offset_);
    kernel_.StageRows(steps, stage_rows);

    const Pass pass{frame, scratch, stage_rows};
    int64_t first_tick = INT64_MAX;
    int64_t last_tick = INT64_MIN;
    for (size_t i = 0; i < loops_.size(); ++i) {
      const Loop& loop = loops_[i];
      const RowRange& rows = (states[i] = loop.cursor.Start(kernel_.loops[i].Rows(stage_rows), pass)).pending;
      // A call for each row would cost the lightest loops a quarter of their time.
      if (pointwise_ && rows.size() > 1 && loop.cursor.AreEndToEnd(rows, pass)) {
        RunRow(loop, states[i], pass, rows.size());
        return;
      }
      while (loop.pace.eager && !rows.empty()) RunRow(loop, states[i], pass);
      if (rows.empty()) continue;
      first_tick = std::min(first_tick, CeilDiv(rows.begin * unit_ - loop.pace.lead, loop.pace.rate));
      last_tick = std::max(last_tick, CeilDiv((rows.end - 1) * unit_ - loop.pace.lead, loop.pace.rate));
    }
    for (int64_t tick = first_tick; tick <= last_tick; ++tick) {
      RowCursor::State* state = states;
      for (const Loop& loop : loops_) {
        const int64_t due = tick * loop.pace.rate + loop.pace.lead;
        while (state->pending.begin * unit_ <= due && !state->pending.empty()) RunRow(loop, *state, pass);
        ++state;
      }
    }
  }

 private:
  // Tells a fetch's host where to fetch from.
  struct Want {
    int image;
    int plane;
    int height;
    ir::IndexMap rows;
    int64_t first_byte;
    size_t slot;  // In the scratch memory.
  };

  struct Loop {
    CompiledLoop code;
    LoopPace pace;
    int64_t last_column;
    int64_t width;
    RowCursor cursor;
    std::vector<Want> wants;
  };

  // Takes `count` rows as one, which must then lie end to end. UBSan would look for a type before the
  // compiled function, where nothing need be mapped.
  [[gnu::always_inline, clang::no_sanitize("function")]] static void RunRow(const Loop& loop,
                                                                            RowCursor::State& state,
                                                                            const Pass& pass, int count = 1) {
    for (const Want& want : loop.wants) {
      const int row = RowAt(want.rows, state.pending.begin);
      const std::byte* ahead =
          pass.frame.inputs[want.image].Row(want.plane, std::clamp(row, 0, want.height - 1));
      *reinterpret_cast<int64_t*>(pass.scratch + want.slot) =
          reinterpret_cast<int64_t>(ahead) + want.first_byte;
    }
    loop.cursor.Next(state, pass);
    loop.code.function(state.pointers, state.scalars, loop.last_column + (count - 1) * loop.width,
                       loop.width);
    loop.cursor.Finish(state, pass);
  }

  const FusedKernel kernel_;
  const int64_t unit_;
  ScratchLayout layout_;
  std::vector<Loop> loops_;
  bool pointwise_ = false;  // One loop that ignores where rows end.
  size_t stage_rows_offset_ = 0;
  size_t states_offset_ = 0;
};

}  // namespace

std::unique_ptr<Executable> MakeExecutable(const LoopPlan& plan, const std::vector<CompiledLoop>& code) {
  return std::make_unique<CpuExecutable>(plan, code);
}

}  // namespace tilewire::cpu
