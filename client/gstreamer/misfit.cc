#include "client/gstreamer/misfit.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "client/gstreamer/bus.h"
#include "core/media/gstreamer/refs.h"

namespace tilewire::gst {
namespace {

std::string Cause(const std::string& expected, const std::string& got) {
  return absl::StrCat(expected, ", got ", got, "; add videoconvert, or change the graph");
}

}  // namespace

void Misfit::Note(GstPad* pad, GstQuery* query, const std::string& expected) {
  GstCaps* offered = nullptr;
  GstCaps* agreed = nullptr;
  gboolean accepted = false;
  if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS) {
    gst_query_parse_caps(query, &offered);
    gst_query_parse_caps_result(query, &agreed);
    accepted = !gst_caps_is_empty(agreed);
  } else {
    gst_query_parse_accept_caps(query, &offered);
    gst_query_parse_accept_caps_result(query, &accepted);
  }
  const bool refuses = !accepted && offered != nullptr && !gst_caps_is_empty(offered);
  const std::string got = refuses ? TakeString(gst_caps_to_string(offered)) : "";
  {
    const absl::MutexLock lock(&mu_);
    expected_ = expected;
    if (refused_.empty()) refused_ = got;
    if (!refuses || std::exchange(warned_, true)) return;
  }
  PostWarning(GST_PAD_PARENT(pad), Cause(expected, got));
}

void Misfit::Settle() {
  const absl::MutexLock lock(&mu_);
  expected_.clear();
  refused_.clear();
}

void Misfit::Conclude(GstPad* pad) {
  mu_.Lock();
  const std::string expected = std::exchange(expected_, {});
  std::string got = std::exchange(refused_, {});
  warned_ = false;
  mu_.Unlock();
  // A late link, such as decodebin's, asks for our caps and compares them out of our sight.
  if (got.empty() && !expected.empty() && !gst_pad_is_linked(pad)) got = "no pad that gives it";
  if (!got.empty()) PostError(GST_PAD_PARENT(pad), absl::InvalidArgumentError(Cause(expected, got)));
}

}  // namespace tilewire::gst
