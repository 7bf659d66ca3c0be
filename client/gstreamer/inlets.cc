#include "client/gstreamer/inlets.h"

#include <algorithm>
#include <ranges>

namespace tilewire::gst {
namespace {

bool HasFrames(const Work& work) { return std::ranges::any_of(work.shares, &Share::has_frame); }

Share* FrameOf(Work& work, int camera) {
  for (Share& share : work.shares) {
    if (share.camera() == camera && share.has_frame()) return &share;
  }
  return nullptr;
}

}  // namespace

bool Inlets::HasFrame(int pad) const { return std::ranges::any_of(pads_[pad].waiting, HasFrames); }

void Inlets::AddBuffer(int pad, Ref<GstBuffer> buffer, bool replace) {
  Pad& inlet = pads_[pad];
  Work work{.cameras = inlet.caps ? CamerasOf(inlet.caps.get()) : 0, .timestamp = buffer->pts};
  std::vector<Member> members;
  if (work.cameras > 0) {
    members = MembersOf(buffer.get());
  } else {
    members.push_back({.buffer = std::move(buffer), .caps = inlet.caps, .segment = inlet.segment});
  }
  for (Member& member : members) {
    if (replace && member.buffer) {
      for (Work& older : inlet.waiting) {
        Share* replaced = FrameOf(older, member.camera);
        if (replaced == nullptr) continue;
        replaced->inputs.front().buffer = {};  // No gap, during which a mixer would show its background.
        ++dropped_;
      }
    }
    work.shares.emplace_back().inputs.push_back(std::move(member));
  }
  inlet.waiting.push_back(std::move(work));
}

void Inlets::AddEvent(int pad, Ref<GstEvent> event) {
  Pad& inlet = pads_[pad];
  const GstEventType type = GST_EVENT_TYPE(event.get());
  if (type == GST_EVENT_CAPS) {
    GstCaps* caps = nullptr;
    gst_event_parse_caps(event.get(), &caps);
    inlet.caps = Ref<GstCaps>::Share(caps);
    return;
  }
  if (type == GST_EVENT_SEGMENT) gst_event_copy_segment(event.get(), &inlet.segment);
  if (pad == 0 || type == GST_EVENT_EOS) inlet.waiting.push_back({.event = std::move(event)});
}

std::optional<Work> Inlets::Take(bool room) {
  do {
    for (Pad& pad : pads_) {
      while (!pad.waiting.empty() && !HasFrames(pad.waiting.front())) {
        Work work = Pop(pad);
        if (&pad == &pads_.front() || work.event) return work;
      }
    }
    if (std::ranges::any_of(pads_, [](const Pad& pad) { return pad.waiting.empty(); })) return std::nullopt;
  } while (DropStraggler());
  return room ? std::optional(Join()) : std::nullopt;
}

// A frame that is over before another pad's begins has no partner. Without times, frames pair off in order.
bool Inlets::DropStraggler() {
  GstClockTime latest = 0;
  for (const Pad& pad : pads_) {
    const Work& work = pad.waiting.front();
    const GstClockTime start = work.shares.front().inputs.front().running_time();
    if (work.cameras > 0 || !GST_CLOCK_TIME_IS_VALID(start)) return false;
    latest = std::max(latest, start);
  }
  for (Pad& pad : pads_) {
    Member& frame = pad.waiting.front().shares.front().inputs.front();
    const GstClockTime duration = frame.buffer->duration;
    // Containers round timestamps, often to a millisecond.
    if (!GST_CLOCK_TIME_IS_VALID(duration) || frame.running_time() + duration - duration / 8 >= latest)
      continue;
    frame.BecomeGap();
    ++dropped_;
    return true;
  }
  return false;
}

Work Inlets::Pop(Pad& pad) {
  Work work = std::move(pad.waiting.front());
  pad.waiting.pop_front();
  return work;
}

Work Inlets::Join() {
  Work work = Pop(pads_.front());
  for (Pad& pad : pads_ | std::views::drop(1)) {
    Work other = Pop(pad);
    for (Share& share : work.shares) {
      if (!share.has_frame()) continue;
      if (Share* partner = FrameOf(other, share.camera())) {
        share.inputs.push_back(partner->inputs.front());
      } else {
        share.inputs.resize(1);
        share.inputs.front().BecomeGap();
        ++dropped_;
      }
    }
  }
  return work;
}

}  // namespace tilewire::gst
