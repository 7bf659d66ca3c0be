#pragma once

#include <deque>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "client/gstreamer/delivery.h"
#include "client/gstreamer/feeder.h"
#include "client/gstreamer/inlets.h"

namespace tilewire::gst {

// A running element. Upstream's threads leave buffers and events at the inlets, one thread of ours feeds them
// to the streams, and another delivers the results in the same order; so several frames are in flight.
// Thread-safe. Sink pads are known by their index in `inputs`.
class Pump {
 public:
  Pump(GstElement* element, std::shared_ptr<Session> session, const std::vector<std::string>& inputs,
       std::vector<Exit> exits, Stats& stats);
  ~Pump();

  GstFlowReturn Chain(int pad, Ref<GstBuffer> buffer);
  bool SinkEvent(int pad, Ref<GstEvent> event);

  // Waits until all that came to the pad has left. False if it is flushed first.
  bool Drain(int pad);

  // While a seek goes from source to source, frames from before and after it must not be paired.
  void SetSeeking(bool seeking);

  // Takes a new value of the `set` property. What cannot be tuned is a warning on the bus.
  void Override(const std::string& set);

  // Adds ours to upstream's answer.
  void AddLatency(GstQuery* query);

  // Frees every waiting thread, for good. `Join` may follow once the source pads are inactive.
  void Interrupt();
  void Join();

 private:
  void FlushStart(int pad, const Ref<GstEvent>& event);
  void FlushStop(int pad, const Ref<GstEvent>& event);

  void Feed();
  std::optional<Work> AwaitInlets();

  void Deliver();
  absl::Status Collect(Work& work);
  void NoteLatency(const Share& share);
  void Send(Work work);

  void Fail(const absl::Status& error);
  bool stopping();
  bool Open(int pad) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) { return !stopping_ && !flushing_[pad]; }

  GstElement* const element_;
  const std::shared_ptr<Session> session_;
  Stats& stats_;
  std::vector<GstPad*> source_pads_;
  Feeder feeder_;  // The feeding thread's.

  // Held while pushing, which blocks; so it comes before `mu_`.
  absl::Mutex delivery_mu_ ABSL_ACQUIRED_BEFORE(mu_);
  Delivery delivery_ ABSL_GUARDED_BY(delivery_mu_);

  absl::Mutex mu_;
  absl::CondVar changed_;
  Inlets inlets_ ABSL_GUARDED_BY(mu_);
  std::deque<Work> works_ ABSL_GUARDED_BY(mu_);  // Fed, and not yet taken for delivery.
  int undelivered_ ABSL_GUARDED_BY(mu_) = 0;     // Works that have left the inlets but not the element.
  int in_flight_ ABSL_GUARDED_BY(mu_) = 0;       // Works with unread results.
  int room_ ABSL_GUARDED_BY(mu_) = 1;
  std::vector<graph::Override> overrides_ ABSL_GUARDED_BY(mu_);
  std::vector<bool> flushing_ ABSL_GUARDED_BY(mu_);
  int64_t epoch_ ABSL_GUARDED_BY(mu_) = 0;
  int seeks_ ABSL_GUARDED_BY(mu_) = 0;
  bool ended_ ABSL_GUARDED_BY(mu_) = false;
  bool stopping_ ABSL_GUARDED_BY(mu_) = false;
  GstFlowReturn flow_ ABSL_GUARDED_BY(mu_) = GST_FLOW_OK;
  absl::Duration latency_ ABSL_GUARDED_BY(mu_);
  GstClockTime frame_duration_ ABSL_GUARDED_BY(mu_) = 0;

  std::vector<std::thread> threads_;
};

}  // namespace tilewire::gst
