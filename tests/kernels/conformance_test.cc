// What every back end that can run here must do, whatever its target. CUDA's has its own program.
#include <gmock/gmock.h>

#include "graph/expand.h"
#include "graph/targets/targets.h"
#include "graph/verifier.h"
#include "kernels/device/simulated_backend.h"
#include "tests/kernels/kernel_harness.h"
#include "tests/testing/camera_graphs.h"
#include "tests/testing/random.h"
#include "tests/testing/random_graph.h"
#include "tests/testing/random_image.h"

namespace tilewire::test {
namespace {

struct Subject {
  std::string target;
  device::Simulation simulation = device::Simulation::kExact;
};

class Conformance : public ::testing::TestWithParam<Subject> {
 protected:
  void SetUp() override {
    backend_ = cpu::MakeCpuBackend().value();
    if (GetParam().target == targets::kCpu) return;
    device::Profile profile = targets::LoadProfile(GetParam().target, "").value();
    if (profile.values.contains("reconfiguration_ms")) profile.values["reconfiguration_ms"] = 0;
    accelerator_ = targets::MakeAccelerator(profile).value();
    backend_ =
        std::make_unique<device::SimulatedBackend>(accelerator_, GetParam().simulation, std::move(backend_));
  }

  bool Declines(const graph::VerifiedGraph& graph) const {
    return accelerator_ && !accelerator_->Map(graph::BuildProgram(graph).kernel).ok();
  }

  ::testing::AssertionResult Matches(const graph::VerifiedGraph& graph, int band_steps) {
    return MatchesReference(graph::Lower(graph), graph::BuildProgram(graph).kernel, *backend_,
                            RandomInputs(graph, band_steps), band_steps);
  }

  std::shared_ptr<const device::Accelerator> accelerator_;
  std::unique_ptr<Backend> backend_;
};

TEST_P(Conformance, ExamplesGiveTheInterpretersBitsInAnyBands) {
  for (const char* name : {"pseudo_canny", "sobel_edges", "prewitt_edges", "unsharp_mask", "morphology",
                           "motion_mask", "prewitt_window"}) {
    EXPECT_TRUE(Matches(graph::Expand(Example(name, 2, 2)).value(), 1)) << name;
    EXPECT_TRUE(Matches(graph::Expand(Example(name, 66, 18)).value(), 5)) << name;
    EXPECT_TRUE(Matches(graph::Expand(Example(name, 130, 10)).value(), 64)) << name;
  }
}

TEST_P(Conformance, CameraOpsGiveTheInterpretersBitsOrAreDeclined) {
  int accepted = 0;
  for (const std::string& text : CameraGraphs()) {
    const graph::VerifiedGraph graph = VerifiedText(text, 66, 18);
    if (Declines(graph)) continue;
    EXPECT_TRUE(Matches(graph, 5)) << text;
    ++accepted;
  }
  EXPECT_GE(accepted, GetParam().target == "fpga" ? 4 : 9);
}

TEST_P(Conformance, RandomGraphsGiveTheInterpretersBitsOrAreDeclined) {
  int declined = 0;
  for (int seed = 70'000; seed < 70'000 + Seeds(40); ++seed) {
    Random random(seed);
    const graph::VerifiedGraph graph =
        graph::Verify(RandomGraph(seed, {.width = random.Pick<int>({1, 2, 9, 18, 33, 66}),
                                         .height = random.Pick<int>({1, 2, 9, 12}),
                                         .max_nodes = 5,
                                         .large_windows = false}))
            .value();
    if (Declines(graph)) {
      ++declined;
      EXPECT_FALSE(backend_->Compile(graph::BuildProgram(graph).kernel).ok()) << "seed " << seed;
    } else {
      ASSERT_TRUE(Matches(graph, random.Pick<int>({1, 4, 64}))) << "seed " << seed;
    }
  }
  EXPECT_LT(declined, Seeds(40) / 2);
}

TEST_P(Conformance, TunableParametersAreRunTimeValues) {
  const auto threshold = [](int value) {
    return VerifiedText(
        "{inputs: [{name: a, format: u8}], outputs: [z], nodes: [{op: threshold, inputs: [a], "
        "outputs: [z], tunable: [value], params: {value: " +
            std::to_string(value) + "}}]}",
        33, 4);
  };
  const graph::VerifiedGraph tuned = threshold(200);
  FusedKernel kernel = graph::BuildProgram(threshold(3)).kernel;
  kernel.pipeline.scalars = graph::BindScalars(tuned);
  EXPECT_TRUE(MatchesReference(graph::Lower(tuned), kernel, *backend_, RandomInputs(tuned, 1), 4));
}

INSTANTIATE_TEST_SUITE_P(Targets, Conformance,
                         ::testing::Values(Subject{"cpu"}, Subject{"dsp"}, Subject{"fpga"},
                                           Subject{"dsp", device::Simulation::kPaced},
                                           Subject{"fpga", device::Simulation::kPaced}),
                         [](const auto& info) {
                           return info.param.target +
                                  (info.param.simulation == device::Simulation::kPaced ? "_paced" : "");
                         });

}  // namespace
}  // namespace tilewire::test
