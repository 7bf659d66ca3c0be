// Lowers a verified graph to IR: each image becomes a stage for each channel, and each node runs its op's
// body.
#include <algorithm>
#include <bit>

#include "core/base/status_macros.h"
#include "graph/program.h"
#include "graph/scalar_names.h"
#include "kernels/ops/op_builder.h"

namespace tilewire::graph {
namespace {

using ops::StagedImage;

void AddInput(ir::Pipeline& pipeline, StagedImage& image) {
  const FormatInfo& info = Info(image.spec.format);
  const auto first_plane = static_cast<ir::StageId>(pipeline.stages.size());
  for (int plane = 0; plane < image.spec.planes(); ++plane) {
    pipeline.Add({.role = ir::Role::kInput,
                  .name = image.name,
                  .width = image.spec.width / info.planes[plane].x_step * info.planes[plane].samples,
                  .height = image.spec.PlaneRows(plane),
                  .range = ir::RangeOf(info.sample),
                  .image = static_cast<int>(pipeline.inputs.size()),
                  .plane = plane});
  }
  pipeline.inputs.push_back(image.spec);
  for (const ChannelLayout& channel : info.channels) {
    ir::Stage stage = image.ChannelStage(static_cast<int>(image.channels.size()));
    stage.values = {
        pipeline.Read({.stage = first_plane + channel.plane, .x = {channel.stride, channel.first}})};
    image.channels.push_back(pipeline.Add(std::move(stage)));
  }
}

void AddFoldedOutput(ir::Pipeline& pipeline, const StagedImage& image) {
  const ir::Stage& terms = pipeline.stages[image.channels[0]];
  pipeline.Add({.role = ir::Role::kOutput,
                .name = image.name,
                .width = terms.width,
                .height = terms.height,
                .values = {pipeline.Read({.stage = image.channels[0]})},
                .range = terms.range,
                .image = static_cast<int>(pipeline.outputs.size()),
                .nodes = terms.nodes,
                .fold = image.fold});
  pipeline.outputs.push_back(image.spec);
}

void AddPictureTensor(ir::Pipeline& pipeline, const StagedImage& image) {
  std::vector<ir::Expr> colours;
  for (ir::StageId colour : image.colours) colours.push_back(pipeline.Read({.stage = colour}));
  const int sheets = image.planar ? static_cast<int>(colours.size()) : 1;
  for (int sheet = 0; sheet < sheets; ++sheet) {
    pipeline.Add({.role = ir::Role::kOutput,
                  .name = image.name,
                  .width = pipeline.stages[image.colours[0]].width,
                  .height = image.spec.height / sheets,
                  .values = image.planar ? std::vector<ir::Expr>(1, colours[sheet]) : colours,
                  .range = ir::RangeOf(Info(image.spec.format).sample),
                  .image = static_cast<int>(pipeline.outputs.size()),
                  .sheet = sheet,
                  .sheets = sheets});
  }
  pipeline.outputs.push_back(image.spec);
}

void AddOutput(ir::Pipeline& pipeline, const StagedImage& image) {
  if (image.fold) return AddFoldedOutput(pipeline, image);
  if (!image.colours.empty()) return AddPictureTensor(pipeline, image);
  const FormatInfo& info = Info(image.spec.format);
  for (int plane = 0; plane < image.spec.planes(); ++plane) {
    const PlaneLayout& layout = info.planes[plane];
    std::vector<ir::Expr> samples(layout.samples);
    for (size_t i = 0; i < info.channels.size(); ++i) {
      const ChannelLayout& channel = info.channels[i];
      if (channel.plane != plane) continue;
      const int in_group = layout.samples / channel.stride;
      for (int k = 0; k < in_group; ++k) {
        samples[channel.first + k * channel.stride] =
            pipeline.Read({.stage = image.channels[i], .x = {in_group, k}});
      }
    }
    pipeline.Add({.role = ir::Role::kOutput,
                  .name = image.name,
                  .width = image.spec.width / layout.x_step,
                  .height = image.spec.PlaneRows(plane),
                  .values = std::move(samples),
                  .range = ir::RangeOf(info.sample),
                  .image = static_cast<int>(pipeline.outputs.size()),
                  .plane = plane});
  }
  pipeline.outputs.push_back(image.spec);
}

// Returns the parameter behind each run-time scalar that it adds.
std::vector<std::string> AddNode(ir::Pipeline& pipeline, const VerifiedNode& node, int index,
                                 std::vector<StagedImage>& images) {
  ops::OpCall call{.node = index, .params = node.params, .tunable = node.tunable};
  if (node.constant_border) call.border = node.border_value;
  ops::Signature signature{.params = node.params};
  for (int value : node.inputs) {
    call.inputs.push_back(&images[value]);
    signature.inputs.push_back(images[value].spec);
  }
  // The body writes unconnected outputs too, and only the op knows their specs.
  node.op->infer(signature);
  TW_CHECK(signature.faults.empty());
  for (size_t i = 0; i < signature.outputs.size(); ++i) {
    const int value = node.outputs[i];
    call.outputs.push_back({value == kNone ? node.name + "." + node.op->outputs[i].name : images[value].name,
                            signature.outputs[i]});
  }
  ops::OpBuilder builder(pipeline, call);
  node.op->body(builder);
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    if (node.outputs[i] != kNone) images[node.outputs[i]] = std::move(call.outputs[i]);
  }
  return std::move(call.settings);
}

int64_t ScalarOf(const ops::ParamValue& value) {
  if (const auto* real = std::get_if<double>(&value)) return std::bit_cast<int64_t>(*real);
  const auto* flag = std::get_if<bool>(&value);
  return flag != nullptr ? *flag : std::get<int64_t>(value);
}

ir::Pipeline LowerLibraryNode(const VerifiedGraph& graph, const VerifiedNode& node) {
  ir::Pipeline pipeline;
  for (int value : graph.inputs) pipeline.inputs.push_back(graph.values[value].spec);
  for (int value : graph.outputs) pipeline.outputs.push_back(graph.values[value].spec);
  for (const ops::ParamDef& param : node.op->params) {
    if (param.tunable) pipeline.scalars.push_back(ScalarOf(node.params.at(param.name)));
  }
  const auto index_in = [](const std::vector<int>& values, int value) {
    const auto found = std::ranges::find(values, value);
    return found == values.end() ? ir::kUnconnected : static_cast<int>(found - values.begin());
  };
  ops::Signature signature{.params = node.params};
  for (int value : node.inputs) signature.inputs.push_back(graph.values[value].spec);
  node.op->infer(signature);
  ir::LibraryCall call{.op = node.op->name,
                       .params = node.params,
                       .inputs = signature.inputs,
                       .outputs = signature.outputs,
                       .shape = node.op->library(signature)};
  if (node.constant_border) call.border = node.border_value;
  for (int value : node.inputs) call.input_images.push_back(index_in(graph.inputs, value));
  for (int value : node.outputs) call.output_images.push_back(index_in(graph.outputs, value));
  pipeline.library = std::move(call);
  return pipeline;
}

ir::Pipeline LowerStages(const VerifiedGraph& graph, std::vector<std::string>& scalar_names) {
  std::vector<StagedImage> images;
  for (const VerifiedValue& value : graph.values) {
    TW_CHECK(value.spec.sized());
    images.push_back({value.name, value.spec});
  }
  ir::Pipeline pipeline;
  for (int value : graph.inputs) AddInput(pipeline, images[value]);
  for (int i = 0; i < std::ssize(graph.nodes); ++i) {
    for (const std::string& param : AddNode(pipeline, graph.nodes[i], i, images))
      scalar_names.push_back(graph.nodes[i].name + "." + param);
  }
  for (int value : graph.outputs) AddOutput(pipeline, images[value]);
  return pipeline;
}

}  // namespace

bool IsOneKernel(const VerifiedGraph& graph) {
  return std::ranges::all_of(graph.nodes, [&](const VerifiedNode& node) {
    for (size_t port = 0; port < node.inputs.size(); ++port) {
      if (node.op->inputs[port].whole && graph.values[node.inputs[port]].producer != kNone) return false;
    }
    return node.op->body || (node.op->library && graph.nodes.size() == 1);
  });
}

ir::Pipeline Lower(const VerifiedGraph& graph) {
  TW_CHECK(IsOneKernel(graph));
  if (graph.nodes[0].op->library) return LowerLibraryNode(graph, graph.nodes[0]);
  std::vector<std::string> unused;
  return LowerStages(graph, unused);
}

std::vector<std::string> ScalarNames(const VerifiedGraph& graph) {
  std::vector<std::string> names;
  if (!graph.nodes[0].op->library) LowerStages(graph, names);
  return names;
}

std::vector<int64_t> BindScalars(const VerifiedGraph& graph) { return Lower(graph).scalars; }

}  // namespace tilewire::graph
