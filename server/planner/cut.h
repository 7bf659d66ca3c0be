// Cuts a graph into the parts that workers compile.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "server/planner/live_graph.h"
#include "server/planner/plan.h"

namespace tilewire::planner {

// Nodes that share a seat, wait for the same verdicts and lie behind the same gates, and can be one kernel.
struct Piece {
  int seat = 0;
  std::vector<std::string> awaits;
  std::vector<int> nodes;  // Ascending.
};

// Each piece reads only from earlier ones. Finding the fewest pieces is NP-hard in general. This finds them
// when there are two kinds of node or when no path returns to a kind, and is greedy otherwise. What a delay
// remembers is written on the seat that reads it. A very large piece is split further, where it is narrow.
std::vector<Piece> Cut(const LiveGraph& live, std::span<const int> seat_of_node);

// Depends only on the piece's nodes, and not on how the others are cut.
Part MakePart(const LiveGraph& live, const Piece& piece);

}  // namespace tilewire::planner
