#pragma once

#include <gst/gst.h>

#include <optional>
#include <vector>

#include "client/gstreamer/batch.h"
#include "core/media/gstreamer/refs.h"

namespace tilewire::gst {

// A source pad whose caps follow its frames. It keeps sticky events in their order, and repacks a frame whose
// strides its peer would misread. For one thread at a time.
class Outlet {
 public:
  // With `has_siblings`, the same thread feeds other pads too.
  Outlet(GstPad* pad, bool has_siblings) : pad_(GST_PAD(gst_object_ref(pad))), has_siblings_(has_siblings) {}

  GstPad* pad() const { return pad_.get(); }

  // Caps that the peer refuses are an error on the bus, and GST_FLOW_ERROR.
  GstFlowReturn Push(Member member);

  // Those that must follow the caps wait for them.
  void PushEvent(Ref<GstEvent> event);

 private:
  bool SetCaps(const Ref<GstCaps>& caps);
  void ReleaseHeldEvents();
  bool PeerReadsStrides();
  Ref<GstBuffer> Conform(Ref<GstBuffer> frame);

  Object<GstPad> pad_;
  bool has_siblings_;
  Ref<GstCaps> caps_;
  std::vector<Ref<GstEvent>> held_;
  bool pushed_ = false;
  std::optional<bool> peer_reads_strides_;
};

// What the pads' last results add up to: one that still takes frames keeps the stream going.
GstFlowReturn CombineFlows(const std::vector<GstFlowReturn>& flows);

}  // namespace tilewire::gst
