#include "kernels/cpu/row_interpreter.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <type_traits>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "kernels/ir/evaluate.h"
#include "kernels/ir/walk.h"

namespace tilewire::cpu {
namespace {

using ir::Op;

struct Instruction {
  const ir::Node* node;
  size_t operands[3] = {};  // Indices of earlier ones.
};

struct StageCode {
  std::vector<Instruction> instructions;
  std::vector<size_t> results;  // For each of the stage's values.
  bool read_by_rows = false;    // Otherwise an input's samples are fetched one by one, if at all.
};

std::vector<StageCode> Flatten(const ir::Pipeline& pipeline) {
  std::vector<StageCode> stages(pipeline.stages.size());
  for (size_t id = 0; id < stages.size(); ++id) {
    absl::flat_hash_map<const ir::Node*, size_t> index;
    for (const ir::Expr& expr : ir::PostOrder(pipeline.stages[id].values)) {
      index[expr.get()] = stages[id].instructions.size();
      Instruction& instruction = stages[id].instructions.emplace_back(Instruction{expr.get()});
      for (size_t i = 0; i < expr->operands.size(); ++i)
        instruction.operands[i] = index[expr->operands[i].get()];
      if (expr.Is(Op::kRead) || expr.Is(Op::kWindow)) stages[expr->access.stage].read_by_rows = true;
    }
    for (const ir::Expr& value : pipeline.stages[id].values) stages[id].results.push_back(index[value.get()]);
  }
  return stages;
}

bool FitsInt32(const std::vector<StageCode>& stages) {
  const auto fits = [](const ir::Interval& range) {
    return ir::Interval{INT32_MIN, INT32_MAX}.Contains(range);
  };
  return std::ranges::all_of(stages, [&](const StageCode& stage) {
    return std::ranges::all_of(stage.instructions, [&](const Instruction& step) {
      return fits(step.node->range) && (!step.node->reads() || fits(step.node->bounds));
    });
  });
}

// A band's rows of every stage stay in the cache, and its halo is a small part of it.
int BandSteps(const FusedKernel& kernel) { return std::max(32, 8 * kernel.HaloSteps()); }

double PixelNs(const ir::Node& node, double plain_ns) {
  constexpr double kOneByOneNs = 3;
  if (node.uniform) return 0;
  if (node.op == Op::kWindow)
    return node.mask.taps() * (node.reduction == ir::Reduction::kMedian ? 2 * kOneByOneNs : 3 * plain_ns);
  return node.op == Op::kGather || node.op == Op::kDiv || node.op >= Op::kRoot ? kOneByOneNs : plain_ns;
}

// Calls `use` with a value of the C++ type that the image's samples have. An f32 is its bits.
template <typename Use>
void WithSample(Format format, Use use) {
  switch (Info(format).sample) {
    case SampleType::kU8: return use(uint8_t{});
    case SampleType::kS16: return use(int16_t{});
    case SampleType::kU16: return use(uint16_t{});
    case SampleType::kS32: return use(int32_t{});
    case SampleType::kU32:
    case SampleType::kF32: return use(uint32_t{});
  }
}

template <typename Sample>
Sample LoadSample(const std::byte* row, int64_t index) {
  Sample sample;
  std::memcpy(&sample, row + index * sizeof(Sample), sizeof(Sample));
  return sample;
}

// One call of `Run`.
template <typename Lane>
class Interpretation {
 public:
  Interpretation(const FusedKernel& kernel, const std::vector<StageCode>& code, const FrameArgs& frame)
      : kernel_(kernel), code_(code), frame_(frame), rows_(code.size()), grids_(code.size()) {}

  void RunBand(RowRange steps) {
    kernel_.StageRows(steps, rows_);
    for (size_t id = 0; id < code_.size(); ++id) {
      const ir::Stage& stage = kernel_.pipeline.stages[id];
      if (rows_[id].empty() || (stage.role == ir::Role::kInput && !code_[id].read_by_rows)) continue;
      width_ = stage.width;
      if (stage.role != ir::Role::kOutput) Grow(grids_[id], static_cast<size_t>(rows_[id].size()) * width_);
      Grow(registers_, code_[id].instructions.size() * width_);
      for (int y = rows_[id].begin; y < rows_[id].end; ++y) RunRow(id, y);
    }
  }

 private:
  using Bits = std::make_unsigned_t<Lane>;  // Sums wrap on their way to a result that fits.

  static void Grow(std::vector<Lane>& lanes, size_t size) { lanes.resize(std::max(lanes.size(), size)); }
  Lane* Register(size_t index) { return &registers_[index * width_]; }
  Lane* GridRow(size_t id, int64_t y) {
    return &grids_[id][(y - rows_[id].begin) * kernel_.pipeline.stages[id].width];
  }

  void RunRow(size_t id, int y) {
    const ir::Stage& stage = kernel_.pipeline.stages[id];
    if (stage.role == ir::Role::kInput) {
      const ConstImageView& image = frame_.inputs[stage.image];
      return WithSample(image.spec.format, [&]<typename Sample>(Sample) {
        Fill(GridRow(id, y), [row = image.Row(stage.plane, y)](int x) { return LoadSample<Sample>(row, x); });
      });
    }
    const StageCode& code = code_[id];
    for (size_t i = 0; i < code.instructions.size(); ++i) {
      if (!code.instructions[i].node->uniform || y == rows_[id].begin)
        Execute(code.instructions[i], y, Register(i));
    }
    if (stage.role == ir::Role::kComputed) {
      std::copy_n(Register(code.results[0]), width_, GridRow(id, y));
    } else if (stage.fold) {
      StoreFold(*stage.fold, Register(code.results[0]), frame_.outputs[stage.image].Row(0, y));
    } else {
      Store(stage, code.results, y);
    }
  }

  template <typename Function>
  void Fill(Lane* __restrict out, Function at) const {
    for (int x = 0, width = width_; x < width; ++x) out[x] = static_cast<Lane>(at(x));
  }

  void Execute(const Instruction& instruction, int y, Lane* out) {
    const ir::Node& node = *instruction.node;
    const Lane* a = Register(instruction.operands[0]);
    const Lane* b = Register(instruction.operands[1]);
    const Lane* c = Register(instruction.operands[2]);
    const bool one_shift = (node.op == Op::kShl || node.op == Op::kShr) && node.operands[1]->uniform &&
                           b[0] < 8 * Lane{sizeof(Lane)};
    if (one_shift && node.op == Op::kShl) return Fill(out, [a, by = b[0]](int x) { return a[x] << by; });
    if (one_shift) return Fill(out, [a, by = b[0]](int x) { return a[x] >> by; });
    switch (node.op) {
      case Op::kConst: std::fill_n(out, width_, node.value); return;
      case Op::kScalar: std::fill_n(out, width_, frame_.scalars[node.value]); return;
      case Op::kX: return std::iota(out, out + width_, 0);
      case Op::kY: std::fill_n(out, width_, y); return;
      case Op::kRead: return Read(node.access, y, out);
      case Op::kWindow: return Reduce(node, y, out);
      case Op::kGather: return Gather(node.access, a, b, out);
      case Op::kLookup: return Fill(out, [a, table = node.table.data()](int x) { return table[a[x]]; });
      case Op::kAdd: return Fill(out, [=](int x) { return a[x] + b[x]; });
      case Op::kSub: return Fill(out, [=](int x) { return a[x] - b[x]; });
      case Op::kMul: return Fill(out, [=](int x) { return a[x] * b[x]; });
      case Op::kMin: return Fill(out, [=](int x) { return std::min(a[x], b[x]); });
      case Op::kMax: return Fill(out, [=](int x) { return std::max(a[x], b[x]); });
      case Op::kAbs: return Fill(out, [=](int x) { return std::abs(a[x]); });
      case Op::kAnd: return Fill(out, [=](int x) { return a[x] & b[x]; });
      case Op::kOr: return Fill(out, [=](int x) { return a[x] | b[x]; });
      case Op::kXor: return Fill(out, [=](int x) { return a[x] ^ b[x]; });
      case Op::kLess: return Fill(out, [=](int x) { return a[x] < b[x]; });
      case Op::kEqual: return Fill(out, [=](int x) { return a[x] == b[x]; });
      case Op::kSelect: return Fill(out, [=](int x) { return (b[x] & -a[x]) | (c[x] & (a[x] - 1)); });
      case Op::kWithin: std::copy_n(a, width_, out); return;
      case Op::kWrap:
        return Fill(out, [a, low = static_cast<Bits>(node.bounds.lo),
                          mask = static_cast<Bits>(node.bounds.hi - node.bounds.lo)](int x) {
          return ((a[x] - low) & mask) + low;
        });
      default: return Fill(out, [&](int x) { return ir::Evaluate(node, a[x], b[x], c[x]); });
    }
  }

  void Read(const ir::Access& access, int y, Lane* out) {
    const ir::Stage& source = kernel_.pipeline.stages[access.stage];
    const int64_t row_index = std::clamp<int64_t>(access.y(y), 0, source.height - 1);
    if (access.border && row_index != access.y(y)) {
      std::fill_n(out, width_, *access.border);
      return;
    }
    const Lane* row = GridRow(access.stage, row_index);
    const ir::IndexMap map = access.x;
    int begin = 0;
    int end = width_;
    for (; begin < end && map(begin) < 0; ++begin) out[begin] = access.border.value_or(row[0]);
    for (; begin < end && map(end - 1) >= source.width; --end)
      out[end - 1] = access.border.value_or(row[source.width - 1]);
    if (map.shift() && begin < end) {
      std::copy(row + map(begin), row + map(end), out + begin);
    } else if (map.divisor == 1) {
      for (int x = begin; x < end; ++x) out[x] = row[map.scale * x + map.offset];
    } else {
      for (int x = begin; x < end; ++x) out[x] = row[map(x)];
    }
  }

  void Gather(const ir::Access& access, const Lane* xs, const Lane* ys, Lane* out) {
    const ir::Stage& source = kernel_.pipeline.stages[access.stage];
    const auto gather = [&](auto fetch) {
      Fill(out, [&](int i) -> int64_t {
        const int64_t x = int64_t{xs[i]} + access.x.offset;
        const int64_t y = int64_t{ys[i]} + access.y.offset;
        const int64_t inside_x = std::clamp<int64_t>(x, 0, source.width - 1);
        const int64_t inside_y = std::clamp<int64_t>(y, 0, source.height - 1);
        return access.border && (inside_x != x || inside_y != y) ? *access.border : fetch(inside_x, inside_y);
      });
    };
    if (source.role != ir::Role::kInput)
      return gather([&](int64_t x, int64_t y) { return GridRow(access.stage, y)[x]; });
    const ConstImageView& image = frame_.inputs[source.image];
    WithSample(image.spec.format, [&]<typename Sample>(Sample) {
      gather([&](int64_t x, int64_t y) { return LoadSample<Sample>(image.Row(source.plane, y), x); });
    });
  }

  void Reduce(const ir::Node& window, int y, Lane* out) {
    const bool median = window.reduction == ir::Reduction::kMedian;
    Grow(taps_, static_cast<size_t>(median ? window.mask.taps() : 1) * width_);
    if (window.reduction == ir::Reduction::kSum) std::fill_n(out, width_, 0);
    size_t count = 0;
    for (int i = 0; i < window.mask.rows * window.mask.columns; ++i) {
      const int column = i % window.mask.columns;
      const int row = i / window.mask.columns;
      const auto weight = static_cast<Bits>(window.mask.at(column, row));
      if (weight == 0) continue;
      Lane* tap = &taps_[median ? count * width_ : 0];
      Read(window.access.Shifted(column, row), y, tap);
      const bool first = count++ == 0;
      for (int x = 0, width = median ? 0 : width_; x < width; ++x) {
        out[x] = window.reduction == ir::Reduction::kSum   ? static_cast<Lane>(out[x] + weight * tap[x])
                 : first                                   ? tap[x]
                 : window.reduction == ir::Reduction::kMin ? std::min(out[x], tap[x])
                                                           : std::max(out[x], tap[x]);
      }
    }
    if (!median) return;
    std::vector<Lane> pixels(count);
    Fill(out, [&](int x) {
      for (size_t tap = 0; tap < count; ++tap) pixels[tap] = taps_[tap * width_ + x];
      std::nth_element(pixels.begin(), pixels.begin() + count / 2, pixels.end());
      return pixels[count / 2];
    });
  }

  void Store(const ir::Stage& stage, const std::vector<size_t>& results, int y) {
    const ImageView& image = frame_.outputs[stage.image];
    std::byte* const row = image.Row(stage.plane, stage.first_row() + y);
    WithSample(image.spec.format, [&]<typename Sample>(Sample) {
      for (size_t i = 0, group = results.size(); i < group; ++i) {
        const Lane* values = Register(results[i]);
        for (size_t x = 0, width = width_; x < width; ++x) {
          const auto sample = static_cast<Sample>(values[x]);
          std::memcpy(row + (x * group + i) * sizeof(Sample), &sample, sizeof(Sample));
        }
      }
    });
  }

  void StoreFold(ir::Fold fold, const Lane* values, std::byte* row) const {
    const std::span lanes(values, width_);
    if (fold == ir::Fold::kSum) {
      const uint64_t sum =
          std::accumulate(lanes.begin(), lanes.end(), uint64_t{0},
                          [](uint64_t total, int64_t lane) { return total + static_cast<uint64_t>(lane); });
      std::memcpy(row, &sum, sizeof(sum));
    } else if (fold == ir::Fold::kExtremes) {
      const int64_t extremes[] = {std::ranges::min(lanes), std::ranges::max(lanes)};
      std::memcpy(row, extremes, sizeof(extremes));
    } else {
      uint16_t counts[ir::kFoldBins] = {};
      for (const Lane value : lanes) ++counts[static_cast<uint8_t>(value)];
      std::memcpy(row, counts, sizeof(counts));
    }
  }

  const FusedKernel& kernel_;
  const std::vector<StageCode>& code_;
  const FrameArgs& frame_;
  std::vector<RowRange> rows_;            // By stage, what the band needs,
  std::vector<std::vector<Lane>> grids_;  // and those rows.
  std::vector<Lane> registers_;           // A row for each instruction of the stage in hand.
  std::vector<Lane> taps_;
  int width_ = 0;
};

template <typename Lane>
class RowInterpreter : public Executable {
 public:
  RowInterpreter(FusedKernel kernel, std::vector<StageCode> code)
      : kernel_(std::move(kernel)), code_(std::move(code)), band_steps_(BandSteps(kernel_)) {}

  size_t ScratchBytes() const override { return 0; }

  void Run(const FrameArgs& frame, RowRange steps, std::span<std::byte> /*scratch*/) const override {
    Interpretation<Lane> interpretation(kernel_, code_, frame);
    for (int step = steps.begin; step < steps.end; step += band_steps_) {
      interpretation.RunBand({step, std::min(step + band_steps_, steps.end)});
    }
  }

 private:
  const FusedKernel kernel_;  // It shares the nodes that the code points to.
  const std::vector<StageCode> code_;
  const int band_steps_;
};

}  // namespace

std::unique_ptr<Executable> MakeRowInterpreter(const FusedKernel& kernel) {
  std::vector<StageCode> code = Flatten(kernel.pipeline);
  if (FitsInt32(code)) return std::make_unique<RowInterpreter<int32_t>>(kernel, std::move(code));
  return std::make_unique<RowInterpreter<int64_t>>(kernel, std::move(code));
}

double InterpretedNs(const FusedKernel& kernel) {
  const std::vector<StageCode> code = Flatten(kernel.pipeline);
  const double plain_ns = FitsInt32(code) ? 0.2 : 0.5;
  const int band = std::min(BandSteps(kernel), kernel.steps());
  const int first = (kernel.steps() - band) / 2;
  std::vector<RowRange> rows(code.size());
  kernel.StageRows({first, first + band}, rows);
  double band_ns = 0;
  for (size_t id = 0; id < code.size(); ++id) {
    const ir::Stage& stage = kernel.pipeline.stages[id];
    double pixel_ns = stage.role != ir::Role::kInput || code[id].read_by_rows ? 2 * plain_ns : 0;
    for (const Instruction& instruction : code[id].instructions)
      pixel_ns += PixelNs(*instruction.node, plain_ns);
    band_ns += pixel_ns * stage.width * rows[id].size();
  }
  return band_ns * kernel.steps() / band;
}

}  // namespace tilewire::cpu
