// GStreamer memory that workers on this host read and write in place.
#pragma once

#include <gst/gst.h>

#include "client/cpp/buffer.h"
#include "core/media/gstreamer/refs.h"

namespace tilewire::gst {

// Answers an allocation query with our allocator and pool, and says that any strides will do. The pool starts
// with `buffers` and grows as needed.
bool OfferSharedPool(GstQuery* query, int buffers);

// The same memory, which `buffer` keeps from being used again.
Ref<GstBuffer> WrapBuffer(const client::Buffer& buffer);

// `value` as a buffer that travels without a copy, or an empty one if it is not in shared memory. It lies in
// `holder`, which the caller keeps until the frame's result has come.
client::Buffer LendBuffer(GstBuffer* holder, const TypedView& value);

}  // namespace tilewire::gst
