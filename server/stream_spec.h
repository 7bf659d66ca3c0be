// Turns what a request says about a graph into checked values.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "graph/graph.h"
#include "graph/plugin_ops.h"
#include "graph/verifier.h"
#include "graph/wire/graph_proto.h"
#include "server/graph_store.h"
#include "server/planner/planner.h"
#include "tilewire/v1/stream.pb.h"

namespace tilewire::server {

using Plugins = std::shared_ptr<const graph::PluginOps>;

// A `StreamSpec` with its graph verified and sized, and its defaults applied.
struct CheckedSpec {
  graph::VerifiedGraph graph;
  std::shared_ptr<const planner::Workload> workload;
  planner::Request request;
  int strip_rows = 0;
  bool drop_late = false;
  bool quick_start = false;
};

absl::StatusOr<CheckedSpec> CheckSpec(const v1::StreamSpec& spec, const std::string& client_host,
                                      const GraphStore& store, const Plugins& plugins);

// The policy's own spelling of its name.
absl::StatusOr<std::string> CheckPolicy(const std::string& name);

absl::StatusOr<graph::VerifiedGraph> VerifyProto(
    const v1::Graph& graph, const Plugins& plugins,
    const google::protobuf::Map<std::string, v1::Size>& sizes = {}, bool require_sizes = false);

// The graph that a message gives in its `graph` or names in its `graph_id`.
template <typename Message>
absl::StatusOr<v1::Graph> GraphOf(const Message& message, const GraphStore& store) {
  if (message.has_graph()) return message.graph();
  if (!message.has_graph_id()) return absl::InvalidArgumentError("no graph was given; set graph or graph_id");
  absl::StatusOr<v1::GetGraphResponse> stored = store.Get(message.graph_id());
  if (!stored.ok()) return stored.status();
  return std::move(*stored->mutable_graph());
}

}  // namespace tilewire::server
