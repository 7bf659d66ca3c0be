#include "client/gstreamer/outlet.h"

#include <gst/video/video.h>

#include <algorithm>

#include "absl/strings/str_format.h"
#include "client/gstreamer/bus.h"

namespace tilewire::gst {
namespace {

bool HasDefaultLayout(const GstVideoMeta& meta, const GstVideoInfo& info) {
  return std::equal(meta.stride, meta.stride + meta.n_planes, info.stride) &&
         std::equal(meta.offset, meta.offset + meta.n_planes, info.offset) &&
         gst_buffer_get_size(meta.buffer) >= info.size;
}

// With the default strides, and all else that `frame` has.
Ref<GstBuffer> Repack(Ref<GstBuffer> frame, const GstVideoInfo& info) {
  Ref repacked(gst_buffer_new_allocate(nullptr, info.size, nullptr));
  gst_buffer_memset(repacked.get(), 0, 0, info.size);  // The padding may be written to a file.
  GstVideoFrame from;
  GstVideoFrame to;
  if (!gst_video_frame_map(&from, &info, frame.get(), GST_MAP_READ)) return frame;
  if (gst_video_frame_map(&to, &info, repacked.get(), GST_MAP_WRITE)) {
    from.info.width = info.width;  // The meta may take in a decoder's margins.
    from.info.height = info.height;
    gst_video_frame_copy(&to, &from);
    gst_video_frame_unmap(&to);
  }
  gst_video_frame_unmap(&from);
  gst_buffer_copy_into(repacked.get(), frame.get(), GST_BUFFER_COPY_METADATA, 0, -1);
  if (GstVideoMeta* meta = gst_buffer_get_video_meta(repacked.get()))
    gst_buffer_remove_meta(repacked.get(), &meta->meta);
  return repacked;
}

}  // namespace

GstFlowReturn Outlet::Push(Member member) {
  if (member.caps && !SetCaps(member.caps)) return GST_FLOW_ERROR;
  if (member.event) PushEvent(std::move(member.event));
  if (!member.buffer) return GST_PAD_LAST_FLOW_RETURN(pad()) == GST_FLOW_EOS ? GST_FLOW_EOS : GST_FLOW_OK;
  Ref<GstBuffer> frame = Conform(std::move(member.buffer));
  pushed_ = true;
  return gst_pad_push(pad(), frame.release());
}

void Outlet::PushEvent(Ref<GstEvent> event) {
  const GstEventType type = GST_EVENT_TYPE(event.get());
  if (type == GST_EVENT_FLUSH_STOP) {
    std::erase_if(held_, [](const auto& held) { return GST_EVENT_TYPE(held.get()) == GST_EVENT_SEGMENT; });
  } else if (type == GST_EVENT_EOS) {
    ReleaseHeldEvents();
  } else if (!caps_ && type != GST_EVENT_STREAM_START) {
    if (GST_EVENT_IS_STICKY(event.get())) return held_.push_back(std::move(event));
    if (type == GST_EVENT_GAP) return;
  }
  gst_pad_push_event(pad(), event.release());
}

bool Outlet::SetCaps(const Ref<GstCaps>& caps) {
  if (caps_ && gst_caps_is_equal(caps_.get(), caps.get())) return true;
  if (!gst_pad_peer_query_accept_caps(pad(), caps.get()) && !GST_PAD_IS_FLUSHING(pad())) {
    PostError(GST_PAD_PARENT(pad()),
              absl::InvalidArgumentError(absl::StrFormat(
                  "pad %s gives %s, which the next element does not take; add videoconvert or videoscale",
                  GST_PAD_NAME(pad()), TakeString(gst_caps_to_string(caps.get())))));
    return false;
  }
  // A flush swallows the event, so it is sent again with the next frame.
  if (!gst_pad_push_event(pad(), gst_event_new_caps(caps.get())) && GST_PAD_IS_FLUSHING(pad())) return true;
  caps_ = caps;
  peer_reads_strides_.reset();
  ReleaseHeldEvents();
  return true;
}

void Outlet::ReleaseHeldEvents() {
  for (Ref<GstEvent>& event : std::exchange(held_, {})) gst_pad_push_event(pad(), event.release());
}

bool Outlet::PeerReadsStrides() {
  if (gst_pad_check_reconfigure(pad())) peer_reads_strides_.reset();
  if (peer_reads_strides_) return *peer_reads_strides_;
  // The query waits behind our earlier frames, and a mixer may hold those until a sibling gets its next.
  if (has_siblings_ && pushed_) return false;
  const Ref query(gst_query_new_allocation(caps_.get(), /*need_pool=*/false));
  peer_reads_strides_ = gst_pad_peer_query(pad(), query.get()) &&
                        gst_query_find_allocation_meta(query.get(), GST_VIDEO_META_API_TYPE, nullptr);
  return *peer_reads_strides_;
}

Ref<GstBuffer> Outlet::Conform(Ref<GstBuffer> frame) {
  const GstVideoMeta* meta = gst_buffer_get_video_meta(frame.get());
  GstVideoInfo info;
  if (meta == nullptr || !caps_ || !gst_video_info_from_caps(&info, caps_.get()) ||
      meta->format != GST_VIDEO_INFO_FORMAT(&info) || HasDefaultLayout(*meta, info) || PeerReadsStrides())
    return frame;
  return Repack(std::move(frame), info);
}

GstFlowReturn CombineFlows(const std::vector<GstFlowReturn>& flows) {
  GstFlowReturn best = GST_FLOW_NOT_LINKED;
  for (const GstFlowReturn flow : flows) {
    if (flow == GST_FLOW_FLUSHING || flow <= GST_FLOW_NOT_NEGOTIATED) return flow;
    if (flow != GST_FLOW_NOT_LINKED && best != GST_FLOW_OK) best = flow;
  }
  return best;
}

}  // namespace tilewire::gst
