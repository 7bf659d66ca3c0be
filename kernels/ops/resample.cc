#include "kernels/ops/resample.h"

#include <cmath>
#include <numeric>

#include "absl/strings/str_format.h"
#include "kernels/ir/reach.h"
#include "kernels/ops/sampling.h"

namespace tilewire::ops {
namespace {

using ir::Access;
using ir::Expr;
using ir::IndexMap;

// Boxes with a longer side than this take running sums.
constexpr int kMostDirectTaps = 7;

// Antialiasing takes up to four taps for each time that a side shrinks, and each tap is code.
constexpr int kMostAntialiasedShrink = 40;
constexpr int kWeightBits = 22;

struct Axis : Resizing {
  bool across;

  Expr Index() const { return across ? ir::X(count) : ir::Y(count); }
  Expr Coordinate() const { return Index() + first; }

  // Row maps keep the exact ratio, which is the pace of the rows above them.
  IndexMap Map(int offset) const {
    const IndexMap map{2 * from, offset + 2 * from * first, 2 * to};
    return across || from % to == 0 ? Simplest(map, count) : map;
  }
  IndexMap Nearest() const { return Map(from); }
  IndexMap Before() const { return Map(from - to); }
  IndexMap BoxStart() const { return Map(0); }

  Expr Fraction() const { return FractionOf((2 * Coordinate() + 1) * (from * kHalfPixel) / to - kHalfPixel); }

  // A box's side is the shortest, or one more.
  int ShortestBox() const { return static_cast<int>(CeilDiv(from, to)); }
  Expr BoxSide() const {
    if (from % to == 0) return ShortestBox();
    const Expr start = Coordinate() * from;
    return Within((start + (from + to - 1)) / to - start / to, {ShortestBox(), ShortestBox() + 1});
  }

  Access Along(Access access, const IndexMap& map) const {
    (across ? access.x : access.y) = map;
    return access;
  }
};

Expr Bilinear(OpBuilder& op, const Access& source, const Axis& x, const Axis& y) {
  const auto across = [&](const Access& row) {
    const Access left = x.Along(row, x.Before());
    return Lerp(op.Read(left), op.Read(left.Shifted(1, 0)), x.Fraction());
  };
  if (y.from >= 2 * y.to) {
    const Access top = y.Along(source, y.Before());
    return Lerp(across(top), across(top.Shifted(0, 1)), y.Fraction());
  }
  // Output rows have source rows in common, so each of those is scaled once.
  Access top = y.Along(op.Temporary("across", x.count, y.from, across(source)), y.Before());
  top.border = source.border;
  return Lerp(op.Read(top), op.Read(top.Shifted(0, 1)), y.Fraction());
}

// The sum along one axis of each box. `breadth` is the side of `source` in the other direction.
Expr BoxSum(OpBuilder& op, const Axis& axis, const Access& source, int breadth) {
  const int side = axis.ShortestBox();
  const auto tap = [&](int i) { return op.Read(axis.Along(source, axis.BoxStart().Shifted(i))); };
  Expr sum = 0;
  if (side <= kMostDirectTaps) {
    for (int i = 0; i < side; ++i) sum = sum + tap(i);
  } else {
    const int starts = axis.from - side + 1;
    const ir::Mask run = axis.across ? ir::Mask{side, 1} : ir::Mask{1, side};
    const Access runs = op.Temporary("runs", axis.across ? starts : breadth, axis.across ? breadth : starts,
                                     op.pipeline().Window(ir::Reduction::kSum, source, run));
    sum = op.Read(axis.Along(runs, axis.BoxStart()));
  }
  return axis.from % axis.to == 0 ? sum : sum + Select(Less(side, axis.BoxSide()), tap(side), 0);
}

Expr Area(OpBuilder& op, const Access& source, const Axis& x, const Axis& y) {
  Expr sum = 0;
  if (x.from % x.to == 0 && y.from % y.to == 0 && x.ShortestBox() <= 2 && y.ShortestBox() <= 2) {
    for (int i = 0; i < y.ShortestBox(); ++i)
      sum = sum + BoxSum(op, x, y.Along(source, y.BoxStart().Shifted(i)), y.count);
  } else {
    sum = BoxSum(op, x, op.Temporary("down", x.from, y.count, BoxSum(op, y, source, x.from)), y.count);
  }
  const Expr count = x.BoxSide() * y.BoxSide();
  return Within((sum + (count >> 1)) / count, kU8Range);
}

// The triangle, or the cubic of Catmull and Rom, at `t` >= 0.
double Filter(bool cubic, double t) {
  if (!cubic) return std::max(0.0, 1 - t);
  if (t < 1) return (1.5 * t - 2.5) * t * t + 1;
  return t < 2 ? (((t - 5) * t + 8) * t - 4) * -0.5 : 0;
}

// One pass of a filter that widens as the image shrinks. Samples outside the source have no weight.
Expr Filtered(const OpBuilder& op, const Access& source, const Axis& axis, bool cubic) {
  const int longer = std::max(axis.from, axis.to);
  const int width = (cubic ? 4 : 2) * longer;  // Of the filter, in samples times `to`.
  const IndexMap start = axis.Map(axis.from + axis.to - width);
  std::vector<IntList> weights(CeilDiv(width, axis.to), IntList(axis.count));  // By tap.
  std::vector<double> shape(weights.size());
  for (int i = 0; i < axis.count; ++i) {
    const double centre = (axis.first + i + 0.5) * axis.from / axis.to;
    for (int tap = 0; tap < std::ssize(shape); ++tap) {
      const int64_t at = start(i) + tap;
      const double distance = std::abs(static_cast<double>(at) + 0.5 - centre) * axis.to / longer;
      shape[tap] = at >= 0 && at < axis.from ? Filter(cubic, distance) : 0;
    }
    const double total = std::accumulate(shape.begin(), shape.end(), 0.0);
    for (size_t tap = 0; tap < shape.size(); ++tap)
      weights[tap][i] = std::llround(std::ldexp(shape[tap] / total, kWeightBits));
  }
  // A sample's negative weights total far less than a half, which the ranges of single taps do not show.
  constexpr ir::Interval kSums = {-(int64_t{128} << kWeightBits), int64_t{384} << kWeightBits};
  Expr sum = 1 << (kWeightBits - 1);
  for (int tap = 0; tap < std::ssize(weights); ++tap) {
    const Expr pixel = op.Read(axis.Along(source, start.Shifted(tap)));
    sum = Within(sum + pixel * Lookup(std::move(weights[tap]), axis.Index()), kSums);
  }
  return Saturate(sum >> kWeightBits, kU8Range);
}

}  // namespace

Resizing Shown(const AxisFit& fit, int frame) {
  const int64_t first = std::max<int64_t>(0, -fit.offset);
  return {static_cast<int>(fit.source), static_cast<int>(fit.scaled), static_cast<int>(first),
          static_cast<int>(std::min<int64_t>(fit.scaled - first, frame))};
}

Expr Resample(OpBuilder& op, const Access& source, const Resizing& across, const Resizing& down) {
  const Axis x{across, true};
  const Axis y{down, false};
  const Access inside{.stage = source.stage};
  if (op.Is("interpolation", "bilinear")) return Bilinear(op, source, x, y);
  if (op.Is("interpolation", "nearest")) return op.Read({source.stage, x.Nearest(), y.Nearest()});
  if (op.Is("interpolation", "area")) return Area(op, inside, x, y);
  const bool cubic = op.Is("interpolation", "bicubic_antialias");
  return Filtered(op, op.Temporary("across", x.count, y.from, Filtered(op, inside, x, cubic)), y, cubic);
}

ParamDef ResamplingParam() {
  return ChoiceParam("interpolation",
                     {"bilinear", "nearest", "area", "bilinear_antialias", "bicubic_antialias"},
                     "How the input is sampled. The last three suit shrinking to less than half.");
}

bool CheckResizing(Signature& signature, const Placement& placement) {
  const auto& [x, y] = placement;
  const std::string got = absl::StrFormat("%dx%d from %dx%d", x.scaled, y.scaled, x.source, y.source);
  if (std::max(x.scaled, y.scaled) > kMaxImageSide) {
    signature.faults.push_back({"fit",
                                absl::StrFormat("a resized picture with sides up to %d", kMaxImageSide), got,
                                "put a crop node before this one"});
    return false;
  }
  const auto too_far = [](const AxisFit& fit) { return fit.source > kMostAntialiasedShrink * fit.scaled; };
  if (std::get<std::string>(signature.params.at("interpolation")).ends_with("antialias") &&
      (too_far(x) || too_far(y))) {
    signature.faults.push_back({"interpolation",
                                absl::StrFormat("sides that shrink at most %d times", kMostAntialiasedShrink),
                                got, "use area, or shrink the picture with a multi_scale node first"});
    return false;
  }
  return true;
}

}  // namespace tilewire::ops
