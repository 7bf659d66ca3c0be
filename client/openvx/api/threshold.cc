#include "client/openvx/api/common.h"

namespace tilewire::openvx {
namespace {

using Field = Threshold::Field;

Meta ThresholdMeta(vx_enum type, vx_df_image input, vx_df_image output) {
  return {.type = VX_TYPE_THRESHOLD, .format = input, .element = type, .output_format = output};
}

bool HasField(const Threshold& threshold, Field field) {
  return field >= Threshold::kTrue ||
         (field == Threshold::kValue) == (threshold.meta().element == VX_THRESHOLD_TYPE_BINARY);
}

void WidenLimit(vx_pixel_value_t& limit, int64_t format) {
  if (format == VX_DF_IMAGE_U8) limit.S32 = limit.U8;
  if (format == VX_DF_IMAGE_S16) limit.S32 = limit.S16;
  if (format == VX_DF_IMAGE_U16) limit.S32 = limit.U16;
}

// Copies `first` and the fields after it.
vx_status CopyFields(vx_threshold handle, Field first, std::initializer_list<vx_pixel_value_t*> values,
                     vx_enum usage, vx_enum memory_type) {
  TW_VX_ENTER(Threshold, threshold, handle);
  if (const vx_status status =
          CheckCopy(*threshold, usage, memory_type, {values.begin()[0], values.end()[-1]}))
    return status;
  if (!HasField(*threshold, first)) return VX_ERROR_NOT_COMPATIBLE;
  vx_pixel_value_t* field = &threshold->values[first];
  for (vx_pixel_value_t* value : values) {
    CopyBytes(field, value, sizeof(*field), usage);
    if (first < Threshold::kTrue && usage == VX_WRITE_ONLY) WidenLimit(*field, threshold->meta().format);
    ++field;
  }
  return VX_SUCCESS;
}

// The attributes of OpenVX 1.1 are in the order of the fields.
std::optional<Field> FieldOf(vx_enum attribute) {
  if (attribute < VX_THRESHOLD_THRESHOLD_VALUE || attribute > VX_THRESHOLD_FALSE_VALUE) return std::nullopt;
  return static_cast<Field>(attribute - VX_THRESHOLD_THRESHOLD_VALUE);
}

}  // namespace

extern "C" {

vx_threshold vxCreateThresholdForImage(vx_context context, vx_enum type, vx_df_image input_format,
                                       vx_df_image output_format) {
  return Create(context, ThresholdMeta(type, input_format, output_format));
}

vx_threshold vxCreateVirtualThresholdForImage(vx_graph graph, vx_enum type, vx_df_image input_format,
                                              vx_df_image output_format) {
  return Create(graph, ThresholdMeta(type, input_format, output_format));
}

vx_threshold vxCreateThreshold(vx_context handle, vx_enum type, vx_enum data_type) {
  TW_VX_ENTER_OR(nullptr, Context, context, handle);
  if (data_type < VX_TYPE_INT8 || data_type > VX_TYPE_UINT32)
    return Refuse(*context, VX_ERROR_INVALID_TYPE, "a threshold of that type");
  vx_threshold created = vxCreateThresholdForImage(
      handle, type, data_type == VX_TYPE_UINT8 ? VX_DF_IMAGE_U8 : VX_DF_IMAGE_S16, VX_DF_IMAGE_U8);
  if (const Ref<Threshold> threshold = Find<Threshold>(created)) threshold->any_input = true;
  return created;
}

vx_status vxCopyThresholdValue(vx_threshold threshold, vx_pixel_value_t* value, vx_enum usage,
                               vx_enum memory_type) {
  return CopyFields(threshold, Threshold::kValue, {value}, usage, memory_type);
}

vx_status vxCopyThresholdRange(vx_threshold threshold, vx_pixel_value_t* lower, vx_pixel_value_t* upper,
                               vx_enum usage, vx_enum memory_type) {
  return CopyFields(threshold, Threshold::kLower, {lower, upper}, usage, memory_type);
}

vx_status vxCopyThresholdOutput(vx_threshold threshold, vx_pixel_value_t* true_value,
                                vx_pixel_value_t* false_value, vx_enum usage, vx_enum memory_type) {
  return CopyFields(threshold, Threshold::kTrue, {true_value, false_value}, usage, memory_type);
}

vx_status vxQueryThreshold(vx_threshold handle, vx_enum attribute, void* ptr, vx_size size) {
  TW_VX_ENTER(Threshold, threshold, handle);
  if (attribute == VX_THRESHOLD_DATA_TYPE)
    return Give<vx_enum>(threshold->meta().format == VX_DF_IMAGE_U8 ? VX_TYPE_UINT8 : VX_TYPE_INT16, ptr,
                         size);
  const std::optional<Field> field = FieldOf(attribute);
  if (!field) return GiveMeta(*threshold, attribute, ptr, size);
  return HasField(*threshold, *field) ? Give<vx_int32>(threshold->Number(*field), ptr, size)
                                      : VX_ERROR_INVALID_PARAMETERS;
}

vx_status vxSetThresholdAttribute(vx_threshold handle, vx_enum attribute, const void* ptr, vx_size size) {
  TW_VX_ENTER(Threshold, threshold, handle);
  const std::optional<Field> field = FieldOf(attribute);
  if (!field) return VX_ERROR_NOT_SUPPORTED;
  return HasField(*threshold, *field) ? Take(threshold->values[*field].S32, ptr, size)
                                      : VX_ERROR_INVALID_PARAMETERS;
}

}  // extern "C"
}  // namespace tilewire::openvx
