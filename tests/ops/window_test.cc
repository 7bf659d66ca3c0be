// The window language against plain loops, on the interpreter and the CPU back end.
#include <bit>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <numeric>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "graph/expand.h"
#include "graph/program.h"
#include "graph/reader.h"
#include "graph/verifier.h"
#include "kernels/ir/walk.h"
#include "tests/ops/harness.h"
#include "tests/testing/random.h"
#include "tests/testing/random_image.h"
#include "tests/testing/reference.h"

namespace tilewire::test {
namespace {

using ::testing::HasSubstr;
using Border = std::optional<int64_t>;
using Formula = std::function<int64_t(int x, int y)>;
using List = std::vector<int64_t>;

constexpr ImageSpec kBytes = {Format::kU8, 37, 11};
constexpr ImageSpec kShorts = {Format::kS16, 37, 11};
const Border kBorders[] = {std::nullopt, 300};

graph::Graph GraphOf(const std::string& source, const std::vector<ImageSpec>& inputs, int outputs = 1) {
  graph::Graph graph;
  graph::Node& node =
      graph.nodes.emplace_back(graph::Node{.op = "window", .params = {{"source", {source}}}, .name = "out"});
  for (const ImageSpec& spec : inputs) {
    node.inputs.push_back(absl::StrCat("in", node.inputs.size()));
    graph::Input& input =
        graph.inputs.emplace_back(graph::Input{.name = node.inputs.back(), .format = Name(spec.format)});
    if (!spec.sized()) continue;
    input.width = spec.width;
    input.height = spec.height;
  }
  while (std::ssize(node.outputs) < outputs) node.outputs.push_back(absl::StrCat("out", node.outputs.size()));
  graph.outputs = node.outputs;
  return graph;
}

void ExpectOutputs(const graph::Graph& written, const std::vector<Image>& inputs,
                   const std::vector<Image>& want) {
  const absl::StatusOr<graph::VerifiedGraph> graph = graph::Verify(written);
  ASSERT_TRUE(graph.ok()) << graph.status().message();
  const std::vector<Image> interpreted = RunReference(*graph, inputs);
  const std::vector<Image> compiled = RunOnCpu(*graph, inputs, /*band_steps=*/4);
  for (size_t i = 0; i < want.size(); ++i) {
    EXPECT_TRUE(SameImage(interpreted[i].view(), want[i].view())) << "interpreted output " << i;
    EXPECT_TRUE(SameImage(compiled[i].view(), want[i].view())) << "compiled output " << i;
  }
}

void Expect(const std::string& source, const std::vector<Image>& inputs, const std::vector<Image>& want,
            Border border = std::nullopt) {
  SCOPED_TRACE(source);
  std::vector<ImageSpec> specs;
  for (const Image& image : inputs) specs.push_back(image.spec());
  graph::Graph graph = GraphOf(source, specs, static_cast<int>(want.size()));
  if (border) graph.border = "constant";
  graph.border_value = border.value_or(0);
  ExpectOutputs(graph, inputs, want);
}

std::string Returning(const std::string& value) {
  return "int32[:, :] main(auto image[:, :]) { return " + value + "; }";
}

Image Ints(const Formula& formula, int width = kBytes.width, int height = kBytes.height) {
  return Draw({Format::kS32, width, height}, formula);
}

Image Row(Format format, const List& values) {
  return Draw({format, static_cast<int>(values.size()), 1}, [&](int x, int) { return values[x]; });
}

List Block(const Formula& pixel, int left, int top, int columns, int rows) {
  List values;
  for (int i = 0; i < columns * rows; ++i) values.push_back(pixel(left + i % columns, top + i / columns));
  return values;
}

List All(const Image& image) { return Block(Pixels(image), 0, 0, image.spec().width, image.spec().height); }

int64_t Sum(const List& values) { return std::accumulate(values.begin(), values.end(), int64_t{0}); }
int64_t Root(int64_t n) { return std::llround(std::sqrt(static_cast<long double>(std::max<int64_t>(n, 0)))); }
int64_t Bits(float value) { return std::bit_cast<uint32_t>(value); }

int64_t Reduced(const std::string& name, List values) {
  if (values.empty()) return 0;
  std::ranges::sort(values);
  const auto n = std::ssize(values);
  if (name == "min" || name == "max") return name == "min" ? values.front() : values.back();
  if (name == "sum" || name == "mean") return Sum(values) / (name == "sum" ? 1 : n);
  if (name == "median") return values[n / 2];
  __int128 squares = 0;
  for (int64_t value : values) squares += value * value;
  return Root(static_cast<int64_t>((n * squares - __int128{Sum(values)} * Sum(values)) / (n * n)));
}

std::string Manual() {
  std::ostringstream text;
  text << std::ifstream("docs/window-language.md").rdbuf();
  return text.str();
}

std::vector<Image> ExampleResults(const std::string& name, const Image& image, Border border) {
  const Pixels p(image, border);
  const auto bytes = [](const Formula& formula) { return Draw(kBytes, formula); };
  if (name == "sharpen") {
    return {bytes([&](int x, int y) {
      return Saturate(5 * p(x, y) - p(x - 1, y) - p(x + 1, y) - p(x, y - 1) - p(x, y + 1), Format::kU8);
    })};
  }
  if (name == "cross_median") {
    return {bytes([&](int x, int y) {
      return Reduced("median", {p(x, y), p(x - 1, y), p(x + 1, y), p(x, y - 1), p(x, y + 1)});
    })};
  }
  if (name == "pixelate") {
    return {Draw({Format::kU8, 39, 12},
                 [&](int x, int y) { return Sum(Block(p, x / 3 * 3, y / 2 * 2, 3, 2)) / 6; })};
  }
  if (name == "stretch") {
    const auto [low, high] = std::ranges::minmax(All(image));
    const Image stretched =
        bytes([&, low = low, high = high](int x, int y) { return (p(x, y) - low) * 255 / (high - low); });
    List counts(4);
    for (int64_t value : All(stretched)) ++counts[value / 64];
    return {stretched, Row(Format::kU8, {Reduced("mean", All(image))}), Row(Format::kU32, counts)};
  }
  if (name == "soft_threshold") {
    return {Draw(kShorts, [&](int x, int y) {
      const int64_t slope = p(x, y) - p(x - 1, y);
      return slope - std::clamp<int64_t>(slope, -10, 10);
    })};
  }
  EXPECT_EQ(name, "gamma");
  return {bytes([&](int x, int y) { return std::lround(255 * std::pow(p(x, y) / 255.0, 1 / 2.2)); })};
}

TEST(WindowTest, EveryExampleOfTheManualDoesWhatItSays) {
  const Image noise = RandomImage(kBytes, 1);
  const Image image = Draw(kBytes, [&](int x, int y) { return 20 + Pixels(noise)(x, y) * 3 / 4; });
  const std::vector<std::string> pieces = absl::StrSplit(Manual(), "```c\n// ");
  ASSERT_GE(pieces.size(), 7);
  for (const std::string& piece : std::span(pieces).subspan(1)) {
    for (const Border border : kBorders) {
      Expect("// " + piece.substr(0, piece.find("```")), {image},
             ExampleResults(piece.substr(0, piece.find('\n')), image, border), border);
    }
  }
}

graph::VerifiedGraph Example(const std::string& name) {
  return graph::Verify(graph::ReadGraphFile("examples/" + name + ".yaml").value(),
                       {.sizes = {{"gray", {131, 41}}}})
      .value();
}

TEST(WindowTest, PrewittGivesTheBitsAndTheLoopsOfTheBuiltInNodes) {
  const graph::VerifiedGraph written = Example("prewitt_window");
  const graph::VerifiedGraph built_in = Example("prewitt_edges");
  const std::vector<Image> inputs = RandomInputs(written, 2);
  EXPECT_TRUE(SameImage(RunOnCpu(written, inputs)[0].view(), RunReference(built_in, inputs)[0].view()));
  const graph::Program program = graph::BuildProgram(graph::Expand(written).value());
  EXPECT_EQ(program.kernel.loops.size(), graph::BuildProgram(built_in).kernel.loops.size());
  EXPECT_THAT(program.summary.rewrites, ::testing::Contains(HasSubstr("compares squares")));
}

TEST(WindowTest, OperatorsAndConversions) {
  using Case = std::pair<const char*, int64_t (*)(int64_t, int64_t)>;
  const Case cases[] = {
      {"a + b * 3 - (a ^ b) + (a | 5) - (~a & b)",
       [](auto a, auto b) { return a + b * 3 - (a ^ b) + (a | 5) - (~a & b); }},
      {"a / (b - 128) + a / 7", [](auto a, auto b) { return (b == 128 ? 0 : a / (b - 128)) + a / 7; }},
      {"a % (b - 128) + a % 5", [](auto a, auto b) { return (b == 128 ? a : a % (b - 128)) + a % 5; }},
      {"(a << (b & 7) - 2) + (a >> b)",
       [](auto a, auto b) {
         return (a << std::max<int64_t>((b & 7) - 2, 0)) + (a >> std::min<int64_t>(b, 63));
       }},
      {"(a < b) + 2 * (a >= b && !b) + 4 * (a == 0 || b != 255) + 8 * (a <= -1) + 16 * bool(a)",
       [](auto a, auto b) -> int64_t {
         return (a < b) + 2 * (a >= b && !b) + 4 * (a == 0 || b != 255) + 8 * (a <= -1) + 16 * (a != 0);
       }},
      {"uint4(a) + 16 * int3(b) + 256 * saturate<int5>(a)",
       [](auto a, auto b) {
         return (a & 15) + 16 * ((b & 3) - (b & 4)) + 256 * std::clamp<int64_t>(a, -16, 15);
       }},
      {"fix16.4(a) * 16 + saturate<fix8.4>(b - 128) * 16",
       [](auto a, auto b) {
         return static_cast<int16_t>(a * 16) + std::clamp<int64_t>((b - 128) * 16, -128, 127);
       }},
      {"fix24.8(a) * ufix8.7(0.3) + (fix16.4(b) / 3) * 16",
       [](auto a, auto b) { return (a * 38 >> 7) + b * 16 / 3; }},
      {"round(fix24.4(a) / 8) + floor(fix24.4(a) / 8)",
       [](auto a, auto) { return ((a + 4) >> 3) + (a >> 3); }},
      {"sqrt(a) + 16 * sqrt(ufix12.4(b))", [](auto a, auto b) { return Root(a) + Root(b * 256); }},
      {"sqrt(a * a * a * b + b)", [](auto a, auto b) { return Root(a * a * a * b + b); }},
      {"clamp(a, -b, b) + min(a, b, 9) + abs(a)",
       [](auto a, auto b) { return std::clamp(a, -b, b) + std::min({a, b, int64_t{9}}) + std::abs(a); }},
      {"int12(a * 0.37 / b) + round(sqrt(float(b)) * -2.5)",
       [](auto a, auto b) -> int64_t {
         const float quotient = static_cast<float>(a) * 0.37F / static_cast<float>(b);
         return (std::isnan(quotient) ? 0 : static_cast<int64_t>(std::clamp(quotient, -2048.0F, 2047.0F))) +
                std::lround(std::floor(std::sqrt(static_cast<float>(b)) * -2.5F + 0.5));
       }},
      {"(false ? 0.5 : b) / 2 * 2", [](auto, auto b) { return b; }},
      {"{7, -3, 900}[a] + {a, b, 5}[b % 4]",
       [](auto a, auto b) {
         return (a <= 0 ? 7 : a == 1 ? -3 : 900) + (b % 4 == 0 ? a : b % 4 == 1 ? b : 5);
       }},
  };
  const Image shorts = RandomImage(kShorts, 3);
  const Image noise = RandomImage(kBytes, 4);
  const Image bytes = Draw(kBytes, [&](int x, int y) {
    return x == 0 ? 128 : x == 1 ? 0 : Pixels(noise)(x, y);
  });
  for (const Case& one : cases) {
    Expect(absl::StrCat(
               "int32[:, :] main(int16 A[:, :], uint8 B[:, :]) { return for a in A dot b in B return array(",
               one.first, "); }"),
           {shorts, bytes},
           {Ints([&](int x, int y) { return one.second(Pixels(shorts)(x, y), Pixels(bytes)(x, y)); })});
  }
}

TEST(WindowTest, ReductionsOverWindowsOfAnyShapeAndStep) {
  struct Case {
    std::string name;
    ImageSpec spec;
    int rows, columns, row_step, column_step;
  };
  const Case cases[] = {
      {"sum", kShorts, 2, 5, 1, 1},      {"mean", kBytes, 9, 13, 1, 1},   {"mean", kShorts, 3, 3, 2, 2},
      {"mean", kBytes, 8, 8, 8, 8},      {"min", kShorts, 4, 1, 3, 1},    {"max", kBytes, 1, 2, 1, 5},
      {"max", kBytes, 5, 6, 4, 3},       {"median", kShorts, 3, 3, 1, 1}, {"median", kBytes, 5, 7, 1, 1},
      {"median", kShorts, 3, 9, 1, 1},   {"median", kBytes, 2, 2, 2, 2},  {"deviation", kBytes, 5, 5, 1, 1},
      {"deviation", kShorts, 3, 2, 1, 2}};
  for (const Case& c : cases) {
    const Image image = RandomImage(c.spec, 5);
    const auto start = [](int turn, int size, int step) {
      return turn * step - std::max(size - step + 1, 0) / 2;
    };
    for (const Border border : kBorders) {
      const auto reduced = [&](int x, int y) {
        return Reduced(c.name, Block(Pixels(image, border), start(x, c.columns, c.column_step),
                                     start(y, c.rows, c.row_step), c.columns, c.rows));
      };
      Expect(Returning(absl::StrCat("for window w[", c.rows, ", ", c.columns, "] in image step(", c.row_step,
                                    ", ", c.column_step, ") return array(", c.name, "(w))")),
             {image}, {Ints(reduced, 1 + 36 / c.column_step, 1 + 10 / c.row_step)}, border);
    }
  }
}

TEST(WindowTest, TheMaximumOfPixelsWhoseSumWouldOverflow) {
  const Image image = RandomImage(kBytes, 15);
  Expect(Returning("for window w[3, 3] in image return array(for p in w return max(p << 54) >> 54)"), {image},
         {Ints([&](int x, int y) { return Reduced("max", Block(Pixels(image), x - 1, y - 1, 3, 3)); })});
}

TEST(WindowTest, WhereLeavesTurnsOut) {
  const Image image = RandomImage(kBytes, 6);
  for (const std::string name : {"sum", "min", "max", "mean", "deviation"}) {
    const auto brighter = [&](int x, int y) {
      List values = Block(Pixels(image), x - 1, y - 1, 3, 3);
      std::erase_if(values, [&](int64_t value) { return value <= Pixels(image)(x, y); });
      return Reduced(name, values);
    };
    Expect(Returning("for window w[3, 3] in image return array(for p in w where p > w[1, 1] return " + name +
                     "(p))"),
           {image}, {Ints(brighter)});
  }
}

TEST(WindowTest, ReductionsOverWholeImages) {
  const std::vector<std::string> names = {"sum", "min", "max", "mean", "deviation"};
  const Image image = RandomImage({Format::kS16, 150, 90}, 7);
  List odd = All(image);
  std::erase_if(odd, [](int64_t value) { return value % 2 == 0; });
  List wide;  // Takes the long way to a deviation, and both halves of a total.
  for (int64_t value : odd) wide.push_back(value * 256);
  List results;
  for (const std::string& name : names) results.push_back(Reduced(name, wide) >> (name == "sum" ? 12 : 0));
  Expect(R"(int32[5] main(int16 image[:, :]) {
              auto s, auto lo, auto hi, auto m, auto d = for q in image { auto p = q * 256; } where q & 1
                return (sum(p), min(p), max(p), mean(p), deviation(p));
              return {s >> 12, lo, hi, m, d};
            })",
         {image}, {Row(Format::kS32, results)});

  const Image bytes = RandomImage(kBytes, 8);
  List counts(256);
  for (int64_t value : All(bytes)) counts[std::max<int64_t>(0, value - 9)] += value >= 9;
  Expect(
      R"(uint32[256], uint8, uint8 main(uint8 image[:, :]) {
              return for p in image return histogram(p - 9, 256), median(image),
                     for p in image where p * p == 2 return min(p);
            })",
      {bytes},
      {Row(Format::kU32, counts), Row(Format::kU8, {Reduced("median", All(bytes))}), Row(Format::kU8, {0})});
}

TEST(WindowTest, ImagesMadeInTheSourceHaveBordersOfTheirType) {
  const Image image = RandomImage(kBytes, 9);
  const Image high = Draw(kBytes, [&](int x, int y) { return Pixels(image)(x, y) / 32; });
  for (const Border border : kBorders) {
    const Pixels p(high, border ? Border(15) : border);
    Expect(R"(int32[:, :] main(uint8 image[:, :]) {
                uint4 high[:, :] = for p in image return array(p >> 5);
                return for window w[3, 3] in high at(y, x)
                       return array(for p in w return sum(abs(p - 3)) + 1000 * high[x, y - 2]);
              })",
           {image}, {Ints([&](int x, int y) {
             return Sum(Block([&](int i, int j) { return std::abs(p(i, j) - 3); }, x - 1, y - 1, 3, 3)) +
                    1000 * p(y - 2, x);
           })},
           border);
  }
}

TEST(WindowTest, ACopyOfAnInputCanHaveABorderThatTheInputCannotHold) {
  const Image image = RandomImage(kBytes, 14);
  for (const int64_t border : {300, -5}) {
    const auto p = [&](int x, int y) { return y < 0 || y >= kBytes.height ? border : Pixels(image)(x, y); };
    Expect(R"(int32[:, :] main(uint8 image[:, :]) {
                int16 wide[:, :] = image;
                return for window w[3, 1] in wide at(y, x) return array(w[0, 0] + 1000 * wide[y + 2, x]);
              })",
           {image}, {Ints([&](int x, int y) { return p(x, y - 1) + 1000 * p(x, y + 2); })}, border);
  }
}

TEST(WindowTest, SlicesIndicesAndLoopsOverArrays) {
  const Image image = RandomImage(kBytes, 10);
  const Pixels p(image);
  Expect(
      Returning(
          "for window w[3, 3] in image return array(sum(w[:, 2]) - max(w[1:, :2]) + histogram(w, 256)[255])"),
      {image}, {Ints([&](int x, int y) {
        return Sum(Block(p, x + 1, y - 1, 1, 3)) - Reduced("max", Block(p, x - 1, y, 2, 2)) +
               std::ranges::count(Block(p, x - 1, y - 1, 3, 3), 255);
      })});
  Expect(Returning("for a in image[2:height(image) - 1, 5:] at(y, x) return array(a - image[y, width(image) "
                   "- 1 - x])"),
         {image}, {Ints([&](int x, int y) { return p(x + 5, y + 2) - p(36 - x, y); }, 32, 8)});
  Expect(R"(auto table = for i in range(1, 3) return array(for j in range(3) return array(10 * i + j));
            int16[2, 4], int16[3] main(uint8 image[:, :]) {
              auto t = {1, 4, 9};
              return for window w[1, 2] in table return tile({sum(w), 0}),
                     for v in t at(i) return array(i > 0 ? v - t[i - 1] : v);
            })",
         {image},
         {Draw({Format::kS16, 4, 2}, [](int x, int y) { return x % 2 == 1 ? 0 : 21 + 20 * y + x; }),
          Row(Format::kS16, {1, 3, 5})});
}

TEST(WindowTest, FloatAndFixedImages) {
  const Image bytes = RandomImage(kBytes, 11);
  const auto real = [&](int x, int y) { return static_cast<float>(Pixels(bytes)(x, y)) / 7; };
  const ImageSpec floats = {Format::kF32, kBytes.width, kBytes.height};
  Expect(R"(float[:, :], fix16.4[:, :] main(float image[:, :]) {
              return for window w[1, 3] in image return (array(mean(w) - median(w)), array(max(w)));
            })",
         {Draw(floats, [&](int x, int y) { return Bits(real(x, y)); })},
         {Draw(floats,
               [&](int x, int y) {
                 std::vector<float> w = {real(x - 1, y), real(x, y), real(x + 1, y)};
                 const float mean = (w[0] + w[1] + w[2]) / 3;
                 std::ranges::sort(w);
                 return Bits(mean - w[1]);
               }),
          Draw(kShorts, [&](int x, int y) {
            return std::lround(16 * std::max({real(x - 1, y), real(x, y), real(x + 1, y)}));
          })});
}

TEST(WindowTest, ScalarAndTensorInputs) {
  graph::Graph graph = GraphOf(R"(int32[:, :] main(uint8 image[:, :], uint8 gain, int16 mask[1, 3]) {
    return for window w[1, 3] in image
           return array(for p in w dot m in mask return sum(p * m) * (gain * gain + k1) + mask[0, w[0, 1]]);
  })",
                               {kBytes, {Format::kU8}, {Format::kS16}});
  graph.inputs[1].type = "scalar";
  graph.inputs[2].type = "tensor";
  graph.inputs[2].shape = {1, 3};
  graph.nodes[0].params["k1"] = {-4.0};
  graph.nodes[0].tunable = {"k1"};
  const Image image = RandomImage(kBytes, 12);
  const Pixels p(image);
  const List mask = {2, -7, 1};
  ExpectOutputs(graph, {image, Row(Format::kU8, {3}), Row(Format::kS16, mask)}, {Ints([&](int x, int y) {
                  return (2 * p(x - 1, y) - 7 * p(x, y) + p(x + 1, y)) * 5 +
                         mask[std::min<int64_t>(p(x, y), 2)];
                })});
}

TEST(WindowTest, HintsChangeTheCodeAndNoPixel) {
  const std::string source = R"(
    fix16.4 blend(int3 a, uint5 b) { return a < 0 ? {1, 2, 3}[b] : fix16.4(b) / a; }
    int32[:, :] main(uint8 image[:, :]) { return for p in image return array(blend(p >> 5, p) * 16); })";
  const Image image = RandomImage(kBytes, 13);
  const Image want = Ints([&](int x, int y) -> int64_t {
    const int64_t a = Pixels(image)(x, y) >> 5;
    const int64_t b = Pixels(image)(x, y) & 31;
    return a >= 4 ? 16 * std::min<int64_t>(b + 1, 3) : a == 0 ? 0 : 16 * b / a;
  });
  Expect(source, {image}, {want});
  Expect("@table" + source, {image}, {want});

  graph::Graph hinted = GraphOf("@table @host @strip(48)" + source, {kBytes});
  hinted.nodes[0].target = "cuda";
  const graph::VerifiedGraph steps = graph::Expand(graph::Verify(hinted).value()).value();
  EXPECT_EQ(steps.nodes[0].target, "cpu");
  const FusedKernel kernel = graph::BuildProgram(steps).kernel;
  EXPECT_EQ(kernel.pipeline.strip_columns, 48);
  const auto is_whole_table = [](const ir::Expr& expr) { return expr->table.size() == 256; };
  EXPECT_EQ(std::ranges::count_if(ir::PostOrder(kernel.loops.back().values), is_whole_table), 1);
}

TEST(WindowTest, FusesWithBuiltInNodesAndSurvivesTheTripToAWorker) {
  graph::Graph graph =
      GraphOf("uint8[:, :] main(uint8 a[:, :]) { return for p in a return array(p / 3); }", {kBytes});
  graph.nodes[0].inputs = {"inverse"};
  graph.nodes.push_back({.op = "not", .inputs = {"in0"}, .outputs = {"inverse"}});
  graph.nodes.push_back({.op = "add", .inputs = {"in0", "out0"}, .outputs = {"sum"}});
  graph.outputs = {"sum"};
  graph::Graph sent = graph::ToGraph(graph::Expand(graph::Verify(graph).value()).value());
  EXPECT_EQ(graph::BuildProgram(graph::Verify(sent, {.expanded = true}).value()).kernel.loops.size(), 1);
  sent.nodes[1].params["plane"] = {200.0};
  EXPECT_THAT(graph::Verify(sent, {.expanded = true}).status().message(), HasSubstr("a step of the source"));
}

// Of the names in `leaves`. One with the wrong types, or too wide, is refused.
std::string RandomExpression(Random& random, const std::vector<std::string>& leaves, int depth) {
  const auto pick = [&](const std::vector<std::string>& options) { return random.Pick(options); };
  if (depth == 0)
    return random.OneIn(4) ? pick({"1", "3", "-7", "255", "70000", "k0", "ufix8.4(2.5)"}) : pick(leaves);
  const std::string a = RandomExpression(random, leaves, depth - 1);
  const std::string b = RandomExpression(random, leaves, static_cast<int>(random.Between(0, depth - 1)));
  const std::string type = pick({"uint", "int"}) + std::to_string(random.Between(1, 40));
  switch (random.Between(0, 7)) {
    case 0: return absl::StrCat(pick({"abs", "sqrt", "round", "-", "!", "float", "fix20.6"}), "(", a, ")");
    case 1: return absl::StrCat(random.OneIn(2) ? type : "saturate<" + type + ">", "(", a, ")");
    case 2: return absl::StrCat("(", a, " > ", pick(leaves), " ? ", b, " : ", pick(leaves), ")");
    case 3:
      return absl::StrCat("(", type, "(", a, ")", pick({"&", "|", "^", "%", ">>", "<<"}), "int5(", b, "))");
    case 4: return absl::StrCat(pick({"min(", "max("}), a, ", ", b, ")");
    default: return absl::StrCat("(", a, pick({" + ", " - ", " * ", " / ", " == "}), b, ")");
  }
}

std::string RandomProgram(Random& random) {
  const auto side = [&](int most) { return std::to_string(random.OneIn(3) ? 1 : random.Between(1, most)); };
  const auto reduction = [&] {
    return random.Pick<std::string>({"sum", "min", "max", "mean", "deviation", "median"});
  };
  const auto of = [&](const std::vector<std::string>& leaves, int most_depth) {
    return RandomExpression(random, leaves, static_cast<int>(random.Between(0, most_depth)));
  };
  std::string text = "int32[:, :] main(uint8 A[:, :], int16 B[:, :]) {\n";
  text += "auto C = for a in A dot b in B at(y, x) return array(" + of({"a", "b", "x", "y"}, 3) + ");\n";
  text +=
      "auto t = " + (random.OneIn(3) ? "for c in C return " + reduction() + "(int9(c) >> 1)" : "5") + ";\n";
  text += "return for window w[" + side(9);
  text += ", " + side(9) + "] in C";
  if (random.OneIn(3)) text += " step(" + side(6) + ", 1 + " + std::to_string(text.size() % 6) + ")";
  text += " at(y, x) { auto r = for p in w return " + reduction();
  text += "(" + of({"p"}, 2) + "); }\n";
  const std::string pixel =
      of({"r", "r", "r", "t", "w[0, 0]", "w[y % 3, x]", "A[int8(r), x]", "C[x, int4(r)]"}, 3);
  return text + (random.OneIn(6) ? "return tile({{r, 1, " + pixel + "}, {x, y, r}}); }"
                                 : "return array(" + pixel + "); }");
}

TEST(WindowTest, RandomProgramsGiveTheInterpretersBits) {
  const char* soak = std::getenv("TILEWIRE_SEEDS");
  const int seeds = soak != nullptr ? std::atoi(soak) : 30;
  int accepted = 0;
  for (int seed = 0; seed < seeds; ++seed) {
    Random random(seed);
    const std::string source = RandomProgram(random);
    SCOPED_TRACE(absl::StrCat("seed ", seed, "\n", source));
    const int width = random.Pick<int>({1, 5, 37, 70});
    graph::Graph written = GraphOf(source, {{Format::kU8, width, 9}, {Format::kS16, width, 9}});
    written.nodes[0].params["k0"] = {-40.0};
    if (random.OneIn(2)) written.nodes[0].tunable = {"k0"};
    if (random.OneIn(2)) written.border = "constant";
    written.border_value = random.Pick<int64_t>({0, 300, -70'000});
    const absl::StatusOr<graph::VerifiedGraph> graph = graph::Verify(written);
    if (!graph.ok()) continue;
    ++accepted;
    const std::vector<Image> inputs = RandomInputs(*graph, seed);
    ASSERT_TRUE(SameImage(RunOnCpu(*graph, inputs, 4)[0].view(), RunReference(*graph, inputs)[0].view()));
  }
  EXPECT_GT(accepted, seeds / 2);
}

std::string FaultOf(const std::string& source, const ImageSpec& input = kBytes, int outputs = 1) {
  return std::string(graph::Verify(GraphOf(source, {input}, outputs)).status().message());
}

std::string Repeated(const std::string& text, int count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

TEST(WindowTest, AnErrorShowsLineColumnAndCaretAsInTheManual) {
  const std::string fault =
      FaultOf("uint8[:, :] main(uint8 image[:, :]) {\n  return for p in imag return array(p);\n}");
  EXPECT_THAT(fault, HasSubstr("line 2, column 19"));
  EXPECT_THAT(Manual(), HasSubstr("```\n" + fault + "\n```"));
}

TEST(WindowTest, TakesAnyLineEndingAndNoBreakSpaces) {
  std::vector<Image> image;
  image.push_back(RandomImage(kBytes, 1));
  Expect("// A copy.\ruint8[:, :] main(uint8 a[:, :]) {\r\n\u00a0return for p in a return array(p); }", image,
         image);
}

TEST(WindowTest, MistakesAndLimitsAreNamed) {
  const auto each = [](const std::string& value) {
    return Returning("for p in image return array(" + value + ")");
  };
  std::string doubling = "auto f0(auto x) { return x + 1; }";
  std::string deep = doubling;
  for (int i = 0; i < 150; ++i) {
    absl::StrAppend(&doubling, "auto f", i + 1, "(auto x) { return f", i, "(x) ^ f", i, "(x); }");
    absl::StrAppend(&deep, "auto f", i + 1, "(auto x) { return f", i, "(x); }");
  }
  const std::pair<std::string, const char*> cases[] = {
      {"", "expected a function named main"},
      {"/* ", "'*/' to end this comment"},
      {each("p $ 1"), "got '$'"},
      {each("p × 2"), "got '×'"},
      {each("1.5f"), "numbers take no suffix"},
      {each("99999999999999999999"), "an integer below 2^62"},
      {each("int64(p)"), "a width from 1 to 62"},
      {"uint8 main(uint8 a) { uint8 b = a; b = 2; return b; }", "cannot be assigned again"},
      {"uint8 main(uint8 a) { uint8 a = 1; return a; }", "got 'a' again"},
      {"uint8 main(uint8 a) { return main(a); }", "there is no recursion"},
      {"uint8 main(uint8 a) { return a; }", "a number for 'a', got an image [11, 37]"},
      {"uint8 main(int16 a[:, :]) { return 0; }", "an input in s16 for int16 'a', got u8"},
      {"uint8 main() { return 0; }", "1 parameter for main"},
      {"int2 m[2] = {1, 2};" + each("p"), "a number from -2 to 1 for int2, got 2"},
      {"int8 m[3] = {1, 2};" + each("p"), "the size [3] for 'm', got an array [2]"},
      {each("sqr(p)"), "did you mean 'sqrt'?"},
      {each("{{1, 2}, {3}}[0, 0]"), "an array [2] like the first"},
      {each("{1, 2}[2]"), "an index from 0 to 1, got 2"},
      {each("p & 1.0"), "an integer for a bitwise operator"},
      {each("exp(p)"), "call it in a @table function"},
      {each("for q in image return sum(q * p)"), "does not use the pixels of a loop around it"},
      {each("for i in range(p) return sum(i)"), "known only at run time"},
      {each("for a in {1, 2} dot b in {1} return sum(a)"), "[2] turns"},
      {each("mean(float(image))"), "integers or fixed point in a reduction over a whole image"},
      {"@table auto f(uint8 x) { return x + k0; }" + each("f(p)"), "depends only on the arguments"},
      {each("p * p * p * p * p * p * p * p"), "below 2^62"},
      {each("1 << p"), "below 2^62"},
      {Repeated(" ", 70'000), "at most 65536 bytes of source"},
      {each(Repeated("(", 5000)), "at most 64 levels of nesting"},
      {each(Repeated("-", 5000) + "p"), "at most 64 levels of nesting"},
      {each("p" + Repeated("[0]", 5000)), "at most 64 levels of nesting"},
      {each("p" + Repeated("^p", 5000)), "at most 1000 operations in a chain"},
      {deep + each("f150(p)"), "at most 256 levels of calls"},
      {doubling + each("f40(p)"), "at most 2000000 steps"},
      {each("for i in range(3000) return sum(p ^ i)"), "at most 4096 operations"},
      {"@table auto f(uint17 x) { return x; }" + each("f(p)"), "at most 16 bits"},
      {"auto t = range(65536);" + each("for i in range(20) return sum(t[p * 256 + i])"), "table entries"},
      {each("for i in range(30) return sum(for q in image return max(q ^ i))"), "at most 24 whole-image"},
      {Returning("for window w[256, 1] in image return array(0)"), "from 1 to 255 for a window's side"},
  };
  for (const auto& [source, want] : cases) {
    EXPECT_THAT(FaultOf(source), ::testing::AllOf(HasSubstr(want), ::testing::EndsWith("^")))
        << source.substr(0, 200);
  }
  EXPECT_THAT(FaultOf(each("p"), kBytes, 2), HasSubstr("wrong output count: expected at most 1"));
}

TEST(WindowTest, WhatNeedsASizeIsCheckedOnceThereIsOne) {
  const std::string source = Returning("image[:, 30:width(image) - 20]");
  EXPECT_EQ(FaultOf(source, {Format::kU8}), "");
  EXPECT_EQ(FaultOf(source, {Format::kU8, 51, 1}), "");
  EXPECT_THAT(FaultOf(source), HasSubstr("from 31 to 37 for the end of a slice, got 17"));
}

}  // namespace
}  // namespace tilewire::test
