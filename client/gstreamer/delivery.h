#pragma once

#include <map>
#include <string>
#include <vector>

#include "client/gstreamer/outlet.h"
#include "client/gstreamer/settings.h"
#include "client/gstreamer/work.h"

namespace tilewire::gst {

// What a source pad carries.
struct Exit {
  GstPad* pad = nullptr;
  std::string output;  // Of the graph; empty if the pad passes on an input.
  std::string input;   // That input,
  int sink_pad = 0;    // and its pad.
};

// Turns results into buffers, gaps and messages, and pushes them. For one thread at a time.
class Delivery {
 public:
  Delivery(GstElement* element, Settings settings, std::vector<Exit> exits);

  // Every share has its result. A fatal flow has been explained on the bus.
  GstFlowReturn Deliver(Work work);

  void PushEvent(const Ref<GstEvent>& event);

 private:
  // An error once too many frames of a camera have failed.
  absl::Status Judge(const Share& share, bool in_batch);
  std::vector<Member> Unpack(Share& share) const;  // One for each exit.

  GstElement* const element_;
  const Settings settings_;
  const std::vector<Exit> exits_;
  std::vector<Outlet> outlets_;
  std::vector<GstFlowReturn> flows_;

  std::map<int, int> failures_in_a_row_;  // By camera.
  bool any_succeeded_ = false;
  absl::Status last_failure_;
};

}  // namespace tilewire::gst
