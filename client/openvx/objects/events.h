// The event queue of the pipelining extension.
#pragma once

#include <VX/vx_khr_pipelining.h>

#include <cstdint>
#include <deque>
#include <map>
#include <utility>

namespace tilewire::openvx {

class Graph;
class Node;

// The program's own value for each event that it has registered, by type and graph parameter.
using WantedEvents = std::map<std::pair<vx_enum, uint32_t>, uint32_t>;

class Events {
 public:
  // Each adds an event if it is wanted.
  void ParameterConsumed(const Graph& graph, uint32_t parameter);
  void GraphCompleted(const Graph& graph);
  void NodeEnded(const Graph& graph, const Node& node);

  void Add(vx_enum type, uint32_t app_value, const vx_event_info_t& info);

  bool enabled = true;
  std::deque<vx_event_t> waiting;

 private:
  void AddIfWanted(const WantedEvents& wanted, vx_enum type, uint32_t parameter, const vx_event_info_t& info);
};

}  // namespace tilewire::openvx
