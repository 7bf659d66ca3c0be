// Between GStreamer's buffers and a stream's.
#pragma once

#include <gst/gst.h>

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "client/cpp/stream.h"
#include "client/gstreamer/caps.h"

namespace tilewire::gst {

// `buffer` itself if it lies in shared memory, and then the caller keeps it until its result has come.
// Otherwise a copy, whose size is added to `copied_bytes`.
absl::StatusOr<client::Buffer> ToInput(GstBuffer* buffer, const Layout& layout, client::Stream& stream,
                                       const std::string& input, int64_t& copied_bytes);

// `result` without a copy. It gets the timestamps of `source`, and those of its metas that still hold.
Ref<GstBuffer> ToOutput(const client::Buffer& result, GstBuffer* source, const Layout& source_layout);

// Adds a region-of-interest meta for each. They were found in an image of the size `seen`, and are scaled to
// `size`, which is that of `frame`.
void AttachDetections(const std::string& output, const TypedView& detections, graph::Size seen,
                      graph::Size size, GstBuffer* frame);

}  // namespace tilewire::gst
