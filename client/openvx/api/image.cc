#include <algorithm>
#include <memory>

#include "client/openvx/api/common.h"
#include "client/openvx/objects/image.h"
#include "client/openvx/objects/rectangle.h"

namespace tilewire::openvx {
namespace {

bool IsLayout(const vx_imagepatch_addressing_t& addr, const Sampling& sampling, const vx_rectangle_t& rect) {
  const int64_t row_bytes = int64_t{addr.stride_x} * (sampling.Columns(rect) - 1) + sampling.bytes;
  return addr.stride_x >= static_cast<int64_t>(sampling.bytes) &&
         (addr.stride_y >= row_bytes || sampling.Rows(rect) == 1);
}

Plane UserPlane(void* data, const vx_imagepatch_addressing_t& addr) {
  return {static_cast<std::byte*>(data), static_cast<size_t>(addr.stride_x),
          static_cast<size_t>(addr.stride_y)};
}

vx_status CheckPatch(Image& image, const vx_rectangle_t* rect, vx_uint32 plane) {
  image.InheritFormat();
  if (!ToFormat(image.meta().format) || !IsPatch(rect, image.bounds()) || plane >= image.spec().planes())
    return VX_ERROR_INVALID_PARAMETERS;
  return image.Allocate();
}

bool HasAllPlanes(void* const planes[], int count) {
  return std::find(planes, planes + count, nullptr) == planes + count;
}

vx_enum DefaultSpace(const Image& image) {
  const std::optional<Format> format = ToFormat(image.meta().format);
  return format && Info(*format).channels.size() > 1 ? VX_COLOR_SPACE_DEFAULT : VX_COLOR_SPACE_NONE;
}

}  // namespace

extern "C" {

vx_image vxCreateImage(vx_context context, vx_uint32 width, vx_uint32 height, vx_df_image color) {
  return Create(context, ImageMeta(FormatField(color), width, height));
}

vx_image vxCreateVirtualImage(vx_graph graph, vx_uint32 width, vx_uint32 height, vx_df_image color) {
  return Create(graph, ImageMeta(FormatField(color), width, height));
}

vx_image vxCreateUniformImage(vx_context handle, vx_uint32 width, vx_uint32 height, vx_df_image color,
                              const vx_pixel_value_t* value) {
  TW_VX_ENTER_OR(nullptr, Context, context, handle);
  if (value == nullptr)
    return Refuse(*context, VX_ERROR_INVALID_PARAMETERS, "a uniform image without a value");
  vx_image created = vxCreateImage(handle, width, height, color);
  if (const Ref<Image> image = Find<Image>(created)) {
    // Before OpenVX 1.1 the value was only as long as its format needs.
    const FormatInfo& info = Info(image->spec().format);
    std::memcpy(&image->uniform.emplace(vx_pixel_value_t{.reserved = {}}), value,
                info.channels.size() * SampleBytes(info.sample));
  }
  return created;
}

vx_image vxCreateImageFromROI(vx_image handle, const vx_rectangle_t* rect) {
  TW_VX_ENTER_OR(nullptr, Image, image, handle);
  if (!IsPatch(rect, BoundsOf(image->declared())))
    return Refuse(image->context(), VX_ERROR_INVALID_PARAMETERS,
                  "a region that is empty or not within its image");
  const FormatInfo& info = Info(ToFormat(image->meta().format).value_or(Format::kU8));
  if ((rect->start_x | rect->end_x) % info.width_multiple != 0 ||
      (rect->start_y | rect->end_y) % info.height_multiple != 0) {
    return Refuse(image->context(), VX_ERROR_INVALID_DIMENSION,
                  "a region that splits the image's chroma samples");
  }
  return image->Region(*rect)->Export();
}

vx_image vxCreateImageFromChannel(vx_image handle, vx_enum channel) {
  TW_VX_ENTER_OR(nullptr, Image, image, handle);
  const int64_t plane = int64_t{channel} - VX_CHANNEL_Y;
  const bool whole_plane =
      CheckMeta(image->context(), image->declared(), /*may_be_open=*/false) == VX_SUCCESS &&
      image->spec().planes() > 1 && plane >= 0 && plane < image->spec().planes() &&
      SamplingOf(image->spec().format, plane).bytes == 1;
  if (!whole_plane)
    return Refuse(image->context(), VX_ERROR_INVALID_PARAMETERS,
                  "an image of a channel that has no plane of its own");
  return image->Channel(plane)->Export();
}

vx_image vxCreateImageFromHandle(vx_context handle, vx_df_image color,
                                 const vx_imagepatch_addressing_t addrs[], void* const ptrs[],
                                 vx_enum memory_type) {
  TW_VX_ENTER_OR(nullptr, Context, context, handle);
  const auto refuse = [&] {
    return Refuse(*context, VX_ERROR_INVALID_PARAMETERS, "an image of memory with that type or layout");
  };
  if (!addrs || !ptrs || memory_type != VX_MEMORY_TYPE_HOST) return refuse();
  vx_image created = vxCreateImage(handle, addrs[0].dim_x, addrs[0].dim_y, color);
  const Ref<Image> image = Find<Image>(created);
  if (!image) return created;
  const bool has_memory = HasAllPlanes(ptrs, image->spec().planes());
  image->imported.emplace();
  for (int plane = 0; plane < image->spec().planes(); ++plane) {
    (*image->imported)[plane] = UserPlane(ptrs[plane], addrs[plane]);
    if (!IsLayout(addrs[plane], SamplingOf(image->spec().format, plane), image->bounds()) ||
        (!has_memory && ptrs[plane])) {
      image->Release();
      return refuse();
    }
  }
  return created;
}

vx_status vxSwapImageHandle(vx_image handle, void* const new_ptrs[], void* prev_ptrs[], vx_size num_planes) {
  TW_VX_ENTER(Image, image, handle);
  if (!image->imported || num_planes != image->spec().planes() ||
      (new_ptrs && !HasAllPlanes(new_ptrs, num_planes)))
    return VX_ERROR_INVALID_PARAMETERS;
  if (image->open_maps > 0) return VX_FAILURE;
  for (size_t plane = 0; plane < num_planes; ++plane) {
    void* previous = std::exchange((*image->imported)[plane].data,
                                   new_ptrs ? static_cast<std::byte*>(new_ptrs[plane]) : nullptr);
    if (prev_ptrs) prev_ptrs[plane] = previous;
  }
  return VX_SUCCESS;
}

vx_status vxQueryImage(vx_image handle, vx_enum attribute, void* ptr, vx_size size) {
  TW_VX_ENTER(Image, image, handle);
  image->InheritFormat();
  const bool formatted = ToFormat(image->meta().format).has_value();
  const Image& root = image->root();
  switch (attribute) {
    case VX_IMAGE_PLANES: return Give<vx_size>(formatted ? image->spec().planes() : 0, ptr, size);
    case VX_IMAGE_SIZE: return Give<vx_size>(formatted ? image->spec().PackedBytes() : 0, ptr, size);
    case VX_IMAGE_SPACE: return Give(image->space.value_or(DefaultSpace(*image)), ptr, size);
    case VX_IMAGE_RANGE: return Give<vx_enum>(VX_CHANNEL_RANGE_FULL, ptr, size);
    case VX_IMAGE_MEMORY_TYPE:
      return Give<vx_enum>(root.imported ? VX_MEMORY_TYPE_HOST : VX_MEMORY_TYPE_NONE, ptr, size);
    case VX_IMAGE_IS_UNIFORM: return Give<vx_bool>(root.uniform.has_value(), ptr, size);
    case VX_IMAGE_UNIFORM_VALUE:
      return root.uniform ? Give(image->UniformValue(), ptr, size) : VX_ERROR_NOT_SUPPORTED;
    default: return GiveMeta(*image, attribute, ptr, size);
  }
}

vx_status vxSetImageAttribute(vx_image handle, vx_enum attribute, const void* ptr, vx_size size) {
  TW_VX_ENTER(Image, image, handle);
  if (attribute != VX_IMAGE_SPACE) return VX_ERROR_NOT_SUPPORTED;
  vx_enum space = 0;
  if (Take(space, ptr, size) != VX_SUCCESS || space < VX_COLOR_SPACE_NONE || space > VX_COLOR_SPACE_BT709)
    return VX_ERROR_INVALID_PARAMETERS;
  image->space = space;
  return VX_SUCCESS;
}

vx_status vxSetImagePixelValues(vx_image handle, const vx_pixel_value_t* value) {
  TW_VX_ENTER(Image, image, handle);
  if (image->read_only() || image->is_virtual()) return VX_ERROR_INVALID_REFERENCE;
  if (value == nullptr) return VX_ERROR_INVALID_PARAMETERS;
  if (const vx_status status = image->Allocate()) return status;
  image->Fill(*value);
  return VX_SUCCESS;
}

vx_status vxGetValidRegionImage(vx_image handle, vx_rectangle_t* rect) {
  TW_VX_ENTER(Image, image, handle);
  return Give(image->valid(), rect, sizeof(*rect));
}

vx_status vxSetImageValidRectangle(vx_image handle, const vx_rectangle_t* rect) {
  TW_VX_ENTER(Image, image, handle);
  if (rect && !Same(Intersection(image->bounds(), *rect), *rect)) return VX_ERROR_INVALID_PARAMETERS;
  image->SetValid(rect ? *rect : image->bounds());
  return VX_SUCCESS;
}

vx_status vxCopyImagePatch(vx_image handle, const vx_rectangle_t* rect, vx_uint32 plane,
                           const vx_imagepatch_addressing_t* user_addr, void* user_ptr, vx_enum usage,
                           vx_enum memory_type) {
  TW_VX_ENTER(Image, image, handle);
  if (const vx_status status = CheckCopy(*image, usage, memory_type, {user_addr, user_ptr})) return status;
  if (const vx_status status = CheckPatch(*image, rect, plane)) return status;
  const Sampling sampling = SamplingOf(image->spec().format, plane);
  if (!IsLayout(*user_addr, sampling, *rect)) return VX_ERROR_INVALID_PARAMETERS;
  Plane from = image->PlaneAt(plane, rect->start_x, rect->start_y);
  Plane to = UserPlane(user_ptr, *user_addr);
  if (usage == VX_WRITE_ONLY) std::swap(from, to);
  CopyElements(from, to, sampling.bytes, sampling.Columns(*rect), sampling.Rows(*rect));
  return VX_SUCCESS;
}

vx_status vxMapImagePatch(vx_image handle, const vx_rectangle_t* rect, vx_uint32 plane, vx_map_id* map_id,
                          vx_imagepatch_addressing_t* addr, void** ptr, vx_enum usage, vx_enum memory_type,
                          vx_uint32 flags) {
  TW_VX_ENTER(Image, image, handle);
  if (const vx_status status = image->CheckAccess(usage, memory_type)) return status;
  if (!map_id || !addr || !ptr) return VX_ERROR_INVALID_PARAMETERS;
  if (const vx_status status = CheckPatch(*image, rect, plane)) return status;
  const Sampling sampling = SamplingOf(image->spec().format, plane);
  const size_t columns = sampling.Columns(*rect);
  const size_t rows = sampling.Rows(*rect);
  const Plane own = image->PlaneAt(plane, rect->start_x, rect->start_y);
  Plane shown = own;
  std::shared_ptr<std::byte> gapless;
  if ((flags & VX_NOGAP_X) != 0 && own.stride_x != sampling.bytes) {
    gapless = AllocateBytes(sampling.bytes * columns * rows);
    if (!gapless) return VX_ERROR_NO_MEMORY;
    shown = {gapless.get(), sampling.bytes, sampling.bytes * columns};
    CopyElements(own, shown, sampling.bytes, columns, rows);
  }
  ++image->root().open_maps;
  *map_id = image->Map([=, &root = image->root()] {
    if (gapless && usage != VX_READ_ONLY) CopyElements(shown, own, sampling.bytes, columns, rows);
    --root.open_maps;
  });
  *ptr = shown.data;
  *addr = Addressing(sampling, *rect, shown);
  return VX_SUCCESS;
}

vx_status vxUnmapImagePatch(vx_image image, vx_map_id map_id) { return Unmap<Image>(image, map_id); }

void* vxFormatImagePatchAddress1d(void* ptr, vx_uint32 index, const vx_imagepatch_addressing_t* addr) {
  if (addr == nullptr || addr->dim_x == 0) return nullptr;
  return vxFormatImagePatchAddress2d(ptr, index % addr->dim_x, index / addr->dim_x, addr);
}

void* vxFormatImagePatchAddress2d(void* ptr, vx_uint32 x, vx_uint32 y,
                                  const vx_imagepatch_addressing_t* addr) {
  if (!ptr || !addr || x >= addr->dim_x || y >= addr->dim_y) return nullptr;
  // Programs that fill in an addressing themselves often leave out the scales.
  const auto scaled = [](int64_t at, int64_t scale) { return scale == 0 ? at : at * scale / VX_SCALE_UNITY; };
  return static_cast<std::byte*>(ptr) + scaled(y, addr->scale_y) * addr->stride_y +
         scaled(x, addr->scale_x) * addr->stride_x;
}

}  // extern "C"
}  // namespace tilewire::openvx
