#include "graph/input_spec.h"
#include "graph/literal.h"
#include "graph/verifier.h"
#include "graph/wiring.h"

namespace tilewire::graph {
namespace {

// Leaves out unconnected values at the end.
std::vector<std::string> NamesOf(const VerifiedGraph& graph, const std::vector<int>& values) {
  std::vector<std::string> names;
  for (int value : values) names.push_back(value == kNone ? kUnconnected : graph.values[value].name);
  while (!names.empty() && names.back() == kUnconnected) names.pop_back();
  return names;
}

Node ToNode(const VerifiedGraph& graph, const VerifiedNode& verified) {
  Node node = {.op = verified.op->name,
               .inputs = NamesOf(graph, verified.inputs),
               .outputs = NamesOf(graph, verified.outputs),
               .name = verified.name,
               .target = verified.target,
               .worker = verified.worker,
               .tunable = verified.tunable};
  for (const auto& [name, value] : verified.params) node.params[name] = ToLiteral(value);
  if (verified.constant_border) {
    node.border = "constant";
    node.border_value = verified.border_value;
  }
  return node;
}

}  // namespace

Input ToInput(const VerifiedValue& value) {
  const ValueSpec& spec = value.spec;
  Input input = {
      .name = value.name, .constant = value.constant, .shape = {spec.shape.begin(), spec.shape.end()}};
  if (spec.kind != Kind::kImage) input.type = Name(spec.kind);
  if (IsList(spec.kind)) {
    input.capacity = spec.capacity;
  } else {
    input.format = Name(spec.format);
  }
  if (spec.kind == Kind::kPyramid) {
    input.levels = spec.levels;
    input.scale = Name(spec.scale);
  }
  if (const ImageSpec& size = spec.kind == Kind::kImage ? spec.carrier() : spec.base; size.sized()) {
    input.width = size.width;
    input.height = size.height;
  }
  if (spec.colour != ColourTags{}) {
    input.color_matrix = Name(spec.colour.matrix);
    input.color_range = Name(spec.colour.range);
  }
  return input;
}

Graph ToGraph(const VerifiedGraph& graph) {
  Graph plain = {.name = graph.name, .outputs = NamesOf(graph, graph.outputs)};
  for (int input : graph.inputs) plain.inputs.push_back(ToInput(graph.values[input]));
  for (const VerifiedNode& node : graph.nodes) plain.nodes.push_back(ToNode(graph, node));
  return plain;
}

}  // namespace tilewire::graph
