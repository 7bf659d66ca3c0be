// The generated source, run on the emulation, gives the reference's bits.
#include <gmock/gmock.h>

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "graph/verifier.h"
#include "tests/cuda/batch.h"
#include "tests/kernels/kernel_harness.h"
#include "tests/testing/camera_graphs.h"
#include "tests/testing/random.h"
#include "tests/testing/random_graph.h"

namespace tilewire::test {
namespace {

using absl::StrCat;

TEST(Bits, ExamplesMatchAtAwkwardSizes) {
  Batch batch;
  for (const std::string& name : ExampleNames()) {
    if (name == "flow_picture") continue;  // It has a test of its own.
    batch.Add(name, Example(name, 274, 38), NarrowProfile(), 13);
  }
  batch.Add("smallest", Example("pseudo_canny", 2, 2), CudaProfile(), 1);
  batch.Add("one past a tile", Example("pseudo_canny", 130, 66), CudaProfile("h100"), 33);
  batch.Add("one pixel", Example("morphology", 1, 1), CudaProfile(), 0);
  EXPECT_TRUE(batch.MatchesReference());
}

TEST(Bits, CameraOpsMatch) {
  Batch batch;
  for (const std::string& text : CameraGraphs())
    batch.Add(text.substr(text.find("op: ")), VerifiedText(text, 66, 18), NarrowProfile(), 7);
  EXPECT_TRUE(batch.MatchesReference());
}

TEST(Bits, RandomGraphsMatch) {
  Batch batch;
  for (uint32_t seed = 0; seed < Seeds(24); ++seed) {
    Random random(seed);
    const RandomGraphOptions options{.width = random.Pick<int>({1, 2, 7, 16, 33, 66, 130, 258}),
                                     .height = random.Pick<int>({1, 2, 9, 18, 34}),
                                     .max_nodes = 6,
                                     .every_op = seed % 3 == 0};
    batch.Add(StrCat("seed ", seed), graph::Verify(RandomGraph(seed, options)).value(),
              seed % 2 == 0 ? NarrowProfile() : CudaProfile(), options.height / 3 + 1);
  }
  EXPECT_TRUE(batch.MatchesReference());
}

TEST(Bits, ResamplingPyramidsAndStatisticsMatch) {
  const std::vector<std::string> cases = {
      "{op: scale_image, inputs: [a], outputs: [z], params: {width: 301, height: 50}}",
      "{op: scale_image, inputs: [a], outputs: [z], params: {width: 37, height: 9, interpolation: area}}",
      R"({op: box_3x3, inputs: [a], outputs: [b]},
         {op: scale_image, inputs: [b], outputs: [z],
          params: {width: 99, height: 70, interpolation: nearest}})",
      R"({op: box_3x3, inputs: [a], outputs: [b]},
         {op: warp_affine, inputs: [b], outputs: [z], border: constant,
          params: {matrix: [[0.9, 0.3, -5], [-0.2, 1.1, 8]]}})",
      R"({op: warp_perspective, inputs: [a], outputs: [z],
          params: {matrix: [[1, 0.2, 0], [0, 1, 3], [0.01, -0.05, 1]]}})",
      "{op: gaussian_pyramid, inputs: [a], outputs: [z], params: {levels: 3, scale: orb}}",
      R"({op: laplacian_pyramid, inputs: [a], outputs: [p, low], params: {levels: 2}},
         {op: copy, inputs: [p], outputs: [q]},
         {op: laplacian_reconstruct, inputs: [q, low], outputs: [z]})",
      R"({op: gaussian_3x3, inputs: [a], outputs: [b]},
         {op: histogram, inputs: [b], outputs: [z], params: {bins: 50}})",
      "{op: equalize_histogram, inputs: [a], outputs: [z]}",
      "{op: sobel_3x3, inputs: [a], outputs: [b]}, {op: minmaxloc, inputs: [b], outputs: [z]}",
      "{op: local_variance, inputs: [a], outputs: [z], params: {radius: 5}}",
      R"({op: local_variance, inputs: [a], outputs: [z], border: constant, border_value: 9,
          params: {radius: 20}})"};
  Batch batch;
  for (const std::string& nodes : cases) {
    batch.Add(nodes.substr(0, 100), Chain("u8", nodes, 141, 35), NarrowProfile(), 11);
  }
  batch.Add("a fold over several tiles", Chain("u8", cases[7], 1100, 9), NarrowProfile(), 4);
  EXPECT_TRUE(batch.MatchesReference());
}

TEST(Bits, WindowProgramsMatch) {
  constexpr const char* kBodies[] = {
      "return for window w[2, 3] in image step(2, 3) { uint8 m = mean(w); } return tile({{m, m}, {0, m}});",
      "uint8 high = max(image); return for p in image return array(saturate<uint8>(p * 255 / high));",
      "return for window w[7, 5] in image return array(median(w));",
      "return for window w[3, 70] in image return array(saturate<uint8>(sum(w) / k0));",
      "return for p in image return array(encode(p));"};
  Batch batch;
  for (const char* body : kBodies) {
    const std::string node =
        StrCat("{op: window, inputs: [a], outputs: [z], tunable: [k0], params: {k0: 199, source: '",
               "@table uint8 encode(uint8 x) { return round(255 * pow(x / 255.0, 0.45)); }",
               "uint8[:, :] main(uint8 image[:, :]) {", body, "}'}}");
    batch.Add(body, Chain("u8", node, 99, 22), NarrowProfile(), 7);
  }
  EXPECT_TRUE(batch.MatchesReference());
}

TEST(Bits, KernelsThatAreSplitMatch) {
  Batch batch;
  batch.Add("long", Chain("u8", Repeated("op: median_3x3", 12), 290, 130), NarrowProfile(), 77);
  batch.Add("tall", Chain("u8", Repeated("op: window_min, params: {width: 3, height: 255}", 1), 140, 600),
            NarrowProfile(), 340);
  for (const Case& split : batch.cases()) EXPECT_GT(split.program.kernels.size(), 1) << split.label;
  EXPECT_TRUE(batch.MatchesReference());
}

// Smooth, with a patch that moves otherwise than the rest, so that some matches are occluded and irregular.
Image Scene(int width, int height, double shift) {
  Image image({Format::kRgb, width, height});
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < 3 * width; ++x) {
      const int column = x / 3;
      const double at = column + (column > width / 2 && y > 9 ? -2 * shift : shift);
      image.view().Row(0, y)[x] = static_cast<std::byte>(
          y < 4 ? 7
                : 128 + 60 * std::sin(at * 0.4 + x % 3) + 60 * std::cos((y - shift) * 0.3 + at * at * 0.003));
    }
  }
  return image;
}

TEST(Bits, EveryStepOfSimpleFlowMatchesTheCpu) {
  const auto flow = [](const std::string& params, int width, int height) {
    return VerifiedText(StrCat("{name: g, inputs: [{name: a, format: rgb}, {name: b, format: rgb}], nodes: [",
                               "{op: simple_flow, inputs: [a, b], outputs: [x, y], params: {", params, "}},",
                               "{op: flow_to_color, inputs: [x, y], outputs: [z]}], outputs: [z]}"),
                        width, height);
  };
  Batch batch;
  batch.Add(
      "three layers",
      flow("speed_up_thr: 1.5, max_flow: 2, upscale_averaging_radius: 5, postprocess_window: 7", 69, 67),
      CudaProfile(), 45, {Scene(69, 67, 0), Scene(69, 67, 1.6)});
  EXPECT_GT(batch.cases().size(), 25);
  batch.Add("defaults on noise", flow("layers: 1", 19, 9), CudaProfile(), 4);
  batch.Add("infinities and NaNs", Chain("f32", "{op: flow_to_color, inputs: [a, a], outputs: [z]}", 50, 20),
            CudaProfile(), 7);
  EXPECT_TRUE(batch.MatchesReference());
}

TEST(Bits, TheEmulationCatchesFaultyKernels) {
  struct Fault {
    const char* from;
    const char* to;
    const char* finding;
  };
  constexpr Fault kFaults[] = {
      {"  __syncthreads();\n", "", "differs"},
      {"  __syncthreads();\n", "if (threadIdx.x != 3) __syncthreads();", "only some threads"},
      {"(output0_0 + ", "(output0_0 + 4 + ", "misaligned"},
      {"from_tile<uint4>(", "from_tile<uint4>(8 + ", "misaligned"},
      {"tile0[", "tile0[-16 + ", "global-buffer-overflow"},
      {" = overlap(", " = [](Span all, int, int) { return all; }(", "AddressSanitizer"}};
  const graph::VerifiedGraph box = Chain("u8", "{op: box_3x3, inputs: [a], outputs: [z]}", 64, 16);
  std::vector<Batch> batches(std::size(kFaults));
  std::vector<std::string> findings(batches.size());
  InParallel(batches.size(), [&](size_t i) {
    batches[i].Add("box", box, NarrowProfile(), 5);
    absl::StrReplaceAll({{kFaults[i].from, kFaults[i].to}}, &batches[i].cases()[0].program.source);
    findings[i] = batches[i].MatchesReference().message();
  });
  for (size_t i = 0; i < findings.size(); ++i)
    EXPECT_THAT(findings[i], testing::HasSubstr(kFaults[i].finding));
}

}  // namespace
}  // namespace tilewire::test
