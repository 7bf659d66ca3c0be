// What passes from an element's sink pads to its source pads, in order.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/time/time.h"
#include "client/cpp/camera_streams.h"
#include "client/gstreamer/batch.h"
#include "client/gstreamer/caps.h"

namespace tilewire::gst {

// One camera's part of a work.
struct Share {
  int camera() const { return inputs.front().camera; }
  bool has_frame() const { return static_cast<bool>(inputs.front().buffer); }

  std::vector<Member> inputs;  // One for each sink pad; or the first pad's alone, if that is not a frame.
  std::vector<Layout> layouts;
  std::shared_ptr<const graph::VerifiedGraph> graph;  // Sized.
  std::shared_ptr<client::Stream> stream;             // While it owes the result.
  client::FrameResult result;
};

// An event, a frame or a batch.
struct Work {
  int64_t epoch = 0;  // Each flush starts a new one.
  Ref<GstEvent> event;
  std::vector<Share> shares;
  int cameras = 0;  // Of a batch; otherwise 0.
  GstClockTime timestamp = GST_CLOCK_TIME_NONE;
};

}  // namespace tilewire::gst
