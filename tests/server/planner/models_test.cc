// How nodes that run a model are placed and priced.
#include "graph/reader.h"
#include "gtest/gtest.h"
#include "tests/server/planner/sketch.h"

namespace tilewire::planner {
namespace {

// A trial took 80 ms of thread time.
std::shared_ptr<const Workload> Network() {
  const absl::StatusOr<graph::Graph> graph = graph::ParseGraph(
      "{inputs: [{name: x, type: tensor, format: f32, shape: [1, 4]}], outputs: [y], nodes: [{op: infer,"
      " inputs: [x], outputs: [y], params: {model: a.onnx, runtime: opencv, output_types: f32 1x4, trial_ms: "
      "80}}]}");
  return Prepare(graph::Verify(graph.value()).value()).value();
}

// Its calibration found arithmetic to be free, as happens on a busy host.
Worker With(std::string name, std::string runtime, std::string model) {
  return {.name = std::move(name),
          .host = "h",
          .threads = 4,
          .runtimes = {std::move(runtime)},
          .models = {std::move(model)},
          .rates = {.work_ns = {}, .task_ns = 0}};
}

TEST(Models, GoOnlyToAWorkerWithTheFileAndTheRuntime) {
  const auto planner = PlannerOf({With("a", "opencv", "b.onnx"), With("b", "onnxruntime", "a.onnx")});
  EXPECT_FALSE(planner->Explain(*Network(), {}).plan.ok());
  planner->SetModels("a", {"b.onnx", "a.onnx"});
  EXPECT_EQ(Outline(planner->Explain(*Network(), {})), "a:y");
}

TEST(Models, CostWhatTheirTrialTookOnAllOfAWorkersThreads) {
  const auto planner = PlannerOf({With("a", "opencv", "a.onnx")});
  EXPECT_EQ(planner->Explain(*Network(), {}).plan.value().replicas[0].tasks[0].compute_ns, 80 * kMs);
  EXPECT_FALSE(planner->Explain(*Network(), Guaranteed(1, 19)).plan.ok());
  EXPECT_TRUE(planner->Explain(*Network(), Guaranteed(1, 79)).plan.ok());
}

}  // namespace
}  // namespace tilewire::planner
