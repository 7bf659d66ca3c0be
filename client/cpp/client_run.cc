// One-shot calls. Each is a stream of one frame, so that no image has to fit in a message and none is copied
// more than once each way.
#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/cpp/client.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/rpc/convert.h"
#include "graph/input_spec.h"
#include "graph/wire/graph_proto.h"
#include "kernels/ops/op_def.h"

namespace tilewire::client {
namespace {

absl::Status CheckNames(const graph::Graph& graph, const std::map<std::string, TypedView>& inputs) {
  std::vector<std::string> declared;
  for (const graph::Input& input : graph.inputs) declared.push_back(input.name);
  for (const auto& [name, value] : inputs) {
    if (std::ranges::count(declared, name) == 0) {
      return absl::InvalidArgumentError("the graph has no input " + Quoted(name) +
                                        DidYouMean(name, declared));
    }
  }
  for (const std::string& name : declared) {
    if (!inputs.contains(name)) return absl::InvalidArgumentError("input " + Quoted(name) + " is missing");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::map<std::string, TypedValue>> Client::Run(
    const graph::Graph& graph, const std::map<std::string, TypedView>& inputs) const {
  TW_RETURN_IF_ERROR(CheckNames(graph, inputs));
  StreamOptions options{.constants = {{}}};
  *options.spec.mutable_graph() = graph::ToProto(graph);
  options.spec.set_frames_in_flight(1);
  Frame frame;
  for (const graph::Input& input : graph.inputs) {
    const TypedView& value = inputs.at(input.name);
    if (const std::optional<ImageSpec> bound = BoundSize(value.holds)) {
      rpc::WriteSize(*bound, (*options.spec.mutable_input_sizes())[input.name]);
    }
    if (input.constant) {
      options.constants[0][input.name] = value;
    } else {
      frame.inputs[input.name] = value;
    }
  }

  TW_ASSIGN_OR_RETURN(const std::unique_ptr<Stream> stream, OpenStream(std::move(options)));
  TW_RETURN_IF_ERROR(stream->Push(std::move(frame)).status());
  stream->Finish();
  TW_ASSIGN_OR_RETURN(const FrameResult result, stream->Next());
  if (result.skipped_outputs.empty()) TW_RETURN_IF_ERROR(result.error);
  std::map<std::string, TypedValue> outputs;
  for (const auto& [name, buffer] : result.outputs) outputs[name] = TypedValue::CopyOf(buffer.typed());
  return outputs;
}

absl::StatusOr<std::vector<TypedValue>> Client::RunOp(
    const std::string& op, const std::vector<TypedView>& inputs,
    const std::map<std::string, graph::Literal>& params) const {
  graph::Graph graph{.name = op};
  graph::Node node{.op = op, .params = params, .name = op};
  std::map<std::string, TypedView> named;
  for (const TypedView& value : inputs) {
    node.inputs.push_back(absl::StrCat("input_", node.inputs.size()));
    graph.inputs.push_back(graph::ToInput({node.inputs.back(), value.holds}));
    named[node.inputs.back()] = value;
  }
  // An unknown op is left to the verifier, which suggests the nearest.
  const ops::OpDef* definition = ops::FindOp(op);
  std::shared_ptr<const graph::PluginOps> plugins;
  if (definition == nullptr) {
    TW_ASSIGN_OR_RETURN(plugins, Plugins());
    definition = plugins->Find(op);
  }
  const size_t ports = definition ? definition->outputs.size() : 1;
  for (size_t port = 0; port < ports; ++port) node.outputs.push_back(absl::StrCat("output_", port));
  graph.outputs = node.outputs;
  graph.nodes.push_back(std::move(node));

  TW_ASSIGN_OR_RETURN(auto by_name, Run(graph, named));
  std::vector<TypedValue> outputs;
  for (const std::string& name : graph.outputs) outputs.push_back(std::move(by_name[name]));
  return outputs;
}

}  // namespace tilewire::client
