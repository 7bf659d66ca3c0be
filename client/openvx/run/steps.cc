#include "client/openvx/run/steps.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"

namespace tilewire::openvx {
namespace {

struct Use {
  int step;
  int port;
};

struct Edge {
  Use writer;
  int reader;
  bool through_delay;  // It may be broken to undo a cycle.
};

vx_status CheckValues(Graph& graph, Node& node) {
  for (int port = 0; port < std::ssize(node.values); ++port) {
    const Data* value = node.values[port].get();
    const auto fault = [&](vx_status status, const char* text) {
      return NodeFault(graph, node, port, status, text);
    };
    if (!value && !node.ports()[port].optional)
      return fault(VX_ERROR_NOT_SUFFICIENT, "is required, but not set");
    if (!value) continue;
    if (value->is_virtual() && value->scope().bits() != graph.handle().bits()) {
      return fault(VX_ERROR_INVALID_SCOPE, "is a virtual object of another graph");
    }
    if (node.ports()[port].writes() && value->read_only())
      return fault(VX_ERROR_INVALID_PARAMETERS, "is written, but is read-only");
  }
  return VX_SUCCESS;
}

vx_status AddSteps(Graph& graph, Node& node, std::vector<Step>& steps) {
  const size_t first = steps.size();
  steps.push_back({&node, node.values, std::vector<int>(node.values.size(), -1)});
  bool counted = false;
  for (int port = 0; port < std::ssize(node.replicated); ++port) {
    if (!node.replicated[port] || !node.values[port]) continue;
    const Container* container = node.values[port]->container;
    if (!container || container->IndexOf(*node.values[port]) != 0 ||
        (counted && container->items.size() != steps.size() - first)) {
      return NodeFault(graph, node, port, VX_ERROR_NOT_COMPATIBLE,
                       "is replicated, so must be the first of as many objects as the others");
    }
    counted = true;
    steps.resize(first + container->items.size(), Step(steps[first]));
    for (size_t i = 0; i < container->items.size(); ++i) steps[first + i].values[port] = container->items[i];
  }
  return VX_SUCCESS;
}

vx_status FindEdges(Graph& graph, const std::vector<Step>& steps, std::vector<Edge>& edges) {
  absl::flat_hash_map<const Data*, std::vector<Use>> writers;
  std::vector<Use> reads;
  const auto object = [&](Use use) -> const Data& { return *steps[use.step].values[use.port]; };
  const auto fault = [&](Use use, vx_status status, const char* text) {
    return NodeFault(graph, *steps[use.step].node, use.port, status, text);
  };
  for (int step = 0; step < std::ssize(steps); ++step) {
    for (int port = 0; port < std::ssize(steps[step].values); ++port) {
      if (!steps[step].values[port]) continue;
      const Use use = {step, port};
      if (steps[step].node->ports()[port].reads()) reads.push_back(use);
      if (!steps[step].node->ports()[port].writes()) continue;
      std::vector<Use>& others = writers[&Outermost(object(use))];
      if (std::ranges::any_of(others, [&](Use other) { return Overlap(object(use), object(other)); })) {
        return fault(use, VX_ERROR_MULTIPLE_WRITERS, "is also written elsewhere in the graph");
      }
      others.push_back(use);
    }
  }
  for (const Use read : reads) {
    const Data& outermost = Outermost(object(read));
    const bool delayed = outermost.type() == VX_TYPE_DELAY;
    const size_t before = edges.size();
    for (const Use write : writers[&outermost]) {
      const bool in_place =
          write.step == read.step && (write.port == read.port || graph.immediate || delayed);
      if (!in_place && Overlap(object(read), object(write))) edges.push_back({write, read.step, delayed});
    }
    if (object(read).is_virtual() && edges.size() == before)
      return fault(read, VX_ERROR_INVALID_GRAPH, "is virtual, but no node writes it");
  }
  return VX_SUCCESS;
}

// Each step's place in the order, or -1 if it is in or after a cycle.
std::vector<int> Places(const std::vector<Step>& steps, const std::vector<Edge>& edges) {
  const int count = static_cast<int>(steps.size());
  std::vector<int> places(count, -1);
  std::vector<int> waits(count);
  std::vector<int> firm_waits(count);
  std::vector<std::vector<const Edge*>> leaving(count);
  for (const Edge& edge : edges) {
    ++waits[edge.reader];
    firm_waits[edge.reader] += !edge.through_delay;
    leaving[edge.writer.step].push_back(&edge);
  }
  std::set<int> ready[2];  // Those of user kernels, and those of built-in ones.
  const auto offer = [&](int step) { ready[steps[step].node->kernel->built_in()].insert(step); };
  for (int step = 0; step < count; ++step) {
    if (waits[step] == 0) offer(step);
  }
  bool built_in = true;
  for (int place = 0; place < count; ++place) {
    for (int step = 0; step < count && ready[0].empty() && ready[1].empty(); ++step) {
      if (places[step] < 0 && firm_waits[step] == 0) offer(step);
    }
    if (ready[built_in].empty()) built_in = !built_in;
    if (ready[built_in].empty()) break;
    const int step = ready[built_in].extract(ready[built_in].begin()).value();
    places[step] = place;
    for (const Edge* edge : leaving[step]) {
      firm_waits[edge->reader] -= !edge->through_delay;
      if (--waits[edge->reader] == 0 && places[edge->reader] < 0) offer(edge->reader);
    }
  }
  return places;
}

}  // namespace

vx_status OrderSteps(Graph& graph, std::vector<Step>& steps) {
  std::vector<Step> found;
  for (const Ref<Node>& node : std::vector(graph.nodes)) {
    if (const vx_status status = CheckValues(graph, *node)) return status;
    if (const vx_status status = AddSteps(graph, *node, found)) return status;
  }
  std::vector<Edge> edges;
  if (const vx_status status = FindEdges(graph, found, edges)) return status;
  const std::vector<int> places = Places(found, edges);
  if (const auto stuck = std::ranges::find(places, -1); stuck != places.end()) {
    return NodeFault(graph, *found[stuck - places.begin()].node, kNoPort, VX_ERROR_INVALID_GRAPH,
                     "is in or after a cycle");
  }
  for (const Edge& edge : edges) {
    int& last = found[edge.writer.step].last_readers[edge.writer.port];
    last = std::max(last, places[edge.reader]);
  }
  steps.resize(found.size());
  for (size_t step = 0; step < found.size(); ++step) steps[places[step]] = std::move(found[step]);
  absl::flat_hash_set<const Node*> seen;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step)
    step->last_of_node = seen.insert(step->node.get()).second;
  return VX_SUCCESS;
}

vx_status NodeFault(Graph& graph, Node& node, int port, vx_status status, std::string_view fault) {
  return graph.Fault(
      node, status,
      absl::StrCat(port == kNoPort ? "" : absl::StrCat("parameter ", port, " of "), "node ",
                   node.name.empty() ? node.kernel->signature.name : node.name, " ", std::string(fault)));
}

}  // namespace tilewire::openvx
