#include "client/openvx/run/checks.h"

#include <string>
#include <vector>

namespace tilewire::openvx {
namespace {

void InheritFormats(const Step& step) {
  for (const Ref<Data>& value : step.values) {
    if (auto* image = dynamic_cast<Image*>(value.get())) image->InheritFormat();
  }
}

vx_status ResolveOutput(Graph& graph, const Step& step, int port, const Meta& needed) {
  Data& output = *step.values[port];
  auto* image = dynamic_cast<Image*>(&output);
  Meta meta = image && &image->root() != image ? output.meta() : output.declared();
  std::string fault;
  if (const vx_status status = MergeMeta(needed, meta, fault))
    return NodeFault(graph, *step.node, port, status, fault);
  if (meta == output.meta() && !output.is_virtual()) return VX_SUCCESS;
  if (const vx_status status = CheckMeta(graph.context(), meta, /*may_be_open=*/false)) {
    return NodeFault(graph, *step.node, port, status,
                     "is virtual, and gets no possible size, format or type");
  }
  // Replicas write a pyramid level by level.
  if (auto* pyramid = dynamic_cast<Pyramid*>(output.container); pyramid && pyramid->IndexOf(output) == 0) {
    Meta whole = pyramid->meta();
    whole.format = meta.format;
    whole.width = meta.width;
    whole.height = meta.height;
    pyramid->Resolve(whole);
  }
  output.Resolve(meta);
  if (output.meta() != meta)
    return NodeFault(graph, *step.node, port, VX_ERROR_INVALID_FORMAT, "is a region of a formatless image");
  auto* block = dynamic_cast<Block*>(&output);
  return block && !block->Allocate() ? VX_ERROR_NO_MEMORY : VX_SUCCESS;
}

void CollectImages(Data* data, std::vector<Ref<Image>>& images) {
  if (auto* image = dynamic_cast<Image*>(data)) images.emplace_back(image);
  if (const auto* container = dynamic_cast<Container*>(data)) {
    for (const Ref<Data>& item : container->items) CollectImages(item.get(), images);
  }
}

vx_status CallValidator(Graph& graph, const Step& step, const std::vector<Ref<MetaFormat>>& metas) {
  const Node& node = *step.node;
  const Kernel& kernel = *node.kernel;
  std::vector<vx_reference> values;
  std::vector<vx_meta_format> formats;
  for (const Ref<Data>& value : step.values) values.push_back(value ? value->handle() : Handle());
  for (const Ref<MetaFormat>& meta : metas) formats.push_back(meta->handle());
  const auto count = static_cast<vx_uint32>(values.size());
  const Graph::CallIntoProgram inside(&graph);
  const Unlocked unlocked;
  if (kernel.validate) return kernel.validate(node.handle(), values.data(), count, formats.data());
  vx_status status = VX_SUCCESS;
  for (vx_uint32 port = 0; port < count && status == VX_SUCCESS && kernel.validate_input; ++port) {
    if (values[port] && node.ports()[port].reads()) status = kernel.validate_input(node.handle(), port);
  }
  for (vx_uint32 port = 0; port < count && status == VX_SUCCESS && kernel.validate_output; ++port) {
    if (values[port] && !node.ports()[port].reads())
      status = kernel.validate_output(node.handle(), port, formats[port]);
  }
  return status;
}

}  // namespace

Recipe Describe(const Step& step, bool verifying) {
  InheritFormats(step);
  Call call(step.values, step.node->border, verifying);
  step.node->kernel->signature.describe(call);
  return std::move(call).Finish();
}

vx_status ApplyRecipe(Graph& graph, const Step& step, const Recipe& recipe) {
  if (recipe.status != VX_SUCCESS)
    return NodeFault(graph, *step.node, recipe.faulty_port, recipe.status, recipe.fault);
  for (const auto& [port, meta] : recipe.outputs) {
    if (const vx_status status = ResolveOutput(graph, step, port, meta)) return status;
  }
  for (const auto& [image, valid] : recipe.valid_regions) image->SetWritten(valid);
  return VX_SUCCESS;
}

vx_status ValidateUserStep(Graph& graph, const Step& step) {
  InheritFormats(step);
  Node& node = *step.node;
  if (const vx_status status = node.ProvideLocalData())
    return NodeFault(graph, node, kNoPort, status, "cannot have so much local data");
  std::vector<Ref<MetaFormat>> metas;
  for (size_t port = 0; port < step.values.size(); ++port) {
    const vx_enum type = step.values[port] ? step.values[port]->type() : node.ports()[port].type;
    metas.emplace_back(new MetaFormat(graph.context(), {type}));
  }
  if (const vx_status status = CallValidator(graph, step, metas))
    return NodeFault(graph, node, kNoPort, status, "was refused by its validator");
  for (int port = 0; port < std::ssize(step.values); ++port) {
    if (!step.values[port] || !node.ports()[port].writes()) continue;
    node.valid_rectangles[port] = metas[port]->valid_rectangle;
    if (const vx_status status = ResolveOutput(graph, step, port, metas[port]->meta)) return status;
  }
  return SetUserValidRegions(graph, step);
}

vx_status SetUserValidRegions(Graph& graph, const Step& step) {
  Node& node = *step.node;
  const auto addresses = [](std::vector<vx_rectangle_t>& rects) {
    std::vector<vx_rectangle_t*> pointers;
    for (vx_rectangle_t& rect : rects) pointers.push_back(&rect);
    return pointers;
  };
  std::vector<Ref<Image>> inputs;
  for (size_t port = 0; port < step.values.size(); ++port) {
    if (node.ports()[port].reads()) CollectImages(step.values[port].get(), inputs);
  }
  std::vector<vx_rectangle_t> input_regions;
  for (const Ref<Image>& image : inputs) input_regions.push_back(image->valid());
  for (vx_uint32 port = 0; port < step.values.size(); ++port) {
    std::vector<Ref<Image>> outputs;
    if (node.ports()[port].writes()) CollectImages(step.values[port].get(), outputs);
    std::vector<vx_rectangle_t> regions;
    for (const Ref<Image>& image : outputs) regions.push_back(image->bounds());
    if (const auto callback = node.valid_rectangles[port]; callback && !outputs.empty()) {
      const vx_status status = CallUnlocked(callback, node.handle(), port, addresses(input_regions).data(),
                                            addresses(regions).data());
      if (status != VX_SUCCESS)
        return NodeFault(graph, node, port, status, "was given no valid region by its callback");
    }
    for (size_t i = 0; i < outputs.size(); ++i) outputs[i]->SetWritten(regions[i]);
  }
  return VX_SUCCESS;
}

}  // namespace tilewire::openvx
