#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "graph/graph.h"
#include "graph/verified_graph.h"

namespace tilewire::graph {

// What a caller binds an input to.
struct Size {
  int64_t width = 0;
  int64_t height = 0;
  ColourTags colour;  // For a YUV input that declares no tags. The default contradicts nothing.
};

struct VerifyOptions {
  std::map<std::string, Size> sizes;      // By input name. One that contradicts a declared size is a fault.
  bool require_sizes = false;             // An input that stays unsized is a fault.
  std::string file;                       // Named in messages, beside the lines.
  bool expanded = false;                  // It came from `Expand`, so internal ops and names are allowed.
  std::span<const ops::OpDef> extra_ops;  // Beside the built-in ones. They must outlive the result.
  // Adds to a node's parameters what a model folder says of the file that it names, or else adds faults.
  std::function<void(const ops::OpDef&, ops::Signature&)> bind;
};

// Checks the whole graph and reports every fault at once, as `FaultsToStatus` does.
absl::StatusOr<VerifiedGraph> Verify(const Graph& graph, const VerifyOptions& options = {});

// The graph in canonical spelling, with known sizes declared. Verifying it gives `graph` again.
Graph ToGraph(const VerifiedGraph& graph);

// Sets a parameter that the node lists as tunable, under the same rules as `Verify`.
absl::Status Tune(VerifiedGraph& graph, const std::string& node, const std::string& param,
                  const Literal& value);

}  // namespace tilewire::graph
