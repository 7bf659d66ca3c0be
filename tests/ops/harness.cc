#include "tests/ops/harness.h"

#include <memory>
#include <stdexcept>
#include <utility>

#include "absl/strings/str_cat.h"
#include "graph/reader.h"
#include "graph/verifier.h"
#include "kernels/cpu/cpu_backend.h"
#include "tests/testing/in_process/in_process.h"
#include "tests/testing/reference.h"

namespace tilewire::test {
namespace {

// GoogleTest fails the test that throws, and goes on to the next.
template <typename T>
T ValueOf(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(std::string(result.status().message()));
  return *std::move(result);
}

}  // namespace

std::map<std::string, graph::Literal> ParseParams(const std::string& text) {
  return ValueOf(graph::ParseGraph("nodes: [{params: {" + text + "}}]")).nodes[0].params;
}

graph::VerifiedGraph OneNodeGraph(const std::string& op, const Call& call, bool tunable) {
  graph::Graph graph = {.border = call.border_value ? "constant" : "",
                        .border_value = call.border_value.value_or(0)};
  graph::Node& node = graph.nodes.emplace_back(graph::Node{.op = op, .params = call.params});
  for (const Image& image : call.inputs) {
    const ImageSpec& spec = image.spec();
    node.inputs.push_back(absl::StrCat("in", node.inputs.size()));
    graph.inputs.push_back({.name = node.inputs.back(),
                            .format = Name(spec.format),
                            .width = spec.width,
                            .height = spec.height});
    if (spec.colour == ColourTags{}) continue;
    graph.inputs.back().color_matrix = Name(spec.colour.matrix);
    graph.inputs.back().color_range = Name(spec.colour.range);
  }
  const ops::OpDef& definition = *ops::FindOp(op);
  for (const ops::PortDef& port : definition.outputs) node.outputs.push_back(port.name);
  if (const auto sizes = call.params.find("sizes"); sizes != call.params.end())
    node.outputs.resize(std::get<std::vector<graph::Literal>>(sizes->second.value).size());
  for (const ops::ParamDef& param : definition.params) {
    if (tunable && param.tunable) node.tunable.push_back(param.name);
  }
  graph.outputs = node.outputs;
  return ValueOf(graph::Verify(graph));
}

std::vector<Image> RunOnCpu(const graph::VerifiedGraph& graph, const std::vector<Image>& inputs,
                            int band_steps) {
  static cpu::CpuBackend& backend =
      *ValueOf(cpu::MakeCpuBackend()).release();  // Shared for its compile cache.
  InProcess compiled = ValueOf(InProcess::Compile(graph, backend));
  compiled.Run(ViewsOf(inputs), band_steps);
  return compiled.Outputs();
}

}  // namespace tilewire::test
