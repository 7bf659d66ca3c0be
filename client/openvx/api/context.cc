#include <algorithm>
#include <cstdio>

#include "client/openvx/api/common.h"
#include "client/openvx/kernels/built_in.h"
#include "client/openvx/run/cluster.h"

namespace tilewire::openvx {
namespace {

constexpr std::string_view kExtensions = OPENVX_KHR_PIPELINING;

std::vector<vx_kernel_info_t> KernelTable(const Context& context) {
  std::vector<vx_kernel_info_t> table;
  for (const Ref<Kernel>& kernel : context.kernels) {
    if (!kernel->finalized) continue;
    vx_kernel_info_t& row = table.emplace_back(vx_kernel_info_t{kernel->signature.id});
    GiveText(kernel->signature.name, row.name, sizeof(row.name));
  }
  return table;
}

vx_status GiveKernelTable(const Context& context, void* ptr, vx_size size) {
  const std::vector<vx_kernel_info_t> table = KernelTable(context);
  const size_t bytes = table.size() * sizeof(vx_kernel_info_t);
  if (ptr == nullptr || size < bytes) return VX_ERROR_INVALID_PARAMETERS;
  std::memcpy(ptr, table.data(), bytes);
  return VX_SUCCESS;
}

}  // namespace

extern "C" {

vx_context vxCreateContext() {
  absl::StatusOr<std::shared_ptr<Cluster>> cluster = Cluster::Connect();
  const ApiLock lock;
  if (!cluster.ok()) {
    // There can be no log callback yet.
    std::fprintf(stderr, "tilewire: %s\n", std::string(cluster.status().message()).c_str());
    return Handle::Next().Failed(VX_ERROR_NO_RESOURCES);
  }
  const Ref<Context> context = new Context(*std::move(cluster));
  for (const auto group : {PointwiseKernels, SpatialKernels, PyramidKernels, AnalysisKernels}) {
    for (Signature& signature : group())
      context->kernels.emplace_back(new Kernel(*context, std::move(signature)));
  }
  return context->Export();
}

vx_status vxQueryContext(vx_context handle, vx_enum attribute, void* ptr, vx_size size) {
  TW_VX_ENTER(Context, context, handle);
  switch (attribute) {
    case VX_CONTEXT_VENDOR_ID: return Give<vx_uint16>(VX_ID_DEFAULT, ptr, size);
    case VX_CONTEXT_VERSION: return Give<vx_uint16>(VX_VERSION, ptr, size);
    case VX_CONTEXT_UNIQUE_KERNELS: return Give<vx_uint32>(KernelTable(*context).size(), ptr, size);
    case VX_CONTEXT_UNIQUE_KERNEL_TABLE: return GiveKernelTable(*context, ptr, size);
    case VX_CONTEXT_MODULES:
      return Give<vx_uint32>(
          std::ranges::count_if(context->modules, [](const auto& module) { return module.second.loaded; }),
          ptr, size);
    case VX_CONTEXT_REFERENCES: return Give<vx_uint32>(context->objects.size(), ptr, size);
    case VX_CONTEXT_IMPLEMENTATION: return GiveText("tilewire", ptr, size);
    case VX_CONTEXT_EXTENSIONS_SIZE: return Give<vx_size>(kExtensions.size() + 1, ptr, size);
    case VX_CONTEXT_EXTENSIONS: return GiveText(kExtensions, ptr, size);
    case VX_CONTEXT_CONVOLUTION_MAX_DIMENSION: return Give<vx_size>(kMaxConvolutionSide, ptr, size);
    case VX_CONTEXT_OPTICAL_FLOW_MAX_WINDOW_DIMENSION: return Give<vx_size>(kMaxFlowWindow, ptr, size);
    case VX_CONTEXT_NONLINEAR_MAX_DIMENSION: return Give<vx_size>(kMaxMaskSide, ptr, size);
    case VX_CONTEXT_MAX_TENSOR_DIMS: return Give<vx_size>(0, ptr, size);
    case VX_CONTEXT_IMMEDIATE_BORDER: return GiveBorder(context->immediate_border, ptr, size);
    case VX_CONTEXT_IMMEDIATE_BORDER_POLICY: return Give(context->immediate_border_policy, ptr, size);
    default: return VX_ERROR_NOT_SUPPORTED;
  }
}

vx_status vxSetContextAttribute(vx_context handle, vx_enum attribute, const void* ptr, vx_size size) {
  TW_VX_ENTER(Context, context, handle);
  if (attribute == VX_CONTEXT_IMMEDIATE_BORDER) return TakeBorder(context->immediate_border, ptr, size);
  if (attribute != VX_CONTEXT_IMMEDIATE_BORDER_POLICY) return VX_ERROR_NOT_SUPPORTED;
  vx_enum policy = 0;
  if (const vx_status status = Take(policy, ptr, size)) return status;
  if (policy != VX_BORDER_POLICY_DEFAULT_TO_UNDEFINED && policy != VX_BORDER_POLICY_RETURN_ERROR)
    return VX_ERROR_INVALID_VALUE;
  context->immediate_border_policy = policy;  // It never applies, as every kernel has every border mode.
  return VX_SUCCESS;
}

vx_status vxSetImmediateModeTarget(vx_context handle, vx_enum target_enum, const char* target_string) {
  TW_VX_ENTER(Context, context, handle);
  return TakeTarget(*context, target_enum, target_string, context->immediate_target);
}

void vxRegisterLogCallback(vx_context handle, vx_log_callback_f callback, vx_bool reentrant) {
  TW_VX_ENTER_OR(, Context, context, handle);
  context->log_callback = callback;
  context->log_reentrant = reentrant != vx_false_e;
}

vx_enum vxRegisterUserStruct(vx_context context, vx_size size) {
  return vxRegisterUserStructWithName(context, size, nullptr);
}

vx_enum vxRegisterUserStructWithName(vx_context handle, vx_size size, const vx_char* type_name) {
  TW_VX_ENTER_OR(VX_TYPE_INVALID, Context, context, handle);
  const vx_enum type = VX_TYPE_USER_STRUCT_START + static_cast<vx_enum>(context->user_structs.size());
  const std::string name = type_name ? type_name : "";
  if (size == 0 || size > INT32_MAX || type > VX_TYPE_USER_STRUCT_END || name.size() >= VX_MAX_REFERENCE_NAME)
    return VX_TYPE_INVALID;
  context->user_structs.push_back({size, name});
  return type;
}

vx_status vxGetUserStructNameByEnum(vx_context handle, vx_enum type, vx_char* type_name, vx_size name_size) {
  TW_VX_ENTER(Context, context, handle);
  if (type < VX_TYPE_USER_STRUCT_START || context->ItemBytes(type) == 0 || type_name == nullptr)
    return VX_ERROR_INVALID_PARAMETERS;
  const std::string& name = context->user_structs[type - VX_TYPE_USER_STRUCT_START].name;
  if (name.empty()) return VX_FAILURE;
  return GiveText(name, type_name, name_size) == VX_SUCCESS ? VX_SUCCESS : VX_ERROR_NO_MEMORY;
}

vx_status vxGetUserStructEnumByName(vx_context handle, const vx_char* type_name, vx_enum* type) {
  TW_VX_ENTER(Context, context, handle);
  if (type_name == nullptr || *type_name == '\0') return VX_FAILURE;
  const auto found = std::ranges::find(context->user_structs, type_name, &Context::UserStruct::name);
  if (found == context->user_structs.end()) return VX_FAILURE;
  return Give(VX_TYPE_USER_STRUCT_START + static_cast<vx_enum>(found - context->user_structs.begin()), type,
              sizeof(*type));
}

}  // extern "C"
}  // namespace tilewire::openvx
