// Owners of GStreamer's counted objects.
#pragma once

#include <gst/gst.h>

#include <memory>
#include <string>
#include <utility>

namespace tilewire::gst {

// One reference to a buffer, caps, an event, a query, a message or a sample.
template <typename T>
class Ref {
 public:
  Ref() = default;
  explicit Ref(T* adopted) : object_(adopted) {}
  static Ref Share(T* borrowed) {
    if (borrowed != nullptr) gst_mini_object_ref(GST_MINI_OBJECT_CAST(borrowed));
    return Ref(borrowed);
  }

  Ref(const Ref& other) : Ref(Share(other.object_)) {}
  Ref(Ref&& other) noexcept : object_(other.release()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_ != nullptr) gst_mini_object_unref(GST_MINI_OBJECT_CAST(object_));
  }

  explicit operator bool() const { return object_ != nullptr; }
  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T* release() { return std::exchange(object_, nullptr); }

 private:
  T* object_ = nullptr;
};

struct ObjectUnref {
  void operator()(void* object) const { gst_object_unref(object); }
};

// One reference to an element, a pad, a bus or any other GstObject.
template <typename T>
using Object = std::unique_ptr<T, ObjectUnref>;

// Frees `text`, which may be null.
inline std::string TakeString(gchar* text) {
  std::string copy = text == nullptr ? "" : text;
  g_free(text);
  return copy;
}

}  // namespace tilewire::gst
