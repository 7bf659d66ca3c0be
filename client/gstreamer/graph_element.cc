// `tilewire` and `tilewiremulti`, which differ only in their pads.
#include <atomic>
#include <memory>

#include "absl/strings/str_format.h"
#include "client/gstreamer/bus.h"
#include "client/gstreamer/elements.h"
#include "client/gstreamer/misfit.h"
#include "client/gstreamer/pad_names.h"
#include "client/gstreamer/pump.h"
#include "client/gstreamer/shared_memory.h"
#include "client/gstreamer/subclass.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"

namespace tilewire::gst {
namespace {

constexpr guint kStatsId = Settings::kFirstFreeId;
constexpr int kUsualFramesInFlight = 4;

// What exists from PAUSED up.
struct Running {
  Running(GstElement* element, std::shared_ptr<Session> opened, PadBindings bound, Stats& stats)
      : session(std::move(opened)),
        pads(std::move(bound)),
        pump(element, session, pads.Inputs(), pads.Exits(), stats) {}

  const std::shared_ptr<Session> session;
  const PadBindings pads;
  Pump pump;
  std::atomic<guint32> last_seek = GST_SEQNUM_INVALID;
  std::vector<Misfit> misfits{pads.sinks.size()};  // By sink pad.
};

class GraphElement {
 public:
  explicit GraphElement(GstElement* element) : element_(element) {}

  GstPad* AddPad(GstPadTemplate* pad_template, const char* name);
  GstPad* RequestPad(GstPadTemplate* pad_template, const char* name);
  void ReleasePad(GstPad* pad);
  GstStateChangeReturn ChangeState(GstStateChange change);
  void SetProperty(guint id, const GValue* value);
  void GetProperty(guint id, GValue* value);

 private:
  absl::Status Start();
  void Stop();
  bool SinkEvent(GstPad* pad, Ref<GstEvent> event);
  bool SourceEvent(GstPad* pad, Ref<GstEvent> event);
  bool Query(GstPad* pad, GstQuery* query);

  std::shared_ptr<Running> running() {
    const absl::MutexLock lock(&mu_);
    return running_;
  }

  GstElement* const element_;
  Stats stats_;
  absl::Mutex mu_;
  Settings settings_ ABSL_GUARDED_BY(mu_);
  std::shared_ptr<Running> running_ ABSL_GUARDED_BY(mu_);
};

using Class = Subclass<GstElement, GstElementClass, GraphElement>;

std::vector<GstPad*> PadsOf(GstElement* element, GstPadDirection direction) {
  std::vector<GstPad*> pads;
  GST_OBJECT_LOCK(element);
  for (GList* link = element->pads; link != nullptr; link = link->next) {
    if (GST_PAD_DIRECTION(link->data) == direction) pads.push_back(GST_PAD(link->data));
  }
  GST_OBJECT_UNLOCK(element);
  return pads;
}

GstPad* GraphElement::AddPad(GstPadTemplate* pad_template, const char* name) {
  GstPad* pad = gst_pad_new_from_template(pad_template, name);
  gst_pad_set_query_function(pad, [](GstPad* asked, GstObject* self, GstQuery* query) -> gboolean {
    return Class::Of(self).Query(asked, query);
  });
  gst_pad_set_event_function(pad, [](GstPad* told, GstObject* self, GstEvent* event) -> gboolean {
    return GST_PAD_IS_SINK(told) ? Class::Of(self).SinkEvent(told, Ref(event))
                                 : Class::Of(self).SourceEvent(told, Ref(event));
  });
  if (GST_PAD_IS_SINK(pad)) {
    gst_pad_set_chain_function(pad, [](GstPad* sink, GstObject* self, GstBuffer* buffer) {
      Ref frame(buffer);
      const auto running = Class::Of(self).running();
      if (running == nullptr) return GST_FLOW_FLUSHING;
      const int index = running->pads.IndexOf(sink);
      running->misfits[index].Settle();
      return running->pump.Chain(index, std::move(frame));
    });
  }
  return gst_element_add_pad(element_, pad) ? pad : nullptr;
}

GstPad* GraphElement::RequestPad(GstPadTemplate* pad_template, const char* name) {
  if (running() != nullptr) {
    PostWarning(element_, "pads must be requested before the element starts; name them, as in t.sink_0");
    return nullptr;
  }
  if (name != nullptr && std::string_view(name) != pad_template->name_template)
    return AddPad(pad_template, name);
  const std::string next = absl::StrFormat("%s_%d", pad_template->direction == GST_PAD_SINK ? "sink" : "src",
                                           PadsOf(element_, pad_template->direction).size());
  return AddPad(pad_template, next.c_str());
}

void GraphElement::ReleasePad(GstPad* pad) {
  if (running() != nullptr) {
    PostError(element_, absl::FailedPreconditionError("a pad was released while the element ran"));
    Stop();
  }
  gst_element_remove_pad(element_, pad);
}

absl::Status GraphElement::Start() {
  mu_.Lock();
  const Settings settings = settings_;
  mu_.Unlock();
  TW_ASSIGN_OR_RETURN(std::shared_ptr<Session> session, Session::Open(element_, settings));
  TW_ASSIGN_OR_RETURN(PadBindings pads,
                      BindPads(*session, PadsOf(element_, GST_PAD_SINK), PadsOf(element_, GST_PAD_SRC)));
  stats_.Reset();
  auto started = std::make_shared<Running>(element_, std::move(session), std::move(pads), stats_);
  const absl::MutexLock lock(&mu_);
  running_ = std::move(started);
  return absl::OkStatus();
}

void GraphElement::Stop() {
  mu_.Lock();
  const std::shared_ptr<Running> stopped = std::move(running_);
  mu_.Unlock();
  if (stopped == nullptr) return;
  stopped->pump.Interrupt();
  stopped->pump.Join();
  for (size_t i = 0; i < stopped->misfits.size(); ++i)
    stopped->misfits[i].Conclude(stopped->pads.sinks[i].pad);
}

GstStateChangeReturn GraphElement::ChangeState(GstStateChange change) {
  if (change == GST_STATE_CHANGE_READY_TO_PAUSED) {
    if (const absl::Status status = Start(); !status.ok()) {
      PostError(element_, status);
      return GST_STATE_CHANGE_FAILURE;
    }
  }
  const bool stopping = change == GST_STATE_CHANGE_PAUSED_TO_READY;
  // A sink pad cannot be deactivated while its thread waits in the pump.
  if (const auto stopped = stopping ? running() : nullptr) stopped->pump.Interrupt();
  const GstStateChangeReturn result = Class::parent().change_state(element_, change);
  if (stopping || (result == GST_STATE_CHANGE_FAILURE && change == GST_STATE_CHANGE_READY_TO_PAUSED)) Stop();
  return result;
}

bool GraphElement::SinkEvent(GstPad* pad, Ref<GstEvent> event) {
  const auto now = running();
  if (now == nullptr) return false;
  const int index = now->pads.IndexOf(pad);
  const bool flushed = GST_EVENT_TYPE(event.get()) == GST_EVENT_FLUSH_STOP;
  if (!now->pump.SinkEvent(index, std::move(event))) return false;
  if (!flushed) return true;
  // These outlast a flush, which may have caught them in the pump.
  for (const GstEventType type : {GST_EVENT_STREAM_START, GST_EVENT_TAG}) {
    if (Ref sticky(gst_pad_get_sticky_event(pad, type, 0)); sticky)
      now->pump.SinkEvent(index, std::move(sticky));
  }
  return true;
}

bool GraphElement::SourceEvent(GstPad* pad, Ref<GstEvent> event) {
  const auto now = running();
  // Our sink caps do not depend on downstream.
  if (GST_EVENT_TYPE(event.get()) == GST_EVENT_RECONFIGURE) return true;
  if (now == nullptr || GST_EVENT_TYPE(event.get()) != GST_EVENT_SEEK)
    return gst_pad_event_default(pad, GST_OBJECT(element_), event.release());
  const guint32 seek = gst_event_get_seqnum(event.get());
  if (now->last_seek.exchange(seek) == seek) return true;  // It came through another source pad too.
  GstSeekFlags flags{};
  gst_event_parse_seek(event.get(), nullptr, nullptr, &flags, nullptr, nullptr, nullptr, nullptr);
  const bool hold = (flags & GST_SEEK_FLAG_FLUSH) != 0 && now->pads.sinks.size() > 1;
  if (hold) now->pump.SetSeeking(true);
  bool done = true;
  for (const PadBinding& sink : now->pads.sinks) done &= gst_pad_push_event(sink.pad, Ref(event).release());
  if (hold) now->pump.SetSeeking(false);
  if (!done) now->last_seek = GST_SEQNUM_INVALID;
  return done;
}

bool GraphElement::Query(GstPad* pad, GstQuery* query) {
  const auto now = running();
  if (now == nullptr) return gst_pad_query_default(pad, GST_OBJECT(element_), query);
  if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS || GST_QUERY_TYPE(query) == GST_QUERY_ACCEPT_CAPS) {
    const graph::VerifiedValue& value = *now->pads.ValueOf(pad);
    const std::string pattern = BayerPatternOf(now->session->graph(), value);
    AnswerCapsQuery(query, PossibleCaps(value.spec, GST_PAD_DIRECTION(pad), pattern).get());
    if (GST_PAD_IS_SINK(pad)) {
      now->misfits[now->pads.IndexOf(pad)].Note(
          pad, query,
          absl::StrFormat("input %s: expected %s%s", Quoted(value.name), ToString(value.spec),
                          pattern.empty() ? "" : " in the Bayer pattern " + pattern));
    }
    return true;
  }
  if (GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION) {
    const int in_flight = now->session->settings().in_flight;
    // Beside those in flight, one waits and one is being filled.
    return OfferSharedPool(query, (in_flight > 0 ? in_flight : kUsualFramesInFlight) + 2);
  }
  if (GST_PAD_IS_SINK(pad) && GST_QUERY_IS_SERIALIZED(query) && !now->pump.Drain(now->pads.IndexOf(pad)))
    return false;
  if (!gst_pad_query_default(pad, GST_OBJECT(element_), query)) return false;
  if (GST_QUERY_TYPE(query) == GST_QUERY_LATENCY) now->pump.AddLatency(query);
  return true;
}

void GraphElement::SetProperty(guint id, const GValue* value) {
  mu_.Lock();
  const std::string before = settings_.set;
  settings_.Set(id, value);
  const std::string after = settings_.set;
  mu_.Unlock();
  if (const auto now = running(); now && after != before) now->pump.Override(after);
}

void GraphElement::GetProperty(guint id, GValue* value) {
  if (id == kStatsId) return g_value_take_boxed(value, stats_.ToStructure());
  const absl::MutexLock lock(&mu_);
  settings_.Get(id, value);
}

GType BaseType() {
  static const GType type = Class::Register(
      GST_TYPE_ELEMENT, "GstTilewireGraph",
      [](GstElementClass* element) {
        element->change_state = [](GstElement* self, GstStateChange change) {
          return Class::Of(self).ChangeState(change);
        };
      },
      G_TYPE_FLAG_ABSTRACT);
  return type;
}

void InstallProperties(void* type_class, bool with_output) {
  GObjectClass* object = G_OBJECT_CLASS(type_class);
  object->set_property = [](GObject* self, guint id, const GValue* value, GParamSpec*) {
    Class::Of(self).SetProperty(id, value);
  };
  object->get_property = [](GObject* self, guint id, GValue* value, GParamSpec*) {
    Class::Of(self).GetProperty(id, value);
  };
  Settings::Install(object, with_output);
  g_object_class_install_property(
      object, kStatsId,
      g_param_spec_boxed("stats", "stats", "Frames by status, messages, bytes and times since the start",
                         GST_TYPE_STRUCTURE,
                         static_cast<GParamFlags>(G_PARAM_READABLE | G_PARAM_STATIC_STRINGS)));
}

void DescribeSingle(void* type_class, void* /*data*/) {
  InstallProperties(type_class, /*with_output=*/true);
  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(type_class), "Tilewire graph",
                                        "Filter/Effect/Video", "Runs a vision graph on each frame or batch",
                                        "Tilewire");
  AddPadTemplate(type_class, "sink", GST_PAD_SINK, GST_PAD_ALWAYS, AnyCaps());
  AddPadTemplate(type_class, "src", GST_PAD_SRC, GST_PAD_ALWAYS, AnyCaps());
}

void AddBothPads(GTypeInstance* instance, void* type_class) {
  for (const char* name : {"sink", "src"})
    Class::Of(instance).AddPad(gst_element_class_get_pad_template(GST_ELEMENT_CLASS(type_class), name), name);
}

void DescribeMulti(void* type_class, void* /*data*/) {
  InstallProperties(type_class, /*with_output=*/false);
  GstElementClass* element = GST_ELEMENT_CLASS(type_class);
  gst_element_class_set_static_metadata(element, "Tilewire graph with many pads", "Filter/Effect/Video",
                                        "Runs a vision graph with a pad for each input and output",
                                        "Tilewire");
  AddPadTemplate(type_class, "sink_%s", GST_PAD_SINK, GST_PAD_REQUEST, AnyCaps());
  AddPadTemplate(type_class, "src_%s", GST_PAD_SRC, GST_PAD_REQUEST, AnyCaps());
  element->request_new_pad = [](GstElement* self, GstPadTemplate* pad_template, const gchar* name,
                                const GstCaps*) { return Class::Of(self).RequestPad(pad_template, name); };
  element->release_pad = [](GstElement* self, GstPad* pad) { Class::Of(self).ReleasePad(pad); };
}

GType Derive(const char* name, GClassInitFunc describe, GInstanceInitFunc init) {
  GTypeQuery base;
  g_type_query(BaseType(), &base);
  return g_type_register_static_simple(BaseType(), name, base.class_size, describe, base.instance_size, init,
                                       GTypeFlags{});
}

}  // namespace

GType SingleElementType() {
  static const GType type = Derive("GstTilewire", DescribeSingle, AddBothPads);
  return type;
}

GType MultiElementType() {
  static const GType type = Derive("GstTilewireMulti", DescribeMulti, nullptr);
  return type;
}

}  // namespace tilewire::gst
