// What the benchmarks run: an example graph on a real photo. They start in the repository's root.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/graph.h"
#include "graph/verified_graph.h"

namespace tilewire::bench {

struct Workload {
  graph::Graph graph;
  graph::VerifiedGraph verified;
  std::vector<Image>
      inputs;  // The photo, scaled. Each further input has it moved a little, as a later frame would.
};

absl::StatusOr<graph::Graph> SizedExample(const std::string& example, int width, int height);

absl::StatusOr<Workload> LoadWorkload(const std::string& example, const std::string& photo, int width,
                                      int height);

}  // namespace tilewire::bench
