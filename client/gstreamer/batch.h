// A batch is an empty buffer whose meta holds the cameras' own buffers, so that no pixel is copied to make
// it.
#pragma once

#include <gst/gst.h>

#include <vector>

#include "core/media/gstreamer/refs.h"

namespace tilewire::gst {

inline constexpr char kBatchMediaType[] = "video/x-tilewire-batch";

// One camera's frame, or the gap or EOS event that it has instead.
struct Member {
  // Puts a gap in the place of the frame. One without a timestamp leaves nothing.
  void BecomeGap();

  GstClockTime running_time() const;  // Of the frame.

  int camera = 0;
  Ref<GstBuffer> buffer;
  Ref<GstEvent> event;
  Ref<GstCaps> caps;
  GstSegment segment{};
};

Ref<GstBuffer> MakeBatch(std::vector<Member> members, GstClockTime timestamp);

// Empty for any other buffer.
std::vector<Member> MembersOf(GstBuffer* batch);

Ref<GstCaps> BatchCaps(int cameras);

// 0 if they are not the caps of batches.
int CamerasOf(const GstCaps* caps);

}  // namespace tilewire::gst
