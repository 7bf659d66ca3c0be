#include "client/openvx/objects/events.h"

#include "client/openvx/objects/graph.h"

namespace tilewire::openvx {

void Events::ParameterConsumed(const Graph& graph, uint32_t parameter) {
  AddIfWanted(graph.wanted_events, VX_EVENT_GRAPH_PARAMETER_CONSUMED, parameter,
              {.graph_parameter_consumed = {graph.handle(), parameter}});
}

void Events::GraphCompleted(const Graph& graph) {
  AddIfWanted(graph.wanted_events, VX_EVENT_GRAPH_COMPLETED, 0, {.graph_completed = {graph.handle()}});
}

void Events::NodeEnded(const Graph& graph, const Node& node) {
  if (node.status == VX_SUCCESS) {
    AddIfWanted(node.wanted_events, VX_EVENT_NODE_COMPLETED, 0,
                {.node_completed = {graph.handle(), node.handle()}});
  } else {
    AddIfWanted(node.wanted_events, VX_EVENT_NODE_ERROR, 0,
                {.node_error = {graph.handle(), node.handle(), node.status}});
  }
}

void Events::Add(vx_enum type, uint32_t app_value, const vx_event_info_t& info) {
  if (!enabled) return;
  waiting.push_back({type, NowNs(), app_value, info});
  WakeWaiters();
}

void Events::AddIfWanted(const WantedEvents& wanted, vx_enum type, uint32_t parameter,
                         const vx_event_info_t& info) {
  if (const auto found = wanted.find({type, parameter}); found != wanted.end())
    Add(type, found->second, info);
}

}  // namespace tilewire::openvx
