#include "graph/reader.h"

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/base/limits.h"
#include "gmock/gmock.h"
#include "graph/profile_reader.h"
#include "graph/wire/graph_proto.h"
#include "tests/graph/graph_text.h"

namespace tilewire::graph {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr char kYaml[] = R"(name: é😀  # It's a "comment" [
border_value: 7
inputs:
  - name: no
    format: yuv4
    width: 4
    height: 2
nodes:
  - {op: channel_extract, inputs: [no], outputs: [y], params: {channel: y}}
  - op: threshold
    inputs: [y]
    outputs: [on]
    params: {value: 10}
    tunable: [value]
outputs: [on]
)";

constexpr char kJson[] = R"({
  "name": "\u00e9\ud83d\ude00",
  "borderValue": "7",
  "border": null,
  "inputs": [{"name":"no","format":"yuv4","width":4.0,"height":"2","constant":false}],
  "nodes": [
    {"op": "channel_extract", "inputs": ["no"], "outputs": ["y"], "params": {"channel": "y"}, "tunable": null},
    {"op": "threshold", "inputs": ["y"], "outputs": ["on"], "params": {"value": 1e1}, "tunable": ["value"]}
  ],
  "outputs": ["on"]
})";

std::string IdOf(const std::string& text) {
  const absl::StatusOr<Graph> graph = ParseGraph(text);
  return graph.ok() ? GraphId(*graph) : std::string(graph.status().message());
}

std::string Replaced(const char* text, const char* from, const char* to) {
  return absl::StrReplaceAll(text, {{from, to}});
}

// `kYaml` in UTF-16 or UTF-32, given its first line so.
template <typename Unit>
std::string Wide(const Unit* first_line, std::endian order) {
  const std::string ascii = std::string(kYaml).substr(sizeof("name: é😀") - 1);
  std::basic_string<Unit> units = first_line;
  units.append(ascii.begin(), ascii.end());
  std::string bytes;
  for (const Unit unit : units) {
    for (size_t i = 0; i < sizeof unit; ++i) {
      bytes += static_cast<char>(unit >> 8 * (order == std::endian::big ? sizeof unit - 1 - i : i));
    }
  }
  return bytes;
}

std::string Repeated(const std::string& text, int count) {
  std::string result;
  for (int i = 0; i < count; ++i) result += text;
  return result;
}

TEST(ReaderTest, KeepsWordsAsTextAndNotesLines) {
  const Graph graph = ParseGraph(kYaml).value();
  EXPECT_EQ(graph.name, "é😀");
  EXPECT_EQ(graph.border_value, 7);
  EXPECT_EQ(graph.inputs[0].name, "no");
  EXPECT_EQ(graph.inputs[0].height, 2);
  EXPECT_EQ(std::get<std::string>(graph.nodes[0].params.at("channel").value), "y");
  EXPECT_EQ(std::get<double>(graph.nodes[1].params.at("value").value), 10);
  EXPECT_EQ(graph.nodes[1].line, 10);
  EXPECT_EQ(graph.nodes[1].params.at("value").line, 13);
  EXPECT_THAT(graph.outputs, ElementsAre("on"));
}

TEST(ReaderTest, ReadsTheSameGraphHoweverItWasSaved) {
  const std::vector<std::string> texts = {
      kJson,
      Replaced(kJson, "  ", "\t"),
      Replaced(kJson, ": ", "\t:\t"),
      Replaced(kJson, "\n", ""),
      Replaced(kJson, "\n", "\r\n"),
      absl::StrCat("\xef\xbb\xbf", kJson),
      absl::StrCat("\xef\xbb\xbf", kYaml),
      Replaced(kYaml, "\n", "\r\n"),
      Replaced(kYaml, "\n", "\r"),
      Replaced(kYaml, "\n", " \t\n\t\n"),
      Replaced(kYaml, ": ", ":\t"),
      Replaced(kYaml, " ", "\xc2\xa0"),
      Replaced(kYaml, "comment", "caf\xe9"),
      Replaced(kYaml, "[on]", "on"),
      Replaced(kYaml, "op: threshold", "<<: [{op: threshold, inputs: [x]}, {op: not}]"),
      absl::StrReplaceAll(kYaml, {{"outputs: [y]", "outputs: &luma [y]"}, {"inputs: [y]", "inputs: *luma"}}),
      absl::StrCat("%YAML 1.2\n---\n", kYaml, "...\n"),
      absl::StrCat("---\n---\n", kYaml, "---\n"),
      Wide(u"\ufeffname: é😀", std::endian::little),
      Wide(u"\ufeffname: é😀", std::endian::big),
      Wide(u"name: é😀", std::endian::little),
      Wide(u"name: é😀", std::endian::big),
      Wide(U"\ufeffname: é😀", std::endian::little),
      Wide(U"\ufeffname: é😀", std::endian::big),
      Wide(U"name: é😀", std::endian::little),
      Wide(U"name: é😀", std::endian::big),
  };
  for (const std::string& text : texts) EXPECT_EQ(IdOf(text), IdOf(kYaml)) << text;
}

TEST(ReaderTest, AQuoteInsideUnquotedTextIsALetter) {
  for (const char* name : {"it's", "rock, 'n roll", "summer - '59", "why? \"so", "a:'b", "x[1], 'y"}) {
    EXPECT_EQ(ParseGraph(Replaced(kYaml, "é😀", name)).value_or(Graph()).name, name);
  }
}

TEST(ReaderTest, NamesOneFaultForOneMistake) {
  const std::vector<BadGraph> table = {
      {Replaced(kYaml, "    outputs", "    ouputs"), "UNKNOWN_KEY", 12, "node 'on' key 'ouputs'"},
      {Replaced(kYaml, "nodes", "node"), "UNKNOWN_KEY", 8, "did you mean 'nodes'?"},
      {Replaced(kYaml, "format", "fromat"), "UNKNOWN_KEY", 5, "input 'no'"},
      {absl::StrCat(kYaml, "version: 2"), "UNKNOWN_KEY", 16, "remove it"},
      {absl::StrCat(kYaml, "name: again"), "DUPLICATE_KEY", 16, "on line 1"},
      {absl::StrCat(kYaml, "borderValue: 1"), "DUPLICATE_KEY", 16, "on line 2"},
      {Replaced(kYaml, "value: 10", "value: 10, value: 20"), "DUPLICATE_KEY", 13, "'value'"},
      {Replaced(kYaml, "value: 10", "value:10"), "UNKNOWN_PARAMETER", 13, "put a space after the colon"},
      {Replaced(kYaml, "width: 4", "width: 4.5"), "WRONG_TYPE", 6, "expected an integer, got 4.5"},
      {Replaced(kYaml, "{value: 10}", "[10]"), "WRONG_TYPE", 13, "a mapping"},
      {Replaced(kYaml, "op: threshold", "op: [threshold]"), "WRONG_TYPE", 10, "expected text"},
      {Replaced(kYaml, "    outputs: [on]", "    outputs: {a: on}"), "WRONG_TYPE", 12, "a list of names"},
      {Replaced(kYaml, "inputs: [y]", "inputs: [~]"), "WRONG_TYPE", 11, "got nothing"},
      {"inputs: [in]\nnodes: [{op: not, inputs: in, outputs: a}]\noutputs: a", "WRONG_TYPE", 1,
       "{name: photo"},
      {"[1, 2]", "WRONG_TYPE", 1, "`inputs`, `nodes` and `outputs`"},
      {"", "SYNTAX_ERROR", 0, "an empty file"},
      {"# Nothing yet.\n", "SYNTAX_ERROR", 0, "an empty file"},
      {absl::StrCat("```yaml\n", kYaml, "```\n"), "SYNTAX_ERROR", 1, "Markdown fence"},
      {Replaced(kJson, "null,", "null, // The default."), "SYNTAX_ERROR", 4, "start a comment with #"},
      {",", "SYNTAX_ERROR", 1, "stray"},
      {absl::StrCat(kYaml, "---\n", kYaml), "SYNTAX_ERROR", 17, "a second document"},
      {Replaced(kYaml, "    width", "\twidth"), "SYNTAX_ERROR", 6, "indent YAML with spaces"},
      {Replaced(kYaml, "inputs: [y]", "inputs: 'y"), "SYNTAX_ERROR", 11, "never closed"},
      {Replaced(kYaml, "inputs: [y]", "inputs: *y"), "SYNTAX_ERROR", 11, "anchor"},
      {"nodes: &a [*a]", "SYNTAX_ERROR", 1, "inside its own anchor"},
      {"\x89PNG\r\n\x1a\n", "SYNTAX_ERROR", 2, "binary data"},
  };
  for (const BadGraph& bad : table) ExpectOnlyFault(bad);
}

TEST(ReaderTest, ReportsTheVerifiersFaultsBesideItsOwn) {
  const std::string text =
      absl::StrReplaceAll(kYaml, {{"border_value", "border_valu"}, {"threshold", "treshold"}});
  EXPECT_THAT(ReasonsOf(ParseGraph(text).status()), ElementsAre("UNKNOWN_KEY", "UNKNOWN_OP"));
}

TEST(ReaderTest, RefusesEveryTruncationOfJson) {
  const std::string json = kJson;
  for (size_t size = 0; size < json.size(); ++size) {
    EXPECT_EQ(ParseGraph(json.substr(0, size)).status().code(), absl::StatusCode::kInvalidArgument) << size;
  }
}

TEST(ReaderTest, NamesTheLimitThatATextIsPast) {
  std::string bomb = "a0: &a0 []\n";
  std::string tower = bomb;
  for (int i = 1; i < 70; ++i) {
    absl::StrAppend(&bomb, "a", i, ": &a", i, " [", Repeated(absl::StrCat("*a", i - 1, ","), 10), "]\n");
    absl::StrAppend(&tower, "a", i, ": &a", i, " [*a", i - 1, "]\n");
  }
  ExpectOnlyFault({bomb, "LIMIT_EXCEEDED", 8, "4 MiB"});
  ExpectOnlyFault({std::string(kMaxGraphTextBytes + 1, '#'), "LIMIT_EXCEEDED", 0, "4 MiB"});
  ExpectOnlyFault({tower, "LIMIT_EXCEEDED", 64, "64 levels"});
  ExpectOnlyFault({std::string(kMaxGraphTextBytes, '['), "LIMIT_EXCEEDED", 1, "64 levels"});
  ExpectOnlyFault({Repeated("- ", 100'000), "LIMIT_EXCEEDED", 1, "64 levels"});
  ExpectOnlyFault({"nodes:\n" + Repeated("- op: not\n", 10'001), "LIMIT_EXCEEDED", 10'002, "10000 nodes"});
}

TEST(ProfileReaderTest, CallsAProfileAProfileWhenItIsPastALimit) {
  const auto complaint = [](const std::string& text) {
    return std::string(ParseProfile(text, "big.yaml", "dsp", {}).status().message());
  };
  EXPECT_THAT(complaint(std::string(kMaxGraphTextBytes + 1, '#')), HasSubstr("make the profile smaller"));
  EXPECT_THAT(complaint(std::string(kMaxGraphNesting + 1, '[')), HasSubstr("big.yaml:1: profile: "));
}

TEST(ReaderTest, SaysWhyAPathIsNoGraphFile) {
  for (const auto& [path, says] :
       {std::pair{"absent.yaml", "No such file"}, {"examples", "Is a directory"}, {"/dev/zero", "4 MiB"}}) {
    const absl::Status status = ReadGraphFile(path).status();
    EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument);
    EXPECT_THAT(std::string(status.message()), ::testing::AllOf(HasSubstr(path), HasSubstr(says)));
  }
}

TEST(ReaderTest, EveryExampleVerifies) {
  int examples = 0;
  for (const auto& entry : std::filesystem::directory_iterator("examples")) {
    if (entry.path().extension() != ".yaml") continue;
    EXPECT_EQ(Verify(ReadGraphFile(entry.path()).value()).status(), absl::OkStatus()) << entry.path();
    ++examples;
  }
  EXPECT_GE(examples, 5);
}

TEST(ReaderTest, ReadsOneLiteral) {
  EXPECT_EQ(std::get<double>(ParseLiteral("-20")->value), -20);
  EXPECT_EQ(std::get<std::string>(ParseLiteral("y")->value), "y");
  const Literal row = std::get<std::vector<Literal>>(ParseLiteral("[[1, 2, 1]]")->value).at(0);
  EXPECT_EQ(std::get<std::vector<Literal>>(row.value).size(), 3);
  EXPECT_EQ(row.line, 0);
  EXPECT_THAT(ReasonsOf(ParseLiteral("[1, 2").status()), ElementsAre("SYNTAX_ERROR"));
}

}  // namespace
}  // namespace tilewire::graph
