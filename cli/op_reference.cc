#include "cli/op_reference.h"

#include <cfloat>
#include <cmath>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "cli/console.h"
#include "cli/run/number_text.h"
#include "graph/literal.h"

namespace tilewire::cli {
namespace {

using Rows = std::vector<std::vector<std::string>>;

constexpr size_t kTextColumns = 100;

constexpr char kPreamble[] = R"(# Ops

<!-- Made by `tilewire ops --markdown > docs/ops.md` from the definitions in kernels/ops. -->

Every op gives exactly the result stated here, however its graph is fused, cut or placed. [Graphs](graphs.md) says how
to write a node, and `tilewire ops NAME` prints an entry of this page.

- x runs right and y runs down. `p(i, j)` is the input pixel i to the right of the output pixel and j below it.
- Arithmetic is on unbounded integers. `>>` and `//` round toward minus infinity. `sat` clamps to the output's format.
- An output has the size of the first input, unless the op says otherwise.
- A read outside the image follows the node's border mode.
- A node may list a parameter marked *tunable* under `tunable`, to change it between the frames of a stream.
)";

// Reals are f32, so more digits than tell one f32 from the next would be noise.
std::string Written(double number) {
  const bool whole = number == std::trunc(number) && std::abs(number) <= UINT32_MAX;
  return whole ? graph::NumberText(number) : SampleText(Format::kF32, number);
}

std::string Written(const graph::Literal& literal) {
  if (const auto* list = std::get_if<std::vector<graph::Literal>>(&literal.value)) {
    std::vector<std::string> items;
    for (const graph::Literal& item : *list) items.push_back(Written(item));
    return "[" + absl::StrJoin(items, ", ") + "]";
  }
  if (const auto* number = std::get_if<double>(&literal.value)) return Written(*number);
  const auto* text = std::get_if<std::string>(&literal.value);
  return text != nullptr ? *text : graph::Describe(literal);
}

std::string ValuesOf(const ops::ParamDef& param) {
  const std::string range =
      Written(param.min) + (param.max >= FLT_MAX ? " or more" : " to " + Written(param.max));
  switch (param.type) {
    case ops::ParamType::kBool: return "true, false";
    case ops::ParamType::kChoice: return absl::StrJoin(param.choices, ", ");
    case ops::ParamType::kInt: return "integer, " + range;
    case ops::ParamType::kReal: return "real, " + range;
    case ops::ParamType::kIntList: return "list of integers, " + range;
    case ops::ParamType::kLines: return "list of texts";
    case ops::ParamType::kText: return "text";
    case ops::ParamType::kRealList: return "list of reals, " + range;
    case ops::ParamType::kRealMatrix: return "list of rows of reals, " + range;
    case ops::ParamType::kIntMatrix: break;
  }
  return "list of rows of integers, " + range;
}

// Name, values, default and meaning.
Rows ParamRows(const ops::OpDef& op) {
  Rows rows;
  for (const ops::ParamDef& param : op.params) {
    const std::string fallback = param.default_value ? Written(graph::ToLiteral(*param.default_value))
                                 : param.derived     ? "derived"
                                                     : "required";
    rows.push_back({param.name, ValuesOf(param) + (param.tunable ? "; tunable" : ""), fallback, param.doc});
  }
  return rows;
}

std::string FormatsOf(const ops::PortDef& port) {
  if (!port.kind) return "any value";
  if (IsList(*port.kind)) return Name(*port.kind);
  if (port.formats.size() == AllFormats().size()) return "any format";
  return absl::StrJoin(port.formats, ", ", [](std::string* out, Format format) { *out += Name(format); }) +
         (port.kind == Kind::kImage ? "" : " " + Name(*port.kind));
}

std::string Ports(const std::vector<ops::PortDef>& ports) {
  return absl::StrJoin(ports, ", ", [](std::string* out, const ops::PortDef& port) {
    absl::StrAppendFormat(out, "%s (%s%s)", port.name, FormatsOf(port), port.optional ? "; optional" : "");
  });
}

std::string Names(const std::vector<ops::PortDef>& ports) {
  constexpr size_t kMostListed = 5;
  if (ports.size() > kMostListed) return ports.front().name + " ... " + ports.back().name;
  return absl::StrJoin(ports, ", ", [](std::string* out, const ops::PortDef& port) { *out += port.name; });
}

std::string Wrapped(const std::string& text, const std::string& indent) {
  std::string wrapped;
  std::string line = indent;
  for (absl::string_view word : absl::StrSplit(text, ' ', absl::SkipEmpty())) {
    if (line != indent && line.size() + word.size() >= kTextColumns)
      wrapped += std::exchange(line, indent) + "\n";
    line += (line == indent ? "" : " ") + std::string(word);
  }
  return wrapped + line + "\n";
}

// Formulas are full of what Markdown takes for markup. Text in backticks is left alone.
std::string Escaped(const std::string& text) {
  std::vector<std::string> pieces = absl::StrSplit(text, '`');
  for (size_t i = 0; i < pieces.size(); i += 2) {
    absl::StrReplaceAll({{"*", "\\*"}, {"|", "\\|"}, {"<", "\\<"}}, &pieces[i]);
  }
  return absl::StrJoin(pieces, "`");
}

std::string OpAsMarkdown(const ops::OpDef& op) {
  std::string text = absl::StrFormat("\n### %s\n\n%s → %s\n\n%s\n", op.name, Ports(op.inputs),
                                     Ports(op.outputs), Escaped(op.doc));
  if (!op.params.empty()) text += "\n| Parameter | Values | Default | Meaning |\n| --- | --- | --- | --- |\n";
  for (const auto& row : ParamRows(op)) {
    absl::StrAppendFormat(&text, "| `%s` | %s | %s | %s |\n", row[0], row[1], row[2], Escaped(row[3]));
  }
  return text;
}

}  // namespace

std::string OpList(std::span<const ops::OpDef> ops) {
  Rows rows = {{"GROUP", "OP", "INPUTS -> OUTPUTS"}};
  for (const ops::OpDef& op : ops) {
    rows.push_back({op.group, op.name, Names(op.inputs) + " -> " + Names(op.outputs)});
  }
  return Table(rows);
}

std::string OpDetails(const ops::OpDef& op) {
  std::string text = absl::StrFormat(
      "%s%s\n%s\n%s", op.name,
      op.plugin_version.empty() ? "" : " (plugin, version " + op.plugin_version + ")", Wrapped(op.doc, "  "),
      Table({{"inputs", Ports(op.inputs)}, {"outputs", Ports(op.outputs)}}, "  "));
  for (const auto& row : ParamRows(op)) {
    absl::StrAppendFormat(&text, "\n  %s = %s (%s)\n%s", row[0], row[2], row[1], Wrapped(row[3], "      "));
  }
  return text;
}

std::string OpsAsMarkdown() {
  std::vector<std::pair<std::string, std::vector<const ops::OpDef*>>> groups;
  for (const ops::OpDef& op : ops::AllOps()) {
    std::string title = op.group;
    title[0] = absl::ascii_toupper(title[0]);
    if (groups.empty() || groups.back().first != title) groups.push_back({title, {}});
    groups.back().second.push_back(&op);
  }
  std::string index = "\n| Group | Ops |\n| --- | --- |\n";
  std::string entries;
  for (const auto& [title, members] : groups) {
    std::vector<std::string> links;
    entries += "\n## " + title + "\n";
    for (const ops::OpDef* op : members) {
      links.push_back(absl::StrFormat("[%1$s](#%1$s)", op->name));
      entries += OpAsMarkdown(*op);
    }
    absl::StrAppendFormat(&index, "| %s | %s |\n", title, absl::StrJoin(links, ", "));
  }
  return kPreamble + index + entries;
}

}  // namespace tilewire::cli
