// GObject subclasses whose state is a C++ object.
#pragma once

#include <gst/gst.h>

#include "core/media/gstreamer/refs.h"

namespace tilewire::gst {

// `State` is built from the instance, a `Base`, and lives as long as that does.
template <typename Base, typename BaseClass, typename State>
class Subclass {
 public:
  // For one call in a process. `describe` fills in the class.
  static GType Register(GType parent, const char* name, void (*describe)(BaseClass*), GTypeFlags flags = {}) {
    describe_ = describe;
    return g_type_register_static_simple(parent, name, sizeof(BaseClass), InitClass, sizeof(Instance), Init,
                                         flags);
  }

  static State& Of(void* instance) { return *static_cast<Instance*>(instance)->state; }
  static BaseClass& parent() { return *parent_; }

 private:
  struct Instance {
    Base base;
    State* state;
  };

  static void InitClass(void* type_class, void* /*data*/) {
    parent_ = static_cast<BaseClass*>(g_type_class_peek_parent(type_class));
    G_OBJECT_CLASS(type_class)->finalize = [](GObject* object) {
      delete &Of(object);
      G_OBJECT_CLASS(parent_)->finalize(object);
    };
    describe_(static_cast<BaseClass*>(type_class));
  }

  static void Init(GTypeInstance* instance, void* /*type_class*/) {
    auto* self = reinterpret_cast<Instance*>(instance);
    self->state = new State(&self->base);
  }

  static inline void (*describe_)(BaseClass*) = nullptr;
  static inline BaseClass* parent_ = nullptr;
};

inline void AddPadTemplate(void* element_class, const char* name, GstPadDirection direction,
                           GstPadPresence presence, const Ref<GstCaps>& caps, GType type = GST_TYPE_PAD) {
  gst_element_class_add_pad_template(
      GST_ELEMENT_CLASS(element_class),
      gst_pad_template_new_with_gtype(name, direction, presence, caps.get(), type));
}

}  // namespace tilewire::gst
