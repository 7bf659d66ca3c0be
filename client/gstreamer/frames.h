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

}  // namespace tilewire::gst
