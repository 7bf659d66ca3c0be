// OpenVX 1.0's access and commit calls, over the map and copy calls that replaced them.
#include "client/openvx/api/common.h"
#include "client/openvx/objects/image.h"
#include "client/openvx/objects/rectangle.h"

namespace tilewire::openvx {
namespace {

constexpr vx_enum kHost = VX_MEMORY_TYPE_HOST;

// Begins an access by `map` if the program gave no memory. Otherwise `copy` reads now and writes at the
// commit, which says what was written.
vx_status Access(Data& data, void** ptr, vx_enum usage, absl::FunctionRef<vx_status(vx_map_id*)> map,
                 std::function<vx_status(void*, vx_enum, const vx_rectangle_t*)> copy) {
  if (const vx_status status = data.CheckAccess(usage, kHost)) return status;
  if (ptr == nullptr) return VX_ERROR_INVALID_PARAMETERS;
  if (*ptr == nullptr) {
    vx_map_id id = 0;
    if (const vx_status status = map(&id)) return status;
    data.accesses.emplace(*ptr, [&data, id](const vx_rectangle_t*) { return data.Unmap(id); });
    return VX_SUCCESS;
  }
  if (const vx_status status = usage == VX_WRITE_ONLY ? VX_SUCCESS : copy(*ptr, VX_READ_ONLY, nullptr))
    return status;
  data.accesses.emplace(*ptr, [usage, copy = std::move(copy), memory = *ptr](const vx_rectangle_t* written) {
    return usage == VX_READ_ONLY || !written || IsEmpty(*written) ? VX_SUCCESS
                                                                  : copy(memory, VX_WRITE_ONLY, written);
  });
  return VX_SUCCESS;
}

constexpr vx_rectangle_t kAll = {0, 0, 1, 1};

template <typename T>
vx_status Commit(Handle handle, const void* ptr, const vx_rectangle_t* written) {
  TW_VX_ENTER(T, data, handle);
  const auto access = data->accesses.extract(ptr);
  return access.empty() ? VX_ERROR_INVALID_PARAMETERS : access.mapped()(written);
}

template <typename T, typename Opaque, typename Map, typename Copy>
vx_status AccessAll(Opaque handle, void** ptr, vx_enum usage, Map map, Copy copy) {
  TW_VX_ENTER(T, block, handle);
  return Access(
      *block, ptr, usage, [&](vx_map_id* id) { return map(handle, id, ptr, usage, kHost, 0); },
      [=](void* memory, vx_enum way, const vx_rectangle_t*) { return copy(handle, memory, way, kHost); });
}

bool IsPlanePatch(const Image& image, const vx_rectangle_t* rect, vx_uint32 plane) {
  return ToFormat(image.meta().format) && IsPatch(rect, image.bounds()) && plane < image.spec().planes();
}

}  // namespace

extern "C" {

vx_size vxComputeImagePatchSize(vx_image handle, const vx_rectangle_t* rect, vx_uint32 plane) {
  TW_VX_ENTER_OR(0, Image, image, handle);
  if (!IsPlanePatch(*image, rect, plane)) return 0;
  const Sampling sampling = SamplingOf(image->spec().format, plane);
  return sampling.bytes * sampling.Columns(*rect) * sampling.Rows(*rect);
}

vx_status vxAccessImagePatch(vx_image handle, const vx_rectangle_t* rect, vx_uint32 plane,
                             vx_imagepatch_addressing_t* addr, void** ptr, vx_enum usage) {
  TW_VX_ENTER(Image, image, handle);
  if (const vx_status status = image->CheckAccess(usage, kHost)) return status;
  if (!addr || !ptr || !IsPlanePatch(*image, rect, plane)) return VX_ERROR_INVALID_PARAMETERS;
  const Sampling sampling = SamplingOf(image->spec().format, plane);
  if (*ptr != nullptr) {
    // OpenVX 1.0 packs the patch, and 1.0.1 takes the program's strides.
    const Plane given = {nullptr, static_cast<size_t>(addr->stride_x), static_cast<size_t>(addr->stride_y)};
    *addr = Addressing(sampling, *rect,
                       addr->stride_x > 0
                           ? given
                           : Plane{nullptr, sampling.bytes, sampling.bytes * sampling.Columns(*rect)});
  }
  const auto copy = [=, patch = *rect, layout = *addr](void* memory, vx_enum way,
                                                       const vx_rectangle_t* written) {
    const vx_rectangle_t part = written ? Intersection(patch, *written) : patch;
    void* start = vxFormatImagePatchAddress2d(memory, part.start_x - patch.start_x,
                                              part.start_y - patch.start_y, &layout);
    return vxCopyImagePatch(handle, &part, plane, &layout, start, way, kHost);
  };
  return Access(
      *image, ptr, usage,
      [&](vx_map_id* id) { return vxMapImagePatch(handle, rect, plane, id, addr, ptr, usage, kHost, 0); },
      copy);
}

vx_status vxCommitImagePatch(vx_image image, const vx_rectangle_t* rect, vx_uint32 /*plane*/,
                             const vx_imagepatch_addressing_t* /*addr*/, const void* ptr) {
  return Commit<Image>(image, ptr, rect);
}

vx_status vxAccessArrayRange(vx_array handle, vx_size start, vx_size end, vx_size* stride, void** ptr,
                             vx_enum usage) {
  TW_VX_ENTER(Array, array, handle);
  if (stride == nullptr || start >= end || end > array->size) return VX_ERROR_INVALID_PARAMETERS;
  if (ptr && *ptr && *stride == 0) *stride = array->item_bytes();
  return Access(
      *array, ptr, usage,
      [&](vx_map_id* id) { return vxMapArrayRange(handle, start, end, id, stride, ptr, usage, kHost, 0); },
      [=, step = *stride](void* memory, vx_enum way, const vx_rectangle_t*) {
        return vxCopyArrayRange(handle, start, end, step, memory, way, kHost);
      });
}

vx_status vxCommitArrayRange(vx_array array, vx_size start, vx_size end, const void* ptr) {
  return Commit<Array>(array, ptr, start < end ? &kAll : nullptr);
}

vx_status vxAccessLUT(vx_lut lut, void** ptr, vx_enum usage) {
  return AccessAll<Lut>(lut, ptr, usage, vxMapLUT, vxCopyLUT);
}
vx_status vxCommitLUT(vx_lut lut, const void* ptr) { return Commit<Lut>(lut, ptr, &kAll); }

vx_status vxAccessDistribution(vx_distribution distribution, void** ptr, vx_enum usage) {
  return AccessAll<Distribution>(distribution, ptr, usage, vxMapDistribution, vxCopyDistribution);
}
vx_status vxCommitDistribution(vx_distribution distribution, const void* ptr) {
  return Commit<Distribution>(distribution, ptr, &kAll);
}

vx_status vxReadScalarValue(vx_scalar scalar, void* ptr) {
  return vxCopyScalar(scalar, ptr, VX_READ_ONLY, kHost);
}
vx_status vxWriteScalarValue(vx_scalar scalar, const void* ptr) {
  return vxCopyScalar(scalar, const_cast<void*>(ptr), VX_WRITE_ONLY, kHost);
}
vx_status vxReadMatrix(vx_matrix matrix, void* ptr) { return vxCopyMatrix(matrix, ptr, VX_READ_ONLY, kHost); }
vx_status vxWriteMatrix(vx_matrix matrix, const void* ptr) {
  return vxCopyMatrix(matrix, const_cast<void*>(ptr), VX_WRITE_ONLY, kHost);
}
vx_status vxReadConvolutionCoefficients(vx_convolution convolution, vx_int16* ptr) {
  return vxCopyConvolutionCoefficients(convolution, ptr, VX_READ_ONLY, kHost);
}
vx_status vxWriteConvolutionCoefficients(vx_convolution convolution, const vx_int16* ptr) {
  return vxCopyConvolutionCoefficients(convolution, const_cast<vx_int16*>(ptr), VX_WRITE_ONLY, kHost);
}

// In these pairs, a program that only reads or only writes gives the other call no memory.
vx_status vxAccessScalarValue(vx_scalar scalar, void* ptr) { return vxReadScalarValue(scalar, ptr); }
vx_status vxCommitScalarValue(vx_scalar scalar, const void* ptr) { return vxWriteScalarValue(scalar, ptr); }
vx_status vxAccessMatrix(vx_matrix matrix, void* ptr) {
  return ptr ? vxReadMatrix(matrix, ptr) : vxGetStatus(Handle(matrix));
}
vx_status vxCommitMatrix(vx_matrix matrix, const void* ptr) {
  return ptr ? vxWriteMatrix(matrix, ptr) : vxGetStatus(Handle(matrix));
}
vx_status vxAccessConvolutionCoefficients(vx_convolution convolution, vx_int16* ptr) {
  return ptr ? vxReadConvolutionCoefficients(convolution, ptr) : vxGetStatus(Handle(convolution));
}
vx_status vxCommitConvolutionCoefficients(vx_convolution convolution, const vx_int16* ptr) {
  return ptr ? vxWriteConvolutionCoefficients(convolution, ptr) : vxGetStatus(Handle(convolution));
}

}  // extern "C"
}  // namespace tilewire::openvx
