// Splits what would be a very large kernel. Past some hundreds of nodes, neither the IR that every pass walks
// nor the line buffers that every row walks stay in a cache, and each node takes twice as long to optimise.
#pragma once

#include <span>
#include <vector>

#include "server/planner/live_graph.h"

namespace tilewire::planner {

inline constexpr int kLargeKernelNodes = 512;

// `nodes` are in dependency order. Returns them in runs of at most `kLargeKernelNodes`. What passes between
// runs is stored whole, so a run is longer where more than a few results would.
std::vector<std::vector<int>> SplitAtNarrows(const LiveGraph& live, std::span<const int> nodes);

}  // namespace tilewire::planner
