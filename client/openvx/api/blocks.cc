// Scalars, arrays, tables, distributions, matrices and convolutions.
#include <algorithm>
#include <bit>

#include "client/openvx/api/common.h"
#include "client/openvx/objects/image.h"

namespace tilewire::openvx {
namespace {

// A size that is too large comes out negative, and is refused.
int64_t Signed(vx_size size) { return static_cast<int64_t>(size); }

Meta ListMeta(vx_enum type, vx_enum element, vx_size count) {
  return {.type = type, .element = element, .count = Signed(count)};
}
Meta GridMeta(vx_enum type, vx_enum element, vx_size columns, vx_size rows) {
  return {.type = type, .width = Signed(columns), .height = Signed(rows), .element = element};
}
Meta DistributionMeta(vx_size bins, vx_int32 offset, vx_uint32 range) {
  return {.type = VX_TYPE_DISTRIBUTION, .count = Signed(bins), .offset = offset, .range = range};
}

template <typename T>
vx_status CopyAll(Handle handle, void* user_ptr, vx_enum usage, vx_enum memory_type) {
  TW_VX_ENTER(T, block, handle);
  if (const vx_status status = CheckCopy(*block, usage, memory_type, {user_ptr})) return status;
  CopyBytes(block->data(), user_ptr, block->bytes(), usage);
  return VX_SUCCESS;
}

template <typename T>
vx_status MapAll(Handle handle, vx_map_id* map_id, void** ptr, vx_enum usage, vx_enum memory_type) {
  TW_VX_ENTER(T, block, handle);
  if (const vx_status status = block->CheckAccess(usage, memory_type)) return status;
  if (!map_id || !ptr) return VX_ERROR_INVALID_PARAMETERS;
  *map_id = block->Map(nullptr);
  *ptr = block->data();
  return VX_SUCCESS;
}

void CopyItems(Array& array, size_t start, size_t count, void* user_ptr, size_t stride, vx_enum usage) {
  Plane from = {array.data() + start * array.item_bytes(), array.item_bytes()};
  Plane to = {static_cast<std::byte*>(user_ptr), stride};
  if (usage == VX_WRITE_ONLY) std::swap(from, to);
  CopyElements(from, to, array.item_bytes(), count, 1);
}

// (x, y) counts in half cells from the middle.
bool InPattern(vx_enum pattern, double x, double y, const Meta& size) {
  if (pattern == VX_PATTERN_CROSS) return x == 0 || y == 0;
  return pattern != VX_PATTERN_DISK ||
         x * x / (size.width * size.width) + y * y / (size.height * size.height) <= 1;
}

}  // namespace

extern "C" {

vx_scalar vxCreateScalar(vx_context handle, vx_enum data_type, const void* ptr) {
  TW_VX_ENTER_OR(nullptr, Context, context, handle);
  return vxCreateScalarWithSize(handle, data_type, ptr, context->ItemBytes(data_type));
}

vx_scalar vxCreateScalarWithSize(vx_context handle, vx_enum data_type, const void* ptr, vx_size size) {
  TW_VX_ENTER_OR(nullptr, Context, context, handle);
  const size_t usual = context->ItemBytes(data_type);
  if (ptr && size < usual)
    return Refuse(*context, VX_ERROR_INVALID_PARAMETERS, "a scalar from too few bytes");
  vx_scalar created = Create(handle, ListMeta(VX_TYPE_SCALAR, data_type, size > usual ? size : 0));
  if (const Ref<Scalar> scalar = Find<Scalar>(created); scalar && ptr)
    std::memcpy(scalar->data(), ptr, scalar->bytes());
  return created;
}

vx_scalar vxCreateVirtualScalar(vx_graph graph, vx_enum data_type) {
  return Create(graph, ListMeta(VX_TYPE_SCALAR, data_type, 0));
}

vx_status vxQueryScalar(vx_scalar handle, vx_enum attribute, void* ptr, vx_size size) {
  TW_VX_ENTER(Scalar, scalar, handle);
  return GiveMeta(*scalar, attribute, ptr, size);
}

vx_status vxCopyScalar(vx_scalar handle, void* user_ptr, vx_enum usage, vx_enum memory_type) {
  TW_VX_ENTER(Scalar, scalar, handle);
  return vxCopyScalarWithSize(handle, scalar->item_bytes(), user_ptr, usage, memory_type);
}

vx_status vxCopyScalarWithSize(vx_scalar handle, vx_size size, void* user_ptr, vx_enum usage,
                               vx_enum memory_type) {
  TW_VX_ENTER(Scalar, scalar, handle);
  if (const vx_status status = CheckCopy(*scalar, usage, memory_type, {user_ptr})) return status;
  if (size < scalar->item_bytes()) return VX_ERROR_INVALID_PARAMETERS;
  CopyBytes(scalar->data(), user_ptr, std::min(size, scalar->bytes()), usage);
  return VX_SUCCESS;
}

vx_array vxCreateArray(vx_context context, vx_enum item_type, vx_size capacity) {
  return Create(context, ListMeta(VX_TYPE_ARRAY, item_type, capacity));
}
vx_array vxCreateVirtualArray(vx_graph graph, vx_enum item_type, vx_size capacity) {
  return Create(graph, ListMeta(VX_TYPE_ARRAY, item_type, capacity));
}

vx_status vxQueryArray(vx_array handle, vx_enum attribute, void* ptr, vx_size size) {
  TW_VX_ENTER(Array, array, handle);
  switch (attribute) {
    case VX_ARRAY_NUMITEMS: return Give<vx_size>(array->size, ptr, size);
    case VX_ARRAY_ITEMSIZE: return Give<vx_size>(array->item_bytes(), ptr, size);
    default: return GiveMeta(*array, attribute, ptr, size);
  }
}

vx_status vxAddArrayItems(vx_array handle, vx_size count, const void* ptr, vx_size stride) {
  TW_VX_ENTER(Array, array, handle);
  if (const vx_status status = CheckCopy(*array, VX_WRITE_ONLY, VX_MEMORY_TYPE_HOST, {ptr})) return status;
  if (stride == 0) stride = array->item_bytes();  // As OpenVX 1.0 allows.
  if (stride < array->item_bytes()) return VX_ERROR_INVALID_PARAMETERS;
  if (count > array->meta().count - array->size) return VX_FAILURE;
  CopyItems(*array, std::exchange(array->size, array->size + count), count, const_cast<void*>(ptr), stride,
            VX_WRITE_ONLY);
  return VX_SUCCESS;
}

vx_status vxTruncateArray(vx_array handle, vx_size new_num_items) {
  TW_VX_ENTER(Array, array, handle);
  if (const vx_status status = array->CheckAccess(VX_WRITE_ONLY, VX_MEMORY_TYPE_HOST)) return status;
  if (new_num_items > array->size) return VX_ERROR_INVALID_PARAMETERS;
  array->size = new_num_items;
  return VX_SUCCESS;
}

vx_status vxCopyArrayRange(vx_array handle, vx_size start, vx_size end, vx_size user_stride, void* user_ptr,
                           vx_enum usage, vx_enum memory_type) {
  TW_VX_ENTER(Array, array, handle);
  if (const vx_status status = CheckCopy(*array, usage, memory_type, {user_ptr})) return status;
  if (start >= end || end > array->size || user_stride < array->item_bytes())
    return VX_ERROR_INVALID_PARAMETERS;
  CopyItems(*array, start, end - start, user_ptr, user_stride, usage);
  return VX_SUCCESS;
}

vx_status vxMapArrayRange(vx_array handle, vx_size start, vx_size end, vx_map_id* map_id, vx_size* stride,
                          void** ptr, vx_enum usage, vx_enum memory_type, vx_uint32 /*flags*/) {
  TW_VX_ENTER(Array, array, handle);
  if (const vx_status status = array->CheckAccess(usage, memory_type)) return status;
  if (start >= end || end > array->size || !map_id || !stride || !ptr) return VX_ERROR_INVALID_PARAMETERS;
  *map_id = array->Map(nullptr);
  *stride = array->item_bytes();
  *ptr = array->data() + start * *stride;
  return VX_SUCCESS;
}

vx_status vxUnmapArrayRange(vx_array array, vx_map_id map_id) { return Unmap<Array>(array, map_id); }

vx_lut vxCreateLUT(vx_context context, vx_enum data_type, vx_size count) {
  return Create(context, ListMeta(VX_TYPE_LUT, data_type, count));
}
vx_lut vxCreateVirtualLUT(vx_graph graph, vx_enum data_type, vx_size count) {
  return Create(graph, ListMeta(VX_TYPE_LUT, data_type, count));
}

vx_status vxQueryLUT(vx_lut handle, vx_enum attribute, void* ptr, vx_size size) {
  TW_VX_ENTER(Lut, lut, handle);
  switch (attribute) {
    case VX_LUT_SIZE: return Give<vx_size>(lut->bytes(), ptr, size);
    case VX_LUT_OFFSET:
      return Give<vx_uint32>(lut->meta().element == VX_TYPE_INT16 ? lut->meta().count / 2 : 0, ptr, size);
    default: return GiveMeta(*lut, attribute, ptr, size);
  }
}

vx_status vxCopyLUT(vx_lut lut, void* user_ptr, vx_enum usage, vx_enum memory_type) {
  return CopyAll<Lut>(lut, user_ptr, usage, memory_type);
}

vx_status vxMapLUT(vx_lut lut, vx_map_id* map_id, void** ptr, vx_enum usage, vx_enum memory_type,
                   vx_bitfield /*flags*/) {
  return MapAll<Lut>(lut, map_id, ptr, usage, memory_type);
}

vx_status vxUnmapLUT(vx_lut lut, vx_map_id map_id) { return Unmap<Lut>(lut, map_id); }

vx_distribution vxCreateDistribution(vx_context context, vx_size bins, vx_int32 offset, vx_uint32 range) {
  return Create(context, DistributionMeta(bins, offset, range));
}
vx_distribution vxCreateVirtualDistribution(vx_graph graph, vx_size bins, vx_int32 offset, vx_uint32 range) {
  return Create(graph, DistributionMeta(bins, offset, range));
}

vx_status vxQueryDistribution(vx_distribution handle, vx_enum attribute, void* ptr, vx_size size) {
  TW_VX_ENTER(Distribution, distribution, handle);
  const Meta& meta = distribution->meta();
  switch (attribute) {
    case VX_DISTRIBUTION_DIMENSIONS: return Give<vx_size>(1, ptr, size);
    case VX_DISTRIBUTION_WINDOW:
      return Give<vx_uint32>(meta.range % meta.count == 0 ? meta.range / meta.count : 0, ptr, size);
    case VX_DISTRIBUTION_SIZE: return Give<vx_size>(distribution->bytes(), ptr, size);
    default: return GiveMeta(*distribution, attribute, ptr, size);
  }
}

vx_status vxCopyDistribution(vx_distribution distribution, void* user_ptr, vx_enum usage,
                             vx_enum memory_type) {
  return CopyAll<Distribution>(distribution, user_ptr, usage, memory_type);
}

vx_status vxMapDistribution(vx_distribution distribution, vx_map_id* map_id, void** ptr, vx_enum usage,
                            vx_enum memory_type, vx_bitfield /*flags*/) {
  return MapAll<Distribution>(distribution, map_id, ptr, usage, memory_type);
}

vx_status vxUnmapDistribution(vx_distribution distribution, vx_map_id map_id) {
  return Unmap<Distribution>(distribution, map_id);
}

vx_matrix vxCreateMatrix(vx_context context, vx_enum data_type, vx_size columns, vx_size rows) {
  return Create(context, GridMeta(VX_TYPE_MATRIX, data_type, columns, rows));
}
vx_matrix vxCreateVirtualMatrix(vx_graph graph, vx_enum data_type, vx_size columns, vx_size rows) {
  return Create(graph, GridMeta(VX_TYPE_MATRIX, data_type, columns, rows));
}

vx_matrix vxCreateMatrixFromPattern(vx_context context, vx_enum pattern, vx_size columns, vx_size rows) {
  return vxCreateMatrixFromPatternAndOrigin(context, pattern, columns, rows, columns / 2, rows / 2);
}

vx_matrix vxCreateMatrixFromPatternAndOrigin(vx_context handle, vx_enum pattern, vx_size columns,
                                             vx_size rows, vx_size origin_column, vx_size origin_row) {
  TW_VX_ENTER_OR(nullptr, Context, context, handle);
  const bool centred = pattern == VX_PATTERN_CROSS || pattern == VX_PATTERN_DISK;
  if (centred && columns * rows % 2 == 0)
    return Refuse(*context, VX_ERROR_INVALID_DIMENSION, "a cross or a disk with an even side");
  if (pattern < VX_PATTERN_BOX || pattern > VX_PATTERN_OTHER || origin_column >= columns ||
      origin_row >= rows) {
    return Refuse(*context, VX_ERROR_INVALID_PARAMETERS, "a matrix with that pattern or origin");
  }
  vx_matrix created = vxCreateMatrix(handle, VX_TYPE_UINT8, columns, rows);
  const Ref<Matrix> matrix = Find<Matrix>(created);
  if (!matrix) return created;
  matrix->pattern = pattern;
  matrix->origin = {static_cast<vx_uint32>(origin_column), static_cast<vx_uint32>(origin_row)};
  for (size_t y = 0; y < rows && pattern != VX_PATTERN_OTHER; ++y) {
    for (size_t x = 0; x < columns; ++x) {
      matrix->Set<vx_uint8>(
          y * columns + x,
          InPattern(pattern, 2.0 * x + 1 - columns, 2.0 * y + 1 - rows, matrix->meta()) ? 255 : 0);
    }
  }
  return created;
}

vx_status vxQueryMatrix(vx_matrix handle, vx_enum attribute, void* ptr, vx_size size) {
  TW_VX_ENTER(Matrix, matrix, handle);
  switch (attribute) {
    case VX_MATRIX_SIZE: return Give<vx_size>(matrix->bytes(), ptr, size);
    case VX_MATRIX_ORIGIN: return Give(matrix->origin, ptr, size);
    case VX_MATRIX_PATTERN: return Give(matrix->pattern, ptr, size);
    default: return GiveMeta(*matrix, attribute, ptr, size);
  }
}

vx_status vxCopyMatrix(vx_matrix matrix, void* user_ptr, vx_enum usage, vx_enum memory_type) {
  return CopyAll<Matrix>(matrix, user_ptr, usage, memory_type);
}

vx_convolution vxCreateConvolution(vx_context context, vx_size columns, vx_size rows) {
  return Create(context, GridMeta(VX_TYPE_CONVOLUTION, 0, columns, rows));
}
vx_convolution vxCreateVirtualConvolution(vx_graph graph, vx_size columns, vx_size rows) {
  return Create(graph, GridMeta(VX_TYPE_CONVOLUTION, 0, columns, rows));
}

vx_status vxQueryConvolution(vx_convolution handle, vx_enum attribute, void* ptr, vx_size size) {
  TW_VX_ENTER(Convolution, convolution, handle);
  switch (attribute) {
    case VX_CONVOLUTION_SCALE: return Give(convolution->scale, ptr, size);
    case VX_CONVOLUTION_SIZE: return Give<vx_size>(convolution->bytes(), ptr, size);
    default: return GiveMeta(*convolution, attribute, ptr, size);
  }
}

vx_status vxSetConvolutionAttribute(vx_convolution handle, vx_enum attribute, const void* ptr, vx_size size) {
  TW_VX_ENTER(Convolution, convolution, handle);
  if (attribute != VX_CONVOLUTION_SCALE) return VX_ERROR_NOT_SUPPORTED;
  vx_uint32 scale = 0;
  if (const vx_status status = Take(scale, ptr, size)) return status;
  if (!std::has_single_bit(scale)) return VX_ERROR_INVALID_VALUE;
  convolution->scale = scale;
  return VX_SUCCESS;
}

vx_status vxCopyConvolutionCoefficients(vx_convolution convolution, void* user_ptr, vx_enum usage,
                                        vx_enum memory_type) {
  return CopyAll<Convolution>(convolution, user_ptr, usage, memory_type);
}

}  // extern "C"
}  // namespace tilewire::openvx
