// Nodes and their parameters.
#include <algorithm>

#include "client/openvx/api/common.h"

namespace tilewire::openvx {
namespace {

bool ResetsValidRegion(const Node& node) {
  if (!node.kernel->built_in())
    return std::ranges::all_of(node.valid_rectangles, [](auto callback) { return callback == nullptr; });
  const vx_enum id = node.kernel->signature.id;
  return id == VX_KERNEL_WARP_AFFINE || id == VX_KERNEL_WARP_PERSPECTIVE || id == VX_KERNEL_REMAP;
}

vx_status GiveReplicateFlags(const Node& node, void* ptr, vx_size size) {
  std::vector<vx_bool> flags = node.replicated;
  flags.resize(node.values.size());
  if (ptr == nullptr || size < flags.size() * sizeof(vx_bool)) return VX_ERROR_INVALID_PARAMETERS;
  std::ranges::copy(flags, static_cast<vx_bool*>(ptr));
  return VX_SUCCESS;
}

void Unverify(Node& node) {
  if (node.graph) node.graph->SetVerified(false);
}

}  // namespace

extern "C" {

vx_node vxCreateGenericNode(vx_graph handle, vx_kernel kernel_handle) {
  TW_VX_ENTER_OR(nullptr, Graph, graph, handle);
  const Ref<Kernel> kernel = Find<Kernel>(kernel_handle);
  if (!kernel || !kernel->finalized || &kernel->context() != &graph->context()) {
    return graph->FailedNode(graph->Fault(*graph, VX_ERROR_INVALID_REFERENCE,
                                          "a node needs a finalised kernel of its graph's context"));
  }
  graph->SetVerified(false);
  return graph->nodes.emplace_back(new Node(*graph, kernel))->Export();
}

vx_status vxRemoveNode(vx_node* handle) {
  if (handle == nullptr) return VX_ERROR_INVALID_REFERENCE;
  const ApiLock lock;
  if (const Ref<Node> node = Find<Node>(*handle); node && node->external_count() > 0 && node->graph) {
    const Ref<Graph> graph = node->graph;
    if (!graph->AwaitTurn()) return VX_ERROR_GRAPH_SCHEDULED;
    node->Deinitialize();
    Unverify(*node);
    std::erase_if(graph->nodes, [&](const Ref<Node>& other) { return other.get() == node.get(); });
    node->graph = nullptr;
  }
  return vxReleaseNode(handle);
}

vx_status vxQueryNode(vx_node handle, vx_enum attribute, void* ptr, vx_size size) {
  TW_VX_ENTER(Node, node, handle);
  switch (attribute) {
    case VX_NODE_STATUS: return Give(node->status, ptr, size);
    case VX_NODE_PERFORMANCE: return Give(node->perf, ptr, size);
    case VX_NODE_BORDER: return GiveBorder(node->border, ptr, size);
    case VX_NODE_LOCAL_DATA_SIZE: return Give(node->local_bytes, ptr, size);
    case VX_NODE_LOCAL_DATA_PTR: return Give(node->local_data, ptr, size);
    case VX_NODE_PARAMETERS: return Give<vx_uint32>(node->values.size(), ptr, size);
    case VX_NODE_IS_REPLICATED: return Give<vx_bool>(!node->replicated.empty(), ptr, size);
    case VX_NODE_REPLICATE_FLAGS: return GiveReplicateFlags(*node, ptr, size);
    case VX_NODE_VALID_RECT_RESET: return Give<vx_bool>(ResetsValidRegion(*node), ptr, size);
    default: return VX_ERROR_NOT_SUPPORTED;
  }
}

vx_status vxSetNodeAttribute(vx_node handle, vx_enum attribute, const void* ptr, vx_size size) {
  TW_VX_ENTER(Node, node, handle);
  if (attribute == VX_NODE_LOCAL_DATA_SIZE && node->may_set_local_data)
    return Take(node->local_bytes, ptr, size);
  if (attribute == VX_NODE_LOCAL_DATA_PTR && node->may_set_local_data && !node->has_provided_data())
    return Take(node->local_data, ptr, size);
  if (attribute != VX_NODE_BORDER) return VX_ERROR_NOT_SUPPORTED;
  const vx_status status = TakeBorder(node->border, ptr, size);
  if (status == VX_SUCCESS) Unverify(*node);
  return status;
}

vx_status vxAssignNodeCallback(vx_node handle, vx_nodecomplete_f callback) {
  TW_VX_ENTER(Node, node, handle);
  if (callback && node->callback) return VX_ERROR_NOT_SUPPORTED;
  node->callback = callback;
  return VX_SUCCESS;
}

vx_nodecomplete_f vxRetrieveNodeCallback(vx_node handle) {
  TW_VX_ENTER_OR(nullptr, Node, node, handle);
  return node->callback;
}

vx_status vxSetNodeTarget(vx_node handle, vx_enum target_enum, const char* target_string) {
  TW_VX_ENTER(Node, node, handle);
  Target target;
  if (const vx_status status = TakeTarget(node->context(), target_enum, target_string, target)) return status;
  const bool elsewhere = !target.worker.empty() || (!target.kind.empty() && target.kind != "cpu");
  if (elsewhere && !node->kernel->built_in()) return VX_ERROR_NOT_SUPPORTED;
  node->target = std::move(target);
  Unverify(*node);
  return VX_SUCCESS;
}

vx_status vxReplicateNode(vx_graph handle, vx_node first_node, vx_bool replicate[], vx_uint32 count) {
  TW_VX_ENTER(Graph, graph, handle);
  const Ref<Node> node = Find<Node>(first_node);
  if (!node) return VX_ERROR_INVALID_REFERENCE;
  if (node->graph != graph.get()) return VX_FAILURE;
  if (replicate == nullptr || count != node->values.size()) return VX_ERROR_INVALID_PARAMETERS;
  std::vector<Ref<Data>> containers(count);
  size_t replicas = 0;
  for (vx_uint32 port = 0; port < count; ++port) {
    if (!replicate[port]) continue;
    Container* container = node->values[port] ? node->values[port]->container : nullptr;
    if (!container || container->type() == VX_TYPE_DELAY || container->IndexOf(*node->values[port]) != 0)
      return VX_ERROR_NOT_COMPATIBLE;
    if (replicas > 0 && replicas != container->items.size()) return VX_FAILURE;
    replicas = container->items.size();
    containers[port] = container;
  }
  node->replicated.assign(replicate, replicate + count);
  node->containers = std::move(containers);
  Unverify(*node);
  return VX_SUCCESS;
}

vx_parameter vxGetParameterByIndex(vx_node handle, vx_uint32 index) {
  TW_VX_ENTER_OR(nullptr, Node, node, handle);
  if (index >= node->values.size())
    return Refuse(node->context(), VX_ERROR_INVALID_PARAMETERS, "a parameter with that index");
  return (new Parameter(node->context(), node->ports()[index], index, handle))->Export();
}

vx_status vxSetParameterByIndex(vx_node handle, vx_uint32 index, vx_reference value) {
  TW_VX_ENTER(Node, node, handle);
  const Ref<Data> data = Find<Data>(value);
  if (value != nullptr && !data)
    return FindObject(value) ? VX_ERROR_INVALID_TYPE : VX_ERROR_INVALID_REFERENCE;
  return node->SetValue(index, data);
}

vx_status vxSetParameterByReference(vx_parameter handle, vx_reference value) {
  TW_VX_ENTER(Parameter, parameter, handle);
  return vxSetParameterByIndex(parameter->node, parameter->index, value);
}

vx_status vxQueryParameter(vx_parameter handle, vx_enum attribute, void* ptr, vx_size size) {
  TW_VX_ENTER(Parameter, parameter, handle);
  const Ref<Node> node = Find<Node>(parameter->node);
  Data* const value = node ? node->values[parameter->index].get() : nullptr;
  switch (attribute) {
    case VX_PARAMETER_INDEX: return Give<vx_uint32>(parameter->index, ptr, size);
    case VX_PARAMETER_DIRECTION: return Give(parameter->port.direction, ptr, size);
    case VX_PARAMETER_TYPE: return Give(parameter->port.type, ptr, size);
    case VX_PARAMETER_STATE:
      return Give<vx_enum>(
          parameter->port.optional ? VX_PARAMETER_STATE_OPTIONAL : VX_PARAMETER_STATE_REQUIRED, ptr, size);
    case VX_PARAMETER_REF:
    case VX_PARAMETER_META_FORMAT: break;
    default: return VX_ERROR_NOT_SUPPORTED;
  }
  // The caller owns these, so none is made unless it can be handed over.
  if (const vx_status status = Give<vx_reference>(nullptr, ptr, size)) return status;
  if (attribute == VX_PARAMETER_REF)
    return value ? Give<vx_reference>(value->Export(), ptr, size) : VX_SUCCESS;
  return Give<vx_reference>(
      (new MetaFormat(parameter->context(), value ? value->meta() : Meta{parameter->port.type}))->Export(),
      ptr, size);
}

}  // extern "C"
}  // namespace tilewire::openvx
