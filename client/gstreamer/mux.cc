// `tilewiremux`: gathers the frames of several cameras into batches.
#include <gst/base/gstaggregator.h>

#include <algorithm>
#include <atomic>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "client/gstreamer/batch.h"
#include "client/gstreamer/bus.h"
#include "client/gstreamer/caps.h"
#include "client/gstreamer/elements.h"
#include "client/gstreamer/misfit.h"
#include "client/gstreamer/shared_memory.h"
#include "client/gstreamer/subclass.h"
#include "core/base/limits.h"

namespace tilewire::gst {
namespace {

constexpr guint kStallTimeoutId = 1;
constexpr double kUsualStallTimeoutMs = 1000;
constexpr int kPoolBuffers = 8;

// For a camera that states neither a duration nor a rate.
constexpr GstClockTime kAssumedPeriod = GST_SECOND / 30;

// The aggregator's thread uses it, and a flush restarts it.
struct Camera {
  explicit Camera(GstAggregatorPad* /*pad*/) {}

  void Restart() {
    last_seen = GST_CLOCK_TIME_NONE;
    stalled = ended = false;
  }

  int number = 0;
  Ref<GstCaps> caps;  // Of the buffer at the head of its queue; the pad's own may be newer.
  GstClockTime period = kAssumedPeriod;
  GstClockTime last_seen = GST_CLOCK_TIME_NONE;
  bool stalled = false;
  bool ended = false;
  Misfit misfit;
};

using PadClass = Subclass<GstAggregatorPad, GstAggregatorPadClass, Camera>;
using Pads = std::vector<Object<GstAggregatorPad>>;

// What is at the head of the pad's queue, which may be nothing.
Member Head(GstAggregatorPad* pad) {
  const Camera& camera = PadClass::Of(pad);
  Member head{
      .camera = camera.number, .buffer = Ref(gst_aggregator_pad_peek_buffer(pad)), .caps = camera.caps};
  GST_OBJECT_LOCK(pad);
  head.segment = pad->segment;
  GST_OBJECT_UNLOCK(pad);
  if (head.segment.format != GST_FORMAT_TIME) gst_segment_init(&head.segment, GST_FORMAT_TIME);
  return head;
}

class Mux {
 public:
  explicit Mux(GstAggregator* self) : self_(self) {}

  // The running time of the oldest waiting frame. In a live pipeline, its batch leaves one latency later.
  GstClockTime NextTime() const;
  GstFlowReturn Aggregate();
  void SetCaps(GstAggregatorPad* pad, GstCaps* caps);
  void Restart();
  void Stop();

  std::atomic<double> stall_timeout_ms = kUsualStallTimeoutMs;

 private:
  Pads pads() const;
  void MarkAbsence(Camera& camera, GstClockTime now, GstClockTime period, Member& member);

  GstAggregator* const self_;
  int cameras_ = 0;  // In the caps.
};

using Class = Subclass<GstAggregator, GstAggregatorClass, Mux>;

Pads Mux::pads() const {
  Pads pads;
  GST_OBJECT_LOCK(self_);
  for (GList* link = GST_ELEMENT(self_)->sinkpads; link != nullptr; link = link->next)
    pads.emplace_back(GST_AGGREGATOR_PAD(gst_object_ref(link->data)));
  GST_OBJECT_UNLOCK(self_);
  return pads;
}

GstClockTime Mux::NextTime() const {
  GstClockTime oldest = GST_CLOCK_TIME_NONE;  // The greatest of all.
  for (const auto& pad : pads()) oldest = std::min(oldest, Head(pad.get()).running_time());
  return oldest;
}

void Mux::SetCaps(GstAggregatorPad* pad, GstCaps* caps) {
  Camera& camera = PadClass::Of(pad);
  camera.caps = Ref<GstCaps>::Share(caps);
  int frames = 0;
  int seconds = 1;
  gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate", &frames, &seconds);
  camera.period = frames > 0 ? gst_util_uint64_scale_int(GST_SECOND, seconds, frames) : kAssumedPeriod;
  // Cameras that share no clock are up to a period apart.
  GstClockTime shortest = camera.period;
  for (const auto& other : pads()) {
    if (PadClass::Of(other.get()).caps) shortest = std::min(shortest, PadClass::Of(other.get()).period);
  }
  gst_aggregator_set_latency(self_, shortest, GST_CLOCK_TIME_NONE);
}

void Mux::Restart() {
  cameras_ = 0;
  for (const auto& pad : pads()) PadClass::Of(pad.get()).Restart();
}

void Mux::Stop() {
  for (const auto& pad : pads()) PadClass::Of(pad.get()).misfit.Conclude(GST_PAD(pad.get()));
}

// A batch has the oldest waiting frame, and those of other cameras that begin within a period of it.
GstFlowReturn Mux::Aggregate() {
  const Pads all = pads();
  const GstClockTime start = NextTime();
  GstClockTime period = GST_CLOCK_TIME_NONE;
  int cameras = cameras_;
  for (const auto& pad : all) {
    const Camera& camera = PadClass::Of(pad.get());
    cameras = std::max(cameras, camera.number + 1);
    if (gst_aggregator_pad_has_buffer(pad.get())) period = std::min(period, camera.period);
  }

  std::vector<Member> members;
  for (const auto& pad : all) {
    Camera& camera = PadClass::Of(pad.get());
    Member member = Head(pad.get());
    const GstClockTime time = member.running_time();
    if (member.buffer) {
      if (GST_CLOCK_TIME_IS_VALID(time) && time > start && time - start >= period - period / 8) continue;
      gst_aggregator_pad_drop_buffer(pad.get());
      // The aggregator makes such a buffer of a gap event.
      if (gst_buffer_get_size(member.buffer.get()) == 0) member.BecomeGap();
      camera.misfit.Settle();
      camera.last_seen = time;
      camera.stalled = camera.ended = false;
    } else if (gst_aggregator_pad_is_eos(pad.get())) {
      if (!std::exchange(camera.ended, true)) member.event = Ref(gst_event_new_eos());
    } else if (GST_CLOCK_TIME_IS_VALID(start)) {
      MarkAbsence(camera, start, period, member);
    }
    if (member.buffer || member.event) members.push_back(std::move(member));
  }
  // The last cameras end with the batches' own EOS, so that the elements in between see it before any sink
  // does.
  if (std::ranges::all_of(all, [](const auto& pad) { return PadClass::Of(pad.get()).ended; }))
    return GST_FLOW_EOS;
  if (members.empty()) return GST_AGGREGATOR_FLOW_NEED_DATA;
  if (std::exchange(cameras_, cameras) != cameras)
    gst_aggregator_set_src_caps(self_, BatchCaps(cameras).get());
  const GstSegment& segment = GST_AGGREGATOR_PAD(self_->srcpad)->segment;
  const GstClockTime timestamp = gst_segment_position_from_running_time(&segment, GST_FORMAT_TIME, start);
  return gst_aggregator_finish_buffer(self_, MakeBatch(std::move(members), timestamp).release());
}

void Mux::MarkAbsence(Camera& camera, GstClockTime now, GstClockTime period, Member& member) {
  if (!GST_CLOCK_TIME_IS_VALID(camera.last_seen)) camera.last_seen = now;
  const double timeout_ms = stall_timeout_ms;
  if (GST_CLOCK_DIFF(camera.last_seen, now) < timeout_ms * GST_MSECOND) return;
  if (!std::exchange(camera.stalled, true)) {
    PostWarning(GST_ELEMENT(self_),
                absl::StrFormat("camera %d has stalled: no frame for %g ms; the others carry on",
                                camera.number, timeout_ms));
  }
  const GstClockTime position = gst_segment_position_from_running_time(&member.segment, GST_FORMAT_TIME, now);
  if (GST_CLOCK_TIME_IS_VALID(position)) member.event = Ref(gst_event_new_gap(position, period));
}

GstAggregatorPad* CreatePad(GstAggregator* self, GstPadTemplate* pad_template, const gchar* name,
                            const GstCaps* caps) {
  GstAggregatorPad* pad = Class::parent().create_new_pad(self, pad_template, name, caps);
  if (pad == nullptr) return nullptr;
  int& number = PadClass::Of(pad).number;
  const std::string given = GST_PAD_NAME(pad);
  if (absl::SimpleAtoi(given.substr(given.find('_') + 1), &number) && number >= 0 && number < kMaxCameras)
    return pad;
  PostWarning(GST_ELEMENT(self), absl::StrFormat("pads go from sink_0 to sink_%d", kMaxCameras - 1));
  gst_object_unref(gst_object_ref_sink(pad));
  return nullptr;
}

gboolean SinkEvent(GstAggregator* self, GstAggregatorPad* pad, GstEvent* event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS) {
    GstCaps* caps = nullptr;
    gst_event_parse_caps(event, &caps);
    Class::Of(self).SetCaps(pad, caps);
  }
  return Class::parent().sink_event(self, pad, event);
}

// None of these need wait for the frames before them.
gboolean EarlyQuery(GstAggregator* self, GstAggregatorPad* pad, GstQuery* query) {
  if (GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION) return OfferSharedPool(query, kPoolBuffers);
  if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS && GST_QUERY_TYPE(query) != GST_QUERY_ACCEPT_CAPS)
    return Class::parent().sink_query_pre_queue(self, pad, query);
  const Ref batches(gst_pad_peer_query_caps(self->srcpad, nullptr));
  const Ref<GstCaps> possible = MemberCaps(batches.get());
  AnswerCapsQuery(query, possible.get());
  PadClass::Of(pad).misfit.Note(GST_PAD(pad), query,
                                absl::StrFormat("pad %s: expected %s", GST_PAD_NAME(pad),
                                                TakeString(gst_caps_to_string(possible.get()))));
  return true;
}

GType PadType() {
  static const GType type =
      PadClass::Register(GST_TYPE_AGGREGATOR_PAD, "GstTilewireMuxPad", [](GstAggregatorPadClass* pad_class) {
        pad_class->flush = [](GstAggregatorPad* pad, GstAggregator*) {
          PadClass::Of(pad).Restart();
          return GST_FLOW_OK;
        };
      });
  return type;
}

void Describe(GstAggregatorClass* aggregator) {
  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(aggregator), "Tilewire batcher", "Muxer/Video",
                                        "Gathers the frames of several cameras into batches, without a copy",
                                        "Tilewire");
  AddPadTemplate(aggregator, "sink_%u", GST_PAD_SINK, GST_PAD_REQUEST, AnyValueCaps(), PadType());
  AddPadTemplate(aggregator, "src", GST_PAD_SRC, GST_PAD_ALWAYS, AnyBatchCaps(), GST_TYPE_AGGREGATOR_PAD);
  aggregator->create_new_pad = CreatePad;
  aggregator->sink_event = SinkEvent;
  aggregator->sink_query_pre_queue = EarlyQuery;
  aggregator->negotiate = [](GstAggregator*) -> gboolean { return true; };  // Caps go with the first batch.
  aggregator->get_next_time = [](GstAggregator* self) { return Class::Of(self).NextTime(); };
  aggregator->aggregate = [](GstAggregator* self, gboolean) { return Class::Of(self).Aggregate(); };
  aggregator->start = [](GstAggregator* self) -> gboolean {
    Class::Of(self).Restart();
    return true;
  };
  aggregator->stop = [](GstAggregator* self) -> gboolean {
    Class::Of(self).Stop();
    return true;
  };

  GObjectClass* object = G_OBJECT_CLASS(aggregator);
  object->set_property = [](GObject* self, guint, const GValue* value, GParamSpec*) {
    Class::Of(self).stall_timeout_ms = g_value_get_double(value);
  };
  object->get_property = [](GObject* self, guint, GValue* value, GParamSpec*) {
    g_value_set_double(value, Class::Of(self).stall_timeout_ms);
  };
  g_object_class_install_property(
      object, kStallTimeoutId,
      g_param_spec_double("stall-timeout", "stall-timeout",
                          "Milliseconds without a frame after which a live camera gets a warning and gaps", 1,
                          1e9, kUsualStallTimeoutMs,
                          static_cast<GParamFlags>(G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS)));
}

}  // namespace

GType MuxType() {
  static const GType type = Class::Register(GST_TYPE_AGGREGATOR, "GstTilewireMux", Describe);
  return type;
}

}  // namespace tilewire::gst
