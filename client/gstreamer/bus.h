// What the elements tell the application.
#pragma once

#include <gst/gst.h>

#include <string>

#include "absl/status/status.h"

namespace tilewire::gst {

// The message's text is the status's, and its domain and code follow the status's code.
void PostError(GstElement* element, const absl::Status& error);
void PostWarning(GstElement* element, const std::string& text);

// As an element message. Takes the structure.
void PostReport(GstElement* element, GstStructure* report);

}  // namespace tilewire::gst
