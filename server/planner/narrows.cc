#include "server/planner/narrows.h"

#include <algorithm>
#include <numeric>

#include "absl/container/flat_hash_map.h"

namespace tilewire::planner {
namespace {

constexpr int kWidestNarrows = 6;

// For each place in `nodes`, how many of those before it have a reader there or later.
std::vector<int> Widths(const LiveGraph& live, std::span<const int> nodes) {
  absl::flat_hash_map<int, int> places;
  for (int place = 0; place < nodes.size(); ++place) places[nodes[place]] = place;
  std::vector<int> widths(nodes.size() + 1);
  for (int place = 0; place < nodes.size(); ++place) {
    int last = place;
    for (int consumer : live.consumers[nodes[place]]) {
      if (const auto found = places.find(consumer); found != places.end())
        last = std::max(last, found->second);
    }
    ++widths[place + 1];
    --widths[last + 1];
  }
  std::partial_sum(widths.begin(), widths.end(), widths.begin());
  return widths;
}

}  // namespace

std::vector<std::vector<int>> SplitAtNarrows(const LiveGraph& live, std::span<const int> nodes) {
  if (nodes.size() <= kLargeKernelNodes) return {{nodes.begin(), nodes.end()}};
  const std::vector<int> widths = Widths(live, nodes);
  const int count = static_cast<int>(nodes.size());
  std::vector<std::vector<int>> runs;
  for (int begin = 0, end = 0; begin < count; begin = end) {
    const int latest = end = std::min(count, begin + kLargeKernelNodes);
    for (int place = latest - 1; place >= begin + kLargeKernelNodes / 2; --place) {
      if (widths[place] < widths[end]) end = place;
    }
    if (widths[end] > kWidestNarrows) end = latest;
    while (widths[end] > kWidestNarrows) ++end;  // The width at the very end is 0.
    runs.emplace_back(nodes.begin() + begin, nodes.begin() + end);
  }
  return runs;
}

}  // namespace tilewire::planner
