// What the API's functions share. They are defined in this namespace, with C linkage.
#pragma once

#include <VX/vx_compatibility.h>
#include <VX/vx_ext_tilewire.h>
#include <VX/vx_khr_pipelining.h>

#include <cstring>
#include <initializer_list>
#include <string_view>

#include "client/openvx/objects/context.h"
#include "client/openvx/objects/data.h"
#include "client/openvx/objects/graph.h"

// Takes the lock and declares `name`, or returns `failure` if the handle is not of a living `Type`.
#define TW_VX_ENTER_OR(failure, Type, name, handle) \
  const ApiLock api_lock;                           \
  const Ref<Type> name = Find<Type>(handle);        \
  if (!name) return failure

#define TW_VX_ENTER(Type, name, handle) TW_VX_ENTER_OR(VX_ERROR_INVALID_REFERENCE, Type, name, handle)

namespace tilewire::openvx {

// Answers a query.
template <typename T>
vx_status Give(const T& value, void* ptr, vx_size size) {
  if (ptr == nullptr || size != sizeof(T)) return VX_ERROR_INVALID_PARAMETERS;
  std::memcpy(ptr, &value, sizeof(T));
  return VX_SUCCESS;
}
vx_status GiveText(std::string_view text, void* ptr, vx_size size);
vx_status GiveMeta(const Data& data, vx_enum attribute, void* ptr, vx_size size);

// Reads an attribute that is being set.
template <typename T>
vx_status Take(T& value, const void* ptr, vx_size size) {
  if (ptr == nullptr || size != sizeof(T)) return VX_ERROR_INVALID_PARAMETERS;
  std::memcpy(&value, ptr, sizeof(T));
  return VX_SUCCESS;
}

// These also take a `vx_border_mode_t`.
vx_status GiveBorder(const vx_border_t& border, void* ptr, vx_size size);
vx_status TakeBorder(vx_border_t& border, const void* ptr, vx_size size);

vx_status TakeTarget(Context& context, vx_enum kind, const char* name, Target& target);

// Gives up one of the program's references. `type` may be VX_TYPE_REFERENCE, for any.
vx_status ReleaseHandle(Handle handle, vx_enum type);

template <typename Opaque>
vx_status ReleaseAndClear(Opaque** handle, vx_enum type) {
  const vx_status status = handle ? ReleaseHandle(*handle, type) : vx_status{VX_ERROR_INVALID_REFERENCE};
  if (status == VX_SUCCESS) *handle = nullptr;
  return status;
}

// Logs that a creation failed, and returns the handle that says so.
Handle Refuse(Context& context, vx_status status, std::string_view what);

// A new data object for the program. That of a graph is virtual.
Handle Create(vx_context context, const Meta& meta);
Handle Create(vx_graph graph, const Meta& meta);

// For the copy functions: the object may be accessed, and only one way.
vx_status CheckCopy(const Data& data, vx_enum usage, vx_enum memory_type,
                    std::initializer_list<const void*> pointers);
void CopyBytes(void* own, void* user, size_t bytes, vx_enum usage);

template <typename T>
vx_status Unmap(Handle handle, vx_map_id id) {
  TW_VX_ENTER(T, data, handle);
  return data->Unmap(id);
}

}  // namespace tilewire::openvx
