#include "client/gstreamer/regions.h"

#include <gst/video/video.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>

#include "core/base/arithmetic.h"
#include "core/data/detections.h"
#include "kernels/ops/fit.h"

namespace tilewire::gst {
namespace {

using graph::VerifiedGraph;
using graph::VerifiedNode;

// Where one picture lies in another, along one axis.
struct Axis {
  double Forward(double place) const { return place * scale + offset; }
  double Back(double place) const { return (place - offset) / scale; }

  Axis Then(const Axis& next) const {
    return {scale * next.scale, next.Forward(offset), std::max(next.low, next.Forward(low)),
            std::min(next.high, next.Forward(high))};
  }

  double scale = 1;
  double offset = 0;
  double low = 0;  // The part of the other that shows it.
  double high = 0;
};

struct Position {
  Axis x;
  Axis y;
};

Axis InCell(const ops::AxisFit& fit, int64_t start, int64_t side) {
  const auto real = [](int64_t pixels) { return static_cast<double>(pixels); };
  return {real(fit.scaled) / real(fit.source), real(start + fit.offset),
          real(start + std::max<int64_t>(fit.offset, 0)),
          real(start + std::min(fit.offset + fit.scaled, side))};
}

Position Stretched(const ValueSpec& from, const ValueSpec& to) {
  return {InCell({from.width, to.width}, 0, to.width), InCell({from.height, to.height}, 0, to.height)};
}

// Of the node's input `port`, which is `from`, in its output `to`.
Position PositionIn(const VerifiedNode& node, int port, const ValueSpec& from, const ValueSpec& to) {
  const auto number = [&](const char* name) { return std::get<int64_t>(node.params.at(name)); };
  if (node.op->name == "crop") {
    return {InCell({from.width, from.width, -number("x")}, 0, to.width),
            InCell({from.height, from.height, -number("y")}, 0, to.height)};
  }
  if (node.op->name != "mosaic") return Stretched(from, to);
  const int64_t count = std::ssize(node.inputs);
  const int64_t columns =
      node.params.contains("columns") ? number("columns") : std::lround(std::ceil(std::sqrt(count)));
  const auto width = static_cast<int>(to.width / columns);
  const auto height = static_cast<int>(to.height / CeilDiv(count, columns));
  const ops::Placement placement = ops::Place(node.params, from, width, height);
  return {InCell(placement.x, port % columns * width, width),
          InCell(placement.y, port / columns * height, height)};
}

bool HasPixels(const ValueSpec& spec) { return spec.kind == Kind::kImage || spec.kind == Kind::kPyramid; }

// The port of a node's first picture, or else 0.
int MainPort(const VerifiedGraph& graph, const VerifiedNode& node) {
  const auto port =
      std::ranges::find_if(node.inputs, [&](int input) { return HasPixels(graph.values[input].spec); });
  return port == node.inputs.end() ? 0 : static_cast<int>(port - node.inputs.begin());
}

// The picture that a value was found in, if any.
std::optional<int> PictureBehind(const VerifiedGraph& graph, int value) {
  for (std::set<int> passed; !HasPixels(graph.values[value].spec);) {
    const int producer = graph.values[value].producer;
    if (producer == graph::kNone || graph.nodes[producer].inputs.empty() || !passed.insert(value).second)
      return std::nullopt;
    value = graph.nodes[producer].inputs[MainPort(graph, graph.nodes[producer])];
  }
  return value;
}

using Sources = std::vector<std::pair<int, Position>>;

// A picture and those that it was made from, nearest first, each with its position in it.
Sources SourcesOf(const VerifiedGraph& graph, int picture) {
  Sources sources = {{picture, Stretched(graph.values[picture].spec, graph.values[picture].spec)}};
  std::set<int> listed = {picture};
  for (size_t next = 0; next < sources.size(); ++next) {
    const auto [index, position] = sources[next];
    const graph::VerifiedValue& value = graph.values[index];
    if (value.producer == graph::kNone) continue;
    const VerifiedNode& node = graph.nodes[value.producer];
    for (int port = 0; port < std::ssize(node.inputs); ++port) {
      const ValueSpec& input = graph.values[node.inputs[port]].spec;
      const bool shown = HasPixels(input) && (node.op->name == "mosaic" || port == MainPort(graph, node));
      if (!shown || !listed.insert(node.inputs[port]).second) continue;
      const Position step = PositionIn(node, port, input, value.spec);
      sources.push_back({node.inputs[port], {step.x.Then(position.x), step.y.Then(position.y)}});
    }
  }
  return sources;
}

// Where `seen` lies in `frame`, by way of the nearest picture that both were made from.
std::optional<Position> Relate(const VerifiedGraph& graph, int seen, int frame) {
  const Sources of_seen = SourcesOf(graph, seen);
  const std::map<int, Position> in_seen(of_seen.begin(), of_seen.end());
  const auto through = [](const Axis& back, const Axis& forward) {
    return Axis{1 / back.scale, back.Back(0), back.Back(back.low), back.Back(back.high)}.Then(forward);
  };
  for (const auto& [source, in_frame] : SourcesOf(graph, frame)) {
    if (const auto shared = in_seen.find(source); shared != in_seen.end())
      return Position{through(shared->second.x, in_frame.x), through(shared->second.y, in_frame.y)};
  }
  return std::nullopt;
}

struct Span {
  guint start;
  guint size;
};

// A peer may have written any number, and NaN fails the comparison.
std::optional<Span> Shown(const Axis& axis, double start, double size, bool whole) {
  const double low = whole ? axis.low : std::max(axis.Forward(start), axis.low);
  const double high = whole ? axis.high : std::min(axis.Forward(start + size), axis.high);
  if (!(low < high)) return std::nullopt;
  return Span{static_cast<guint>(std::lround(low)), static_cast<guint>(std::lround(high) - std::lround(low))};
}

int IndexOf(const VerifiedGraph& graph, const std::string& name) {
  return static_cast<int>(std::ranges::find(graph.values, name, &graph::VerifiedValue::name) -
                          graph.values.begin());
}

}  // namespace

void AttachRegions(const VerifiedGraph& graph, const std::string& detections, const TypedView& found,
                   const std::string& picture, GstBuffer* frame) {
  const int shown = IndexOf(graph, picture);
  const std::optional<Position> position =
      Relate(graph, PictureBehind(graph, IndexOf(graph, detections)).value_or(shown), shown);
  if (!position) return;
  // Ids go on from those of other outputs and of upstream, since GStreamer looks regions up by them.
  auto id = static_cast<int>(gst_buffer_get_n_meta(frame, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE));
  for (const Detection& one : ReadDetections(found.holds, found)) {
    const bool whole = one.width == 0 && one.height == 0;
    const std::optional<Span> x = Shown(position->x, one.x, one.width, whole);
    const std::optional<Span> y = Shown(position->y, one.y, one.height, whole);
    if (!x || !y) continue;
    const std::string label = one.label().empty() ? std::to_string(one.class_id) : std::string(one.label());
    GstVideoRegionOfInterestMeta* meta = gst_buffer_add_video_region_of_interest_meta(
        frame, label.c_str(), x->start, y->start, x->size, y->size);
    meta->id = id++;
    gst_video_region_of_interest_meta_add_param(
        meta,
        gst_structure_new("detection", "confidence", G_TYPE_DOUBLE, double{one.score}, "label_id", G_TYPE_INT,
                          one.class_id, "output", G_TYPE_STRING, detections.c_str(), nullptr));
  }
}

}  // namespace tilewire::gst
