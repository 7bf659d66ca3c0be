#pragma once

#include <gst/gst.h>

#include <string>

#include "absl/synchronization/mutex.h"

namespace tilewire::gst {

// Explains caps that a sink pad refuses, of which upstream says only "not-negotiated" or "not-linked".
// Thread-safe.
class Misfit {
 public:
  // Looks at an answered caps or accept-caps query. The first refusal is a warning, as upstream may try
  // others.
  void Note(GstPad* pad, GstQuery* query, const std::string& expected);

  // A frame has come, so upstream found caps that fit.
  void Settle();

  // When the element stops, an unsettled refusal is an error: gst-launch-1.0 prints those even while it
  // exits.
  void Conclude(GstPad* pad);

 private:
  absl::Mutex mu_;
  bool warned_ ABSL_GUARDED_BY(mu_) = false;
  std::string expected_ ABSL_GUARDED_BY(mu_);  // Empty unless a query has come since the last frame.
  std::string refused_ ABSL_GUARDED_BY(mu_);
};

}  // namespace tilewire::gst
