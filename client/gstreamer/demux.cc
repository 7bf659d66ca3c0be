// `tilewiredemux`: gives each camera of a batch its own pad again.
#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/synchronization/mutex.h"
#include "client/gstreamer/caps.h"
#include "client/gstreamer/elements.h"
#include "client/gstreamer/outlet.h"
#include "client/gstreamer/subclass.h"

namespace tilewire::gst {
namespace {

// Only the streaming thread uses it.
struct Branch {
  explicit Branch(GstPad* pad) : outlet(pad, /*has_siblings=*/true) {}

  Outlet outlet;
  bool started = false;
  bool has_caps = false;
  std::optional<GstSegment> segment;
  GstFlowReturn flow = GST_FLOW_OK;
};

using Branches = std::map<int, std::shared_ptr<Branch>>;  // By camera.

class Demux {
 public:
  explicit Demux(GstElement* element);

  GstPad* RequestPad(GstPadTemplate* pad_template, const char* name);
  void ReleasePad(GstPad* pad);
  void Restart();

 private:
  GstFlowReturn Chain(Ref<GstBuffer> batch);
  bool SinkEvent(Ref<GstEvent> event);
  bool SourceEvent(Ref<GstEvent> event);
  void Begin(int camera, Branch& branch);
  void Push(Branch& branch, Member member);

  Branches branches() {
    const absl::MutexLock lock(&mu_);
    return branches_;
  }

  GstElement* const element_;
  GstPad* const sink_;
  std::atomic<guint32> last_seek_ = GST_SEQNUM_INVALID;

  // The streaming thread's.
  Ref<GstCaps> last_caps_;
  guint group_ = gst_util_group_id_next();
  guint32 segment_seqnum_ = GST_SEQNUM_INVALID;

  absl::Mutex mu_;
  Branches branches_ ABSL_GUARDED_BY(mu_);
};

using Class = Subclass<GstElement, GstElementClass, Demux>;

GstStaticPadTemplate sink_template =
    GST_STATIC_PAD_TEMPLATE("sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS(kBatchMediaType));

Demux::Demux(GstElement* element)
    : element_(element), sink_(gst_pad_new_from_static_template(&sink_template, "sink")) {
  gst_pad_set_chain_function(
      sink_, [](GstPad*, GstObject* self, GstBuffer* batch) { return Class::Of(self).Chain(Ref(batch)); });
  gst_pad_set_event_function(sink_, [](GstPad*, GstObject* self, GstEvent* event) -> gboolean {
    return Class::Of(self).SinkEvent(Ref(event));
  });
  gst_element_add_pad(element, sink_);
}

GstPad* Demux::RequestPad(GstPadTemplate* pad_template, const char* name) {
  const Branches taken = branches();
  const std::string asked = name == nullptr ? "" : name;
  int camera = 0;
  if (!absl::SimpleAtoi(asked.substr(asked.find('_') + 1), &camera)) {
    for (camera = 0; taken.contains(camera);) ++camera;
  }
  GstPad* pad = gst_pad_new_from_template(pad_template, absl::StrFormat("src_%d", camera).c_str());
  gst_pad_use_fixed_caps(pad);
  gst_pad_set_event_function(pad, [](GstPad*, GstObject* self, GstEvent* event) -> gboolean {
    return Class::Of(self).SourceEvent(Ref(event));
  });
  if (!gst_element_add_pad(element_, pad)) return nullptr;
  const absl::MutexLock lock(&mu_);
  branches_[camera] = std::make_shared<Branch>(pad);
  return pad;
}

void Demux::ReleasePad(GstPad* pad) {
  {
    const absl::MutexLock lock(&mu_);
    std::erase_if(branches_, [&](const auto& entry) { return entry.second->outlet.pad() == pad; });
  }
  gst_element_remove_pad(element_, pad);
}

void Demux::Restart() {
  last_caps_ = {};
  const absl::MutexLock lock(&mu_);
  for (auto& [camera, branch] : branches_) branch = std::make_shared<Branch>(branch->outlet.pad());
}

void Demux::Begin(int camera, Branch& branch) {
  if (std::exchange(branch.started, true)) return;
  const std::string id =
      TakeString(gst_pad_create_stream_id_printf(branch.outlet.pad(), element_, "%d", camera));
  Ref start(gst_event_new_stream_start(id.c_str()));
  gst_event_set_group_id(start.get(), group_);
  branch.outlet.PushEvent(std::move(start));
}

void Demux::Push(Branch& branch, Member member) {
  const bool ends = member.event && GST_EVENT_TYPE(member.event.get()) == GST_EVENT_EOS;
  if (!member.buffer && branch.flow == GST_FLOW_EOS) return;
  Begin(member.camera, branch);
  if (!branch.segment || !gst_segment_is_equal(&*branch.segment, &member.segment)) {
    branch.segment = member.segment;
    Ref segment(gst_event_new_segment(&member.segment));
    if (segment_seqnum_ != GST_SEQNUM_INVALID) gst_event_set_seqnum(segment.get(), segment_seqnum_);
    branch.outlet.PushEvent(std::move(segment));
  }
  // A camera that has yet to send a frame borrows another's caps, so that its gaps can pass.
  if (!member.caps && !branch.has_caps) member.caps = last_caps_;
  branch.has_caps |= static_cast<bool>(member.caps);
  const GstFlowReturn flow = branch.outlet.Push(std::move(member));
  branch.flow = ends ? GST_FLOW_EOS : flow;
}

GstFlowReturn Demux::Chain(Ref<GstBuffer> batch) {
  std::vector<Member> members = MembersOf(batch.get());
  batch = {};  // So that downstream can write to the frames in place.
  const Branches all = branches();
  for (Member& member : members) {
    if (member.caps) last_caps_ = member.caps;
    if (const auto branch = all.find(member.camera); branch != all.end())
      Push(*branch->second, std::move(member));
  }
  std::vector<GstFlowReturn> flows;
  for (const auto& [camera, branch] : all) flows.push_back(branch->flow);
  return CombineFlows(flows);
}

bool Demux::SinkEvent(Ref<GstEvent> event) {
  const GstEventType type = GST_EVENT_TYPE(event.get());
  if (type == GST_EVENT_SEGMENT) segment_seqnum_ = gst_event_get_seqnum(event.get());
  if (type == GST_EVENT_STREAM_START || type == GST_EVENT_CAPS || type == GST_EVENT_SEGMENT) return true;
  for (const auto& [camera, branch] : branches()) {
    if (!GST_EVENT_IS_SERIALIZED(event.get())) {
      gst_pad_push_event(branch->outlet.pad(), Ref(event).release());
      continue;
    }
    if (type == GST_EVENT_FLUSH_STOP) {
      branch->segment.reset();
      branch->flow = GST_FLOW_OK;
    } else {
      Begin(camera, *branch);
    }
    branch->outlet.PushEvent(event);
  }
  return true;
}

bool Demux::SourceEvent(Ref<GstEvent> event) {
  const GstEventType type = GST_EVENT_TYPE(event.get());
  // These concern one camera, and upstream would apply them to all.
  if (type == GST_EVENT_QOS || type == GST_EVENT_RECONFIGURE) return true;
  const guint32 seqnum = gst_event_get_seqnum(event.get());
  if (type == GST_EVENT_SEEK && last_seek_.exchange(seqnum) == seqnum) return true;
  const bool done = gst_pad_push_event(sink_, event.release());
  if (type == GST_EVENT_SEEK && !done) last_seek_ = GST_SEQNUM_INVALID;
  return done;
}

void Describe(GstElementClass* element) {
  gst_element_class_set_static_metadata(element, "Tilewire unbatcher", "Demuxer/Video",
                                        "Gives each camera of a batch its own pad", "Tilewire");
  gst_element_class_add_static_pad_template(element, &sink_template);
  AddPadTemplate(element, "src_%u", GST_PAD_SRC, GST_PAD_REQUEST, AnyValueCaps());
  element->request_new_pad = [](GstElement* self, GstPadTemplate* pad_template, const gchar* name,
                                const GstCaps*) { return Class::Of(self).RequestPad(pad_template, name); };
  element->release_pad = [](GstElement* self, GstPad* pad) { Class::Of(self).ReleasePad(pad); };
  element->change_state = [](GstElement* self, GstStateChange change) {
    if (change == GST_STATE_CHANGE_READY_TO_PAUSED) Class::Of(self).Restart();
    return Class::parent().change_state(self, change);
  };
}

}  // namespace

GType DemuxType() {
  static const GType type = Class::Register(GST_TYPE_ELEMENT, "GstTilewireDemux", Describe);
  return type;
}

}  // namespace tilewire::gst
