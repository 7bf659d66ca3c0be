// Which of a graph's values each pad carries.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/gstreamer/delivery.h"
#include "client/gstreamer/session.h"

namespace tilewire::gst {

struct PadBinding {
  GstPad* pad = nullptr;
  const graph::VerifiedValue* value = nullptr;  // The session's.
};

struct PadBindings {
  std::vector<std::string> Inputs() const;
  std::vector<Exit> Exits() const;
  const graph::VerifiedValue* ValueOf(GstPad* pad) const;  // Null for a pad that came later.
  int IndexOf(GstPad* sink) const;

  std::vector<PadBinding> sinks;  // In the graph's order.
  std::vector<PadBinding> sources;
};

// A pad is named `sink_` or `src_`, and then a value's name or its place among the inputs or the outputs.
// `sink` is the only input, and `src` follows the `output` property.
absl::StatusOr<PadBindings> BindPads(const Session& session, const std::vector<GstPad*>& sinks,
                                     const std::vector<GstPad*>& sources);

}  // namespace tilewire::gst
