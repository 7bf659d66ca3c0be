#include "graph/overrides.h"

#include <algorithm>

#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "graph/reader.h"

namespace tilewire::graph {
namespace {

std::string NameOf(const Node& node) {
  if (!node.name.empty()) return node.name;
  const auto output = std::ranges::find_if(node.outputs, [](const std::string& name) { return name != "_"; });
  return output == node.outputs.end() ? "" : *output;
}

}  // namespace

absl::StatusOr<Override> ApplyOverride(const std::string& setting, Graph& graph) {
  const size_t equals = setting.find('=');
  const size_t dot = setting.rfind('.', equals);
  if (equals == setting.npos || dot == setting.npos) {
    return absl::InvalidArgumentError("expected NODE.PARAM=VALUE, such as cut.lower=20");
  }
  const std::string name = setting.substr(0, dot);
  const std::string param = setting.substr(dot + 1, equals - dot - 1);
  const auto node = std::ranges::find(graph.nodes, name, NameOf);
  if (node == graph.nodes.end()) {
    std::vector<std::string> names;
    for (const Node& other : graph.nodes) names.push_back(NameOf(other));
    const std::string hint = DidYouMean(name, names);
    return absl::InvalidArgumentError("the graph has no node " + Quoted(name) +
                                      (hint.empty() ? "; 'tilewire verify' lists the nodes" : hint));
  }
  TW_ASSIGN_OR_RETURN(Literal value, ParseLiteral(setting.substr(equals + 1)));
  value.line = 0;
  std::erase_if(node->params, [&](const auto& entry) { return SameName(entry.first, param); });
  node->params[param] = value;
  return Override{name, param, std::move(value)};
}

}  // namespace tilewire::graph
