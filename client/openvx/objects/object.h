// What every OpenVX object has: a handle, and counts of who holds it. All of it needs the `ApiLock`.
#pragma once

#include <VX/vx.h>

#include <cstdint>
#include <string>
#include <utility>

#include "client/openvx/objects/lock.h"

namespace tilewire::openvx {

class Context;

// What the program knows an object by. It is a number and no address, and is never given out twice, so a
// stale or made-up handle is always found out. Its low byte is 0, or for a creation that failed says why.
class Handle {
 public:
  // NOLINTBEGIN(google-explicit-constructor): it stands for every handle type of the API.
  Handle(const void* handle = nullptr) : bits_(reinterpret_cast<uintptr_t>(handle)) {}
  template <typename Opaque>
  operator Opaque*() const {
    return reinterpret_cast<Opaque*>(bits_);
  }
  // NOLINTEND(google-explicit-constructor)

  static Handle Next();

  // A creation in this context or graph that failed.
  Handle Failed(vx_status status) const;
  vx_status failure() const;  // VX_SUCCESS unless it is such a handle.
  Handle owner() const;

  uintptr_t bits() const { return bits_; }

 private:
  uintptr_t bits_;
};

class Object {
 public:
  Object(Context* context, vx_enum type);  // A context has none above it.
  Object(const Object&) = delete;

  Handle handle() const { return handle_; }
  Context& context() const { return *context_; }
  vx_enum type() const { return type_; }

  // References that the program owns.
  uint32_t external_count() const { return external_; }
  Handle Export();
  void Release(uint32_t count = 1);

  // References that the library owns, which `Ref` counts.
  uint32_t internal_count() const { return internal_; }
  void Hold() { ++internal_; }
  void Drop();

  std::string name;
  bool logging = true;
  vx_enum hint = VX_HINT_PERFORMANCE_DEFAULT;

 protected:
  virtual ~Object() = default;

  // The program has let go of it. The library may still hold it.
  virtual void OnReleased() {}

  // Nobody holds it, but its handle is still valid.
  virtual void OnUnused() {}

  Context* context_;

 private:
  const Handle handle_;
  const vx_enum type_;
  uint32_t external_ = 0;
  uint32_t internal_ = 0;
};

template <typename T>
class Ref {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor): objects count their own references.
  Ref(T* object = nullptr) : object_(object) {
    if (object_) object_->Hold();
  }
  Ref(const Ref& other) : Ref(other.object_) {}
  Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_) object_->Drop();
  }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  T* object_;
};

Object* FindObject(Handle handle);

// Null unless the handle is of a living T.
template <typename T>
Ref<T> Find(Handle handle) {
  return dynamic_cast<T*>(FindObject(handle));
}

}  // namespace tilewire::openvx
