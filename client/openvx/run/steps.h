#pragma once

#include <string_view>
#include <vector>

#include "client/openvx/objects/graph.h"

namespace tilewire::openvx {

// One firing of a node. A replicated node has one for each replica.
struct Step {
  Ref<Node> node;
  std::vector<Ref<Data>> values;  // By port.
  std::vector<int> last_readers;  // By port, the last step that reads what this one writes there, or -1.
  bool last_of_node = false;
};

// Checks how the nodes are joined, and puts writers before their readers. Built-in kernels are kept together,
// so that as many as can be run fused.
vx_status OrderSteps(Graph& graph, std::vector<Step>& steps);

// Logs a fault of a node, or with `port` of one of its parameters, and returns `status`.
vx_status NodeFault(Graph& graph, Node& node, int port, vx_status status, std::string_view fault);
inline constexpr int kNoPort = -1;

}  // namespace tilewire::openvx
