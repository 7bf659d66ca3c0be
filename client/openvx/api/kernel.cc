// Kernels, the program's own among them, and the modules that hold such.
#include <dlfcn.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "client/openvx/api/common.h"

namespace tilewire::openvx {
namespace {

constexpr vx_uint32 kMaxPorts = 256;
constexpr int kMaxLibraryId = 255;

Handle ExportKernel(Context& context, absl::FunctionRef<bool(const Signature&)> wanted) {
  for (const Ref<Kernel>& kernel : context.kernels) {
    if (kernel->finalized && wanted(kernel->signature)) return kernel->Export();
  }
  return context.handle().Failed(VX_ERROR_NOT_IMPLEMENTED);
}

bool IsPortType(const Context& context, vx_enum type) {
  const bool data = type >= VX_TYPE_DELAY && type <= VX_TYPE_OBJECT_ARRAY && type != VX_TYPE_ERROR &&
                    type != VX_TYPE_META_FORMAT;
  return data || type == VX_TYPE_REFERENCE || context.ItemBytes(type) > 0;
}

// It stays mapped, since graphs may still hold its kernels.
vx_status OpenModule(Context& context, const std::string& name, Context::Module& module) {
  const bool is_file = name.ends_with(".so") || name.find('/') != std::string::npos;
  const std::string file = is_file ? name : absl::StrCat("lib", name, ".so");
  void* library = CallUnlocked(dlopen, file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    context.Log(context, VX_FAILURE, dlerror());
    return VX_FAILURE;
  }
  module.publish = reinterpret_cast<vx_publish_kernels_f>(dlsym(library, "vxPublishKernels"));
  module.unpublish = reinterpret_cast<vx_unpublish_kernels_f>(dlsym(library, "vxUnpublishKernels"));
  if (module.publish != nullptr) return VX_SUCCESS;
  context.Log(context, VX_ERROR_INVALID_MODULE, file + " has no vxPublishKernels");
  return VX_ERROR_INVALID_MODULE;
}

Handle AddKernel(Context& context, const char* name, vx_enum id, vx_kernel_f function, vx_uint32 ports,
                 bool validated, absl::FunctionRef<void(Kernel&)> complete) {
  if (!name || !*name || std::strlen(name) >= VX_MAX_KERNEL_NAME || !function || !validated || ports == 0 ||
      ports > kMaxPorts) {
    return Refuse(context, VX_ERROR_INVALID_PARAMETERS,
                  "a kernel without a name, a function, a validator or 1 to 256 parameters");
  }
  if (std::ranges::any_of(context.kernels, [&](const auto& other) {
        return other->signature.id == id || other->signature.name == name;
      })) {
    return Refuse(context, VX_ERROR_INVALID_PARAMETERS,
                  absl::StrCat("kernel ", name, ", whose name or number is taken"));
  }
  Kernel& kernel = *context.kernels.emplace_back(new Kernel(context, {id, name, std::vector<Port>(ports)}));
  kernel.function = function;
  complete(kernel);
  return kernel.Export();
}

}  // namespace

extern "C" {

vx_kernel vxGetKernelByName(vx_context handle, const vx_char* name) {
  TW_VX_ENTER_OR(nullptr, Context, context, handle);
  if (name == nullptr) return context->handle().Failed(VX_ERROR_INVALID_PARAMETERS);
  return ExportKernel(*context, [&](const Signature& signature) { return signature.name == name; });
}

vx_kernel vxGetKernelByEnum(vx_context handle, vx_enum id) {
  TW_VX_ENTER_OR(nullptr, Context, context, handle);
  return ExportKernel(*context, [&](const Signature& signature) { return signature.id == id; });
}

vx_status vxQueryKernel(vx_kernel handle, vx_enum attribute, void* ptr, vx_size size) {
  TW_VX_ENTER(Kernel, kernel, handle);
  switch (attribute) {
    case VX_KERNEL_PARAMETERS: return Give<vx_uint32>(kernel->signature.ports.size(), ptr, size);
    case VX_KERNEL_NAME: return GiveText(kernel->signature.name, ptr, size);
    case VX_KERNEL_ENUM: return Give(kernel->signature.id, ptr, size);
    case VX_KERNEL_LOCAL_DATA_SIZE: return Give<vx_size>(kernel->local_bytes, ptr, size);
    default: return VX_ERROR_NOT_SUPPORTED;
  }
}

vx_status vxSetKernelAttribute(vx_kernel handle, vx_enum attribute, const void* ptr, vx_size size) {
  TW_VX_ENTER(Kernel, kernel, handle);
  if (kernel->finalized || attribute != VX_KERNEL_LOCAL_DATA_SIZE) return VX_ERROR_NOT_SUPPORTED;
  return Take(kernel->local_bytes, ptr, size);
}

vx_parameter vxGetKernelParameterByIndex(vx_kernel handle, vx_uint32 index) {
  TW_VX_ENTER_OR(nullptr, Kernel, kernel, handle);
  if (index >= kernel->signature.ports.size())
    return Refuse(kernel->context(), VX_ERROR_INVALID_PARAMETERS, "a parameter with that index");
  return (new Parameter(kernel->context(), kernel->signature.ports[index], index, {}))->Export();
}

vx_status vxAllocateUserKernelId(vx_context handle, vx_enum* id) {
  TW_VX_ENTER(Context, context, handle);
  if (id == nullptr) return VX_ERROR_INVALID_PARAMETERS;
  if (context->kernel_ids > VX_KERNEL_MASK) return VX_ERROR_NO_RESOURCES;
  *id = VX_KERNEL_BASE(VX_ID_USER, 0) + context->kernel_ids++;
  return VX_SUCCESS;
}

vx_status vxAllocateUserKernelLibraryId(vx_context handle, vx_enum* id) {
  TW_VX_ENTER(Context, context, handle);
  if (id == nullptr) return VX_ERROR_INVALID_PARAMETERS;
  if (context->library_ids == kMaxLibraryId) return VX_ERROR_NO_RESOURCES;
  *id = ++context->library_ids;
  return VX_SUCCESS;
}

vx_kernel vxAddUserKernel(vx_context handle, const vx_char* name, vx_enum enumeration, vx_kernel_f function,
                          vx_uint32 num_params, vx_kernel_validate_f validate, vx_kernel_initialize_f init,
                          vx_kernel_deinitialize_f deinit) {
  TW_VX_ENTER_OR(nullptr, Context, context, handle);
  return AddKernel(*context, name, enumeration, function, num_params, validate != nullptr,
                   [&](Kernel& kernel) {
                     kernel.validate = validate;
                     kernel.initialize = init;
                     kernel.deinitialize = deinit;
                   });
}

vx_kernel vxAddKernel(vx_context handle, const vx_char* name, vx_enum enumeration, vx_kernel_f function,
                      vx_uint32 num_params, vx_kernel_input_validate_f input,
                      vx_kernel_output_validate_f output, vx_kernel_initialize_f init,
                      vx_kernel_deinitialize_f deinit) {
  TW_VX_ENTER_OR(nullptr, Context, context, handle);
  return AddKernel(*context, name, enumeration, function, num_params, input || output, [&](Kernel& kernel) {
    kernel.validate_input = input;
    kernel.validate_output = output;
    kernel.initialize = init;
    kernel.deinitialize = deinit;
  });
}

vx_status vxAddParameterToKernel(vx_kernel handle, vx_uint32 index, vx_enum direction, vx_enum data_type,
                                 vx_enum state) {
  TW_VX_ENTER(Kernel, kernel, handle);
  if (kernel->finalized || index >= kernel->signature.ports.size() || direction < VX_INPUT ||
      direction > VX_BIDIRECTIONAL || !IsPortType(kernel->context(), data_type) ||
      (state != VX_PARAMETER_STATE_REQUIRED && state != VX_PARAMETER_STATE_OPTIONAL)) {
    return VX_ERROR_INVALID_PARAMETERS;
  }
  kernel->signature.ports[index] = {direction, data_type, state == VX_PARAMETER_STATE_OPTIONAL};
  return VX_SUCCESS;
}

vx_status vxFinalizeKernel(vx_kernel handle) {
  TW_VX_ENTER(Kernel, kernel, handle);
  if (std::ranges::count(kernel->signature.ports, vx_enum{VX_TYPE_INVALID}, &Port::type) > 0)
    return VX_ERROR_INVALID_PARAMETERS;
  kernel->finalized = true;
  return VX_SUCCESS;
}

vx_status vxRemoveKernel(vx_kernel handle) {
  constexpr uint32_t kContextAndThisCall = 2;
  TW_VX_ENTER(Kernel, kernel, handle);
  if (kernel->built_in()) return VX_ERROR_INVALID_PARAMETERS;
  // Modules often keep the reference that they were first given, and nobody else could release it.
  const bool held = kernel->external_count() > 1 && !kernel->context().unloading;
  if (held || kernel->internal_count() > kContextAndThisCall) return VX_FAILURE;
  std::erase_if(kernel->context().kernels,
                [&](const Ref<Kernel>& other) { return other.get() == kernel.get(); });
  kernel->Release(kernel->external_count());
  return VX_SUCCESS;
}

vx_status vxRegisterKernelLibrary(vx_context handle, const vx_char* module, vx_publish_kernels_f publish,
                                  vx_unpublish_kernels_f unpublish) {
  TW_VX_ENTER(Context, context, handle);
  if (!module || !publish || !unpublish || context->modules[module].loaded)
    return VX_ERROR_INVALID_PARAMETERS;
  context->modules[module] = {publish, unpublish};
  return VX_SUCCESS;
}

vx_status vxLoadKernels(vx_context handle, const vx_char* name) {
  TW_VX_ENTER(Context, context, handle);
  if (name == nullptr || *name == '\0') return VX_ERROR_INVALID_PARAMETERS;
  Context::Module& module = context->modules[name];
  if (module.loaded) return VX_SUCCESS;
  if (const vx_status status = module.publish ? VX_SUCCESS : OpenModule(*context, name, module))
    return status;
  const vx_status status = CallUnlocked(module.publish, handle);
  module.loaded = status == VX_SUCCESS;
  return status;
}

vx_status vxUnloadKernels(vx_context handle, const vx_char* name) {
  TW_VX_ENTER(Context, context, handle);
  if (name == nullptr || !context->modules[name].loaded) return VX_ERROR_INVALID_PARAMETERS;
  return context->Unload(context->modules[name]);
}

vx_status vxSetMetaFormatAttribute(vx_meta_format handle, vx_enum attribute, const void* ptr, vx_size size) {
  TW_VX_ENTER(MetaFormat, format, handle);
  if (attribute == VX_VALID_RECT_CALLBACK) return Take(format->valid_rectangle, ptr, size);
  return SetMetaAttribute(format->meta, attribute, ptr, size);
}

vx_status vxQueryMetaFormatAttribute(vx_meta_format handle, vx_enum attribute, void* ptr, vx_size size) {
  TW_VX_ENTER(MetaFormat, format, handle);
  if (attribute == VX_VALID_RECT_CALLBACK) return Give(format->valid_rectangle, ptr, size);
  return GetMetaAttribute(format->meta, attribute, ptr, size);
}

vx_status vxSetMetaFormatFromReference(vx_meta_format handle, vx_reference exemplar) {
  TW_VX_ENTER(MetaFormat, format, handle);
  const Ref<Data> data = Find<Data>(exemplar);
  if (!data) return VX_ERROR_INVALID_REFERENCE;
  format->meta = data->meta();
  return VX_SUCCESS;
}

}  // extern "C"
}  // namespace tilewire::openvx
