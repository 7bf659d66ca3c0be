#include "client/gstreamer/bus.h"

#include <utility>

namespace tilewire::gst {
namespace {

std::pair<GQuark, int> KindOf(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kFailedPrecondition: return {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS};
    case absl::StatusCode::kNotFound: return {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND};
    case absl::StatusCode::kResourceExhausted: return {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_BUSY};
    case absl::StatusCode::kUnavailable: return {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_OPEN_READ_WRITE};
    case absl::StatusCode::kUnauthenticated:
    case absl::StatusCode::kPermissionDenied: return {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_AUTHORIZED};
    default: return {GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED};
  }
}

}  // namespace

void PostError(GstElement* element, const absl::Status& error) {
  const auto [domain, code] = KindOf(error.code());
  GError* cause = g_error_new_literal(domain, code, std::string(error.message()).c_str());
  gst_element_post_message(element, gst_message_new_error(GST_OBJECT(element), cause, nullptr));
  g_error_free(cause);
}

void PostWarning(GstElement* element, const std::string& text) {
  GError* cause = g_error_new_literal(GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, text.c_str());
  gst_element_post_message(element, gst_message_new_warning(GST_OBJECT(element), cause, nullptr));
  g_error_free(cause);
}

void PostReport(GstElement* element, GstStructure* report) {
  gst_element_post_message(element, gst_message_new_element(GST_OBJECT(element), report));
}

}  // namespace tilewire::gst
