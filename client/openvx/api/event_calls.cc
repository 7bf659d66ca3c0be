#include "client/openvx/api/common.h"

namespace tilewire::openvx {
namespace {

vx_status SwitchEvents(vx_context handle, bool enabled) {
  TW_VX_ENTER(Context, context, handle);
  context->events.enabled = enabled;
  return VX_SUCCESS;
}

}  // namespace

extern "C" {

vx_status vxEnableEvents(vx_context context) { return SwitchEvents(context, true); }
vx_status vxDisableEvents(vx_context context) { return SwitchEvents(context, false); }

vx_status vxRegisterEvent(vx_reference reference, vx_event_type_e type, vx_uint32 parameter,
                          vx_uint32 app_value) {
  TW_VX_ENTER(Object, object, reference);
  const Ref<Graph> graph = Find<Graph>(reference);
  const Ref<Node> node = Find<Node>(reference);
  if (graph && type == VX_EVENT_GRAPH_PARAMETER_CONSUMED) {
    if (parameter >= graph->parameters.size()) return VX_ERROR_INVALID_PARAMETERS;
    graph->wanted_events[{type, parameter}] = app_value;
  } else if (graph && type == VX_EVENT_GRAPH_COMPLETED) {
    graph->wanted_events[{type, 0}] = app_value;
  } else if (node && (type == VX_EVENT_NODE_COMPLETED || type == VX_EVENT_NODE_ERROR)) {
    node->wanted_events[{type, 0}] = app_value;
  } else {
    return VX_ERROR_NOT_SUPPORTED;
  }
  return VX_SUCCESS;
}

vx_status vxSendUserEvent(vx_context handle, vx_uint32 app_value, void* parameter) {
  TW_VX_ENTER(Context, context, handle);
  context->events.Add(VX_EVENT_USER, app_value, {.user_event = {parameter}});
  return context->events.enabled ? VX_SUCCESS : VX_FAILURE;
}

vx_status vxWaitEvent(vx_context handle, vx_event_t* event, vx_bool do_not_block) {
  TW_VX_ENTER(Context, context, handle);
  if (event == nullptr) return VX_ERROR_INVALID_PARAMETERS;
  std::deque<vx_event_t>& waiting = context->events.waiting;
  WaitUntil([&] { return do_not_block || !waiting.empty() || context->external_count() == 0; });
  if (waiting.empty()) return VX_FAILURE;
  *event = waiting.front();
  waiting.pop_front();
  return VX_SUCCESS;
}

}  // extern "C"
}  // namespace tilewire::openvx
