// The simulator gives the interpreter's bits, and the time that was predicted.
#include <gmock/gmock.h>

#include <vector>

#include "absl/strings/str_cat.h"
#include "graph/verifier.h"
#include "kernels/ir/formula.h"
#include "tests/kernels/dsp/dsp_harness.h"
#include "tests/testing/random.h"
#include "tests/testing/random_graph.h"
#include "tests/testing/random_image.h"

namespace tilewire::test {
namespace {

// Both shipped profiles, and each with a scratchpad so small that any test image takes many tiles.
const std::vector<std::shared_ptr<const device::Device>>& Devices() {
  static const auto& devices = *new std::vector{
      dsp::MakeDevice(DspProfile("vliw512")).value(), dsp::MakeDevice(DspProfile("vliw64")).value(),
      dsp::MakeDevice(DspProfile("vliw512", {{"scratchpad_kib", 4}})).value(),
      dsp::MakeDevice(DspProfile("vliw64", {{"scratchpad_kib", 1}})).value()};
  return devices;
}

// On the default profile it must fit.
testing::AssertionResult MatchesEverywhere(const ir::Pipeline& lowered, int band_steps) {
  const FusedKernel kernel = Optimize(lowered);
  std::vector<Image> inputs;
  for (const ImageSpec& spec : lowered.inputs)
    inputs.push_back(RandomImage(spec, band_steps + inputs.size()));
  for (size_t i = 0; i < Devices().size(); ++i) {
    const absl::Status mapped = Devices()[i]->Map(kernel).status();
    if (i > 0 && absl::IsResourceExhausted(mapped)) continue;
    ExactBackend backend(Devices()[i]);
    if (auto same = MatchesReference(lowered, kernel, backend, inputs, band_steps); !same)
      return same << " on device " << i;
  }
  return testing::AssertionSuccess();
}

graph::VerifiedGraph Alone(const graph::VerifiedGraph& whole, graph::VerifiedNode node) {
  graph::VerifiedGraph part;
  for (auto [ports, list] : {std::pair{&node.inputs, &part.inputs}, {&node.outputs, &part.outputs}}) {
    for (int& value : *ports) {
      if (value == graph::kNone) continue;
      part.values.push_back(
          {whole.values[value].name, whole.values[value].spec, ports == &node.inputs ? graph::kNone : 0});
      list->push_back(value = static_cast<int>(part.values.size()) - 1);
    }
  }
  part.nodes = {std::move(node)};
  return part;
}

// Two ops may work in floats though their images are integers. The conformance suite covers them.
bool HasFloats(const graph::VerifiedGraph& graph) {
  return std::ranges::any_of(graph.nodes,
                             [](const auto& node) {
                               return node.op->name == "undistort" || node.op->name == "dl_preprocess";
                             }) ||
         std::ranges::any_of(graph.values,
                             [](const auto& value) { return value.spec.format == Format::kF32; });
}

// As one kernel if it can be. Otherwise each of its integer nodes that has a body runs by itself.
testing::AssertionResult GraphMatches(const graph::VerifiedGraph& written, int band_steps) {
  const graph::VerifiedGraph graph = graph::Expand(written).value();
  if (graph::IsOneKernel(graph) && graph.nodes[0].op->body && !HasFloats(graph))
    return MatchesEverywhere(graph::Lower(graph), band_steps);
  for (const graph::VerifiedNode& node : graph.nodes) {
    const graph::VerifiedGraph part = Alone(graph, node);
    if (!node.op->body || HasFloats(part) || part.outputs.empty()) continue;
    if (auto same = MatchesEverywhere(graph::Lower(part), band_steps); !same)
      return same << " in " << node.op->name;
  }
  return testing::AssertionSuccess();
}

TEST(DspPixels, RandomGraphsGiveTheInterpretersBits) {
  for (uint32_t seed = 0; seed < Seeds(200); ++seed) {
    Random random(seed);
    const RandomGraphOptions options = {.width = random.Pick<int>({1, 2, 3, 8, 17, 34, 63, 64, 66, 132, 258}),
                                        .height = random.Pick<int>({1, 2, 3, 4, 9, 12, 17, 22}),
                                        .large_windows = seed % 4 == 0,
                                        .every_op = seed % 3 == 0};
    const auto graph = graph::Verify(RandomGraph(seed, options));
    ASSERT_TRUE(graph.ok()) << graph.status();
    ASSERT_TRUE(GraphMatches(*graph, random.Pick<int>({3, 8, 64}))) << "seed " << seed;
  }
}

TEST(DspPixels, ExamplesGiveTheInterpretersBitsAtAwkwardSizes) {
  for (const char* name : {"pseudo_canny", "sobel_edges", "prewitt_edges", "prewitt_window", "unsharp_mask",
                           "morphology", "motion_mask"}) {
    EXPECT_TRUE(GraphMatches(Example(name, 2, 2), 1)) << name;
    EXPECT_TRUE(GraphMatches(Example(name, 66, 18), 5)) << name;
    EXPECT_TRUE(GraphMatches(Example(name, 270, 14), 14)) << name;
  }
}

TEST(DspPixels, LargeWindowsScalesFoldsAndGathersWorkUnderBothBorders) {
  const std::string image = "[:, :] main(uint8 a[:, :]) { ";
  const auto over = [&](const char* window, const char* value) {
    return WindowNode(
        absl::StrCat("int32", image, "return for window w", window, " return array(", value, "); }"));
  };
  const std::string nodes[] = {
      "op: window_min, params: {width: 41, height: 19}",
      "op: local_variance, params: {radius: 5}",
      over("[1, 255] in a", "sum(w)"),
      over("[47, 2] in a", "sum(w)"),
      over("[7, 7] in a", "median(w)"),
      over("[6, 7] in a", "for p in w at(y, x) return sum(p * ((x * x + 3 * y) % 7 - 3))"),
      over("[7, 7] in a", "for p in w at(y, x) where x != y return max(p)"),
      over("[3, 9] in a step(2, 7)", "int5(w[0, 0] * 91 / (w[2, 8] - 100))"),
      "op: scale_image, params: {width: 113, height: 31}",
      "op: scale_image, params: {width: 23, height: 7, interpolation: nearest}",
      "op: scale_image, params: {width: 7, height: 2, interpolation: area}",
      "op: warp_affine, params: {matrix: [[1.1, 0.3, -2], [-0.2, 0.9, 1]]}",
      "op: warp_perspective, params: {matrix: [[1, 0, -9], [0, 1, 2], [0.0625, -0.25, -1]]}",
      "op: equalize_histogram",
      WindowNode("int32" + image + "auto s, auto m = for p in a return (sum(p * p), min(p - 300)); " +
                 "return for p in a return array(p * m + s); }"),
      WindowNode("@table uint16 f(uint12 x) { return x * x % 4099; } uint16" + image +
                 "return for window w[1, 2] in a return array(f(w[0, 0] * 15 + w[0, 1])); }"),
  };
  for (const std::string& node : nodes) {
    for (const char* border : {"replicate", "constant, border_value: 77"})
      EXPECT_TRUE(GraphMatches(VerifiedText(OneNodeText(node, "u8", border), 75, 21), 8))
          << node << ", " << border;
  }
}

// The folded values are also read with a halo, so their loop runs over columns that belong to other tiles.
TEST(DspPixels, AFoldCountsNoHaloPixelTwice) {
  constexpr int kWidth = 700;
  constexpr int kHeight = 5;
  constexpr ir::Interval kBytes = {0, 255};
  for (const ir::Fold fold : {ir::Fold::kSum, ir::Fold::kExtremes, ir::Fold::kHistogram}) {
    ir::Pipeline pipeline{.inputs = {{Format::kU8, kWidth, kHeight}},
                          .outputs = {ir::FoldedSpec(fold, kHeight), {Format::kU8, kWidth, kHeight}},
                          .strip_columns = 50};
    const auto add = [&](ir::Stage stage) {
      stage.width = kWidth;
      stage.height = kHeight;
      stage.range = kBytes;
      return ir::Access{pipeline.Add(std::move(stage))};
    };
    const ir::Access input = add({.role = ir::Role::kInput});
    const ir::Access terms = add({.values = {pipeline.Read(input) ^ 85}});
    add({.role = ir::Role::kOutput, .values = {pipeline.Read(terms)}, .fold = fold});
    add({.role = ir::Role::kOutput,
         .values = {Max(pipeline.Read(terms.Shifted(-3, -1)), pipeline.Read(terms.Shifted(2, 1)))},
         .image = 1});
    EXPECT_TRUE(MatchesEverywhere(pipeline, 2)) << static_cast<int>(fold);
  }
}

}  // namespace
}  // namespace tilewire::test
