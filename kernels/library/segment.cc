// The two steps of dl_segment.
#include <algorithm>
#include <array>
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
constexpr float kLowest = std::numeric_limits<float>::lowest();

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

// Neighbouring pixels that lie between the same cells.
struct Stretch {
  int before;
  int after;
  int begin;
  int end;
};

std::vector<Stretch> StretchesOf(const std::vector<Between>& places) {
  std::vector<Stretch> stretches;
  for (int pixel = 0; pixel < std::ssize(places); ++pixel) {
    const Between& place = places[pixel];
    if (place.before < 0) continue;
    if (stretches.empty() || stretches.back().before != place.before ||
        stretches.back().after != place.after) {
      stretches.push_back({place.before, place.after, pixel, pixel});
    }
    ++stretches.back().end;
  }
  return stretches;
}

float Mix(float a, float b, float weight) { return a * (1 - weight) + b * weight; }

// Works on tiles: the pixels between four cells.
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
    across_ = StretchesOf(columns_);
    down_ = StretchesOf(rows_);
  }

  size_t ScratchBytes() const override { return 0; }

  void Run(const FrameArgs& frame, RowRange rows, std::span<std::byte>) const override {
    const TensorReader tensor(frame.inputs[0]);
    const ImageView& mask = frame.outputs[0];
    for (int y = rows.begin; y < rows.end; ++y) std::memset(mask.Row(0, y), 0, columns_.size());
    for (Stretch down : down_) {
      down.begin = std::max(down.begin, rows.begin);
      down.end = std::min(down.end, rows.end);
      if (down.begin >= down.end) continue;
      const std::byte* const above = frame.inputs[1].Row(0, down.before);
      const std::byte* const below = frame.inputs[1].Row(0, down.after);
      for (const Stretch& across : across_) {
        const std::byte id = above[across.before];
        if (above[across.after] != id || below[across.before] != id || below[across.after] != id) {
          Interpolate(tensor, down, across, mask);
        } else if (id != std::byte{0}) {
          for (int y = down.begin; y < down.end; ++y) {
            std::fill(mask.Row(0, y) + across.begin, mask.Row(0, y) + across.end, id);
          }
        }
      }
    }
  }

 private:
  // A class's scores at a tile's top left, top right, bottom left and bottom right.
  struct Contender {
    std::byte id;
    float corners[4];
  };
  using Contenders = std::array<Contender, UINT8_MAX + 1>;

  // Leaves out the classes that some other beats in the whole tile, and returns how many are left.
  int FindContenders(const TensorReader& tensor, const Stretch& down, const Stretch& across,
                     Contenders& contenders) const {
    int count = 0;
    if (grid_.channels == 1) contenders[count++] = {{}, {threshold_, threshold_, threshold_, threshold_}};
    for (int channel = 0; channel < grid_.channels; ++channel, ++count) {
      const auto score = [&](int64_t y, int x) {
        // A masked class has -infinity, which a weight of 0 would turn into NaN. NaN becomes the lowest too.
        return std::max(kLowest,
                        tensor.At(channel * grid_.channel_step + (y * grid_.width + x) * grid_.cell_step));
      };
      contenders[count] = {static_cast<std::byte>(count),
                           {score(down.before, across.before), score(down.before, across.after),
                            score(down.after, across.before), score(down.after, across.after)}};
    }
    const std::span<Contender> all(contenders.data(), count);
    float floor = kLowest;
    for (const Contender& contender : all) floor = std::max(floor, std::ranges::min(contender.corners));
    const auto beaten = [&](const Contender& contender) {
      return std::ranges::max(contender.corners) < floor;
    };
    return static_cast<int>(std::remove_if(all.begin(), all.end(), beaten) - all.begin());
  }

  void Interpolate(const TensorReader& tensor, const Stretch& down, const Stretch& across,
                   const ImageView& mask) const {
    Contenders contenders;
    const int count = FindContenders(tensor, down, across, contenders);
    float left[UINT8_MAX + 1];
    float right[UINT8_MAX + 1];
    const auto winner = [&](int x) {
      float best = -std::numeric_limits<float>::infinity();
      std::byte id{};
      for (int i = 0; i < count; ++i) {
        const float score = Mix(left[i], right[i], columns_[x].weight);
        if (score > best) id = contenders[i].id;
        best = std::max(best, score);
      }
      return id;
    };
    for (int y = down.begin; y < down.end; ++y) {
      for (int i = 0; i < count; ++i) {
        const float* const corners = contenders[i].corners;
        left[i] = Mix(corners[0], corners[2], rows_[y].weight);
        right[i] = Mix(corners[1], corners[3], rows_[y].weight);
      }
      // Scores are linear along the row, so each class wins one run of pixels at most.
      for (int x = across.begin; x < across.end;) {
        const std::byte id = winner(x);
        int last = x;
        for (int beyond = across.end; last + 1 < beyond;) {
          const int middle = (last + beyond) / 2;
          (winner(middle) == id ? last : beyond) = middle;
        }
        std::fill(mask.Row(0, y) + x, mask.Row(0, y) + last + 1, id);
        x = last + 1;
      }
    }
  }

  const ops::ScoreGrid grid_;
  const float threshold_;
  std::vector<Between> columns_;
  std::vector<Between> rows_;
  std::vector<Stretch> across_;
  std::vector<Stretch> down_;
};

}  // namespace

Made MakeSegmentCells(const ir::LibraryCall& call) { return std::make_unique<SegmentCells>(call); }
Made MakeSegmentPixels(const ir::LibraryCall& call) { return std::make_unique<SegmentPixels>(call); }

}  // namespace tilewire::library
