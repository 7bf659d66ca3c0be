#include "graph/reader.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "graph/fault_list.h"
#include "graph/literal.h"
#include "graph/verifier.h"
#include "graph/wiring.h"
#include "graph/yaml_fields.h"
#include "graph/yaml_text.h"
#include "graph/yaml_tree.h"
#include "kernels/ops/infer.h"

namespace tilewire::graph {
namespace {

using Kind = YamlNode::Kind;

void ForgetLines(Literal& literal) {
  literal.line = 0;
  if (auto* entries = std::get_if<std::vector<Literal>>(&literal.value))
    std::ranges::for_each(*entries, ForgetLines);
}

class GraphReader : FieldReader {
 public:
  absl::StatusOr<Graph> Read(const YamlNode& yaml, const std::string& file) {
    Graph graph;
    if (!Expect(yaml, Kind::kMapping, {}, "a mapping with `inputs`, `nodes` and `outputs`")) {
      return faults_.ToStatus(file);
    }
    graph.key_lines = ReadFields(
        yaml, {},
        {Text("name", graph.name), Text("border", graph.border), Integer("border_value", graph.border_value),
         Mappings("inputs", "{name: photo, format: rgb}",
                  [&](const YamlNode& item) { AddInput(item, graph); }),
         Mappings("nodes", "{op: not, inputs: [a], outputs: [b]}",
                  [&](const YamlNode& item) { AddNode(item, graph); }),
         Names("outputs", graph.outputs, &graph.output_lines)});
    if (graph.nodes.size() > kMaxGraphNodes) return PastLimit(Limit::kNodes, file, graph.nodes.back().line);
    if (faults_.empty()) return graph;
    for (Fault& fault : FaultsOf(Verify(graph).status())) {
      // The reader has no model folder to ask, though its caller may.
      const bool needs_folder = fault.got == ops::NoModelFolder(*ops::FindOp(ops::kInferOp)).got;
      if (!needs_folder && !FollowsFromUnreadValue(fault)) faults_.Add(std::move(fault));
    }
    return faults_.ToStatus(file);
  }

 private:
  bool FollowsFromUnreadValue(const Fault& fault) const {
    if (unread_lines_.empty()) return false;
    return unread_lines_.contains(fault.line) || fault.reason == "UNDEFINED_VALUE" ||
           fault.reason == "UNUSED_INPUT" || fault.reason == "NO_OUTPUTS";
  }

  template <typename Target>
  Field Integer(const char* key, Target& target) {
    return {key, [this, &target](const YamlNode& yaml, const Place& place) {
              const std::optional<double> number = AsWholeNumber(ReadLiteral(yaml));
              if (!number) return RefuseValue(yaml, place, "an integer");
              constexpr double kFarPastEveryLimit = 1e18;
              target = static_cast<int64_t>(std::clamp(*number, -kFarPastEveryLimit, kFarPastEveryLimit));
            }};
  }

  // A single number counts as a list of one.
  Field Integers(const char* key, std::vector<int64_t>& target) {
    return {key, [this, key, &target](const YamlNode& yaml, const Place& place) {
              if (yaml.kind != Kind::kList) return Integer(key, target.emplace_back(1)).read(yaml, place);
              for (const auto& item : yaml.children) Integer(key, target.emplace_back(1)).read(*item, place);
            }};
  }

  Field Params(std::map<std::string, Literal>& params) {
    return {"params", [this, &params](const YamlNode& yaml, const Place& place) {
              if (!Expect(yaml, Kind::kMapping, place, "a mapping, such as {value: 10}")) return;
              for (const Entry& entry : EntriesOf(yaml, place)) {
                Literal& literal = params[entry.key->text] = ReadLiteral(*entry.value);
                literal.line = entry.key->line;
              }
            }};
  }

  Input ReadInput(const YamlNode& yaml, const Place& place) {
    Input input = {.line = yaml.line};
    input.key_lines = ReadFields(
        yaml, place,
        {Text("name", input.name), Text("type", input.type), Text("format", input.format),
         Integer("width", input.width), Integer("height", input.height), Flag("constant", input.constant),
         Integers("shape", input.shape), Integer("capacity", input.capacity), Integer("levels", input.levels),
         Text("scale", input.scale), Text("color_matrix", input.color_matrix),
         Text("color_range", input.color_range)});
    return input;
  }

  Node ReadNode(const YamlNode& yaml, const Place& place) {
    Node node = {.line = yaml.line};
    node.key_lines =
        ReadFields(yaml, place,
                   {Text("name", node.name), Text("op", node.op), Names("inputs", node.inputs),
                    Names("outputs", node.outputs), Params(node.params), Text("target", node.target),
                    Text("worker", node.worker), Text("border", node.border),
                    Integer("border_value", node.border_value), Names("tunable", node.tunable)});
    return node;
  }

  // A fault names its input or node, whose name is known only once it is read. So a faulty one is read twice.
  void AddInput(const YamlNode& yaml, Graph& graph) {
    GraphReader trial;
    const Input& input = graph.inputs.emplace_back(trial.ReadInput(yaml, {}));
    if (trial.faults_.empty()) return;
    ReadInput(yaml, PlaceOf(input));
    // Half a size is no fault of its own when the other half could not be read.
    if (!trial.unread_lines_.empty()) graph.inputs.back().width = graph.inputs.back().height = std::nullopt;
  }

  void AddNode(const YamlNode& yaml, Graph& graph) {
    const int index = static_cast<int>(graph.nodes.size());
    if (index > kMaxGraphNodes) return;
    GraphReader trial;
    const Node& node = graph.nodes.emplace_back(trial.ReadNode(yaml, {}));
    if (!trial.faults_.empty()) ReadNode(yaml, Place::OfNode(NameOf(node, index), node.line));
  }
};

}  // namespace

absl::StatusOr<Graph> ReadGraph(const YamlNode& yaml, const std::string& file) {
  return GraphReader().Read(yaml, file);
}

absl::StatusOr<Graph> ParseGraph(std::string_view text, const std::string& file) {
  TW_ASSIGN_OR_RETURN(const std::shared_ptr<const YamlNode> root, ParseYaml(text, file, "graph"));
  if (root->kind == Kind::kNull) {
    return SyntaxError(file, 0, "an empty file", "a graph has `inputs`, `nodes` and `outputs`");
  }
  return ReadGraph(*root, file);
}

absl::StatusOr<Graph> ReadGraphFile(const std::filesystem::path& path) {
  const absl::StatusOr<std::string> text = ReadYamlFile(path);
  if (text.ok()) return ParseGraph(*text, path.string());
  return absl::InvalidArgumentError(absl::StrCat("cannot read the graph file '", Printable(path.string()),
                                                 "': ", text.status().message(),
                                                 "; give the path of a YAML or JSON file"));
}

absl::StatusOr<Literal> ParseLiteral(std::string_view text) {
  TW_ASSIGN_OR_RETURN(const std::shared_ptr<const YamlNode> root, ParseYaml(text, "", "value"));
  Literal literal = ReadLiteral(*root);
  ForgetLines(literal);
  return literal;
}

}  // namespace tilewire::graph
