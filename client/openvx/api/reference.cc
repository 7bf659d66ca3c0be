// What works on any object.
#include <cstdarg>
#include <cstdio>

#include "client/openvx/api/common.h"

namespace tilewire::openvx {

vx_status ReleaseHandle(Handle handle, vx_enum type) {
  const ApiLock lock;
  Object* const object = FindObject(handle);
  if (object == nullptr && (type == VX_TYPE_NODE || type == VX_TYPE_REFERENCE)) {
    const auto node = UnreleasedNodes().find(handle.bits());
    if (node == UnreleasedNodes().end()) return VX_ERROR_INVALID_REFERENCE;
    if (--node->second.count == 0) UnreleasedNodes().erase(node);
    return VX_SUCCESS;
  }
  if (!object || object->external_count() == 0 || (type != VX_TYPE_REFERENCE && type != object->type())) {
    return VX_ERROR_INVALID_REFERENCE;
  }
  object->Release();
  return VX_SUCCESS;
}

extern "C" {

vx_status vxGetStatus(vx_reference reference) {
  const ApiLock lock;
  const Handle handle = reference;
  if (reference == nullptr) return VX_ERROR_NO_RESOURCES;
  if (handle.failure() == VX_SUCCESS) {
    return FindObject(handle) || UnreleasedNodes().contains(handle.bits()) ? VX_SUCCESS
                                                                           : VX_ERROR_INVALID_REFERENCE;
  }
  if (const Ref<Graph> graph = Find<Graph>(handle.owner())) graph->loss_unnoticed = false;
  return handle.failure();
}

vx_context vxGetContext(vx_reference reference) {
  TW_VX_ENTER_OR(nullptr, Object, object,
                 Handle(reference).failure() ? Handle(reference).owner() : Handle(reference));
  return object->context().handle();
}

vx_status vxQueryReference(vx_reference reference, vx_enum attribute, void* ptr, vx_size size) {
  if (Handle(reference).failure() && attribute == VX_REFERENCE_TYPE)
    return Give<vx_enum>(VX_TYPE_ERROR, ptr, size);
  TW_VX_ENTER(Object, object, reference);
  switch (attribute) {
    case VX_REFERENCE_COUNT: return Give<vx_uint32>(object->external_count(), ptr, size);
    case VX_REFERENCE_TYPE: return Give(object->type(), ptr, size);
    case VX_REFERENCE_NAME: return Give(object->name.c_str(), ptr, size);
    default: return VX_ERROR_NOT_SUPPORTED;
  }
}

vx_status vxRetainReference(vx_reference reference) {
  TW_VX_ENTER(Object, object, reference);
  object->Export();
  return VX_SUCCESS;
}

vx_status vxSetReferenceName(vx_reference reference, const vx_char* name) {
  TW_VX_ENTER(Object, object, reference);
  object->name = name ? std::string(name, strnlen(name, VX_MAX_REFERENCE_NAME - 1)) : "";
  return VX_SUCCESS;
}

vx_status vxHint(vx_reference reference, vx_enum hint, const void* /*data*/, vx_size /*data_size*/) {
  TW_VX_ENTER(Object, object, reference);
  if (hint < VX_HINT_PERFORMANCE_DEFAULT || hint > VX_HINT_PERFORMANCE_HIGH_SPEED)
    return VX_ERROR_NOT_SUPPORTED;
  object->hint = hint;
  return VX_SUCCESS;
}

vx_status vxDirective(vx_reference reference, vx_enum directive) {
  TW_VX_ENTER(Object, object, reference);
  switch (directive) {
    case VX_DIRECTIVE_DISABLE_LOGGING:
    case VX_DIRECTIVE_ENABLE_LOGGING:
      object->logging = directive == VX_DIRECTIVE_ENABLE_LOGGING;
      return VX_SUCCESS;
    case VX_DIRECTIVE_DISABLE_PERFORMANCE:
    case VX_DIRECTIVE_ENABLE_PERFORMANCE:
      if (object->type() != VX_TYPE_CONTEXT) return VX_ERROR_NOT_SUPPORTED;
      object->context().measures = directive == VX_DIRECTIVE_ENABLE_PERFORMANCE;
      return VX_SUCCESS;
    default: return VX_ERROR_NOT_SUPPORTED;
  }
}

void vxAddLogEntry(vx_reference reference, vx_status status, const char* message, ...) {
  if (status == VX_SUCCESS || message == nullptr) return;
  char text[VX_MAX_LOG_MESSAGE_LEN] = "";
  va_list arguments;
  va_start(arguments, message);
  std::vsnprintf(text, sizeof(text), message, arguments);
  va_end(arguments);
  TW_VX_ENTER_OR(, Object, object, reference);
  object->context().Log(*object, status, text);
}

vx_status vxReleaseReference(vx_reference* handle) { return ReleaseAndClear(handle, VX_TYPE_REFERENCE); }
vx_status vxReleaseArray(vx_array* handle) { return ReleaseAndClear(handle, VX_TYPE_ARRAY); }
vx_status vxReleaseContext(vx_context* handle) { return ReleaseAndClear(handle, VX_TYPE_CONTEXT); }
vx_status vxReleaseConvolution(vx_convolution* handle) {
  return ReleaseAndClear(handle, VX_TYPE_CONVOLUTION);
}
vx_status vxReleaseDelay(vx_delay* handle) { return ReleaseAndClear(handle, VX_TYPE_DELAY); }
vx_status vxReleaseDistribution(vx_distribution* handle) {
  return ReleaseAndClear(handle, VX_TYPE_DISTRIBUTION);
}
vx_status vxReleaseGraph(vx_graph* handle) { return ReleaseAndClear(handle, VX_TYPE_GRAPH); }
vx_status vxReleaseImage(vx_image* handle) { return ReleaseAndClear(handle, VX_TYPE_IMAGE); }
vx_status vxReleaseKernel(vx_kernel* handle) { return ReleaseAndClear(handle, VX_TYPE_KERNEL); }
vx_status vxReleaseLUT(vx_lut* handle) { return ReleaseAndClear(handle, VX_TYPE_LUT); }
vx_status vxReleaseMatrix(vx_matrix* handle) { return ReleaseAndClear(handle, VX_TYPE_MATRIX); }
vx_status vxReleaseNode(vx_node* handle) { return ReleaseAndClear(handle, VX_TYPE_NODE); }
vx_status vxReleaseObjectArray(vx_object_array* handle) {
  return ReleaseAndClear(handle, VX_TYPE_OBJECT_ARRAY);
}
vx_status vxReleaseParameter(vx_parameter* handle) { return ReleaseAndClear(handle, VX_TYPE_PARAMETER); }
vx_status vxReleasePyramid(vx_pyramid* handle) { return ReleaseAndClear(handle, VX_TYPE_PYRAMID); }
vx_status vxReleaseRemap(vx_remap* handle) { return ReleaseAndClear(handle, VX_TYPE_REMAP); }
vx_status vxReleaseScalar(vx_scalar* handle) { return ReleaseAndClear(handle, VX_TYPE_SCALAR); }
vx_status vxReleaseThreshold(vx_threshold* handle) { return ReleaseAndClear(handle, VX_TYPE_THRESHOLD); }

}  // extern "C"
}  // namespace tilewire::openvx
