#include "cli/explain/drawing.h"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "cli/explain/terms.h"
#include "core/base/json_text.h"

namespace tilewire::cli {
namespace {

// Graphviz reads character entities in every label, so an ampersand is escaped too.
std::string Label(std::initializer_list<std::string> lines) {
  std::string label;
  for (const std::string& line : lines) {
    const std::string quoted = DoubleQuoted(absl::StrReplaceAll(line, {{"&", "&amp;"}}));
    if (!line.empty()) label += (label.empty() ? "" : "\\n") + quoted.substr(1, quoted.size() - 2);
  }
  return "label=\"" + label + '"';
}

// Nodes of the drawing get made-up ids, so that users' names appear only in labels.
class Drawing {
 public:
  explicit Drawing(const v1::Plan& plan) : plan_(plan) {}

  std::string Draw() {
    dot_ = absl::StrFormat(
        "digraph plan {\n  graph [%s, labelloc=t, fontname=Helvetica];\n"
        "  node [shape=box, style=\"rounded,filled\", fillcolor=white, fontname=Helvetica];\n"
        "  edge [fontname=Helvetica, fontsize=11];\n",
        Label({plan_.graph_name()}));
    for (const v1::ValueInfo& input : plan_.inputs()) producers_[input.name()] = {AddEnd(input), kClient};
    for (int part = 0; part < plan_.parts_size(); ++part) AddPart(part);
    for (const v1::ValueInfo& output : plan_.outputs()) AddEdge(output.name(), {AddEnd(output), kClient});
    for (const std::string& node : plan_.removed_nodes())
      AddNode(Label({node, "removed"}) + ", style=dashed");
    return dot_ + edges_ + "}\n";
  }

 private:
  static constexpr int kClient = -1;

  struct Place {
    int id;
    int part;
  };

  int AddNode(const std::string& attributes) {
    absl::StrAppendFormat(&dot_, "  n%d [%s];\n", next_id_, attributes);
    return next_id_++;
  }

  int AddEnd(const v1::ValueInfo& value) {
    return AddNode(Label({value.name(), SpecOf(value)}) + ", shape=ellipse");
  }

  void AddPart(int index) {
    const v1::Part& part = plan_.parts(index);
    absl::StrAppendFormat(&dot_, "  subgraph cluster_%d {\n  graph [%s, style=filled, color=\"#dce8f5\"];\n",
                          index, Label({PartTitle(plan_, index), MemoryOf(part)}));
    for (const v1::Part::Member& node : part.nodes()) {
      std::vector<int> loops;
      for (int i = 0; i < part.loops_size(); ++i) {
        if (std::ranges::count(part.loops(i).nodes(), node.name()) > 0) loops.push_back(i + 1);
      }
      const std::string where = loops.empty() ? "" : "loop " + absl::StrJoin(loops, ", ");
      const Place place = {AddNode(Label({node.name(), node.op(), where})), index};
      for (const std::string& input : node.inputs()) AddEdge(input, place);
      for (const std::string& output : node.outputs()) producers_[output] = place;
    }
    dot_ += "  }\n";
  }

  // The links that bring a value into a part, or to the client.
  std::string LinksInto(const std::string& value, int part) const {
    std::set<std::string> kinds;
    for (const v1::Replica& replica : plan_.replicas()) {
      for (const v1::Route& route : replica.routes()) {
        const int to = route.has_to_task() ? replica.tasks(route.to_task()).part() : kClient;
        if (route.value() == value && to == part) kinds.insert(LinkName(route.link()));
      }
    }
    return Listed(kinds);
  }

  void AddEdge(const std::string& value, Place to) {
    const auto from = producers_.find(value);
    if (from == producers_.end()) return;
    const bool crosses = from->second.part != to.part;
    absl::StrAppendFormat(&edges_, "  n%d -> n%d [%s%s];\n", from->second.id, to.id,
                          Label({value, crosses ? LinksInto(value, to.part) : ""}),
                          crosses ? ", penwidth=2.5" : "");
  }

  const v1::Plan& plan_;
  std::map<std::string, Place> producers_;  // By value name.
  int next_id_ = 0;
  std::string dot_;
  std::string edges_;  // Kept apart, because an edge inside a cluster would pull both its ends in.
};

}  // namespace

std::string PlanAsDot(const v1::Plan& plan) { return Drawing(plan).Draw(); }

}  // namespace tilewire::cli
