// The two steps of dl_segment.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "kernels/library/library.h"
#include "kernels/library/tensor_reader.h"
#include "kernels/ops/fit.h"
#include "kernels/ops/model_results.h"

// Every processor must round alike, and only some have a fused multiply and add.
#pragma STDC FP_CONTRACT OFF

namespace tilewire::library {
namespace {

constexpr int kPiece = TensorReader::kPiece;

class SegmentCells final : public Executable {
 public:
  explicit SegmentCells(const ir::LibraryCall& call)
      : grid_(ops::ScoreGridOf(call.inputs[0], call.params).value()),
        threshold_(static_cast<float>(call.Param<double>("threshold"))) {}

  size_t ScratchBytes() const override { return 0; }

  void Run(const FrameArgs& frame, RowRange rows, std::span<std::byte>) const override {
    const TensorReader tensor(frame.inputs[0]);
    for (int y = rows.begin; y < rows.end; ++y) {
      for (int x = 0; x < grid_.width; x += kPiece) {
        Classify(tensor, int64_t{y} * grid_.width + x, std::min(kPiece, grid_.width - x),
                 reinterpret_cast<uint8_t*>(frame.outputs[0].Row(0, y)) + x);
      }
    }
  }

 private:
  void Classify(const TensorReader& tensor, int64_t cell, int count, uint8_t* classes) const {
    float numbers[kPiece];
    if (grid_.channels <= 1) {
      tensor.Read(cell, count, numbers);
      for (int i = 0; i < count; ++i) {
        const bool is_class = numbers[i] >= 0 && numbers[i] <= UINT8_MAX;
        classes[i] =
            grid_.channels == 1 ? numbers[i] > threshold_ : static_cast<uint8_t>(is_class ? numbers[i] : 0);
      }
    } else if (grid_.cell_step == 1) {
      int32_t winners[kPiece];
      tensor.HighestAcross(cell, count, grid_.channel_step, grid_.channels, numbers, winners);
      std::copy_n(winners, count, classes);
    } else {
      for (int i = 0; i < count; ++i)
        classes[i] = tensor.Highest((cell + i) * grid_.cell_step, grid_.channels).index;
    }
  }

  const ops::ScoreGrid grid_;
  const float threshold_;
};

// The cells on either side of a pixel's centre, along one axis.
struct Between {
  int before = -1;  // -1 if the model did not see the pixel.
  int after = -1;
  float weight = 0;  // Of `after`.
};

std::vector<Between> Locate(const ops::AxisFit& fit, int64_t frame, int cells, bool bilinear) {
  std::vector<Between> places(fit.source);
  const int64_t whole = 2 * fit.source * frame;
  for (int64_t pixel = 0; pixel < fit.source; ++pixel) {
    const int64_t along = (2 * pixel + 1) * fit.scaled + 2 * fit.source * fit.offset;  // Out of `whole`.
    if (along < 0 || along >= whole) continue;
    const int64_t position = std::max<int64_t>(0, along * cells - (bilinear ? whole / 2 : 0));
    const auto before = static_cast<int>(position / whole);
    const bool blends = bilinear && before + 1 < cells && position % whole != 0;
    const double weight = blends ? static_cast<double>(position % whole) / static_cast<double>(whole) : 0;
    places[pixel] = {before, before + blends, static_cast<float>(weight)};
  }
  return places;
}

class SegmentPixels final : public Executable {
 public:
  explicit SegmentPixels(const ir::LibraryCall& call)
      : grid_(ops::ScoreGridOf(call.inputs[0], call.params).value()),
        threshold_(static_cast<float>(call.Param<double>("threshold"))) {
    const int width = call.params.contains("width") ? call.Int("width") : grid_.width;
    const int height = call.params.contains("height") ? call.Int("height") : grid_.height;
    const ops::Placement placement = ops::Place(call.params, call.outputs[0], width, height);
    const bool bilinear = grid_.channels > 0 && call.Param<std::string>("interpolation") == "bilinear";
    columns_ = Locate(placement.x, width, grid_.width, bilinear);
    rows_ = Locate(placement.y, height, grid_.height, bilinear);
    for (int x = 0; x < std::ssize(columns_); ++x) {
      const Between& column = columns_[x];
      if (column.before < 0) continue;
      if (runs_.empty() || runs_.back().before != column.before || runs_.back().after != column.after) {
        runs_.push_back({column.before, column.after, x, x});
      }
      ++runs_.back().end;
    }
  }

  size_t ScratchBytes() const override { return 0; }

  void Run(const FrameArgs& frame, RowRange rows, std::span<std::byte>) const override {
    const TensorReader tensor(frame.inputs[0]);
    for (int y = rows.begin; y < rows.end; ++y) {
      std::byte* const mask = frame.outputs[0].Row(0, y);
      std::memset(mask, 0, columns_.size());
      const Between& row = rows_[y];
      if (row.before < 0) continue;
      const std::byte* const above = frame.inputs[1].Row(0, row.before);
      const std::byte* const below = frame.inputs[1].Row(0, row.after);
      for (const PixelRun& run : runs_) {
        const std::byte id = above[run.before];
        if (above[run.after] != id || below[run.before] != id || below[run.after] != id) {
          Interpolate(tensor, row, run, mask);
        } else if (id != std::byte{0}) {
          std::fill(mask + run.begin, mask + run.end, id);
        }
      }
    }
  }

 private:
  // Pixels of a row that lie between the same cells.
  struct PixelRun {
    int before;
    int after;
    int begin;
    int end;
  };

  static float Mix(float a, float b, float weight) { return a * (1 - weight) + b * weight; }

  void Interpolate(const TensorReader& tensor, const Between& row, const PixelRun& run,
                   std::byte* mask) const {
    float left[UINT8_MAX + 1];
    float right[UINT8_MAX + 1];
    for (int channel = 0; channel < grid_.channels; ++channel) {
      const auto score = [&](int64_t y, int x) {
        // A masked class has -infinity, which a weight of 0 would turn into NaN. NaN becomes the lowest too.
        return std::max(std::numeric_limits<float>::lowest(),
                        tensor.At(channel * grid_.channel_step + (y * grid_.width + x) * grid_.cell_step));
      };
      left[channel] = Mix(score(row.before, run.before), score(row.after, run.before), row.weight);
      right[channel] = Mix(score(row.before, run.after), score(row.after, run.after), row.weight);
    }
    const bool single = grid_.channels == 1;
    for (int x = run.begin; x < run.end; ++x) {
      float best = single ? threshold_ : -std::numeric_limits<float>::infinity();
      for (int channel = 0; channel < grid_.channels; ++channel) {
        const float score = Mix(left[channel], right[channel], columns_[x].weight);
        if (!(score > best)) continue;
        best = score;
        mask[x] = static_cast<std::byte>(channel + single);
      }
    }
  }

  const ops::ScoreGrid grid_;
  const float threshold_;
  std::vector<Between> columns_;
  std::vector<Between> rows_;
  std::vector<PixelRun> runs_;
};

}  // namespace

Made MakeSegmentCells(const ir::LibraryCall& call) { return std::make_unique<SegmentCells>(call); }
Made MakeSegmentPixels(const ir::LibraryCall& call) { return std::make_unique<SegmentPixels>(call); }

}  // namespace tilewire::library
