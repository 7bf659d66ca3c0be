// Between GStreamer's raw video and our images.
#pragma once

#include <gst/video/video.h>

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "core/data/image.h"
#include "core/media/gstreamer/refs.h"

namespace tilewire::gst {

// Those with the layout of `format`, the usual one first. Signed, 32-bit and float samples have none.
std::vector<GstVideoFormat> VideoFormatsOf(Format format);

// Raw video of any size in those formats.
Ref<GstCaps> RawVideoCaps(Format format);

// Colorimetry becomes the tags. INVALID_ARGUMENT for a matrix that we lack, or a size that breaks a rule.
absl::StatusOr<ImageSpec> SpecOf(const GstVideoInfo& info);

// With GStreamer's default strides. `spec` has a video format.
GstVideoInfo VideoInfoOf(const ImageSpec& spec);

// A buffer's pixels, wherever its GstVideoMeta or else `info` puts them.
class MappedFrame {
 public:
  // INVALID_ARGUMENT unless every row lies inside the buffer. It keeps a reference to the buffer.
  static absl::StatusOr<std::unique_ptr<MappedFrame>> Map(GstBuffer* buffer, const GstVideoInfo& info);
  MappedFrame(const MappedFrame&) = delete;
  MappedFrame& operator=(const MappedFrame&) = delete;
  ~MappedFrame() { gst_video_frame_unmap(&frame_); }

  const ConstImageView& view() const { return view_; }

 private:
  explicit MappedFrame(const GstVideoFrame& frame) : frame_(frame) {}

  GstVideoFrame frame_;
  ConstImageView view_;
};

}  // namespace tilewire::gst
