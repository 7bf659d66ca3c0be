// Pyramidal Lucas-Kanade tracking, in exact integers. Points are independent, so each row of the list is a
// step.
#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "kernels/library/library.h"
#include "kernels/library/lk_patch.h"

namespace tilewire::library {
namespace {

using Int128 = __int128;

constexpr int kPointPorts = 2;         // Before the levels.
constexpr int kLeastEigenvalue = 105;  // For each pixel of the window.
constexpr double kLongerThanAnyMove = 0x1p48;

// numerator / denominator, rounded half up.
int64_t Rounded(Int128 numerator, Int128 denominator) {
  const Int128 dividend = 2 * numerator + denominator;
  const Int128 quotient = dividend / (2 * denominator);
  return static_cast<int64_t>(quotient - (quotient * 2 * denominator > dividend));
}

int64_t NearestPixel(int64_t position) { return (position + 128) >> 8; }

SubpixelPoint OnLevel(const Keypoint& point, int level) {
  return {(int64_t{point.x} * 256) >> level, (int64_t{point.y} * 256) >> level};
}

class Tracker {
 public:
  Tracker(const FrameArgs& frame, int window)
      : levels_(frame.inputs.subspan(kPointPorts)),
        iterations_(frame.scalars[0]),
        epsilon_(std::llround(std::min(256 * std::bit_cast<double>(frame.scalars[1]), kLongerThanAnyMove))) {
    patch_.window = window;
  }

  Keypoint Track(Keypoint point, const Keypoint& estimate) {
    if (point.tracking_status == 0) return point;
    const int top = static_cast<int>(levels_.size() / 2) - 1;
    SubpixelPoint guess = OnLevel(estimate, top);
    for (int level = top; level > 0; --level) {
      guess = Refine(level, OnLevel(point, level), guess).value_or(guess);
      guess = {2 * guess.x, 2 * guess.y};
    }
    if (const std::optional<SubpixelPoint> found = Refine(0, OnLevel(point, 0), guess)) {
      point.x = static_cast<int32_t>(NearestPixel(found->x));
      point.y = static_cast<int32_t>(NearestPixel(found->y));
    } else {
      point.tracking_status = 0;
    }
    return point;
  }

 private:
  std::optional<SubpixelPoint> Refine(int level, SubpixelPoint from, SubpixelPoint guess) {
    const ConstImageView& before = levels_[2 * static_cast<size_t>(level)];
    const ConstImageView& after = levels_[2 * level + 1];
    const auto [a, b, c] = CutPatch(before, from, patch_);
    const int least = kLeastEigenvalue * patch_.window * patch_.window;
    if (a <= least || Int128{a - least} * (b - least) <= Int128{c} * c) return std::nullopt;
    const Int128 determinant = Int128{a} * b - Int128{c} * c;
    for (int i = 0; i < iterations_; ++i) {
      const ErrorSums error = MatchPatch(after, guess, patch_);
      const int64_t dx = Rounded(256 * (Int128{b} * error.x - Int128{c} * error.y), determinant);
      const int64_t dy = Rounded(256 * (Int128{a} * error.y - Int128{c} * error.x), determinant);
      guess = {guess.x + dx, guess.y + dy};
      const int64_t x = NearestPixel(guess.x);
      const int64_t y = NearestPixel(guess.y);
      if (x < 0 || x >= after.spec.width || y < 0 || y >= after.spec.height) return std::nullopt;
      if (Int128{dx} * dx + Int128{dy} * dy <= Int128{epsilon_} * epsilon_) break;
    }
    return guess;
  }

  LkPatch patch_{};
  const std::span<const ConstImageView> levels_;  // Old and new in turn.
  const int64_t iterations_;
  const int64_t epsilon_;
};

class TrackPoints final : public Executable {
 public:
  explicit TrackPoints(const ir::LibraryCall& call)
      : points_(call.inputs[0]), estimates_(call.inputs[1]), window_(call.Int("window")) {}

  size_t ScratchBytes() const override { return 0; }

  void Run(const FrameArgs& frame, RowRange rows, std::span<std::byte>) const override {
    const ImageView& tracked = frame.outputs[0];
    const int count = ListCount(points_, frame.inputs[0]);
    const int estimated = ListCount(estimates_, frame.inputs[1]);
    ClearKeypointRows(tracked, rows);
    if (rows.begin == 0) SetKeypointCount(tracked, count);
    Tracker tracker(frame, window_);
    const int end = std::min(count, (rows.end - 1) * kKeypointsInRow);
    for (int i = std::max(0, rows.begin - 1) * kKeypointsInRow; i < end; ++i) {
      const Keypoint point = KeypointAt(frame.inputs[0], i);
      SetKeypoint(tracked, i, tracker.Track(point, i < estimated ? KeypointAt(frame.inputs[1], i) : point));
    }
  }

 private:
  const ValueSpec points_;
  const ValueSpec estimates_;
  const int window_;
};

}  // namespace

Made MakeLkTrack(const ir::LibraryCall& call) { return std::make_unique<TrackPoints>(call); }

}  // namespace tilewire::library
