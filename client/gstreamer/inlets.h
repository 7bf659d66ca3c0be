#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "client/gstreamer/work.h"

namespace tilewire::gst {

// What waits at an element's sink pads, and which of it goes together. It has no lock and no thread.
// The first pad gives the outputs their timestamps and events.
class Inlets {
 public:
  explicit Inlets(int pads) : pads_(pads) {}

  bool HasFrame(int pad) const;
  bool empty(int pad) const { return pads_[pad].waiting.empty(); }

  // With `replace`, waiting frames of the same cameras are dropped.
  void AddBuffer(int pad, Ref<GstBuffer> buffer, bool replace);
  void AddEvent(int pad, Ref<GstEvent> event);  // A serialized one.
  void Clear(int pad) { pads_[pad].waiting.clear(); }

  // The next event or gap, or if there is `room`, the next frame of every pad. The first pad to end ends all.
  std::optional<Work> Take(bool room);

  // How many frames have been dropped since the last call.
  int TakeDropped() { return std::exchange(dropped_, 0); }

 private:
  struct Pad {
    std::deque<Work> waiting;  // Each share has one input.
    Ref<GstCaps> caps;
    GstSegment segment{};
  };

  bool DropStraggler();
  Work Pop(Pad& pad);
  Work Join();

  std::vector<Pad> pads_;
  int dropped_ = 0;
};

}  // namespace tilewire::gst
