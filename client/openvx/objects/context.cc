#include "client/openvx/objects/context.h"

#include <utility>

namespace tilewire::openvx {

Context::Context(std::shared_ptr<Cluster> connection)
    : Object(nullptr, VX_TYPE_CONTEXT), cluster(std::move(connection)) {
  context_ = this;
}

size_t Context::ItemBytes(vx_enum type) const {
  switch (type) {
    case VX_TYPE_CHAR:
    case VX_TYPE_INT8:
    case VX_TYPE_UINT8: return 1;
    case VX_TYPE_INT16:
    case VX_TYPE_UINT16:
    case VX_TYPE_FLOAT16: return 2;
    case VX_TYPE_INT32:
    case VX_TYPE_UINT32:
    case VX_TYPE_FLOAT32:
    case VX_TYPE_ENUM:
    case VX_TYPE_DF_IMAGE:
    case VX_TYPE_BOOL: return 4;
    case VX_TYPE_INT64:
    case VX_TYPE_UINT64:
    case VX_TYPE_FLOAT64: return 8;
    case VX_TYPE_SIZE: return sizeof(vx_size);
    case VX_TYPE_RECTANGLE: return sizeof(vx_rectangle_t);
    case VX_TYPE_KEYPOINT: return sizeof(vx_keypoint_t);
    case VX_TYPE_COORDINATES2D: return sizeof(vx_coordinates2d_t);
    case VX_TYPE_COORDINATES3D: return sizeof(vx_coordinates3d_t);
    case VX_TYPE_COORDINATES2DF: return sizeof(vx_coordinates2df_t);
    case VX_TYPE_HOG_PARAMS: return sizeof(vx_hog_t);
    case VX_TYPE_HOUGH_LINES_PARAMS: return sizeof(vx_hough_lines_p_t);
    case VX_TYPE_LINE_2D: return sizeof(vx_line2d_t);
    case VX_TYPE_TENSOR_MATRIX_MULTIPLY_PARAMS: return sizeof(vx_tensor_matrix_multiply_params_t);
    default: break;
  }
  const int64_t index = int64_t{type} - VX_TYPE_USER_STRUCT_START;
  return index >= 0 && index < std::ssize(user_structs) ? user_structs[index].bytes : 0;
}

bool Context::Log(Object& about, vx_status status, std::string_view message) {
  thread_local int nested = 0;  // A callback may cause an entry itself.
  const Ref<Object> keep(&about);
  WaitUntil([&] { return log_reentrant || logging_threads_ == 0 || nested > 0; });
  if (log_callback == nullptr || !logging || !about.logging) return false;
  const std::string text(message.substr(0, VX_MAX_LOG_MESSAGE_LEN - 1));
  ++nested;
  ++logging_threads_;
  CallUnlocked(log_callback, handle(), about.handle(), status, text.c_str());
  --logging_threads_;
  --nested;
  WakeWaiters();
  return true;
}

vx_status Context::Unload(Module& module) {
  module.loaded = false;
  if (module.unpublish == nullptr) return VX_SUCCESS;
  unloading = true;
  const vx_status status = CallUnlocked(module.unpublish, handle());
  unloading = false;
  return status;
}

// Graphs go first, since their nodes' last callbacks may use anything else.
void Context::OnReleased() {
  WakeWaiters();  // Whoever waits for an event gives up.
  const auto release_all = [&](bool graphs_only) {
    for (const uintptr_t bits : std::vector(objects.begin(), objects.end())) {
      Object* object = FindObject(reinterpret_cast<const void*>(bits));
      if (object && object->external_count() > 0 && (!graphs_only || object->type() == VX_TYPE_GRAPH)) {
        object->Release(object->external_count());
      }
    }
  };
  release_all(/*graphs_only=*/true);
  for (auto& [name, module] : modules) {
    if (module.loaded) Unload(module);
  }
  release_all(/*graphs_only=*/false);
  kernels.clear();
  absl::erase_if(UnreleasedNodes(), [&](const auto& node) { return node.second.context == this; });
}

absl::flat_hash_map<uintptr_t, UnreleasedNode>& UnreleasedNodes() {
  static auto* const nodes = new absl::flat_hash_map<uintptr_t, UnreleasedNode>;
  return *nodes;
}

}  // namespace tilewire::openvx
