#include "client/openvx/objects/object.h"

#include "absl/container/flat_hash_map.h"
#include "client/openvx/objects/context.h"

namespace tilewire::openvx {
namespace {

// No address has these top bits.
constexpr uintptr_t kHandleTag = uintptr_t{0x74} << 56;
constexpr uintptr_t kFailureMask = 0xFF;
constexpr int kFailureUnit = 8;  // Keeps handles looking aligned.

absl::flat_hash_map<uintptr_t, Object*>& Registry() {
  static auto* const objects = new absl::flat_hash_map<uintptr_t, Object*>;
  return *objects;
}

Handle FromBits(uintptr_t bits) { return reinterpret_cast<const void*>(bits); }

}  // namespace

Handle Handle::Next() {
  static uintptr_t last = kHandleTag;
  return FromBits(last += kFailureMask + 1);
}

Handle Handle::Failed(vx_status status) const { return FromBits(bits_ + -status * kFailureUnit); }

vx_status Handle::failure() const {
  return bits_ >> 56 == kHandleTag >> 56 ? -static_cast<int>(bits_ & kFailureMask) / kFailureUnit
                                         : VX_SUCCESS;
}

Handle Handle::owner() const { return FromBits(bits_ & ~kFailureMask); }

Object::Object(Context* context, vx_enum type) : context_(context), handle_(Handle::Next()), type_(type) {
  Registry()[handle_.bits()] = this;
  if (context_ == nullptr) return;
  context_->Hold();
  context_->objects.insert(handle_.bits());
}

Handle Object::Export() {
  ++external_;
  return handle_;
}

void Object::Release(uint32_t count) {
  const Ref<Object> self(this);
  external_ -= count;
  if (external_ == 0) OnReleased();
}

void Object::Drop() {
  if (internal_ == 1 && external_ == 0) OnUnused();
  if (--internal_ > 0 || external_ > 0) return;
  Registry().erase(handle_.bits());
  Context* const owner = type_ == VX_TYPE_CONTEXT ? nullptr : context_;
  if (owner) owner->objects.erase(handle_.bits());
  delete this;
  if (owner) owner->Drop();
}

Object* FindObject(Handle handle) {
  const auto found = Registry().find(handle.bits());
  return found == Registry().end() ? nullptr : found->second;
}

}  // namespace tilewire::openvx
