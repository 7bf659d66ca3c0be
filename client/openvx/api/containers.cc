// Pyramids, object arrays and delays.
#include <bit>

#include "client/openvx/api/common.h"

namespace tilewire::openvx {
namespace {

Meta PyramidMeta(vx_size levels, vx_float32 scale, vx_uint32 width, vx_uint32 height, vx_df_image format) {
  return {.type = VX_TYPE_PYRAMID,
          .format = FormatField(format),
          .width = width,
          .height = height,
          .count = static_cast<int64_t>(levels),
          .scale_bits = std::bit_cast<uint32_t>(scale)};
}

Handle CreateFilled(Context& context, Handle graph, vx_enum type, vx_reference exemplar_handle,
                    vx_size count) {
  const Ref<Data> exemplar = Find<Data>(exemplar_handle);
  if (!exemplar || &exemplar->context() != &context)
    return Refuse(context, VX_ERROR_INVALID_REFERENCE, "objects without a valid exemplar");
  if (exemplar->type() == VX_TYPE_DELAY || exemplar->type() == type)
    return Refuse(context, VX_ERROR_INVALID_PARAMETERS, "a container of such containers");
  const Meta meta = {.type = type, .element = exemplar->type(), .count = static_cast<int64_t>(count)};
  if (CheckMeta(context, meta, /*may_be_open=*/false) ||
      CheckMeta(context, exemplar->declared(), /*may_be_open=*/graph.bits() != 0)) {
    return Refuse(context, VX_ERROR_INVALID_PARAMETERS,
                  "that many objects, or ones that have no size or format");
  }
  const Ref<Data> container = MakeData(context, meta, graph);
  for (size_t i = 0; i < count; ++i) {
    Ref<Data> item = MakeLike(*exemplar, graph);
    if (!item) return Refuse(context, VX_ERROR_NO_MEMORY, "that many objects");
    static_cast<Container&>(*container).Add(std::move(item));
  }
  return container->Export();
}

template <typename T>
Handle ExportItem(Handle handle, vx_uint32 index) {
  TW_VX_ENTER_OR({}, T, container, handle);
  if (index < container->items.size()) return container->items[index]->ExportAsItem();
  return container->context().handle().Failed(VX_ERROR_INVALID_PARAMETERS);
}

template <typename T>
vx_status QueryContainer(Handle handle, vx_enum attribute, void* ptr, vx_size size) {
  TW_VX_ENTER(T, container, handle);
  return GiveMeta(*container, attribute, ptr, size);
}

}  // namespace

extern "C" {

vx_pyramid vxCreatePyramid(vx_context context, vx_size levels, vx_float32 scale, vx_uint32 width,
                           vx_uint32 height, vx_df_image format) {
  return Create(context, PyramidMeta(levels, scale, width, height, format));
}

vx_pyramid vxCreateVirtualPyramid(vx_graph graph, vx_size levels, vx_float32 scale, vx_uint32 width,
                                  vx_uint32 height, vx_df_image format) {
  return Create(graph, PyramidMeta(levels, scale, width, height, format));
}

vx_image vxGetPyramidLevel(vx_pyramid pyramid, vx_uint32 index) {
  return ExportItem<Pyramid>(pyramid, index);
}

vx_status vxQueryPyramid(vx_pyramid pyramid, vx_enum attribute, void* ptr, vx_size size) {
  return QueryContainer<Pyramid>(pyramid, attribute, ptr, size);
}

vx_object_array vxCreateObjectArray(vx_context handle, vx_reference exemplar, vx_size count) {
  TW_VX_ENTER_OR(nullptr, Context, context, handle);
  return CreateFilled(*context, {}, VX_TYPE_OBJECT_ARRAY, exemplar, count);
}

vx_object_array vxCreateVirtualObjectArray(vx_graph handle, vx_reference exemplar, vx_size count) {
  TW_VX_ENTER_OR(nullptr, Graph, graph, handle);
  return CreateFilled(graph->context(), handle, VX_TYPE_OBJECT_ARRAY, exemplar, count);
}

vx_reference vxGetObjectArrayItem(vx_object_array array, vx_uint32 index) {
  return ExportItem<ObjectArray>(array, index);
}

vx_status vxQueryObjectArray(vx_object_array array, vx_enum attribute, void* ptr, vx_size size) {
  return QueryContainer<ObjectArray>(array, attribute, ptr, size);
}

vx_delay vxCreateDelay(vx_context handle, vx_reference exemplar, vx_size num_slots) {
  TW_VX_ENTER_OR(nullptr, Context, context, handle);
  return CreateFilled(*context, {}, VX_TYPE_DELAY, exemplar, num_slots);
}

vx_reference vxGetReferenceFromDelay(vx_delay handle, vx_int32 index) {
  TW_VX_ENTER_OR(nullptr, Delay, delay, handle);
  if (index > 0 || index <= -std::ssize(delay->items))
    return delay->context().handle().Failed(VX_ERROR_INVALID_PARAMETERS);
  return delay->items[-index]->handle();
}

vx_status vxAgeDelay(vx_delay handle) {
  TW_VX_ENTER(Delay, delay, handle);
  delay->Age();
  return VX_SUCCESS;
}

vx_status vxQueryDelay(vx_delay delay, vx_enum attribute, void* ptr, vx_size size) {
  return QueryContainer<Delay>(delay, attribute, ptr, size);
}

}  // extern "C"
}  // namespace tilewire::openvx
