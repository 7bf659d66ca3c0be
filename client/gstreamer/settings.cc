#include "client/gstreamer/settings.h"

#include <string_view>
#include <type_traits>
#include <variant>

#include "core/base/limits.h"

namespace tilewire::gst {
namespace {

struct Property {
  const char* name;
  std::variant<std::string Settings::*, int Settings::*, double Settings::*, bool Settings::*,
               QueueMode Settings::*>
      field;
  const char* help;
  double max = 0;  // Of a number. The least is 0.
};

constexpr Property kProperties[] = {
    {"graph", &Settings::graph, "A graph file, YAML or JSON"},
    {"set", &Settings::set,
     "Overrides, as NODE.PARAM=VALUE with ';' between them. Tunable ones may change while playing"},
    {"constants", &Settings::constants,
     "Inputs that do not come from a pad, as NAME=FILE or NAME=NUMBER with ';' between them"},
    {"output", &Settings::output,
     "The output or input that the source pad carries (default: the first video output, or else the input)"},
    {"server", &Settings::server, "A coordinator's HOST:PORT (default: start a private cluster)"},
    {"credentials", &Settings::credentials,
     "With server: a client's folder from 'tilewire credentials' (default: the environment's)"},
    {"model-dir", &Settings::model_dir, "Without server: the folder of the models that the graph names"},
    {"plugin-dir", &Settings::plugin_dir, "Without server: a folder of Tilewire plugins"},
    {"target", &Settings::target, "cpu, cuda, dsp or fpga, for nodes without a pin"},
    {"threads", &Settings::threads, "Without server: compute threads (0: all cores)", 1024},
    {"frame-rate", &Settings::frame_rate, "The frames a second to plan for (0: that of the caps)",
     kMaxFrameRate},
    {"deadline", &Settings::deadline_ms, "Milliseconds after which a frame is late (0: none)",
     1000.0 * kMaxDeadlineSeconds},
    {"guarantee", &Settings::guarantee, "Reserve capacity for the deadline, or fail if there is none"},
    {"drop-late", &Settings::drop_late, "Drop a frame that can no longer meet the deadline"},
    {"queue-mode", &Settings::queue_mode, "What happens to a frame while the stream is full"},
    {"in-flight", &Settings::in_flight, "Frames that each replica works on at once (0: four or more)",
     kMaxFramesInFlight},
    {"max-errors", &Settings::max_errors,
     "Frames of one camera in a row that may fail, each with a warning and a gap, before the element does",
     1e9},
    {"post-results", &Settings::post_results, "Post each frame's status and small outputs on the bus"},
};

GType QueueModeType() {
  static constexpr GEnumValue kModes[] = {{kLossless, "Upstream waits", "lossless"},
                                          {kNewest, "One frame waits, and a newer one replaces it", "newest"},
                                          {}};
  static const GType type = g_enum_register_static("GstTilewireQueueMode", kModes);
  return type;
}

GParamSpec* Describe(const Property& property) {
  const auto flags = static_cast<GParamFlags>(
      G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS |
      (std::string_view(property.name) == "set" ? GST_PARAM_MUTABLE_PLAYING : GST_PARAM_MUTABLE_READY));
  const char* name = property.name;
  return std::visit(
      [&]<typename T>(T Settings::* field) {
        const T usual = Settings().*field;
        if constexpr (std::is_same_v<T, std::string>) {
          return g_param_spec_string(name, name, property.help, nullptr, flags);
        } else if constexpr (std::is_same_v<T, int>) {
          return g_param_spec_int(name, name, property.help, 0, static_cast<int>(property.max), usual, flags);
        } else if constexpr (std::is_same_v<T, double>) {
          return g_param_spec_double(name, name, property.help, 0, property.max, usual, flags);
        } else if constexpr (std::is_same_v<T, bool>) {
          return g_param_spec_boolean(name, name, property.help, usual, flags);
        } else {
          return g_param_spec_enum(name, name, property.help, QueueModeType(), usual, flags);
        }
      },
      property.field);
}

void Read(const GValue* from, std::string& to) {
  const char* text = g_value_get_string(from);
  to = text == nullptr ? "" : text;
}
void Read(const GValue* from, int& to) { to = g_value_get_int(from); }
void Read(const GValue* from, double& to) { to = g_value_get_double(from); }
void Read(const GValue* from, bool& to) { to = g_value_get_boolean(from); }
void Read(const GValue* from, QueueMode& to) { to = static_cast<QueueMode>(g_value_get_enum(from)); }

void Write(const std::string& from, GValue* to) {
  g_value_set_string(to, from.empty() ? nullptr : from.c_str());
}
void Write(int from, GValue* to) { g_value_set_int(to, from); }
void Write(double from, GValue* to) { g_value_set_double(to, from); }
void Write(bool from, GValue* to) { g_value_set_boolean(to, from); }
void Write(QueueMode from, GValue* to) { g_value_set_enum(to, from); }

}  // namespace

void Settings::Install(GObjectClass* element_class, bool with_output) {
  guint id = 0;
  for (const Property& property : kProperties) {
    ++id;
    if (with_output || std::string_view(property.name) != "output")
      g_object_class_install_property(element_class, id, Describe(property));
  }
}

void Settings::Set(guint id, const GValue* value) {
  std::visit([&](auto field) { Read(value, this->*field); }, kProperties[id - 1].field);
}

void Settings::Get(guint id, GValue* value) const {
  std::visit([&](auto field) { Write(this->*field, value); }, kProperties[id - 1].field);
}

}  // namespace tilewire::gst
