#pragma once

#include <cstdint>

#include "graph/graph.h"
#include "kernels/ops/op_def.h"

namespace tilewire::test {

struct RandomGraphOptions {
  int width = 32;   // Of the inputs; one that feeds a chroma plane is smaller.
  int height = 16;  // Or as much of it as the limit on pixels allows.
  int max_nodes = 8;
  bool large_windows = true;  // Now and then a window of up to 41 pixels a side, which is slow to interpret.
  bool every_op = false;      // Otherwise only ops that leave the graph one kernel.
};

// State, gates, models, their results and users' own ops have tests of their own, and are never drawn.
bool IsTestedApart(const ops::OpDef& op);

// A valid graph with sized inputs, drawn from the op table and every format that the size allows. Its nodes
// are named and in order, and some may feed no output.
graph::Graph RandomGraph(uint32_t seed, const RandomGraphOptions& options = {});

}  // namespace tilewire::test
