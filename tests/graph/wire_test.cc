#include <set>

#include "absl/strings/match.h"
#include "core/base/crypto.h"
#include "core/base/limits.h"
#include "gmock/gmock.h"
#include "google/protobuf/util/json_util.h"
#include "graph/wire/graph_proto.h"
#include "graph/wire/op_proto.h"
#include "tests/graph/graph_text.h"
#include "tests/testing/random_graph.h"
#include "tests/testing/random_image.h"
#include "tests/testing/reference.h"

namespace tilewire::graph {
namespace {

using ::testing::ElementsAre;

constexpr char kEveryField[] = R"(
name: all
border: constant
border_value: -3
inputs: [{name: in, type: image, format: u8, width: 4, height: 2, constant: true}]
nodes:
  - {name: n, op: subtract_scalar, inputs: [in], outputs: [out], params: {value: 2, reverse: true, overflow: wrap},
     target: cpu, worker: w, border: replicate, border_value: 0, tunable: [value]}
outputs: [out])";

std::string JsonOf(const Graph& graph) {
  std::string json;
  EXPECT_TRUE(google::protobuf::util::MessageToJsonString(ToProto(graph), &json).ok());
  return json;
}

std::vector<Graph> SampleGraphs() {
  std::vector<Graph> graphs = {ParseGraph(kEveryField).value()};
  for (uint32_t seed = 0; seed < 100; ++seed)
    graphs.push_back(test::RandomGraph(seed, {.width = 6, .height = 4}));
  return graphs;
}

TEST(GraphProtoTest, RoundTripsThroughTheProtoAndItsJson) {
  for (const Graph& graph : SampleGraphs()) {
    EXPECT_EQ(GraphId(FromProto(ToProto(graph)).value()), GraphId(graph)) << JsonOf(graph);
    EXPECT_EQ(GraphId(ParseGraph(JsonOf(graph)).value()), GraphId(graph)) << JsonOf(graph);
  }
}

TEST(GraphProtoTest, CanonicalSpellingIsStableAndComputesTheSame) {
  for (const Graph& graph : SampleGraphs()) {
    SCOPED_TRACE(JsonOf(graph));
    const VerifiedGraph first = Verify(graph, {.require_sizes = true}).value();
    const VerifiedGraph second = Verify(ToGraph(first)).value();
    EXPECT_EQ(GraphId(ToGraph(second)), GraphId(ToGraph(first)));
    const std::vector<Image> inputs = test::RandomInputs(first, 1);
    EXPECT_TRUE(test::RunReference(first, inputs) == test::RunReference(second, inputs));
  }
}

TEST(GraphProtoTest, LeavesBadValuesBadForTheVerifier) {
  Graph graph = ParseGraph(kEveryField).value();
  graph.inputs[0].width = (int64_t{1} << 32) + 4;
  v1::Graph proto = ToProto(graph);
  (*proto.mutable_nodes(0)->mutable_params()->mutable_fields())["value"].mutable_struct_value();
  EXPECT_THAT(ReasonsOf(Verify(FromProto(proto).value()).status()),
              ElementsAre("INVALID_SIZE", "WRONG_PARAMETER_TYPE"));
}

TEST(GraphProtoTest, AppliesTheLimits) {
  v1::Graph wordy;
  wordy.set_name(std::string(kMaxGraphTextBytes + 1, 'x'));
  EXPECT_THAT(std::string(FromProto(wordy).status().message()), ::testing::HasSubstr("4 MiB"));

  v1::Graph crowded;
  for (int i = 0; i <= kMaxGraphNodes; ++i) crowded.add_nodes();
  EXPECT_THAT(std::string(FromProto(crowded).status().message()), ::testing::HasSubstr("10000 nodes"));

  google::protobuf::Value deep;
  google::protobuf::Value* inner = &deep;
  for (int i = 0; i < kMaxGraphNesting; ++i) inner = inner->mutable_list_value()->add_values();
  EXPECT_THAT(std::string(FromProto(deep).status().message()), ::testing::HasSubstr("64 levels"));
}

// Stored graphs are found by id, so what is hashed must never change.
TEST(GraphIdTest, HashesAFixedText) {
  EXPECT_EQ(GraphId(ParseGraph(WithNode("op: threshold, params: {value: 0.5}")).value()),
            Sha256Hex("input=20:name=2:informat=2:u8"
                      "node=65:op=9:thresholdinputs=4:2:inoutputs=5:3:outparams=13:5:valuen3:0.5"
                      "outputs=5:3:out"));
}

TEST(GraphIdTest, DependsOnEveryField) {
  const std::string text = kEveryField;
  std::set<std::string> ids = {GraphId(ParseGraph(text).value())};
  for (const std::string value :
       {"all",       "constant", "-3",     ": in",           "image",    "u8",   "4",   "height: 2",
        ": n",       "scalar",   "[in",    "outputs: [out",  "value: 2", "wrap", "cpu", "worker: w",
        "replicate", "0",        "[value", "\noutputs: [out"}) {
    std::string changed = text;
    changed.insert(text.find(value) + value.size(), "1");
    EXPECT_TRUE(ids.insert(GraphId(ParseGraph(changed).value())).second) << value;
  }
}

TEST(GraphIdTest, DependsOnColourTags) {
  const Graph graphs[] = {
      {.inputs = {{}}}, {.inputs = {{.color_matrix = "bt601"}}}, {.inputs = {{.color_range = "limited"}}}};
  EXPECT_NE(GraphId(graphs[0]), GraphId(graphs[1]));
  EXPECT_NE(GraphId(graphs[0]), GraphId(graphs[2]));
}

TEST(OpProtoTest, GivesPortsAndParameters) {
  const v1::OpInfo op = ToProto(*ops::FindOp("add_scalar"));
  EXPECT_THAT(op.inputs(0).formats(), ElementsAre("u8", "s16"));
  const v1::OpInfo::Param& value = op.params(0);
  EXPECT_EQ(value.type(), "int");
  EXPECT_TRUE(value.required() && value.tunable());
  EXPECT_EQ(value.min(), -32768);
  const v1::OpInfo::Param& format = op.params(1);
  EXPECT_EQ(format.default_value().string_value(), "s16");
  EXPECT_FALSE(format.required() || format.has_min());
}

TEST(ValueProtoTest, GivesWhatWasInferred) {
  const v1::ValueInfo value = ToProto(VerifyText(kEveryField).value().values[0]);
  EXPECT_EQ(value.name(), "in");
  EXPECT_EQ(value.image().format(), "u8");
  EXPECT_EQ(value.image().width(), 4);
  EXPECT_TRUE(value.constant());
}

TEST(RandomGraphTest, IsValidAtAnySizeAndReachesEveryOpAndFormat) {
  std::set<const ops::OpDef*> ops;
  std::set<Format> formats;
  for (int seed = 0; seed < 1200; ++seed) {
    const Graph graph = test::RandomGraph(
        seed, {.width = 1 + seed % 4, .height = 1 + seed % 3, .max_nodes = 1 + seed % 11, .every_op = true});
    const absl::StatusOr<VerifiedGraph> verified = Verify(graph, {.require_sizes = true});
    ASSERT_TRUE(verified.ok()) << seed << ": " << verified.status().message();
    EXPECT_LE(graph.nodes.size(), 1 + seed % 11);
    for (const VerifiedNode& node : verified->nodes) ops.insert(node.op);
    for (const VerifiedValue& value : verified->values) formats.insert(value.spec.format);
  }
  for (const ops::OpDef& op : ops::AllOps()) {
    EXPECT_EQ(ops.contains(&op), !test::IsTestedApart(op)) << op.name;
  }
  EXPECT_EQ(formats.size(), AllFormats().size());
}

TEST(RandomGraphTest, AtTheLargestSidesOnlySizesAreRefused) {
  for (const auto& [width, height] : {std::pair{32'766, 2}, {2, 32'766}, {32'767, 1}, {32'766, 32'766}}) {
    for (int seed = 0; seed < 200; ++seed) {
      const Graph graph = test::RandomGraph(seed, {.width = width, .height = height, .every_op = true});
      const absl::Status status = Verify(graph, {.require_sizes = true}).status();
      ASSERT_TRUE(status.ok() || absl::StrContains(status.message(), "invalid size"))
          << status << ", seed " << seed;
    }
  }
}

}  // namespace
}  // namespace tilewire::graph
