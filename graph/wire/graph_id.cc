// Protobuf's serialisation may change between releases, so ids hash a text of our own. Fields at their
// defaults are left out of it: a field that is added later then keeps the ids of the graphs that do not use
// it.
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/crypto.h"
#include "graph/literal.h"
#include "graph/wire/graph_proto.h"

namespace tilewire::graph {
namespace {

// The length keeps a name from running into what follows it.
std::string Counted(const std::string& text) { return absl::StrCat(text.size(), ":", text); }

std::string Field(const char* key, const std::string& text) {
  return text.empty() ? "" : absl::StrCat(key, "=", Counted(text));
}

std::string Field(const char* key, std::optional<int64_t> number) {
  return number ? Field(key, absl::StrCat(*number)) : "";
}

std::string Field(const char* key, const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names) text += Counted(name);
  return Field(key, text);
}

std::string Canonical(const Literal& literal) {
  if (const auto* flag = std::get_if<bool>(&literal.value)) return *flag ? "t" : "f";
  if (const auto* number = std::get_if<double>(&literal.value)) return "n" + Counted(NumberText(*number));
  if (const auto* text = std::get_if<std::string>(&literal.value)) return "s" + Counted(*text);
  const auto* entries = std::get_if<std::vector<Literal>>(&literal.value);
  if (entries == nullptr) return "~";
  std::string text = "[";
  for (const Literal& entry : *entries) text += Canonical(entry);
  return text + "]";
}

std::string Canonical(const Input& input) {
  return absl::StrCat(Field("name", input.name), Field("type", input.type), Field("format", input.format),
                      Field("width", input.width), Field("height", input.height),
                      input.constant ? "constant" : "", Field("shape", absl::StrJoin(input.shape, ",")),
                      Field("capacity", input.capacity), Field("levels", input.levels),
                      Field("scale", input.scale), Field("color_matrix", input.color_matrix),
                      Field("color_range", input.color_range));
}

std::string Canonical(const Node& node) {
  std::string params;
  for (const auto& [name, value] : node.params) absl::StrAppend(&params, Counted(name), Canonical(value));
  return absl::StrCat(Field("name", node.name), Field("op", node.op), Field("inputs", node.inputs),
                      Field("outputs", node.outputs), Field("params", params), Field("target", node.target),
                      Field("worker", node.worker), Field("border", node.border),
                      Field("border_value", node.border_value), Field("tunable", node.tunable));
}

}  // namespace

std::string GraphId(const Graph& graph) {
  std::string text = Field("name", graph.name) + Field("border", graph.border);
  if (graph.border_value != 0) text += Field("border_value", graph.border_value);
  for (const Input& input : graph.inputs) text += "input=" + Counted(Canonical(input));
  for (const Node& node : graph.nodes) text += "node=" + Counted(Canonical(node));
  return Sha256Hex(text + Field("outputs", graph.outputs));
}

}  // namespace tilewire::graph
