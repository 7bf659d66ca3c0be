// One loop of a launch: its threads take groups of pixels in turn, and store or fold them.
#include "absl/strings/str_join.h"
#include "kernels/cuda/codegen/reader.h"
#include "kernels/cuda/codegen/tile_kernel.h"

namespace tilewire::cuda {
namespace {

using absl::StrCat;
using ir::Op;

class LoopWriter {
 public:
  LoopWriter(Code& code, const LoopNest& nest, const Tiling& tiling, int index)
      : code_(code),
        nest_(nest),
        tiling_(tiling),
        index_(index),
        loop_(nest.loops[index]),
        tiled_(tiling.loop(index)),
        reader_(nest, tiling, index, code) {}

  void Write() {
    const int in_row = ThreadsInRow(loop_, tiled_);
    code_.Line("// Loop ", index_, ": ", loop_.width, "x", loop_.height, ", ", tiled_.lanes,
               " pixels a thread.");
    code_.OpenLoop(StrCat("for (u32 item = threadIdx.x; item < ", in_row * CeilDiv(tiled_.rows, tiled_.run),
                          "; item += ", kBlockThreads, ")"));
    const bool walks = loop_.taps_down > 0;
    const std::string top = walks ? "top" : "y";
    code_.Line("const int ", top, " = rows", index_, ".lo + item / ", in_row,
               walks ? StrCat(" * ", tiled_.run) : "", ";");
    const std::string x = StrCat("left", index_, " + item % ", in_row, " * ", tiled_.lanes);
    const std::string last_column = StrCat("columns", index_, ".hi");
    if (loop_.folds) {
      // Shuffles need the whole warp, so spare threads repeat the last group.
      code_.Line("if (", top, " > rows", index_, ".hi || ", last_column, " < 0) continue;");
      code_.Line("const bool spare = (int)(", x, ") > ", last_column, ";");
      code_.Line("const int x = spare ? ", last_column, " & ", -tiled_.lanes, " : ", x, ";");
    } else {
      code_.Line("const int x = ", x, ";");
      code_.Line("if (", top, " > rows", index_, ".hi || x > ", last_column, ") continue;");
    }
    if (walks) {
      for (const ir::Expr& read : loop_.reads) {
        if (SumsDown(read)) sums_[read.get()] = StartSumsDown(code_, reader_, read);
      }
      code_.OpenLoop(
          StrCat("for (int y = top; y <= min(top + ", tiled_.run - 1, ", rows", index_, ".hi); ++y)"));
    }
    Compute();
    for (ir::StageId id : loop_.stages) {
      if (tiling_.tiles.contains(id)) StoreTile(id);
    }
    for (ir::StageId id : tiled_.exports) nest_.stage(id).fold ? Fold(id) : Export(id);
    if (walks) code_.Close();
    code_.Close();
  }

 private:
  // A lane at a time, which keeps few values alive.
  void Compute() {
    for (const ir::Expr& read : loop_.reads) {
      if (read.Is(Op::kWindow)) values_[read.get()] = ReduceWindow(code_, reader_, read, sums_[read.get()]);
    }
    for (int lane = 0; lane < tiled_.lanes; ++lane) {
      for (const ir::Expr& expr : loop_.exprs) {
        if (expr.Is(Op::kWindow)) continue;
        Value value = ValueOf(expr, lane);
        values_[expr.get()].push_back(std::move(value));
      }
    }
  }

  Value ValueOf(const ir::Expr& expr, int lane) {
    std::vector<Value> operands;
    for (const ir::Expr& operand : expr->operands) operands.push_back(values_.at(operand.get())[lane]);
    switch (expr->op) {
      case Op::kConst: return Literal(expr->value);
      case Op::kScalar: return code_.Let(TypeFor(expr->range), "scalar", expr->value);
      case Op::kX: return code_.Let(Type::kInt, Plus("x", lane));
      case Op::kY: return {Type::kInt, "y"};
      case Op::kRead: return reader_.Pixel(reader_.RowOf(expr, "y"), lane);
      case Op::kGather: return reader_.Gather(expr, operands[0], operands[1]);
      default: return Apply(code_, expr, operands);
    }
  }

  // In the order of memory.
  std::vector<Value> SamplesOf(ir::StageId id) const {
    std::vector<Value> samples;
    for (int lane = 0; lane < tiled_.lanes; ++lane) {
      for (const ir::Expr& value : nest_.stage(id).values) samples.push_back(values_.at(value.get())[lane]);
    }
    return samples;
  }

  void StoreTile(ir::StageId id) {
    const int bytes = nest_.SampleBytes(id);
    if (loop_.folds) code_.Open("if (!spare)");
    StoreGroup(code_, SamplesOf(id), bytes,
               StrCat(TileRow(nest_, tiling_, id, "y"), " + (x - left", index_, ") * ", bytes));
    if (loop_.folds) code_.Close();
  }

  // Whether this block writes the group, and does not only compute it as a halo.
  std::string Owns(ir::StageId id) const {
    return StrCat(loop_.folds ? "!spare && " : "", "holds(own_rows", id, ", y) && holds(own_columns", index_,
                  ", x)");
  }

  void Export(ir::StageId id) {
    const bool owns_all = tiled_.across.empty() && tiled_.exports.size() == 1;
    const int bytes = nest_.SampleBytes(id);
    const int64_t pixel_bytes = bytes * std::ssize(nest_.stage(id).values);
    const int64_t pitch = nest_.Pitch(id);
    const bool overhangs = RoundUp(loop_.width, tiled_.lanes) * pixel_bytes > pitch;
    const int first_row = nest_.stage(id).first_row();
    const std::string row = first_row == 0 ? "y" : StrCat("(y + ", first_row, ")");
    if (!owns_all) code_.Open(StrCat("if (", Owns(id), ")"));
    StoreGroup(code_, SamplesOf(id), bytes,
               StrCat(PlaneName(nest_, id), " + (i64)", row, " * ", pitch, " + x * ", pixel_bytes),
               overhangs ? StrCat(pitch, " - x * ", pixel_bytes) : "");
    if (!owns_all) code_.Close();
  }

  // Lanes are combined in the thread, threads in the warp, and warps in the row's entry in shared memory.
  void Fold(ir::StageId id) {
    const ir::Stage& stage = nest_.stage(id);
    const std::vector<Value> terms = SamplesOf(id);
    const std::string owns = code_.Name("bool", Owns(id));
    const std::string entry = StrCat("fold", id, "[y - own_rows", id, ".lo]");
    const auto counts = [&](int lane) {
      return lane <= (loop_.width - 1) % tiled_.lanes ? owns : StrCat(owns, " && x < ", loop_.width - lane);
    };
    const auto reduce = [&](Type type, int64_t neutral, const std::string& how, const std::string& commit) {
      const Value partial = code_.Variable(type, Literal(neutral).text);
      for (int lane = 0; lane < tiled_.lanes; ++lane) {
        const std::string term = code_.As(type, terms[lane]);
        code_.Line("if (", counts(lane), ") ", partial.text,
                   how == "sum" ? " += " + term : StrCat(" = ", how, "(", partial.text, ", ", term, ")"),
                   ";");
      }
      code_.Line(partial.text, " = warp_", how, "(", partial.text, ");");
      code_.Line("if (threadIdx.x % ", kWarp, " == 0 && holds(own_rows", id, ", y)) ", commit, partial.text,
                 ");");
    };
    const ir::Interval range = stage.values[0]->range;
    switch (*stage.fold) {
      case ir::Fold::kSum: {
        const bool narrow = range.Magnitude() <= INT32_MAX / (kWarp * tiled_.lanes);
        return reduce(narrow ? Type::kInt : Type::kUnsignedLong, 0, "sum",
                      StrCat("atomicAdd((u64*)", entry, ", (u64)"));
      }
      case ir::Fold::kExtremes:
        reduce(TypeFor(range), range.hi, "min", StrCat("atomicMin(", entry, ", (i64)"));
        return reduce(TypeFor(range), range.lo, "max", StrCat("atomicMax(", entry, " + 1, (i64)"));
      case ir::Fold::kHistogram: break;
    }
    for (int lane = 0; lane < tiled_.lanes; ++lane) {
      const std::string bin = code_.As(Type::kUnsigned, terms[lane]);
      code_.Line("if (", counts(lane), ") atomicAdd(", entry, " + (u8)", bin, ", 1u);");
    }
  }

  Code& code_;
  const LoopNest& nest_;
  const Tiling& tiling_;
  const int index_;
  const Loop& loop_;
  const TiledLoop& tiled_;
  Reader reader_;
  absl::flat_hash_map<const ir::Node*, std::vector<Value>> sums_;    // Of running sums down.
  absl::flat_hash_map<const ir::Node*, std::vector<Value>> values_;  // By lane.
};

}  // namespace

void WriteLoop(Code& code, const LoopNest& nest, const Tiling& tiling, int index) {
  LoopWriter(code, nest, tiling, index).Write();
}

}  // namespace tilewire::cuda
