#include "client/openvx/api/common.h"
#include "client/openvx/objects/image.h"
#include "client/openvx/objects/rectangle.h"

namespace tilewire::openvx {
namespace {

constexpr size_t kPointBytes = sizeof(vx_coordinates2df_t);

Meta RemapMeta(vx_uint32 src_width, vx_uint32 src_height, vx_uint32 dst_width, vx_uint32 dst_height) {
  return {.type = VX_TYPE_REMAP,
          .width = dst_width,
          .height = dst_height,
          .source_width = src_width,
          .source_height = src_height};
}

Plane PointsAt(const Remap& remap, const vx_rectangle_t& rect) {
  const size_t stride = remap.meta().width * kPointBytes;
  return {remap.data() + rect.start_y * stride + rect.start_x * kPointBytes, kPointBytes, stride};
}

vx_status CopyPoint(vx_remap remap, vx_uint32 x, vx_uint32 y, vx_coordinates2df_t& point, vx_enum usage) {
  const vx_rectangle_t rect = {x, y, x + 1, y + 1};
  return vxCopyRemapPatch(remap, &rect, kPointBytes, &point, VX_TYPE_COORDINATES2DF, usage,
                          VX_MEMORY_TYPE_HOST);
}

}  // namespace

extern "C" {

vx_remap vxCreateRemap(vx_context context, vx_uint32 src_width, vx_uint32 src_height, vx_uint32 dst_width,
                       vx_uint32 dst_height) {
  return Create(context, RemapMeta(src_width, src_height, dst_width, dst_height));
}

vx_remap vxCreateVirtualRemap(vx_graph graph, vx_uint32 src_width, vx_uint32 src_height, vx_uint32 dst_width,
                              vx_uint32 dst_height) {
  return Create(graph, RemapMeta(src_width, src_height, dst_width, dst_height));
}

vx_status vxQueryRemap(vx_remap handle, vx_enum attribute, void* ptr, vx_size size) {
  TW_VX_ENTER(Remap, remap, handle);
  return GiveMeta(*remap, attribute, ptr, size);
}

vx_status vxCopyRemapPatch(vx_remap handle, const vx_rectangle_t* rect, vx_size user_stride_y, void* user_ptr,
                           vx_enum coordinate_type, vx_enum usage, vx_enum memory_type) {
  TW_VX_ENTER(Remap, remap, handle);
  if (const vx_status status = CheckCopy(*remap, usage, memory_type, {user_ptr})) return status;
  if (!IsPatch(rect, BoundsOf(remap->meta())) || coordinate_type != VX_TYPE_COORDINATES2DF ||
      user_stride_y < (rect->end_x - rect->start_x) * kPointBytes) {
    return VX_ERROR_INVALID_PARAMETERS;
  }
  Plane from = PointsAt(*remap, *rect);
  Plane to = {static_cast<std::byte*>(user_ptr), kPointBytes, user_stride_y};
  if (usage == VX_WRITE_ONLY) std::swap(from, to);
  CopyElements(from, to, kPointBytes, rect->end_x - rect->start_x, rect->end_y - rect->start_y);
  remap->version += usage == VX_WRITE_ONLY;
  return VX_SUCCESS;
}

vx_status vxMapRemapPatch(vx_remap handle, const vx_rectangle_t* rect, vx_map_id* map_id, vx_size* stride_y,
                          void** ptr, vx_enum coordinate_type, vx_enum usage, vx_enum memory_type) {
  TW_VX_ENTER(Remap, remap, handle);
  if (const vx_status status = remap->CheckAccess(usage, memory_type)) return status;
  if (!IsPatch(rect, BoundsOf(remap->meta())) || coordinate_type != VX_TYPE_COORDINATES2DF || !map_id ||
      !stride_y || !ptr)
    return VX_ERROR_INVALID_PARAMETERS;
  const Plane points = PointsAt(*remap, *rect);
  *map_id = remap->Map([usage, &version = remap->version] { version += usage != VX_READ_ONLY; });
  *stride_y = points.stride_y;
  *ptr = points.data;
  return VX_SUCCESS;
}

vx_status vxUnmapRemapPatch(vx_remap remap, vx_map_id map_id) { return Unmap<Remap>(remap, map_id); }

vx_status vxSetRemapPoint(vx_remap remap, vx_uint32 dst_x, vx_uint32 dst_y, vx_float32 src_x,
                          vx_float32 src_y) {
  vx_coordinates2df_t point = {src_x, src_y};
  return CopyPoint(remap, dst_x, dst_y, point, VX_WRITE_ONLY);
}

vx_status vxGetRemapPoint(vx_remap remap, vx_uint32 dst_x, vx_uint32 dst_y, vx_float32* src_x,
                          vx_float32* src_y) {
  vx_coordinates2df_t point = {};
  if (const vx_status status = CopyPoint(remap, dst_x, dst_y, point, VX_READ_ONLY)) return status;
  if (!src_x || !src_y) return VX_ERROR_INVALID_PARAMETERS;
  *src_x = point.x;
  *src_y = point.y;
  return VX_SUCCESS;
}

}  // extern "C"
}  // namespace tilewire::openvx
