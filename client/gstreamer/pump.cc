#include "client/gstreamer/pump.h"

#include <algorithm>

#include "client/gstreamer/bus.h"
#include "core/base/status_macros.h"

namespace tilewire::gst {
namespace {

constexpr absl::Duration kStopPollPeriod = absl::Milliseconds(50);

// Each rise of the latency makes the whole pipeline renegotiate, so it rises in steps.
constexpr double kLatencyMargin = 1.5;

bool OwesResults(const Work& work) {
  return std::ranges::any_of(work.shares, [](const Share& share) { return share.stream != nullptr; });
}

bool IsEos(const Work& work) { return work.event && GST_EVENT_TYPE(work.event.get()) == GST_EVENT_EOS; }

}  // namespace

Pump::Pump(GstElement* element, std::shared_ptr<Session> session, const std::vector<std::string>& inputs,
           std::vector<Exit> exits, Stats& stats)
    : element_(element),
      session_(std::move(session)),
      stats_(stats),
      feeder_(
          *session_, inputs, stats,
          [this] {
            const absl::MutexLock lock(&mu_);
            while (in_flight_ > 0 && !stopping_) changed_.Wait(&mu_);
          },
          [this] { return stopping(); }),
      delivery_(element, session_->settings(), exits),
      inlets_(static_cast<int>(inputs.size())),
      flushing_(inputs.size()),
      latency_(absl::Milliseconds(session_->settings().deadline_ms)) {
  for (const Exit& exit : exits) source_pads_.push_back(exit.pad);
  threads_.emplace_back([this] { Feed(); });
  threads_.emplace_back([this] { Deliver(); });
}

Pump::~Pump() {
  Interrupt();
  Join();
}

void Pump::Interrupt() {
  const absl::MutexLock lock(&mu_);
  stopping_ = true;
  changed_.SignalAll();
}

void Pump::Join() {
  for (std::thread& thread : std::exchange(threads_, {})) thread.join();
}

bool Pump::stopping() {
  const absl::MutexLock lock(&mu_);
  return stopping_;
}

void Pump::Fail(const absl::Status& error) {
  {
    const absl::MutexLock lock(&mu_);
    if (stopping_ || flow_ == GST_FLOW_ERROR) return;
  }
  PostError(element_, error);  // First, so that the cause comes before upstream's "stream error".
  const absl::MutexLock lock(&mu_);
  flow_ = GST_FLOW_ERROR;
  changed_.SignalAll();
}

GstFlowReturn Pump::Chain(int pad, Ref<GstBuffer> buffer) {
  const bool newest = session_->settings().queue_mode == kNewest;
  const absl::MutexLock lock(&mu_);
  while (Open(pad) && (seeks_ > 0 || (flow_ == GST_FLOW_OK && !ended_ && !newest && inlets_.HasFrame(pad))))
    changed_.Wait(&mu_);
  if (!Open(pad)) return GST_FLOW_FLUSHING;
  if (flow_ != GST_FLOW_OK) return flow_;
  if (ended_) return GST_FLOW_EOS;
  inlets_.AddBuffer(pad, std::move(buffer), newest);
  changed_.SignalAll();
  return GST_FLOW_OK;
}

bool Pump::SinkEvent(int pad, Ref<GstEvent> event) {
  const GstEventType type = GST_EVENT_TYPE(event.get());
  if (type == GST_EVENT_FLUSH_START) {
    FlushStart(pad, event);
  } else if (type == GST_EVENT_FLUSH_STOP) {
    FlushStop(pad, event);
  } else if (GST_EVENT_IS_SERIALIZED(event.get())) {
    const absl::MutexLock lock(&mu_);
    if (!Open(pad)) return false;
    if (type == GST_EVENT_STREAM_START && pad == 0) {
      ended_ = false;
      if (flow_ == GST_FLOW_EOS) flow_ = GST_FLOW_OK;
    }
    inlets_.AddEvent(pad, std::move(event));
    changed_.SignalAll();
  } else if (pad == 0) {
    for (GstPad* source : source_pads_) gst_pad_push_event(source, Ref(event).release());
  }
  return true;
}

// Frames in flight run on, and their results are thrown away.
void Pump::FlushStart(int pad, const Ref<GstEvent>& event) {
  {
    const absl::MutexLock lock(&mu_);
    flushing_[pad] = true;
    inlets_.Clear(pad);
    if (pad == 0) ++epoch_;
    changed_.SignalAll();
  }
  if (pad != 0) return;
  for (GstPad* source : source_pads_) gst_pad_push_event(source, Ref(event).release());
}

void Pump::FlushStop(int pad, const Ref<GstEvent>& event) {
  if (pad == 0) {
    const absl::MutexLock pushing(&delivery_mu_);
    delivery_.PushEvent(event);
  }
  const absl::MutexLock lock(&mu_);
  flushing_[pad] = false;
  inlets_.Clear(pad);
  if (pad == 0) {
    ++epoch_;
    ended_ = false;
    if (flow_ != GST_FLOW_ERROR) flow_ = GST_FLOW_OK;
  }
  changed_.SignalAll();
}

bool Pump::Drain(int pad) {
  const absl::MutexLock lock(&mu_);
  while (Open(pad) && !ended_ && (!inlets_.empty(pad) || undelivered_ > 0)) changed_.Wait(&mu_);
  return Open(pad);
}

void Pump::SetSeeking(bool seeking) {
  const absl::MutexLock lock(&mu_);
  seeks_ += seeking ? 1 : -1;
  changed_.SignalAll();
}

void Pump::Override(const std::string& set) {
  const absl::StatusOr<std::vector<graph::Override>> overrides = session_->Override(set);
  if (!overrides.ok()) return PostWarning(element_, std::string(overrides.status().message()));
  const absl::MutexLock lock(&mu_);
  overrides_.insert(overrides_.end(), overrides->begin(), overrides->end());
}

void Pump::AddLatency(GstQuery* query) {
  gboolean live = false;
  GstClockTime least = 0;
  GstClockTime most = 0;
  gst_query_parse_latency(query, &live, &least, &most);
  const absl::MutexLock lock(&mu_);
  const GstClockTime ours = absl::ToInt64Nanoseconds(latency_);
  if (GST_CLOCK_TIME_IS_VALID(most)) most += ours + room_ * frame_duration_;
  gst_query_set_latency(query, live, least + ours, most);
}

std::optional<Work> Pump::AwaitInlets() {
  const absl::MutexLock lock(&mu_);
  for (; !stopping_; changed_.Wait(&mu_)) {
    if (seeks_ > 0 || ended_) continue;
    std::optional<Work> work = inlets_.Take(in_flight_ < room_);
    if (const int dropped = inlets_.TakeDropped(); dropped > 0) {
      stats_.Add("dropped", dropped);
      changed_.SignalAll();
    }
    if (!work) continue;
    if (flow_ != GST_FLOW_OK) work->shares.clear();  // Events still pass.
    work->epoch = epoch_;
    ended_ = IsEos(*work);
    ++undelivered_;
    changed_.SignalAll();
    return work;
  }
  return std::nullopt;
}

void Pump::Feed() {
  while (std::optional<Work> work = AwaitInlets()) {
    mu_.Lock();
    const std::vector<graph::Override> overrides = std::exchange(overrides_, {});
    mu_.Unlock();
    absl::Status status = feeder_.Tune(overrides);
    if (status.ok()) status = feeder_.Feed(*work);
    if (!status.ok()) {
      Fail(status);
      work->shares.clear();
    }
    const absl::MutexLock lock(&mu_);
    room_ = feeder_.room();
    in_flight_ += OwesResults(*work);
    works_.push_back(*std::move(work));
    changed_.SignalAll();
  }
}

void Pump::Deliver() {
  while (true) {
    Work work;
    {
      const absl::MutexLock lock(&mu_);
      while (works_.empty() && !stopping_) changed_.Wait(&mu_);
      if (stopping_) return;
      work = std::move(works_.front());
      works_.pop_front();
    }
    if (OwesResults(work)) {
      if (const absl::Status status = Collect(work); !status.ok()) {
        Fail(status);
        work.shares.clear();
      }
      const absl::MutexLock lock(&mu_);
      --in_flight_;
      changed_.SignalAll();
    }
    Send(std::move(work));
    const absl::MutexLock lock(&mu_);
    --undelivered_;
    changed_.SignalAll();
  }
}

absl::Status Pump::Collect(Work& work) {
  for (Share& share : work.shares) {
    if (share.stream == nullptr) continue;
    absl::StatusOr<client::FrameResult> result;
    do {
      result = share.stream->Next(kStopPollPeriod);
    } while (absl::IsDeadlineExceeded(result.status()) && !stopping());
    TW_ASSIGN_OR_RETURN(share.result, std::move(result));
    stats_.Add(share.result, *share.stream);
    share.stream = nullptr;
    NoteLatency(share);
  }
  return absl::OkStatus();
}

void Pump::NoteLatency(const Share& share) {
  const Layout& layout = share.layouts.front();
  {
    const absl::MutexLock lock(&mu_);
    if (layout.rate_n > 0)
      frame_duration_ = gst_util_uint64_scale_int(GST_SECOND, layout.rate_d, layout.rate_n);
    if (session_->settings().deadline_ms > 0 || share.result.status != v1::FRAME_STATUS_OK ||
        share.result.latency <= latency_)
      return;
    latency_ = kLatencyMargin * share.result.latency;
  }
  gst_element_post_message(element_, gst_message_new_latency(GST_OBJECT(element_)));
}

void Pump::Send(Work work) {
  const absl::MutexLock pushing(&delivery_mu_);
  const int64_t epoch = work.epoch;
  {
    const absl::MutexLock lock(&mu_);
    if (stopping_ || epoch != epoch_ || (!work.event && (work.shares.empty() || flow_ != GST_FLOW_OK)))
      return;
  }
  if (IsEos(work)) PostReport(element_, stats_.ToStructure());
  if (work.event) return delivery_.PushEvent(work.event);
  const GstFlowReturn flow = delivery_.Deliver(std::move(work));
  const absl::MutexLock lock(&mu_);
  if (epoch == epoch_ && flow_ == GST_FLOW_OK) flow_ = flow;
}

}  // namespace tilewire::gst
