// The properties of `tilewire` and `tilewiremulti`.
#pragma once

#include <gst/gst.h>

#include <string>

namespace tilewire::gst {

enum QueueMode { kLossless, kNewest };

struct Settings {
  // Ids run from 1 to below `kFirstFreeId`.
  static constexpr guint kFirstFreeId = 100;
  static void Install(GObjectClass* element_class, bool with_output);

  void Set(guint id, const GValue* value);
  void Get(guint id, GValue* value) const;

  std::string graph;
  std::string set;
  std::string constants;
  std::string output;
  std::string server;
  std::string credentials;
  std::string model_dir;
  std::string plugin_dir;
  std::string target;
  int threads = 0;
  double frame_rate = 0;
  double deadline_ms = 0;
  bool guarantee = false;
  bool drop_late = false;
  QueueMode queue_mode = kLossless;
  int in_flight = 0;
  int max_errors = 10;
  bool post_results = false;
};

}  // namespace tilewire::gst
