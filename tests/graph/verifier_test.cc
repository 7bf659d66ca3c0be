#include "graph/verifier.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/base/limits.h"
#include "gmock/gmock.h"
#include "tests/graph/graph_text.h"

namespace tilewire::graph {

void ExpectOnlyFault(const BadGraph& bad, const VerifyOptions& options) {
  const absl::Status status = VerifyText(bad.text, options).status();
  const std::string message(status.message());
  SCOPED_TRACE(bad.text.substr(0, 400) + "\ngives: " + message.substr(0, 1000));
  EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument);
  ASSERT_EQ(ReasonsOf(status), std::vector{bad.reason});
  EXPECT_EQ(FaultsOf(status)[0].line, bad.line);
  EXPECT_NE(FaultsOf(status)[0].fix, "");
  EXPECT_THAT(message, ::testing::HasSubstr(bad.says));
}

namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

void ExpectOnlyFaults(const std::vector<BadGraph>& table) {
  for (const BadGraph& bad : table) ExpectOnlyFault(bad);
}

std::string Not(const std::string& from, const std::string& to) {
  return "op: not, inputs: [" + from + "], outputs: [" + to + "]";
}

TEST(VerifierTest, RefusesBadWiring) {
  const std::string one_node = "nodes: [{" + Not("in", "out") + "}]\n";
  const std::string head = "inputs: [{name: in, format: u8}]\n" + one_node;
  ExpectOnlyFaults({
      {WithNodes({Not("in", "out"), Not("in", "out")}), "MULTIPLE_WRITERS", 4, "(op 'not', line 3)"},
      {WithNodes({Not("in", "in"), Not("in", "out")}), "MULTIPLE_WRITERS", 3, "the graph's input"},
      {WithNodes({"op: sobel_3x3, inputs: [in], outputs: [out, out]"}), "MULTIPLE_WRITERS", 3,
       "of this node"},
      {WithNodes({Not("in", "blurred"), Not("blured", "out")}), "UNDEFINED_VALUE", 4,
       "did you mean 'blurred'?"},
      {WithNodes({Not("inn", "out")}), "UNDEFINED_VALUE", 3, "did you mean 'in'?"},
      {WithNodes({Not("in", "result")}), "UNDEFINED_VALUE", 4, "'out', which nothing writes"},
      {WithNodes({"op: and, inputs: [in, c], outputs: [a]", Not("b", "c"), Not("a", "b"), Not("c", "out")}),
       "CYCLE", 3, "'a' -> 'b' -> 'c' -> 'a'"},
      {WithNodes({"op: and, inputs: [in, out], outputs: [out]"}), "CYCLE", 3, "'out' -> 'out'"},
      {WithNodes({"name: n, " + Not("in", "a"), "name: n, " + Not("a", "out")}), "DUPLICATE_NAME", 4,
       "line 3"},
      {WithNodes({"name: out, " + Not("in", "a"), Not("a", "out")}), "DUPLICATE_NAME", 4, "first output's"},
      {WithNode("op: not", "format: u8}, {name: in, format: rgb"), "DUPLICATE_NAME", 1, "earlier input"},
      {WithNode("op: not", "format: u8}, {name: spare, format: u8"), "UNUSED_INPUT", 1, "input 'spare'"},
      {head, "NO_OUTPUTS", 0, "under `outputs`"},
      {head + "outputs:\n- out\n- out", "DUPLICATE_OUTPUT", 5, "'out' again"},
      {head + "outputs: [out, in]", "OUTPUT_IS_INPUT", 3, "add a `copy` node"},
      {WithNode("op: not, name: \"a\\nb\""), "INVALID_NAME", 3, "'a\\x0ab'"},
      {WithNode("op: not, name: caf\xe9"), "INVALID_NAME", 3, "UTF-8"},
      {WithNode("op: not, worker: " + std::string(257, 'w')), "INVALID_NAME", 3, "at most 256 bytes"},
      {"inputs: [{format: u8}]\n" + one_node + "outputs: [out]", "INVALID_NAME", 1, "an input's `name`"},
  });
}

TEST(VerifierTest, InfersInputsOfEveryType) {
  const std::pair<const char*, const char*> table[] = {
      {"type: scalar, format: float32", "f32 scalar"},
      {"type: tensor, format: s16, shape: [3, 256]", "3x256 s16 tensor"},
      {"type: Tensor, format: u8, shape: 9", "9 u8 tensor"},
      {"type: keypoints", "up to 10000 keypoints"},
      {"type: pyramid, format: u8, levels: 3, scale: orb, width: 8, height: 6",
       "8x6 u8 pyramid of 3 orb-scale levels"}};
  for (const auto& [keys, described] : table) {
    const VerifiedGraph graph = VerifyText(WithNode("op: copy", keys)).value();
    EXPECT_EQ(ToString(graph.values[graph.outputs[0]].spec), described);
    EXPECT_EQ(Verify(ToGraph(graph)).value().values[0].spec, graph.values[0].spec);
  }
}

TEST(VerifierTest, RefusesBadTypedInputsAndTheNamesOfSteps) {
  const auto copied = [](const std::string& keys) { return WithNode("op: copy", keys); };
  ExpectOnlyFaults({
      {copied("type: scalar, format: rgb"), "UNKNOWN_FORMAT", 1, "got 'rgb'"},
      {copied("type: scalar, format: u8, levels: 2"), "UNKNOWN_KEY", 1, "keys of type scalar"},
      {copied("type: keypoints, format: u8"), "UNKNOWN_KEY", 1, "got 'format'"},
      {copied("type: keypoints, capacity: 500001"), "INVALID_SIZE", 1, "from 1 to 500000"},
      {copied("type: tensor, format: u8"), "INVALID_SIZE", 1, "`shape`"},
      {copied("type: tensor, format: u8, shape: [-2, -2]"), "INVALID_SIZE", 1, "positive"},
      {copied("type: tensor, format: u8, shape: [65536, 65536]"), "INVALID_SIZE", 1, "268435456 elements"},
      {copied("type: tensor, format: u8, shape: [2, 1.5]"), "WRONG_TYPE", 1, "an integer"},
      {copied("type: pyramid, format: u8"), "INVALID_SIZE", 1, "`levels` from 1 to 16"},
      {copied("type: pyramid, format: u8, levels: 2, scale: halve"), "UNKNOWN_CHOICE", 1, "half"},
      {copied("type: pyramid, format: u8, levels: 2, width: 8, height: 30000"), "INVALID_SIZE", 1,
       "all levels"},
      {WithNode("op: not", "type: scalar, format: u8"), "WRONG_TYPE", 3, "got scalar from 'in'"},
      {WithNode("op: not, name: 'n::1'"), "INVALID_NAME", 3, "steps of larger ops"},
      {WithNodes({Not("in", "'v::2'"), Not("'v::2'", "out")}), "INVALID_NAME", 3, "'v::2'"},
      {WithNode("op: pack_pyramid"), "UNKNOWN_OP", 3, "'pack_pyramid'"},
  });
}

TEST(VerifierTest, RefusesBadInputsAndSettings) {
  const auto sized = [](const std::string& size) { return WithNode("op: copy", "format: nv12, " + size); };
  ExpectOnlyFaults({
      {WithNode("op: not", "format: rbg"), "UNKNOWN_FORMAT", 1, "did you mean 'rgb'?"},
      {WithNode("op: not", "constant: true"), "UNKNOWN_FORMAT", 1, "got nothing"},
      {WithNode("op: not", "type: tenser"), "UNKNOWN_TYPE", 1, "did you mean 'tensor'?"},
      {sized("width: 4"), "INVALID_SIZE", 1, "only a width"},
      {sized("width: 0, height: 0"), "INVALID_SIZE", 1, "got 0x0"},
      {sized("width: -2, height: 2"), "INVALID_SIZE", 1, "got -2x2"},
      {sized("width: 3, height: 2"), "INVALID_SIZE", 1, "even width and height"},
      {sized("width: 4294967298, height: 2"), "INVALID_SIZE", 1, "32767"},
      {sized("width: 1e30, height: 1e30"), "INVALID_SIZE", 1, "32767"},
      {sized("width: 32766, height: 32766"), "INVALID_SIZE", 1, "268435456 pixels"},
      {WithNode("op: not") + "border: mirror", "UNKNOWN_BORDER", 5, "replicate, constant or undefined"},
      {WithNode("op: not, border: constnt"), "UNKNOWN_BORDER", 3, "did you mean 'constant'?"},
      {WithNode("op: not, border_value: 3000000000"), "INVALID_BORDER_VALUE", 3, "32-bit"},
      {WithNode("op: not, target: gpu"), "UNKNOWN_TARGET", 3, "cpu, cuda, dsp or fpga"},
      {WithNode("op: not, target: GPU"), "UNKNOWN_TARGET", 3, "did you mean 'cuda'?"},
  });
}

TEST(VerifierTest, RefusesNodesThatDoNotFitTheirOp) {
  ExpectOnlyFaults({
      {WithNode("op: gausian_3x3"), "UNKNOWN_OP", 3, "did you mean 'gaussian_3x3'?"},
      {WithNode("name: n"), "UNKNOWN_OP", 3, "got nothing"},
      {WithNode("op: add"), "WRONG_INPUT_COUNT", 3, "2 inputs (a, b) for add, got 1"},
      {WithNodes({Not("in", "out, more")}), "WRONG_OUTPUT_COUNT", 3, "got 2"},
      {WithNodes({Not("in", "_"), Not("in", "out")}), "WRONG_OUTPUT_COUNT", 3, "node '#1'"},
      {WithNode("op: not", "format: rgb"), "WRONG_FORMAT", 3, "expected u8, got rgb from 'in'"},
      {WithNode("op: not", "format: s16"), "WRONG_FORMAT", 3, "convertdepth"},
      {WithNode("op: color_convert", "format: rgb, width: 3, height: 3"), "UNSUITABLE_PARAMETER", 3, "3x3"},
      {WithNode("op: channel_extract", "format: rgb"), "UNSUITABLE_PARAMETER", 3, "'channel'"},
      {WithNodes({"op: add, inputs: [in, b], outputs: [out]"},
                 "format: u8, width: 4, height: 4}, {name: b, format: u8, width: 5, height: 4"),
       "UNSUITABLE_INPUT", 3, "5x4"},
  });
}

TEST(VerifierTest, RefusesBadParameters) {
  const auto with = [](const std::string& op, const std::string& params) {
    return WithNode("op: " + op + ", params: {" + params + "}");
  };
  ExpectOnlyFaults({
      {with("add_scalar", ""), "MISSING_PARAMETER", 3, "an integer from -32768 to 32767"},
      {with("add_scalar", "valu: 3"), "UNKNOWN_PARAMETER", 3, "did you mean 'value'?"},
      {with("not", "value: 3"), "UNKNOWN_PARAMETER", 3, "no parameters for not"},
      {with("add_scalar", "value: 3.5"), "WRONG_PARAMETER_TYPE", 3, "got 3.5"},
      {with("add_scalar", "value: 3px"), "WRONG_PARAMETER_TYPE", 3, "got '3px'"},
      {with("add_scalar", "value: true"), "WRONG_PARAMETER_TYPE", 3, "got true"},
      {with("add_scalar", "value: null"), "WRONG_PARAMETER_TYPE", 3, "got nothing"},
      {with("add_scalar", "value: {a: 1}"), "WRONG_PARAMETER_TYPE", 3, "got a mapping"},
      {with("add_scalar", "value: 32768"), "PARAMETER_OUT_OF_RANGE", 3, "got 32768"},
      {with("add_scalar", "value: 1e300"), "PARAMETER_OUT_OF_RANGE", 3, "got 1e+300"},
      {with("multiply_scalar", "value: 1e300"), "PARAMETER_OUT_OF_RANGE", 3, "65536"},
      {with("multiply_scalar", "value: NaN"), "WRONG_PARAMETER_TYPE", 3, "finite"},
      {with("multiply_scalar", "value: '0,5'"), "WRONG_PARAMETER_TYPE", 3, "such as 0.5"},
      {with("multiply_scalar", "value: 1e-12"), "UNSUITABLE_PARAMETER", 3, "'value'"},
      {with("subtract_scalar", "value: 1, reverse: 2"), "WRONG_PARAMETER_TYPE", 3, "true or false"},
      {with("threshold", "type: rang"), "UNKNOWN_CHOICE", 3, "did you mean 'range'?"},
      {with("threshold", "true_value: 1, trueValue: 2"), "DUPLICATE_KEY", 3, "two spellings"},
      {with("table_lookup", "table: []"), "WRONG_PARAMETER_TYPE", 3, "an empty list"},
      {with("table_lookup", "table: [256]"), "UNSUITABLE_PARAMETER", 3, "'table'"},
      {with("custom_convolution", "coefficients: [1, 2, 1]"), "WRONG_PARAMETER_TYPE", 3, "[[1, 2, 1]"},
      {with("custom_convolution", "coefficients: [[1], [1, 2]]"), "WRONG_PARAMETER_TYPE", 3, "2 in row 2"},
      {with("custom_convolution", "coefficients: [[1, 2]]"), "UNSUITABLE_PARAMETER", 3, "odd"},
      {with("custom_convolution", "coefficients: [[1]], scale: 9"), "UNSUITABLE_PARAMETER", 3, "'scale'"},
      {with("non_linear_filter", "mask: [[0]]"), "UNSUITABLE_PARAMETER", 3, "'mask'"},
      {with("non_linear_filter", "origin: [3, 0]"), "UNSUITABLE_PARAMETER", 3, "'origin'"},
      {with("non_linear_filter", "origin: [1]"), "UNSUITABLE_PARAMETER", 3, "'origin'"},
      {WithNode("op: threshold, tunable: [type]"), "NOT_TUNABLE", 3, "got 'type'"},
      {WithNode("op: threshold, tunable: [uper]"), "NOT_TUNABLE", 3, "did you mean 'upper'?"},
  });
}

TEST(VerifierTest, ChecksTheSizesThatTheCallerGives) {
  const std::string unsized = WithNode("op: not");
  ExpectOnlyFault({unsized, "MISSING_SIZE", 1, "input 'in'"}, {.require_sizes = true});
  ExpectOnlyFault({unsized, "INVALID_SIZE", 1, "0x4"}, {.sizes = {{"in", {0, 4}}}, .require_sizes = true});
  ExpectOnlyFault({unsized, "UNKNOWN_INPUT", 0, "did you mean 'in'?"}, {.sizes = {{"inn", {4, 4}}}});
  ExpectOnlyFault({WithNode("op: not", "format: u8, width: 8, height: 4"), "WRONG_SIZE", 1, "got 4x4"},
                  {.sizes = {{"in", {4, 4}}}});
}

TEST(VerifierTest, ReportsEveryFaultInLineOrderWithAllItsParts) {
  const std::string text =
      WithNodes({"op: sobel_3x3, inputs: [in], outputs: [gx], params: {size: 3}",
                 "name: blur, op: box_3x3, inputs: [gx], outputs: [a]", "op: nope, inputs: [a], outputs: [b]",
                 "op: phase, inputs: [b, c], outputs: [out]"});
  const absl::Status status = VerifyText(text, {.file = "g.yaml"}).status();
  ASSERT_THAT(ReasonsOf(status),
              ElementsAre("UNKNOWN_PARAMETER", "WRONG_FORMAT", "UNKNOWN_OP", "UNDEFINED_VALUE"));
  const Fault fault = FaultsOf(status)[1];
  EXPECT_EQ(fault.node, "blur");
  EXPECT_EQ(fault.port, ops::FindOp("box_3x3")->inputs[0].name);
  EXPECT_EQ(fault.expected, "u8");
  EXPECT_EQ(fault.got, "s16 from 'gx'");
  EXPECT_EQ(fault.fix, "put a convertdepth node before it");
  EXPECT_THAT(std::string(status.message()), HasSubstr("\ng.yaml:4: " + fault.message + "\ng.yaml:5: "));
}

TEST(VerifierTest, OrdersNodesAndInfersValues) {
  const absl::StatusOr<VerifiedGraph> graph =
      VerifyText(WithNodes({"op: Sobel3x3, inputs: [ú v], outputs: [_, out], border: Replicate, target: CPU",
                            "op: channel_extract, inputs: [in], outputs: [ú v], params: {channel: U}",
                            Not("ú v", "dead")},
                           "format: I420") +
                     "border: constant\nborderValue: 9",
                 {.sizes = {{"in", {8, 6}}}});
  ASSERT_TRUE(graph.ok()) << graph.status();
  ASSERT_EQ(graph->nodes.size(), 3);
  EXPECT_EQ(graph->nodes[0].name, "ú v");
  EXPECT_EQ(graph->nodes[0].border_value, 9);
  const VerifiedNode& sobel = graph->nodes[1];
  EXPECT_EQ(sobel.name, "out");
  EXPECT_EQ(sobel.target, "cpu");
  EXPECT_FALSE(sobel.constant_border);
  EXPECT_THAT(sobel.outputs, ElementsAre(kNone, graph->outputs[0]));
  EXPECT_EQ(ToString(graph->values[graph->outputs[0]].spec), "4x3 s16");
  EXPECT_EQ(graph->values[graph->outputs[0]].producer, 1);
}

TEST(VerifierTest, ReadsParametersAsTheirTypes) {
  const auto param = [](const std::string& keys, const char* name, const char* input = "format: u8") {
    const absl::StatusOr<VerifiedGraph> graph = VerifyText(WithNode(keys, input));
    EXPECT_TRUE(graph.ok()) << graph.status();
    return graph.ok() ? graph->nodes[0].params.at(name) : ops::ParamValue();
  };
  for (const std::string sixteen : {"16", "16.0", "'16'", "\" 16 \"", "+16", "016", "1.6e1", "0x10"}) {
    EXPECT_EQ(param("op: threshold, params: {value: " + sixteen + "}", "value"),
              ops::ParamValue(int64_t{16}));
  }
  for (const std::string yes : {"true", "'true'", "True", "yes", "ON"}) {
    EXPECT_EQ(param("op: subtract_scalar, params: {value: 1, reverse: " + yes + "}", "reverse"),
              ops::ParamValue(true));
  }
  EXPECT_EQ(param("op: multiply_scalar, params: {value: '0.7'}", "value"), ops::ParamValue(double{0.7F}));
  EXPECT_EQ(param("op: color_convert, params: {outputFormat: YUY2}", "output_format", "format: RGB"),
            ops::ParamValue("yuyv"));
}

TEST(TuneTest, ChangesOnlyListedParametersAndOnlyToValidValues) {
  VerifiedGraph graph =
      VerifyText(WithNode("op: multiply_scalar, params: {value: 2}, tunable: value")).value();
  EXPECT_TRUE(Tune(graph, "out", "Value", {"0.25"}).ok());
  EXPECT_THAT(ReasonsOf(Tune(graph, "ot", "value", {1.0})), ElementsAre("UNKNOWN_NODE"));
  EXPECT_THAT(ReasonsOf(Tune(graph, "out", "overflow", {"wrap"})), ElementsAre("NOT_TUNABLE"));
  EXPECT_THAT(ReasonsOf(Tune(graph, "out", "value", {1e6})), ElementsAre("PARAMETER_OUT_OF_RANGE"));
  EXPECT_THAT(ReasonsOf(Tune(graph, "out", "value", {std::nan("")})), ElementsAre("WRONG_PARAMETER_TYPE"));
  EXPECT_THAT(ReasonsOf(Tune(graph, "out", "value", {1e-12})), ElementsAre("UNSUITABLE_PARAMETER"));
  EXPECT_EQ(graph.nodes[0].params.at("value"), ops::ParamValue(0.25));
}

// Listed from the last node to the first, which is the worst order for a search.
Graph Chain(int nodes) {
  Graph graph = {.inputs = {{.name = "v0", .format = "u8"}}, .outputs = {absl::StrCat("v", nodes)}};
  for (int i = nodes; i > 0; --i)
    graph.nodes.push_back({"not", {absl::StrCat("v", i - 1)}, {absl::StrCat("v", i)}});
  return graph;
}

TEST(LargeGraphTest, TakesTheLongestChainAndNoLonger) {
  const absl::StatusOr<VerifiedGraph> graph = Verify(Chain(kMaxGraphNodes));
  ASSERT_TRUE(graph.ok()) << graph.status();
  EXPECT_EQ(graph->nodes.front().name, "v1");
  EXPECT_EQ(graph->nodes.back().name, "v10000");
  EXPECT_THAT(std::string(Verify(Chain(kMaxGraphNodes + 1)).status().message()),
              HasSubstr("at most 10000 nodes"));
}

TEST(LargeGraphTest, ShortensALongCycle) {
  Graph graph = Chain(kMaxGraphNodes);
  graph.nodes.back() = {"and", {"v0", "v10000"}, {"v1"}};
  const absl::Status status = Verify(graph).status();
  EXPECT_THAT(ReasonsOf(status), ElementsAre("CYCLE"));
  EXPECT_THAT(std::string(status.message()), HasSubstr("'v11' -> (9988 more) -> 'v10000'"));
}

TEST(LargeGraphTest, ListsFaultsInEveryNodeUpToTheLimit) {
  Graph graph = Chain(kMaxGraphNodes);
  for (Node& node : graph.nodes) {
    node.op = "nott";
    node.inputs.push_back(node.inputs[0] + "x");
  }
  EXPECT_EQ(FaultsOf(Verify(graph).status()).size(), 2 * kMaxGraphNodes);
  for (Node& node : graph.nodes) node.inputs.insert(node.inputs.end(), {"a", "b", "c", "d"});
  EXPECT_THAT(FaultsOf(Verify(graph).status()).back().message, HasSubstr("10000 more faults"));
}

}  // namespace
}  // namespace tilewire::graph
