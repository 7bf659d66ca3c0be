// Parameters that a user sets from outside a graph's file.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "graph/graph.h"

namespace tilewire::graph {

struct Override {
  std::string node;
  std::string param;
  Literal value;
};

// Reads NODE.PARAM=VALUE and sets it in `graph`. The parameter and its value are the verifier's to check.
absl::StatusOr<Override> ApplyOverride(const std::string& setting, Graph& graph);

}  // namespace tilewire::graph
