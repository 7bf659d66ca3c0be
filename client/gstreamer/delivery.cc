#include "client/gstreamer/delivery.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "client/gstreamer/bus.h"
#include "client/gstreamer/frames.h"
#include "client/gstreamer/regions.h"
#include "client/gstreamer/reports.h"
#include "core/base/status_macros.h"

namespace tilewire::gst {
namespace {

void AttachAllDetections(const Share& share, const std::string& picture, Ref<GstBuffer>& frame) {
  for (const auto& [name, buffer] : share.result.outputs) {
    if (buffer.typed().holds.kind != Kind::kDetections) continue;
    frame = Ref(gst_buffer_make_writable(frame.release()));
    AttachRegions(*share.graph, name, buffer.typed(), picture, frame.get());
  }
}

Member OutputOrGap(const Share& share, const std::string& output) {
  Member member = share.inputs.front();
  member.caps = {};
  if (share.graph != nullptr && !output.empty()) {
    // A gap has caps too, so that a sink can preroll on it while a gate stays closed.
    const auto value = std::ranges::find(share.graph->values, output, &graph::VerifiedValue::name);
    member.caps = OutputCaps(value->spec, share.layouts.front());
  }
  const auto result = share.result.outputs.find(output);
  if (result == share.result.outputs.end()) {
    member.BecomeGap();
    return member;
  }
  const ValueSpec spec = result->second.typed().holds;
  member.buffer = ToOutput(result->second, member.buffer.get(), share.layouts.front());
  if (IsVideo(spec)) AttachAllDetections(share, output, member.buffer);
  return member;
}

}  // namespace

Delivery::Delivery(GstElement* element, Settings settings, std::vector<Exit> exits)
    : element_(element), settings_(std::move(settings)), exits_(std::move(exits)), flows_(exits_.size()) {
  for (const Exit& exit : exits_) outlets_.emplace_back(exit.pad, exits_.size() > 1);
}

void Delivery::PushEvent(const Ref<GstEvent>& event) {
  if (GST_EVENT_TYPE(event.get()) == GST_EVENT_FLUSH_STOP) std::ranges::fill(flows_, GST_FLOW_OK);
  if (GST_EVENT_TYPE(event.get()) == GST_EVENT_EOS && !any_succeeded_ && !last_failure_.ok())
    PostError(element_, WithContext(std::exchange(last_failure_, {}), "every frame failed"));
  for (Outlet& outlet : outlets_) outlet.PushEvent(event);
}

GstFlowReturn Delivery::Deliver(Work work) {
  std::vector<std::vector<Member>> members(exits_.size());
  for (Share& share : work.shares) {
    if (const absl::Status verdict = Judge(share, work.cameras > 0); !verdict.ok()) {
      PostError(element_, verdict);
      return GST_FLOW_ERROR;
    }
    std::vector<Member> unpacked = Unpack(share);
    for (size_t exit = 0; exit < exits_.size(); ++exit) members[exit].push_back(std::move(unpacked[exit]));
  }
  work.shares.clear();  // Upstream gets its buffers back before downstream can hold us up.

  for (size_t exit = 0; exit < exits_.size(); ++exit) {
    flows_[exit] = outlets_[exit].Push(
        work.cameras == 0 ? std::move(members[exit].front())
                          : Member{.buffer = MakeBatch(std::move(members[exit]), work.timestamp),
                                   .caps = BatchCaps(work.cameras)});
  }
  const GstFlowReturn flow = exits_.empty() ? GST_FLOW_NOT_LINKED : CombineFlows(flows_);
  if (flow != GST_FLOW_NOT_LINKED && flow != GST_FLOW_NOT_NEGOTIATED) return flow;
  // Upstream may have sent its last buffer, and then would never report this.
  PostError(element_, absl::InvalidArgumentError(flow == GST_FLOW_NOT_LINKED
                                                     ? "no source pad is linked; add a sink, such as fakesink"
                                                     : "downstream cannot agree on caps; add videoconvert"));
  return GST_FLOW_ERROR;
}

absl::Status Delivery::Judge(const Share& share, bool in_batch) {
  if (!share.has_frame()) return absl::OkStatus();
  const GstClockTime timestamp = share.inputs.front().buffer->pts;
  if (settings_.post_results) PostReport(element_, ResultReport(share.result, share.camera(), timestamp));
  int& failures = failures_in_a_row_[share.camera()];
  if (share.result.status == v1::FRAME_STATUS_DROPPED) return absl::OkStatus();
  if (share.result.status != v1::FRAME_STATUS_FAILED) {
    failures = 0;
    any_succeeded_ = true;
    return absl::OkStatus();
  }
  std::string frame = in_batch ? absl::StrFormat("camera %d's frame", share.camera()) : "the frame";
  if (GST_CLOCK_TIME_IS_VALID(timestamp)) absl::StrAppendFormat(&frame, " at %.3f s", timestamp / 1e9);
  absl::Status failure =
      absl::AbortedError(absl::StrFormat("%s failed: %s", frame, share.result.error.message()));
  if (++failures > settings_.max_errors) return failure;
  last_failure_ = failure;
  PostWarning(element_, std::string(failure.message()));
  return absl::OkStatus();
}

std::vector<Member> Delivery::Unpack(Share& share) const {
  const bool ran = share.has_frame() && share.result.status != v1::FRAME_STATUS_FAILED &&
                   share.result.status != v1::FRAME_STATUS_DROPPED;
  std::vector<Member> members(exits_.size());
  for (size_t exit = 0; exit < exits_.size(); ++exit) {
    if (!ran || !exits_[exit].output.empty()) members[exit] = OutputOrGap(share, exits_[exit].output);
  }
  // Inputs go last, and move: a pool takes a buffer's memory back only if no copy of the buffer shares it.
  for (size_t exit = 0; exit < exits_.size() && ran; ++exit) {
    if (!exits_[exit].output.empty()) continue;
    const Layout& layout = share.layouts[exits_[exit].sink_pad];
    members[exit] = std::move(share.inputs[exits_[exit].sink_pad]);
    if (layout.video) AttachAllDetections(share, exits_[exit].input, members[exit].buffer);
  }
  return members;
}

}  // namespace tilewire::gst
