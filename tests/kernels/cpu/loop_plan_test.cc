#include "kernels/cpu/loop_plan.h"

#include "kernels/ir/formula.h"
#include "tests/kernels/kernel_harness.h"
#include "tests/testing/random.h"
#include "tests/testing/random_image.h"

namespace tilewire::test {
namespace {

using ir::Expr;

constexpr int kHeight = 6;

// A plan needs no processor that can run it.
const cpu::VectorUnit kAvx2{"avx2", 32, true};
const cpu::VectorUnit kAvx512{"avx512", 64, true};

cpu::LoopPlan PlanOf(const std::string& example, int width, const cpu::VectorUnit& unit = kAvx512) {
  return {graph::BuildProgram(Example(example, width, 64)).kernel, unit};
}

ir::Pipeline OverBytes(int width) {
  ir::Pipeline pipeline{.inputs = {{Format::kU8, width, kHeight}}};
  pipeline.Add({.role = ir::Role::kInput, .width = width, .height = kHeight, .range = {0, 255}});
  return pipeline;
}

// Gives the pipeline its output, and runs it on the vector unit whose turn it is.
testing::AssertionResult Matches(ir::Pipeline& pipeline, Format format, int width, const Expr& value,
                                 uint32_t seed) {
  const ir::Interval range = ir::RangeOf(Info(format).sample);
  pipeline.Add({.role = ir::Role::kOutput,
                .width = width,
                .height = kHeight,
                .values = {Saturate(value, range)},
                .range = range});
  pipeline.outputs.push_back({format, width, kHeight});
  const std::vector<std::string> units = cpu::HostVectorUnits();
  const Image input = RandomImage(pipeline.inputs[0], seed);
  return MatchesReference(pipeline, Optimize(pipeline), BackendFor(units[seed % units.size()]), {&input, 1},
                          4)
         << ", seed " << seed;
}

TEST(Feeders, ASeparatedFilterStoresNothingUnlessItsRowsAreShort) {
  EXPECT_EQ(PlanOf("unsharp_mask", 640).lines.Bytes(), 0);
  EXPECT_EQ(PlanOf("unsharp_mask", 640).signatures.size(), 1);
  EXPECT_EQ(PlanOf("unsharp_mask", 190).signatures.size(), 2);
}

TEST(Feeders, KeepEveryBorderAtAnyWidthAndReach) {
  for (uint32_t seed = 0; seed < Seeds(80); ++seed) {
    Random random(seed);
    const int width = random.Pick<int>({192, 193, 199, 255, 256, 257, 288, 321});
    const int enlarged = random.Pick<int>({1, 1, 2});
    ir::Pipeline pipeline = OverBytes(width);
    Expr sum = 0;
    for (int64_t feeds = random.Between(1, 3); feeds > 0; --feeds) {
      const Expr above = pipeline.Read({.y = {1, -1}});
      const Expr below = pipeline.Read({.y = {1, static_cast<int>(feeds)}, .border = 9});
      const ir::Access fed{
          .stage = pipeline.Add({.width = width,
                                 .height = kHeight,
                                 .values = {random.Pick<Expr>({Min(above, below), above - below,
                                                               above * below * 99, (above << 40) - below})}}),
          .border = random.Pick<ir::Border>({std::nullopt, 7, -300})};
      for (const int64_t offset : {random.Between(-8, -1), random.Between(0, 8)})
        sum = pipeline.Read({fed.stage, {1, static_cast<int>(offset), enlarged}, {}, fed.border}) - sum;
    }
    const Format format = random.Pick<Format>({Format::kU8, Format::kS16, Format::kS32});
    if (sum->range.Magnitude() > INT32_MAX) sum = Wrap(sum + (sum >> 40), {INT16_MIN, INT16_MAX});
    ASSERT_TRUE(Matches(pipeline, format, width * enlarged, sum, seed));
    EXPECT_FALSE(cpu::LoopPlan(Optimize(pipeline), kAvx512).signatures.back().feeds().empty())
        << "seed " << seed;
  }
}

TEST(Feeders, OneOfHalfTheWidthLeavesItsSourcesBorderAlone) {
  constexpr int kWidth = 192;
  ir::Pipeline pipeline = OverBytes(kWidth);
  const auto stage = [&](const Expr& value) {
    return pipeline.Add({.width = kWidth, .height = kHeight, .values = {value}});
  };
  const ir::StageId source = stage(pipeline.Read({}) ^ 85);
  const ir::StageId beside =
      stage(pipeline.Read({source, {1, -1}, {1, 1}, 0}) + pipeline.Read({source, {1, 1}, {}, 0}));
  const ir::StageId down = stage(pipeline.Read({source, {}, {1, -1}}) + pipeline.Read({beside, {}, {1, 1}}));
  EXPECT_TRUE(Matches(pipeline, Format::kS16, 2 * kWidth,
                      pipeline.Read({down, {1, -1, 2}}) + pipeline.Read({down, {1, 2, 2}}), 0));
  EXPECT_EQ(cpu::LoopPlan(Optimize(pipeline), kAvx512).signatures.back().feeds().size(), 1);
}

TEST(Pairs, SuitFiltersThatWidenBytesBeforeAvx512) {
  EXPECT_TRUE(PlanOf("unsharp_mask", 640, kAvx2).signatures.back().filters_in_pairs());
  EXPECT_FALSE(PlanOf("unsharp_mask", 641, kAvx2).signatures.back().paired());
  EXPECT_FALSE(PlanOf("unsharp_mask", 640, kAvx512).signatures.back().paired());
  EXPECT_FALSE(PlanOf("morphology", 640, kAvx2).signatures.back().paired());
}

TEST(Pairs, KeepEveryBorderAndWeight) {
  int paired = 0;
  const int seeds = Seeds(160);
  for (int seed = 0; seed < seeds; ++seed) {
    Random random(seed);
    const int width = random.Pick<int>({2, 30, 66, 128, 192, 194, 254, 256, 322});
    ir::Pipeline pipeline = OverBytes(width);
    const Expr above = pipeline.Read({.y = {1, -1}});
    const Expr pixel = pipeline.Read({});
    const ir::Access source{
        .stage = pipeline.Add(
            {.width = width,
             .height = kHeight,
             .values = {random.Pick<Expr>({pixel, pixel - 128, (above + pixel) >> 1, above - pixel})}}),
        .border = random.Pick<ir::Border>({std::nullopt, 7})};
    const int64_t largest = random.Pick<int>({2, 9, 127, 3000});
    const int rows = random.Pick<int>({0, 0, 1});
    const int reach = random.Pick<int>({1, 2, 8});
    Expr sum = pipeline.Read(source.Shifted(-1, 0));
    for (int64_t taps = random.Between(1, 9); taps > 0; --taps) {
      const ir::Access tap = source.Shifted(static_cast<int>(random.Between(-reach, reach)),
                                            static_cast<int>(random.Between(-rows, rows)));
      sum = sum + pipeline.Read(tap) * random.Between(-largest, largest);
    }
    const Expr value = random.Pick<Expr>({sum >> 3, Wrap(sum, {0, 255}), Select(Less(sum, 90), 255, 0)});
    ASSERT_TRUE(Matches(pipeline, Format::kU8, width, value, seed));
    paired += cpu::LoopPlan(Optimize(pipeline), kAvx2).signatures.back().filters_in_pairs();
  }
  EXPECT_GT(paired, seeds / 2);
}

TEST(Fetches, CoverEachByteOfAnInputsRowOnceAndGoToHeavierLoops) {
  const cpu::LoopPlan plan = PlanOf("pseudo_canny", 1920);
  ASSERT_EQ(plan.fetches.size(), 3);
  for (int piece = 0; piece < 3; ++piece) {
    EXPECT_EQ(plan.fetches[piece].piece, piece);
    EXPECT_EQ(plan.fetches[piece].pieces, 3);
    EXPECT_EQ(plan.fetches[piece].row_bytes, 3 * 1920);
  }
  EXPECT_GT(plan.fetches[0].host, plan.fetches[0].reader);
}

TEST(StridedReads, SumsAndResamplingAreExactForAnyWeights) {
  for (uint32_t seed = 0; seed < Seeds(120); ++seed) {
    Random random(seed);
    const auto map = random.Pick<ir::IndexMap>({{2}, {2}, {3}, {3}, {4}, {3, 0, 2}, {7, 0, 3}, {5, 0, 8}});
    const int width = random.Pick<int>({33, 64, 150, 257});
    ir::Pipeline pipeline = OverBytes(static_cast<int>(map(width)));
    const Expr pixel = pipeline.Read({});
    const ir::StageId source = pipeline.Add({.width = pipeline.stages[0].width,
                                             .height = kHeight,
                                             .values = {random.Pick<Expr>({pixel, pixel * 100 - 9000})}});
    const int64_t largest = random.Pick<int>({3, 70, 200, 40000});
    const bool signs = random.OneIn(2);
    Expr sum = random.Between(0, 128);
    for (int tap = random.Pick<int>({-1, 0, 0}); tap < 3; ++tap)
      sum = sum + pipeline.Read({source, map.Shifted(tap)}) * random.Between(signs ? -largest : 1, largest);
    const int shift = random.Pick<int>({0, 8});
    ASSERT_TRUE(
        Matches(pipeline, random.Pick<Format>({Format::kU8, Format::kS32}), width, sum >> shift, seed));
  }
}

}  // namespace
}  // namespace tilewire::test
