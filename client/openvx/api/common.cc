#include "client/openvx/api/common.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "client/openvx/run/cluster.h"

namespace tilewire::openvx {
namespace {

Handle CreateData(Context& context, Handle graph, const Meta& meta) {
  if (const vx_status status = CheckMeta(context, meta, /*may_be_open=*/graph.bits() != 0)) {
    return Refuse(context, status, "a data object of that size, format or type");
  }
  const Ref<Data> data = MakeData(context, meta, graph);
  return data ? data->Export() : Refuse(context, VX_ERROR_NO_MEMORY, "so large a data object");
}

}  // namespace

vx_status GiveText(std::string_view text, void* ptr, vx_size size) {
  if (ptr == nullptr || size <= text.size()) return VX_ERROR_INVALID_PARAMETERS;
  static_cast<char*>(ptr)[text.copy(static_cast<char*>(ptr), text.size())] = '\0';
  return VX_SUCCESS;
}

vx_status GiveMeta(const Data& data, vx_enum attribute, void* ptr, vx_size size) {
  const vx_status status = GetMetaAttribute(data.meta(), attribute, ptr, size);
  return status == VX_ERROR_INVALID_TYPE ? vx_status{VX_ERROR_NOT_SUPPORTED} : status;
}

vx_status GiveBorder(const vx_border_t& border, void* ptr, vx_size size) {
  if (size == sizeof(vx_border_mode_t))
    return Give(vx_border_mode_t{border.mode, border.constant_value.U32}, ptr, size);
  return Give(border, ptr, size);
}

vx_status TakeBorder(vx_border_t& border, const void* ptr, vx_size size) {
  if (ptr == nullptr || (size != sizeof(vx_border_t) && size != sizeof(vx_border_mode_t)))
    return VX_ERROR_INVALID_PARAMETERS;
  vx_border_t given = {};
  std::memcpy(&given, ptr, size);
  if (given.mode < VX_BORDER_UNDEFINED || given.mode > VX_BORDER_REPLICATE) return VX_ERROR_INVALID_VALUE;
  border = given;
  return VX_SUCCESS;
}

vx_status TakeTarget(Context& context, vx_enum kind, const char* name, Target& target) {
  std::optional<Target> found;
  if (kind == VX_TARGET_ANY) {
    found.emplace();
  } else if (kind == VX_TARGET_STRING && name != nullptr) {
    const bool any = absl::EqualsIgnoreCase(name, "any") || absl::EqualsIgnoreCase(name, "khronos.any");
    found = any ? Target() : context.cluster->FindTarget(name);
  }
  if (!found) return VX_ERROR_NOT_SUPPORTED;
  target = *std::move(found);
  return VX_SUCCESS;
}

Handle Refuse(Context& context, vx_status status, std::string_view what) {
  context.Log(context, status, "cannot create " + std::string(what));
  return context.handle().Failed(status);
}

Handle Create(vx_context handle, const Meta& meta) {
  TW_VX_ENTER_OR({}, Context, context, handle);
  return CreateData(*context, {}, meta);
}

Handle Create(vx_graph handle, const Meta& meta) {
  TW_VX_ENTER_OR({}, Graph, graph, handle);
  return CreateData(graph->context(), handle, meta);
}

vx_status CheckCopy(const Data& data, vx_enum usage, vx_enum memory_type,
                    std::initializer_list<const void*> pointers) {
  if (const vx_status status = data.CheckAccess(usage, memory_type)) return status;
  const bool complete = std::ranges::all_of(pointers, [](const void* pointer) { return pointer != nullptr; });
  return complete && usage != VX_READ_AND_WRITE ? VX_SUCCESS : VX_ERROR_INVALID_PARAMETERS;
}

void CopyBytes(void* own, void* user, size_t bytes, vx_enum usage) {
  if (usage == VX_READ_ONLY) std::swap(own, user);
  std::memmove(own, user, bytes);
}

}  // namespace tilewire::openvx
