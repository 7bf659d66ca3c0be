#include "kernels/passes/passes.h"

#include <gmock/gmock.h>

#include "absl/strings/str_format.h"
#include "graph/verifier.h"
#include "kernels/ir/formula.h"
#include "kernels/ir/walk.h"
#include "kernels/passes/estimate.h"
#include "kernels/passes/line_buffers.h"
#include "kernels/reference/interpreter.h"
#include "tests/kernels/kernel_harness.h"
#include "tests/testing/random_graph.h"
#include "tests/testing/random_image.h"
#include "tests/testing/reference.h"

namespace tilewire::test {
namespace {

using ir::Op;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

int Count(const FusedKernel& kernel, Op op) {
  int count = 0;
  for (const RowLoop& loop : kernel.loops) {
    for (const ir::Expr& expr : ir::PostOrder(loop.values)) count += expr.Is(op);
  }
  return count;
}

// A graph from u8 `a` to `out`.
graph::Program ProgramOf(const std::string& nodes) {
  return graph::BuildProgram(
      VerifiedText("{inputs: [{name: a, format: u8}], outputs: [out], nodes: [" + nodes + "]}", 640, 480));
}

TEST(Passes, EachKeepsEveryBitOfRandomGraphs) {
  for (uint32_t seed = 0; seed < 100; ++seed) {
    const graph::VerifiedGraph graph = graph::Verify(RandomGraph(seed, {.width = 12, .height = 10})).value();
    const std::vector<Image> inputs = RandomInputs(graph, seed);
    const std::vector<Image> want = RunReference(graph, inputs);
    const ir::Pipeline lowered = graph::Lower(graph);
    std::vector<ir::Pipeline> versions = {Optimize(lowered).pipeline};
    for (const auto pass :
         {passes::RemoveDeadCode, passes::FoldConstants, passes::ApplyValueRanges, passes::ShareStages,
          passes::MergeExtremes, passes::SeparateFilters, passes::ShortenWindows, passes::PropagateMasks,
          passes::ReplaceAggregates, passes::ExpandAggregates, passes::ReduceStrength, passes::SelectRows,
          passes::IsolateBorders, passes::FuseStages}) {
      versions.push_back(pass(versions.size() % 2 ? lowered : versions.back()));
    }
    for (size_t i = 0; i < versions.size(); ++i) {
      const auto got = reference::Interpret(versions[i], ViewsOf(inputs), lowered.scalars);
      ASSERT_TRUE(got.ok() && *got == want) << "seed " << seed << ", version " << i << ": " << got.status();
    }
  }
}

TEST(Passes, PseudoCannyComputesNoChromaAndNoPhase) {
  const graph::Program program = graph::BuildProgram(Example("pseudo_canny", 640, 480));
  EXPECT_THAT(program.summary.removed, Contains(HasSubstr("'yuv.u' is never computed")));
  EXPECT_THAT(program.summary.rewrites, Contains(HasSubstr("no phase")));
  EXPECT_EQ(Count(program.kernel, Op::kDiv), 0);
  EXPECT_EQ(Count(program.kernel, Op::kRoot), 1);
  EXPECT_LT(program.summary.line_buffer_bytes * 100, program.summary.unfused_bytes);
}

TEST(Passes, AShrunkLetterboxUnpacksOnlyTheRowsThatItTakesAndKeepsFew) {
  const graph::Program program = graph::BuildProgram(VerifiedText(
      "{inputs: [{name: a, format: rgb}], outputs: [out], nodes: [{op: dl_preprocess, inputs: [a], "
      "outputs: [out], params: {width: 400, height: 400, fit: letterbox}}]}",
      1920, 1080));
  for (const RowLoop& loop : program.kernel.loops) EXPECT_LE(loop.height, 400);
  EXPECT_LT(program.summary.line_buffer_bytes, 64 << 10);
}

TEST(Passes, ExtremesMergeOnlyWhereNothingElseSeesTheFirst) {
  const auto merges = [](const std::string& nodes) {
    const graph::VerifiedGraph graph =
        VerifiedText("{inputs: [{name: a, format: u8}], outputs: [out], nodes: [" + nodes + "]}", 9, 7);
    const graph::Program program = graph::BuildProgram(graph);
    EXPECT_TRUE(
        MatchesReference(graph::Lower(graph), program.kernel, BackendFor(), RandomInputs(graph, 1), 3))
        << nodes;
    return testing::Value(program.summary.rewrites, Contains(HasSubstr("one larger")));
  };
  const std::string first = "{op: window_min, inputs: [a], outputs: [b], params: {width: 4, height: 2}},";
  EXPECT_TRUE(merges(first + "{op: erode_3x3, inputs: [b], outputs: [out]}"));
  EXPECT_FALSE(merges(first + "{op: dilate_3x3, inputs: [b], outputs: [out]}"));
  EXPECT_FALSE(merges(first + "{op: erode_3x3, inputs: [b], outputs: [out], border: constant}"));
  EXPECT_FALSE(merges(
      first + "{op: erode_3x3, inputs: [b], outputs: [c]}, {op: xor, inputs: [b, c], outputs: [out]}"));
}

TEST(Passes, AChainOfWideExtremesStaysWithinTheWidestWindow) {
  std::string nodes = "{op: not, inputs: [a], outputs: [v0]},";
  for (int i = 0; i < 200; ++i)
    absl::StrAppendFormat(
        &nodes, "{op: window_min, inputs: [v%d], outputs: [v%d], params: {width: 255, height: 255}},", i,
        i + 1);
  const ir::Pipeline lowered = graph::Lower(
      VerifiedText("{inputs: [{name: a, format: u8}], outputs: [v200], nodes: [" + nodes + "]}", 8, 8));
  for (const ir::Stage& stage : passes::MergeExtremes(lowered).stages) {
    for (const ir::Expr& read : ir::ReadsOf(stage.values)) EXPECT_LE(read->mask.columns, 255);
  }
}

TEST(Passes, AThresholdedMagnitudeTakesNoRoot) {
  EXPECT_EQ(Count(graph::BuildProgram(Example("prewitt_edges", 640, 480)).kernel, Op::kRoot), 0);
}

// Every gradient that a 3x3 Sobel can give, and one more on each side.
TEST(Passes, RewrittenAggregatesAreExactForEverySobelGradient) {
  constexpr int kReach = 1021;
  constexpr int kSide = 2 * kReach + 1;
  std::vector<Image> inputs(2, Image({Format::kS16, kSide, kSide}));
  auto* gx = reinterpret_cast<int16_t*>(inputs[0].bytes().data());
  auto* gy = reinterpret_cast<int16_t*>(inputs[1].bytes().data());
  for (int i = 0; i < kSide * kSide; ++i) {
    gx[i] = static_cast<int16_t>(i % kSide - kReach);
    gy[i] = static_cast<int16_t>(i / kSide - kReach);
  }
  ir::Pipeline pipeline{.inputs = {inputs[0].spec(), inputs[1].spec()}, .outputs = {inputs[0].spec()}};
  for (int i : {0, 1}) {
    pipeline.Add(
        {.role = ir::Role::kInput, .width = kSide, .height = kSide, .range = {-32768, 32767}, .image = i});
  }
  const ir::Expr x = Within(pipeline.Read({0}), {-kReach, kReach});
  const ir::Expr y = Within(pipeline.Read({1}), {-kReach, kReach});
  const ir::Expr root = Root(Square(x) + Square(y));
  const ir::Expr packed = Make(Op::kSector, {Make(Op::kPhase, {x, y})}) + 4 * Less(0, root) +
                          8 * Less(100, root) + 16 * Less(1441, root) + 32 * Less(-1, root);
  pipeline.Add({.role = ir::Role::kOutput,
                .width = kSide,
                .height = kSide,
                .values = {packed},
                .range = {-32768, 32767}});
  const FusedKernel kernel = Optimize(pipeline);
  EXPECT_EQ(Count(kernel, Op::kRoot) + Count(kernel, Op::kDiv), 0);
  EXPECT_TRUE(MatchesReference(pipeline, kernel, BackendFor(), inputs, kSide));
}

TEST(Passes, RangesRemoveClampsAndDecideThresholds) {
  const FusedKernel sum = ProgramOf("{op: add, inputs: [a, a], outputs: [out]}").kernel;
  EXPECT_EQ(Count(sum, Op::kMin) + Count(sum, Op::kMax), 0);
  const FusedKernel never = ProgramOf(
                                "{op: box_3x3, inputs: [a], outputs: [b]},"
                                "{op: threshold, inputs: [b], outputs: [out], params: {value: 255}}")
                                .kernel;
  EXPECT_EQ(Count(never, Op::kRead), 0);
  EXPECT_TRUE(never.InputRows({0, never.steps()})[0].empty());
}

TEST(Passes, MasksCostOnlyTheirWeights) {
  const FusedKernel kernel = ProgramOf(
                                 "{op: custom_convolution, inputs: [a], outputs: [out], params: "
                                 "{coefficients: [[0, 4, 0], [0, 0, 0], [0, -1, 0]]}}")
                                 .kernel;
  EXPECT_EQ(Count(kernel, Op::kRead), 2);
  EXPECT_EQ(Count(kernel, Op::kMul), 0);
}

TEST(Passes, ABoxFilterIsSeparatedAndDoesNotDivide) {
  const FusedKernel kernel = ProgramOf("{op: box_3x3, inputs: [a], outputs: [out]}").kernel;
  EXPECT_EQ(Count(kernel, Op::kRead), 6);
  EXPECT_EQ(Count(kernel, Op::kDiv), 0);
}

TEST(Passes, AWideWindowCostsTheLogarithmOfItsSide) {
  const FusedKernel kernel =
      ProgramOf("{op: window_max, inputs: [a], outputs: [out], params: {width: 255, height: 255}}").kernel;
  EXPECT_LT(Count(kernel, Op::kRead), 64);
  EXPECT_EQ(Count(kernel, Op::kWindow), 0);
}

TEST(Passes, ABoxSumsCostDoesNotGrowWithItsSide) {
  const auto kernel = [](int radius) {
    return ProgramOf(absl::StrFormat(
                         "{op: local_variance, inputs: [a], outputs: [out], params: {radius: %d}}", radius))
        .kernel;
  };
  for (const Op op : {Op::kRead, Op::kWindow, Op::kAdd})
    EXPECT_EQ(Count(kernel(31), op), Count(kernel(4), op));
  EXPECT_EQ(CountWork(kernel(31), {0, 1})[kWindowWork], 0);
}

TEST(Passes, ScalingStreamsAndDividesAtNoPixel) {
  const FusedKernel kernel =
      graph::BuildProgram(
          VerifiedText("{inputs: [{name: a, format: u8}], outputs: [d], nodes: [{op: gaussian_3x3, inputs: "
                       "[a], outputs: [b]},"
                       "{op: scale_image, inputs: [b], outputs: [c], params: {width: 1277, height: 701}},"
                       "{op: sobel_3x3, inputs: [c], outputs: [d]}]}",
                       1920, 1080))
          .kernel;
  EXPECT_EQ(Count(kernel, Op::kDiv) + Count(kernel, Op::kGather), 0);
  EXPECT_LT(kernel.InputRows({300, 301})[0].size(), 10);
  for (const LineBuffer& buffer : PlanLineBuffers(kernel).buffers) EXPECT_LT(buffer.rows, 8);
}

TEST(Passes, EqualNodesAreComputedOnce) {
  const graph::Program program = ProgramOf(
      "{op: laplacian_3x3, inputs: [a], outputs: [b]}, {op: laplacian_3x3, inputs: [a], outputs: [c]},"
      "{op: add, inputs: [b, c], outputs: [out]}");
  EXPECT_THAT(program.summary.removed, ElementsAre(HasSubstr("(laplacian_3x3) needs no code")));
}

TEST(Fusion, PointwiseChainsStoreNothingUntilTheLoopIsFull) {
  const auto chain = [](int length) {
    std::string nodes = "{op: copy, inputs: [a], outputs: [v0]}";
    for (int i = 0; i < length; ++i) {
      absl::StrAppendFormat(&nodes, ", {op: %s, inputs: [v%d, a], outputs: [v%d]}", i % 2 ? "xor" : "absdiff",
                            i, i + 1);
    }
    return ProgramOf(nodes + absl::StrFormat(", {op: not, inputs: [v%d], outputs: [out]}", length));
  };
  EXPECT_EQ(chain(10).kernel.loops.size(), 1);
  EXPECT_EQ(chain(10).summary.line_buffer_bytes, 0);
  const FusedKernel longest = chain(9000).kernel;
  for (const RowLoop& loop : longest.loops) EXPECT_LT(ir::PostOrder(loop.values).size(), 400);
}

TEST(LineBuffers, HoldOnlyTheRowsThatAWindowSpans) {
  const FusedKernel kernel =
      ProgramOf("{op: not, inputs: [a], outputs: [b]}, {op: laplacian_3x3, inputs: [b], outputs: [out]}")
          .kernel;
  const LineBufferPlan plan = PlanLineBuffers(kernel);
  ASSERT_EQ(kernel.loops.size(), 2);
  EXPECT_EQ(plan.buffers[kernel.loops[0].stages[0]].rows, 3);
  EXPECT_EQ(plan.buffers[kernel.loops[0].stages[0]].sample_bytes(), 1);
}

TEST(FusedKernel, InputRowsAreTheOutputsWithTheirHalo) {
  const FusedKernel kernel = graph::BuildProgram(Example("pseudo_canny", 64, 48)).kernel;
  EXPECT_THAT(kernel.InputRows({10, 20}), ElementsAre(RowRange{7, 23}));
  EXPECT_THAT(kernel.InputRows({0, 1}), ElementsAre(RowRange{0, 4}));
  EXPECT_THAT(kernel.InputRows({47, 48}), ElementsAre(RowRange{44, 48}));
}

TEST(FusedKernel, StepsForIsTheFewestThatWriteTheRows) {
  const FusedKernel kernel{{.outputs = {{Format::kU8, 2, 23}, {Format::kNv12, 2, 10}, {Format::kU8, 2, 7}},
                            .stages = {{.role = ir::Role::kOutput, .width = 2, .height = 23}}}};
  for (int output = 0; output < 3; ++output) {
    for (int end = 1; end <= kernel.pipeline.outputs[output].height; ++end) {
      for (int begin = 0; begin < end; ++begin) {
        const auto covers = [&](RowRange steps) {
          const RowRange rows = kernel.OutputRows(output, steps);
          return rows.begin <= begin && end <= rows.end;
        };
        const RowRange steps = kernel.StepsFor(output, {begin, end});
        EXPECT_TRUE(covers(steps) && !covers({steps.begin + 1, steps.end}) &&
                    !covers({steps.begin, steps.end - 1}));
      }
    }
  }
}

}  // namespace
}  // namespace tilewire::test
