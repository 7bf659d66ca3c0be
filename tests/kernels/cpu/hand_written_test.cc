// Pipelines that use the IR in ways that no op does, on every vector unit.
#include <cmath>
#include <functional>
#include <random>

#include "kernels/ir/formula.h"
#include "tests/kernels/kernel_harness.h"
#include "tests/testing/random.h"
#include "tests/testing/random_image.h"

namespace tilewire::test {
namespace {

using ir::Expr;
using ir::Float;

// Builds them over one u8 input.
class HandWritten : public testing::Test {
 protected:
  static constexpr int kWidth = 70;
  static constexpr int kHeight = 30;

  HandWritten() {
    pipeline_.inputs = {{Format::kU8, kWidth, kHeight}};
    pipeline_.Add({.role = ir::Role::kInput, .width = kWidth, .height = kHeight, .range = {0, 255}});
  }

  void AddOutput(Format format, int width, int height, const Expr& value) {
    pipeline_.Add({.role = ir::Role::kOutput,
                   .width = width,
                   .height = height,
                   .values = {value},
                   .range = ir::RangeOf(Info(format).sample),
                   .image = static_cast<int>(pipeline_.outputs.size())});
    pipeline_.outputs.push_back({format, width, height});
  }

  testing::AssertionResult Matches(const std::string& unit, uint32_t seed) {
    const Image input = RandomImage(pipeline_.inputs[0], seed);
    return MatchesReference(pipeline_, Optimize(pipeline_), BackendFor(unit), {&input, 1}, 7);
  }

  // Checks a pipeline for each seed, taking the vector units in turn.
  void ForEachSeed(int usual, const std::function<void(Random&)>& build) {
    const std::vector<std::string> units = cpu::HostVectorUnits();
    const ir::Pipeline empty = pipeline_;
    for (uint32_t seed = 0; seed < Seeds(usual); ++seed) {
      Random random(seed);
      pipeline_ = empty;
      build(random);
      ASSERT_TRUE(Matches(units[seed % units.size()], seed)) << "seed " << seed;
    }
  }

  ir::Pipeline pipeline_;
};

TEST_F(HandWritten, ServesConsumersThatAdvanceAtDifferentRates) {
  const ir::StageId shared =
      pipeline_.Add({.width = kWidth, .height = kHeight, .values = {pipeline_.Read({}) + 1}});
  AddOutput(Format::kS16, kWidth, kHeight, pipeline_.Read({.stage = shared, .y = {1, 1}}));
  AddOutput(Format::kS16, 67, 29, pipeline_.Read({.stage = shared, .x = {1, -3, 2}, .y = {1, 0, 3}}));
  AddOutput(Format::kS16, 40, 11, pipeline_.Read({.stage = shared, .x = {3, -1}, .y = {3, 2}, .border = -7}));
  EXPECT_TRUE(Matches("", 1));
}

// A random expression whose values fit 31 bits, so that any two can be combined.
Expr RandomExpr(std::mt19937& random, const ir::Pipeline& pipeline, int depth) {
  using ir::Op;
  if (depth == 0) {
    if (random() % 4 == 0) return (static_cast<int32_t>(random()) >> (random() % 31 + 1));
    if (random() % 6 == 0) return random() % 2 ? ir::X(70) : ir::Y(30);
    return pipeline.Read(
        ir::Access{}.Shifted(static_cast<int>(random() % 3) - 1, static_cast<int>(random() % 3) - 1));
  }
  const Expr a = RandomExpr(random, pipeline, depth - 1);
  const Expr b = RandomExpr(random, pipeline, static_cast<int>(random() % depth));
  const int64_t span = int64_t{1} << (random() % 20 + 1);
  constexpr Op kBinary[] = {Op::kAdd, Op::kSub, Op::kMul, Op::kMin,  Op::kMax,
                            Op::kAnd, Op::kOr,  Op::kXor, Op::kLess, Op::kEqual};
  const Expr choices[] = {a << (b & 15),
                          a >> (b & 31),
                          Abs(a) / (Abs(b) + 1),
                          Abs(a) / (random() % 1000 + 1),
                          a / b,
                          (a * b + 16384) >> 15,
                          (a * 64 + 100) >> 9,
                          Abs(a - b),
                          Root(Abs(a)),
                          Wrap(a, {0, span - 1}),
                          Wrap(a, {-span, span - 1}),
                          Saturate(a + b, {0, 255}),
                          Saturate(a - b, {INT16_MIN, INT16_MAX}),
                          Select(Less(a, b), b - 1, a * 3),
                          Make(kBinary[random() % std::size(kBinary)], {a, b})};
  const Expr& chosen = choices[std::min(random() % (2 * std::size(choices)), std::size(choices) - 1)];
  return chosen->range.Magnitude() <= 1 << 30 ? chosen
                                              : Wrap(chosen >> random() % 16, {-(1 << 30), (1 << 30) - 1});
}

TEST_F(HandWritten, RandomExpressionsKeepTheirValuesInNarrowedLanes) {
  ForEachSeed(200, [&](Random& random) {
    std::mt19937 engine(random.Between(0, INT32_MAX));
    const Format format = random.Pick<Format>({Format::kU8, Format::kS16, Format::kS32});
    AddOutput(format, kWidth, kHeight,
              Wrap(RandomExpr(engine, pipeline_, 4), ir::RangeOf(Info(format).sample)));
  });
}

// A value of about `bits` bits, signed or not, that differs from pixel to pixel.
Expr Noise(Random& random, const ir::Pipeline& pipeline, int bits) {
  const auto pixel = [&] {
    return pipeline.Read(ir::Access{}.Shifted(static_cast<int>(random.Between(-2, 2)),
                                              static_cast<int>(random.Between(-2, 2))));
  };
  const Expr mixed = (pixel() * 0x35a4e1d3b7c9f1 + pixel() * 0x1c3779b97f4a7) >> (62 - bits);
  return random.OneIn(2) ? mixed : mixed - (int64_t{1} << (bits - 1));
}

TEST_F(HandWritten, DivisionRoundsDownAtEverySizeAndSign) {
  ForEachSeed(60, [&](Random& random) {
    const Expr a = Noise(random, pipeline_, random.Pick<int>({7, 22, 31, 40, 47, 50, 54, 61}));
    const Expr b = random.OneIn(4) ? Expr(random.Pick<int64_t>({-7, 3, 15752961, 1 << 20, 0}))
                                   : Noise(random, pipeline_, random.Pick<int>({2, 9, 20, 33, 47, 60}));
    AddOutput(Format::kS32, kWidth, kHeight, Wrap(a / b, ir::RangeOf(SampleType::kS32)));
    AddOutput(Format::kS32, kWidth, kHeight, (a / b) >> 32);
  });
}

Float RandomFloat(Random& random, const ir::Pipeline& pipeline, int depth) {
  if (depth == 0) {
    const auto odd = random.Pick<float>({0, -0.0F, 1, 0.1F, -2.5F, 1e-42F, 3e38F, INFINITY, NAN});
    return random.Pick<Float>({ir::FloatConstant(odd),
                               ToFloat(Noise(random, pipeline, random.Pick<int>({4, 12, 32, 50}))),
                               Float{Wrap(Noise(random, pipeline, 40), ir::RangeOf(SampleType::kF32))},
                               ToFloat(ir::X(70) - ir::Y(30))});
  }
  const Float a = RandomFloat(random, pipeline, depth - 1);
  const Float b = RandomFloat(random, pipeline, static_cast<int>(random.Between(0, depth - 1)));
  return random.Pick<Float>({a + b, a - b, a * b + a, a / b, Root(a), Floor(a), -a, Abs(a), Min(a, b),
                             Max(a, b), Select(Equal(a, b), a, -b)});
}

TEST_F(HandWritten, QuotientsPastADoublesDigitsAreExactNextToWholeOnes) {
  ForEachSeed(12, [&](Random& random) {
    const Expr b = Abs(Noise(random, pipeline_, 30)) + (int64_t{1} << 32);
    const Expr a = (pipeline_.Read({}) * 40 - 5000) * b + (ir::X(kWidth) & 3) - 2;
    AddOutput(Format::kS32, kWidth, kHeight, (a << 15) / b);
    AddOutput(Format::kS32, kWidth, kHeight, (a << 15) / (0 - b));
  });
}

TEST_F(HandWritten, WideDividendsThatNearlyCancelGiveExactQuotients) {
  ForEachSeed(24, [&](Random& random) {
    const Expr a = Abs(Noise(random, pipeline_, random.Pick<int>({17, 20, 24, 30})));
    const int64_t divisor = random.Pick<int64_t>({6561, 15752961, INT32_MAX});
    const Expr dividend =
        (a + 1) * (a - 1) - a * a + ((pipeline_.Read({}) + 1) * divisor + (ir::X(kWidth) & 1));
    AddOutput(Format::kS32, kWidth, kHeight, Within(dividend, {0, 256 * divisor}) / divisor);
  });
}

TEST_F(HandWritten, ARowsSumCountsEachPixelOnce) {
  ForEachSeed(48, [&](Random& random) {
    const Expr pixel = pipeline_.Read({.x = {1, 0, random.Pick<int>({1, 2})}});
    const Expr value = random.Pick<Expr>({pixel, Square(pixel), pixel * -100, pixel * 257,
                                          pixel * (pixel - 99), Noise(random, pipeline_, 31)});
    const ValueSpec sums = ir::FoldedSpec(ir::Fold::kSum, kHeight);
    pipeline_.Add({.role = ir::Role::kOutput,
                   .width = random.Pick<int>({1, 7, 32, 33, 64, 70}),
                   .height = kHeight,
                   .values = {value},
                   .range = value->range,
                   .fold = ir::Fold::kSum});
    pipeline_.outputs.push_back(sums.carrier());
  });
}

TEST_F(HandWritten, ShortenedMultipliersGiveTheSameProducts) {
  ForEachSeed(24, [&](Random& random) {
    const Expr factor = pipeline_.Read({}) * random.Pick<Expr>({1, pipeline_.Read({.x = {1, 1}})});
    const auto multiplier =
        random.Pick<int64_t>({0x808081, 0xffffff, 51001, random.Between(1 << 23, 1 << 24)});
    AddOutput(Format::kS32, kWidth, kHeight, (factor * multiplier) >> random.Pick<int>({16, 24, 31, 33}));
  });
}

TEST_F(HandWritten, WideIntegersBecomeTheNearestFloatAndNeverMinusZero) {
  ForEachSeed(40, [&](Random& random) {
    const Expr a = Noise(random, pipeline_, 22) * (ir::X(kWidth) & 1);
    const Expr b = Noise(random, pipeline_, 24);
    const Expr wide =
        random.Pick<Expr>({a * b, a * b - b * b, a * a + a * b, a * b - (((a + b) * 2621) >> 16) * (a + b),
                           (a * b) >> 30, (a * b) << 3});
    AddOutput(Format::kF32, kWidth, kHeight,
              (ToFloat(wide) / ir::FloatConstant(random.Pick<float>({3, 0, -1}))).bits);
  });
}

TEST_F(HandWritten, ComparisonsWithAConstantAreExactAtTheEndsOfEveryLane) {
  ForEachSeed(60, [&](Random& random) {
    const int64_t limit =
        random.Pick<int64_t>({0, 127, 255, INT16_MAX, INT16_MIN, UINT16_MAX}) + random.Between(-1, 1);
    const Expr near = (pipeline_.Read({}) & 3) + (limit - 2);
    const Expr value =
        Select(ir::X(kWidth) & 1, near, Noise(random, pipeline_, random.Pick<int>({8, 16, 24})));
    AddOutput(Format::kU8, kWidth, kHeight, Less(limit, value) + 2 * Less(value, limit));
  });
}

TEST_F(HandWritten, FloatsGiveTheSameBitsEverywhere) {
  ForEachSeed(60, [&](Random& random) {
    const Float value = RandomFloat(random, pipeline_, 3);
    const auto bounds = random.Pick<ir::Interval>({{0, 255},
                                                   {5, 9},
                                                   {INT32_MIN, INT32_MAX},
                                                   {-16777217, 16777219},
                                                   {0, UINT32_MAX},
                                                   {-INT64_MAX, INT64_MAX}});
    AddOutput(Format::kF32, kWidth, kHeight, value.bits);
    AddOutput(Format::kS32, kWidth, kHeight, Wrap(ToInteger(value, bounds), ir::RangeOf(SampleType::kS32)));
  });
}

TEST_F(HandWritten, GathersAndAnyIndexMapReadStagesOfEveryWidth) {
  ForEachSeed(72, [&](Random& random) {
    const auto number = [&](int least, int most) { return static_cast<int>(random.Between(least, most)); };
    const Expr value = Noise(random, pipeline_, random.Pick<int>({7, 15, 30, 40}));
    ir::Access access{.stage = random.OneIn(3) ? 0
                                               : pipeline_.Add({.width = random.Pick<int>({1, 2, 70, 300}),
                                                                .height = number(1, 30),
                                                                .values = {value}})};
    if (random.OneIn(2)) access.border = number(0, 100);
    const Expr x =
        random.Pick<Expr>({Noise(random, pipeline_, 7), Noise(random, pipeline_, 40), pipeline_.Read({}), 3});
    const Expr y = random.Pick<Expr>({Noise(random, pipeline_, 5), 0});
    Expr sum = 0;
    for (int i = 0; i < 3; ++i)
      sum = 3 * sum + pipeline_.Gather(access.Shifted(number(-1, 1), number(0, 1)), x, y);
    sum = sum + pipeline_.Gather(access, x, y);
    access.x = {number(0, 9), number(-9, 9), number(1, 5)};
    access.y = {number(0, 5), number(-9, 9), number(1, 5)};
    const int width = random.Pick<int>({1, 9, 33, 64, 70});
    AddOutput(Format::kS32, width, 11, Wrap(sum, ir::RangeOf(SampleType::kS32)));
    const Format format = random.Pick<Format>({Format::kU8, Format::kS32});
    AddOutput(format, width, 17, Wrap(pipeline_.Read(access), ir::RangeOf(Info(format).sample)));
  });
}

TEST_F(HandWritten, AGatherFromARowOfBytesIsATable) {
  ForEachSeed(4, [&](Random& random) {
    const ir::StageId table = pipeline_.Add(
        {.width = 256, .height = 1, .values = {(ir::X(256) * random.Between(3, 99) + 7) & 255}});
    AddOutput(Format::kU8, kWidth, kHeight, pipeline_.Gather({.stage = table}, pipeline_.Read({}), 0));
  });
}

TEST_F(HandWritten, RunningSumsStartAnywhereAndFitAnyLanes) {
  ForEachSeed(40, [&](Random& random) {
    const auto side = [&] { return random.Pick<int>({1, 8, 9, 20, 75}); };
    const Expr value = Noise(random, pipeline_, random.Pick<int>({1, 8, 15, 40}));
    ir::Access access{.stage = pipeline_.Add({.width = kWidth, .height = kHeight, .values = {value}})};
    if (random.OneIn(2)) access.border = -3;
    const Expr sum = pipeline_.Window(ir::Reduction::kSum, access.Shifted(-5, -4), {side(), side()});
    AddOutput(Format::kS32, random.Pick<int>({3, 64, 70}), 9, Wrap(sum, ir::RangeOf(SampleType::kS32)));
  });
}

}  // namespace
}  // namespace tilewire::test
