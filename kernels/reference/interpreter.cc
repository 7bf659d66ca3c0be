#include "kernels/reference/interpreter.h"

#include <algorithm>
#include <cstring>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_format.h"
#include "core/base/status_macros.h"
#include "kernels/ir/evaluate.h"
#include "kernels/ir/walk.h"

namespace tilewire::reference {
namespace {

using ir::Op;
using ir::Reduction;

// A stage's values, row by row.
struct Grid {
  int64_t width = 0;
  int64_t height = 0;
  std::vector<int64_t> values;

  int64_t At(int64_t x, int64_t y, const ir::Border& border) const {
    const int64_t inside_x = std::clamp<int64_t>(x, 0, width - 1);
    const int64_t inside_y = std::clamp<int64_t>(y, 0, height - 1);
    if (border && (inside_x != x || inside_y != y)) return *border;
    return values[inside_y * width + inside_x];
  }
};

int64_t Reduce(const ir::Node& window, const Grid& grid, int64_t left, int64_t top) {
  int64_t sum = 0;
  std::vector<int64_t> pixels;
  for (int row = 0; row < window.mask.rows; ++row) {
    for (int column = 0; column < window.mask.columns; ++column) {
      const int64_t weight = window.mask.at(column, row);
      const int64_t pixel = grid.At(left + column, top + row, window.access.border);
      if (window.reduction == Reduction::kSum) {
        sum += weight * pixel;
      } else if (weight != 0) {
        pixels.push_back(pixel);
      }
    }
  }
  switch (window.reduction) {
    case Reduction::kSum: return sum;
    case Reduction::kMin: return *std::min_element(pixels.begin(), pixels.end());
    case Reduction::kMax: return *std::max_element(pixels.begin(), pixels.end());
    case Reduction::kMedian: break;
  }
  std::sort(pixels.begin(), pixels.end());
  return pixels[pixels.size() / 2];
}

Grid Load(const ir::Stage& stage, const ConstImageView& image) {
  Grid grid{stage.width, stage.height};
  const int bytes = SampleBytes(Info(image.spec.format).sample);
  for (int y = 0; y < stage.height; ++y) {
    for (int64_t x = 0; x < stage.width; ++x) {
      int64_t sample = 0;
      std::memcpy(&sample, image.Row(stage.plane, y) + x * bytes, bytes);
      grid.values.push_back(sample > stage.range.hi ? sample - (int64_t{1} << 8 * bytes) : sample);
    }
  }
  return grid;
}

void StoreFolds(const Grid& grid, ir::Fold fold, const ImageView& image) {
  for (int y = 0; y < grid.height; ++y) {
    const std::span row(grid.values.data() + y * grid.width, grid.width);
    const int64_t extremes[] = {std::ranges::min(row), std::ranges::max(row)};
    uint64_t sum = 0;
    uint16_t counts[ir::kFoldBins] = {};
    for (int64_t value : row) {
      sum += value;
      ++counts[static_cast<uint8_t>(value)];
    }
    const void* results[] = {&sum, extremes, counts};  // In the order of `Fold`.
    std::memcpy(image.Row(0, y), results[static_cast<int>(fold)], image.spec.RowBytes(0));
  }
}

// Writes sample `index` of each group of the stage's plane.
void Store(const Grid& grid, const ir::Stage& stage, size_t index, const ImageView& image) {
  if (stage.fold) return StoreFolds(grid, *stage.fold, image);
  const int bytes = SampleBytes(Info(image.spec.format).sample);
  for (int y = 0; y < stage.height; ++y) {
    for (int x = 0; x < stage.width; ++x) {
      const int64_t sample = grid.At(x, y, {});
      std::memcpy(image.Row(stage.plane, stage.first_row() + y) + (x * stage.values.size() + index) * bytes,
                  &sample, bytes);
    }
  }
}

absl::StatusOr<Grid> Compute(const ir::Stage& stage, const ir::Expr& root, const std::vector<Grid>& grids,
                             std::span<const int64_t> scalars) {
  struct Step {
    const ir::Node* node;
    size_t operands[3] = {};
    int64_t value = 0;
  };
  std::vector<Step> steps;
  absl::flat_hash_map<const ir::Node*, size_t> index;
  for (const ir::Expr& expr : ir::PostOrder({&root, 1})) {
    index[expr.get()] = steps.size();
    Step& step = steps.emplace_back(Step{expr.get()});
    for (size_t i = 0; i < expr->operands.size(); ++i) step.operands[i] = index[expr->operands[i].get()];
  }

  const auto evaluate = [&](const Step& step, int x, int y) {
    const ir::Node& node = *step.node;
    const ir::Access& access = node.access;
    switch (node.op) {
      case Op::kConst: return node.value;
      case Op::kScalar: return scalars[node.value];
      case Op::kRead: return grids[access.stage].At(access.x(x), access.y(y), access.border);
      case Op::kX: return int64_t{x};
      case Op::kY: return int64_t{y};
      case Op::kGather:
        return grids[access.stage].At(access.x(steps[step.operands[0]].value),
                                      access.y(steps[step.operands[1]].value), access.border);
      case Op::kWindow: return Reduce(node, grids[access.stage], access.x(x), access.y(y));
      default:
        return ir::Evaluate(node, steps[step.operands[0]].value, steps[step.operands[1]].value,
                            steps[step.operands[2]].value);
    }
  };

  Grid grid{stage.width, stage.height};
  for (int y = 0; y < stage.height; ++y) {
    for (int x = 0; x < stage.width; ++x) {
      for (Step& step : steps) {
        step.value = evaluate(step, x, y);
        if (const ir::Interval range = step.node->range; !range.Contains({step.value, step.value})) {
          return absl::InternalError(absl::StrFormat("stage '%s' at (%d, %d): %d is outside %d..%d",
                                                     stage.name, x, y, step.value, range.lo, range.hi));
        }
      }
      grid.values.push_back(steps.back().value);
    }
  }
  return grid;
}

}  // namespace

absl::StatusOr<std::vector<Image>> Interpret(const ir::Pipeline& pipeline,
                                             std::span<const ConstImageView> inputs,
                                             std::span<const int64_t> scalars) {
  if (!std::ranges::equal(inputs, pipeline.inputs, {}, &ConstImageView::spec) ||
      scalars.size() != pipeline.scalars.size()) {
    return absl::InvalidArgumentError("the inputs or the scalars are not those that the pipeline declares");
  }
  std::vector<Image> outputs(pipeline.outputs.begin(), pipeline.outputs.end());
  std::vector<Grid> grids;
  for (const ir::Stage& stage : pipeline.stages) {
    Grid grid = stage.role == ir::Role::kInput ? Load(stage, inputs[stage.image]) : Grid{};
    for (size_t i = 0; i < stage.values.size(); ++i) {
      TW_ASSIGN_OR_RETURN(grid, Compute(stage, stage.values[i], grids, scalars));
      if (stage.role == ir::Role::kOutput) Store(grid, stage, i, outputs[stage.image].view());
    }
    grids.push_back(std::move(grid));
  }
  return outputs;
}

}  // namespace tilewire::reference
