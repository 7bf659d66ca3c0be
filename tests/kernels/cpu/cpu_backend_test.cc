#include "kernels/cpu/cpu_backend.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <new>
#include <random>

#include "absl/strings/str_format.h"
#include "graph/verifier.h"
#include "tests/kernels/kernel_harness.h"
#include "tests/testing/random.h"
#include "tests/testing/random_graph.h"
#include "tests/testing/random_image.h"
#include "tests/testing/reference.h"

namespace {
thread_local int64_t allocations = 0;
}

void* operator new(size_t bytes) {
  ++allocations;
  return std::malloc(bytes);
}
void* operator new(size_t bytes, const std::nothrow_t&) noexcept { return operator new(bytes); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }

namespace tilewire::test {
namespace {

testing::AssertionResult Matches(const graph::VerifiedGraph& graph, Backend& backend, uint32_t seed,
                                 int band_steps) {
  return MatchesReference(graph::Lower(graph), graph::BuildProgram(graph).kernel, backend,
                          RandomInputs(graph, seed), band_steps);
}

TEST(CpuBackend, RandomGraphsGiveTheInterpretersBitsOnEveryVectorUnit) {
  // Around each vector length, with even sides among them for the subsampled formats.
  constexpr int kWidths[] = {1,  2,  3,  7,  8,  9,   15,  16,  17,  18,  31,  32, 33,
                             34, 63, 64, 65, 66, 129, 132, 192, 198, 257, 384, 390};
  constexpr int kHeights[] = {1, 2, 3, 4, 8, 9, 12, 17, 36};
  const std::vector<std::string> units = cpu::HostVectorUnits();
  for (uint32_t seed = 0; seed < Seeds(400); ++seed) {
    std::mt19937 random(seed);
    const int width = kWidths[random() % std::size(kWidths)];
    const int height = kHeights[random() % std::size(kHeights)];
    const int band_steps = std::array{1, 3, 8, 16, 64}[random() % 5];
    const std::string& unit = units[seed % units.size()];
    const auto graph = graph::Verify(RandomGraph(seed, {.width = width, .height = height}));
    ASSERT_TRUE(graph.ok()) << graph.status();
    ASSERT_TRUE(Matches(*graph, BackendFor(unit), seed, band_steps))
        << "seed " << seed << " at " << width << "x" << height << " on " << unit;
  }
}

TEST(CpuBackend, ExamplesGiveTheInterpretersBitsAtAwkwardSizes) {
  for (const char* name : {"pseudo_canny", "sobel_edges", "prewitt_edges", "unsharp_mask", "morphology",
                           "motion_mask", "harris_response", "raw_to_rgb"}) {
    for (const std::string& unit : cpu::HostVectorUnits()) {
      for (const auto& [width, height] : {std::pair{2, 2}, {66, 18}, {398, 34}}) {
        EXPECT_TRUE(Matches(Example(name, width, height), BackendFor(unit), width, 16))
            << name << " on " << unit;
      }
    }
  }
}

TEST(CpuBackend, APointwiseLoopJoinsRowsOnlyIfNoImageHasPadding) {
  constexpr int kWidth = 70;
  constexpr int kPadding = 5;
  const graph::VerifiedGraph graph = VerifiedText(
      "{inputs: [{name: a, format: rgb}], outputs: [z], nodes: ["
      "{op: channel_extract, inputs: [a], outputs: [g], params: {channel: g}},"
      "{op: not, inputs: [g], outputs: [z]}]}",
      kWidth, 4);
  EXPECT_TRUE(Matches(graph, BackendFor(), 1, 3));

  const FusedKernel kernel = graph::BuildProgram(graph).kernel;
  const auto executable = BackendFor().Compile(kernel).value();
  const std::vector<Image> inputs = RandomInputs(graph, 1);
  const Image expected = RunReference(graph, inputs)[0];
  const auto left_of = [](Image& image) {
    ImageView view = image.view();
    view.spec.width = kWidth;
    return view;
  };
  for (const int input_padding : {0, kPadding}) {
    Image input({Format::kRgb, kWidth + input_padding, 4});
    Image output({Format::kU8, kWidth + kPadding - input_padding, 4});
    CopyPixels(inputs[0].view(), left_of(input));
    const std::vector<ConstImageView> reads = {left_of(input)};
    const std::vector<ImageView> writes = {left_of(output)};
    executable->Run({reads, writes, {}}, {0, kernel.steps()}, Scratch(*executable).bytes());
    EXPECT_TRUE(SameImage(writes[0], expected.view())) << input_padding;
  }
}

TEST(CpuBackend, GeometryFusesAndStaysInsideItsImagesOnEveryVectorUnit) {
  const std::vector<std::string> units = cpu::HostVectorUnits();
  for (uint32_t seed = 0; seed < Seeds(64); ++seed) {
    Random random(seed);
    const auto side = [&] { return random.Pick<int>({1, 2, 7, 16, 17, 33, 34, 50, 68, 100, 131}); };
    const auto size = [&] { return absl::StrFormat("width: %d, height: %d", side(), side() / 3 + 1); };
    const char* sampling = random.OneIn(2) ? "nearest" : "bilinear";
    const std::string first = random.Pick<std::string>(
        {"op: copy", "op: box_3x3",
         absl::StrFormat(
             "op: warp_affine, params: {matrix: [[1.1, 0.3, -2], [-0.2, 0.9, 1]], interpolation: %s}",
             sampling),
         absl::StrFormat(
             "op: warp_perspective, params: {matrix: [[1, 0, -9], [0, 1, 2], [0.0625, -0.25, -1]], %s}",
             size())});
    const std::string yaml = absl::StrFormat(
        "{border: %s, inputs: [{name: a, format: u8}], outputs: [%s], nodes: [{%s, inputs: [a], outputs: "
        "[b]},"
        "{op: scale_image, inputs: [b], outputs: [c], params: {%s, interpolation: %s}},"
        "{op: gaussian_3x3, inputs: [c], outputs: [d]}]}",
        random.OneIn(2) ? "replicate" : "constant, border_value: 77",
        random.Pick<std::string>({"d", "c, d", "b, d"}), first, size(), random.OneIn(3) ? "area" : sampling);
    const int width = side();
    ASSERT_TRUE(
        Matches(VerifiedText(yaml, width, side() / 3 + 1), BackendFor(units[seed % units.size()]), seed, 8))
        << "seed " << seed << " at width " << width << ": " << yaml;
  }
}

TEST(CpuBackend, RunsAChainDeeperThanAnyImageIsTall) {
  std::string yaml = "inputs: [{name: v0, format: u8}]\noutputs: [v300]\nnodes:\n";
  for (int i = 0; i < 300; ++i) {
    absl::StrAppendFormat(
        &yaml, "- {op: window_%s, inputs: [v%d], outputs: [v%d], params: {width: 1, height: 255}}\n",
        i % 2 ? "min" : "max", i, i + 1);
  }
  EXPECT_TRUE(Matches(VerifiedText(yaml, 9, 3), BackendFor(), 1, 2));
}

TEST(CpuBackend, FourKPseudoCannyNeedsUnderOneMebibyteAndAllocatesNothing) {
  const graph::VerifiedGraph graph = Example("pseudo_canny", 3840, 2160);
  const FusedKernel kernel = graph::BuildProgram(graph).kernel;
  const auto executable = BackendFor().Compile(kernel).value();
  EXPECT_LT(executable->ScratchBytes(), kMiB);

  const Image input(kernel.pipeline.inputs[0]);
  Image output(kernel.pipeline.outputs[0]);
  const ConstImageView input_view = input.view();
  const ImageView output_view = output.view();
  Scratch scratch(*executable);
  const int64_t before = allocations;
  executable->Run({{&input_view, 1}, {&output_view, 1}, kernel.pipeline.scalars}, {0, kernel.steps()},
                  scratch.bytes());
  EXPECT_EQ(allocations, before);
}

std::string Adder(const std::string& name, int value, bool tunable = false) {
  return absl::StrFormat(
      "{inputs: [{name: %s, format: u8}], outputs: [sum], nodes: [{op: add_scalar, inputs: [%s], outputs: "
      "[sum], "
      "params: {value: %d}, tunable: [%s]}]}",
      name, name, value, tunable ? "value" : "");
}

TEST(CompileCache, IgnoresNamesSizesAndTunableValuesButNotConstants) {
  const auto backend = cpu::MakeCpuBackend().value();
  EXPECT_TRUE(Matches(VerifiedText(Adder("a", 5), 70, 4), *backend, 1, 4));
  EXPECT_TRUE(Matches(VerifiedText(Adder("other", 5), 3, 9), *backend, 1, 4));
  EXPECT_EQ(backend->cache_stats().misses, 1);
  EXPECT_TRUE(Matches(VerifiedText(Adder("a", 6), 70, 4), *backend, 1, 4));
  EXPECT_EQ(backend->cache_stats().misses, 2);
  EXPECT_TRUE(Matches(VerifiedText(Adder("a", 7, true), 70, 4), *backend, 1, 4));
  EXPECT_TRUE(Matches(VerifiedText(Adder("a", -30000, true), 70, 4), *backend, 1, 4));
  EXPECT_EQ(backend->cache_stats().misses, 3);
  EXPECT_EQ(backend->cache_stats().hits, 2);
}

TEST(CompileCache, StaysBoundedAndEvictedCodeKeepsWorking) {
  constexpr size_t kLimit = 64 * kKiB;
  auto backend = cpu::MakeCpuBackend({.max_cache_bytes = kLimit}).value();
  const auto compile = [&](int value) {
    return backend->Compile(graph::BuildProgram(VerifiedText(Adder("a", value), 1, 1)).kernel).value();
  };
  const std::unique_ptr<Executable> first = compile(1);
  for (int value = 2; value <= 10; ++value) compile(value);
  compile(1);
  EXPECT_EQ(backend->cache_stats().hits, 0);
  EXPECT_LE(backend->cache_stats().bytes, kLimit);
  backend.reset();

  const std::byte pixel{41};
  int16_t sum = 0;
  const ConstImageView input = PackedView({Format::kU8, 1, 1}, &pixel);
  const ImageView output = PackedView({Format::kS16, 1, 1}, reinterpret_cast<std::byte*>(&sum));
  first->Run({{&input, 1}, {&output, 1}, {}}, {0, 1}, Scratch(*first).bytes());
  EXPECT_EQ(sum, 42);
}

TEST(CpuBackend, NamesTheUnitsThatTheHostHasWhenAskedForAnother) {
  const absl::Status status = cpu::MakeCpuBackend({.vector_unit = "altivec"}).status();
  EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument);
  EXPECT_THAT(std::string(status.message()), testing::HasSubstr(cpu::HostVectorUnits()[0]));
}

}  // namespace
}  // namespace tilewire::test
