// The structures of the `stats` property and of the element messages.
#pragma once

#include <gst/gst.h>

#include <cstdint>
#include <map>
#include <string>

#include "absl/synchronization/mutex.h"
#include "client/cpp/stream.h"

namespace tilewire::gst {

// Counts since the element started. Thread-safe.
class Stats {
 public:
  void Add(const client::FrameResult& result, const client::Stream& stream);
  void Add(const char* counter, int64_t amount);
  void Reset();

  GstStructure* ToStructure() const;

 private:
  mutable absl::Mutex mu_;
  std::map<std::string, int64_t> counts_ ABSL_GUARDED_BY(mu_);
};

// A frame's status, with its scalars, detections and small tensors.
GstStructure* ResultReport(const client::FrameResult& result, int camera, GstClockTime timestamp);

}  // namespace tilewire::gst
