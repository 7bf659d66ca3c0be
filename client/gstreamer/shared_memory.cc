#include "client/gstreamer/shared_memory.h"

#include <gst/video/video.h>

#include <algorithm>

#include "client/cpp/buffer_allocator.h"
#include "core/transport/pool.h"

namespace tilewire::gst {
namespace {

constexpr char kMemoryType[] = "TilewireMemory";

struct SharedMemory {
  GstMemory base;
  std::shared_ptr<transport::Pool> pool;
  std::byte* data;        // In the pool.
  client::Buffer result;  // Empty unless a worker wrote it.
};

SharedMemory* Ours(GstMemory* memory) { return reinterpret_cast<SharedMemory*>(memory); }

GType AllocatorType();

GstAllocator* TheAllocator() {
  static auto* const allocator = [] {
    void* made = gst_object_ref_sink(g_object_new(AllocatorType(), nullptr));
    GST_OBJECT_FLAG_SET(made, GST_OBJECT_FLAG_MAY_BE_LEAKED);
    return GST_ALLOCATOR(made);
  }();
  return allocator;
}

// A pool is zeroed and starts on a page, which meets whatever `params` can ask.
GstMemory* Allocate(GstAllocator* allocator, gsize size, GstAllocationParams* params) {
  const gsize whole = params->prefix + size + params->padding;
  const auto pool = transport::Pool::Create(std::max<gsize>(whole, 1));
  if (!pool.ok()) return gst_allocator_alloc(nullptr, size, params);  // Such frames are copied.
  auto* memory = new SharedMemory{.pool = *pool, .data = (*pool)->bytes().data()};
  gst_memory_init(&memory->base, params->flags, allocator, nullptr, whole, params->align, params->prefix,
                  size);
  return &memory->base;
}

GstMemory* Share(GstMemory* whole, gssize offset, gssize size) {
  auto* part = new SharedMemory{.pool = Ours(whole)->pool, .data = Ours(whole)->data};
  const auto flags = static_cast<GstMemoryFlags>(GST_MINI_OBJECT_FLAGS(whole) | GST_MEMORY_FLAG_READONLY);
  gst_memory_init(&part->base, flags, whole->allocator, whole->parent != nullptr ? whole->parent : whole,
                  whole->maxsize, whole->align, whole->offset + offset,
                  size == -1 ? whole->size - offset : size);
  return &part->base;
}

// Into ordinary memory, since a new pool for each frame would cost more than a second copy.
GstMemory* Copy(GstMemory* from, gssize offset, gssize size) {
  const gsize bytes = size == -1 ? from->size - offset : size;
  void* copy = g_memdup2(Ours(from)->data + from->offset + offset, bytes);
  return gst_memory_new_wrapped(GstMemoryFlags{}, copy, bytes, 0, bytes, copy, g_free);
}

void InitClass(void* type_class, void* /*data*/) {
  auto* allocators = static_cast<GstAllocatorClass*>(type_class);
  allocators->alloc = Allocate;
  allocators->free = [](GstAllocator*, GstMemory* memory) { delete Ours(memory); };
}

void Init(GTypeInstance* instance, void* /*type_class*/) {
  auto* allocator = reinterpret_cast<GstAllocator*>(instance);
  allocator->mem_type = kMemoryType;
  allocator->mem_map = [](GstMemory* memory, gsize, GstMapFlags) -> void* { return Ours(memory)->data; };
  allocator->mem_unmap = [](GstMemory*) {};
  allocator->mem_share = Share;
  allocator->mem_copy = Copy;
}

GType AllocatorType() {
  static const GType type =
      g_type_register_static_simple(GST_TYPE_ALLOCATOR, "GstTilewireAllocator", sizeof(GstAllocatorClass),
                                    InitClass, sizeof(GstAllocator), Init, GTypeFlags{});
  return type;
}

}  // namespace

bool OfferSharedPool(GstQuery* query, int buffers) {
  GstCaps* caps = nullptr;
  gboolean wants_pool = false;
  gst_query_parse_allocation(query, &caps, &wants_pool);
  if (caps == nullptr || !gst_caps_is_fixed(caps)) return false;
  GstVideoInfo info;
  if (!gst_structure_has_name(gst_caps_get_structure(caps, 0), "video/x-raw") ||
      !gst_video_info_from_caps(&info, caps))
    return true;

  Object<GstBufferPool> pool;
  if (wants_pool) {
    pool.reset(gst_video_buffer_pool_new());
    GstStructure* config = gst_buffer_pool_get_config(pool.get());
    gst_buffer_pool_config_set_params(config, caps, info.size, buffers, 0);
    gst_buffer_pool_config_set_allocator(config, TheAllocator(), nullptr);
    if (!gst_buffer_pool_set_config(pool.get(), config)) return false;
  }
  gst_query_add_allocation_pool(query, pool.get(), info.size, buffers, 0);
  gst_query_add_allocation_param(query, TheAllocator(), nullptr);
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  return true;
}

Ref<GstBuffer> WrapBuffer(const client::Buffer& buffer) {
  const std::span<std::byte> bytes = buffer.bytes();
  auto* memory = new SharedMemory{.pool = buffer.state()->image.pool, .data = bytes.data(), .result = buffer};
  gst_memory_init(&memory->base, GstMemoryFlags{}, TheAllocator(), nullptr, bytes.size(), 0, 0, bytes.size());
  Ref wrapped(gst_buffer_new());
  gst_buffer_append_memory(wrapped.get(), &memory->base);
  return wrapped;
}

client::Buffer LendBuffer(GstBuffer* holder, const TypedView& value) {
  if (gst_buffer_n_memory(holder) != 1) return {};
  GstMemory* memory = gst_buffer_peek_memory(holder, 0);
  if (memory->allocator != TheAllocator()) return {};
  const SharedMemory& shared = *Ours(memory);
  ImageView view{value.spec};
  for (int plane = 0; plane < value.spec.planes(); ++plane) {
    const ptrdiff_t offset = value.planes[plane].data - shared.data;
    if (offset < 0 || offset >= memory->maxsize) return {};
    view.planes[plane] = {shared.data + offset, value.planes[plane].stride};
  }
  return client::Buffer(
      std::make_shared<client::Buffer::State>(transport::SharedImage{shared.pool, view}, value.holds));
}

}  // namespace tilewire::gst
