#include "client/gstreamer/frames.h"

#include <string_view>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "client/gstreamer/shared_memory.h"
#include "core/base/status_macros.h"
#include "core/media/gstreamer/raw_video.h"

namespace tilewire::gst {
namespace {

// A meta's tags name what it depends on.
bool Survives(const GstMeta& meta, bool same_size) {
  for (const gchar* const* tag = gst_meta_api_type_get_tags(meta.info->api); tag != nullptr && *tag; ++tag) {
    const std::string_view name = *tag;
    const bool geometric = name == GST_META_TAG_VIDEO_SIZE_STR || name == GST_META_TAG_VIDEO_ORIENTATION_STR;
    if (name != GST_META_TAG_VIDEO_STR && !(geometric && same_size)) return false;
  }
  return meta.info->transform_func != nullptr;
}

}  // namespace

absl::StatusOr<client::Buffer> ToInput(GstBuffer* buffer, const Layout& layout, client::Stream& stream,
                                       const std::string& input, int64_t& copied_bytes) {
  TW_ASSIGN_OR_RETURN(const client::Buffer spare, stream.AcquireInput(input));
  const ValueSpec spec = spare.typed().holds;
  const auto lend_or_copy = [&](ConstImageView pixels) {
    pixels.spec = spec.carrier();
    if (client::Buffer lent = LendBuffer(buffer, {spec, pixels})) return lent;
    CopyPixels(pixels, spare.view());
    copied_bytes += std::ssize(spare.bytes());
    return client::Buffer(spare);
  };
  if (layout.video) {
    TW_ASSIGN_OR_RETURN(const auto frame, MappedFrame::Map(buffer, *layout.video));
    const ImageSpec& got = frame->view().spec;
    if (got.format != spec.format || got.width != spec.width || got.height != spec.height) {
      return absl::InvalidArgumentError(
          absl::StrFormat("expected %s, got %s; add videoconvert", ToString(spec), ToString(got)));
    }
    return lend_or_copy(frame->view());
  }
  GstMapInfo map;
  if (gst_buffer_get_size(buffer) != spec.PackedBytes() || !gst_buffer_map(buffer, &map, GST_MAP_READ)) {
    return absl::InvalidArgumentError(absl::StrFormat("expected %d bytes for %s, got %d", spec.PackedBytes(),
                                                      ToString(spec), gst_buffer_get_size(buffer)));
  }
  const absl::Cleanup unmap = [&] { gst_buffer_unmap(buffer, &map); };
  return lend_or_copy(PackedView(spec.carrier(), reinterpret_cast<const std::byte*>(map.data)));
}

Ref<GstBuffer> ToOutput(const client::Buffer& result, GstBuffer* source, const Layout& source_layout) {
  Ref<GstBuffer> output = WrapBuffer(result);
  const TypedView value = result.typed();
  output->pts = source->pts;
  output->dts = source->dts;
  output->duration = source->duration;
  output->offset = source->offset;
  output->offset_end = source->offset_end;
  GST_BUFFER_FLAGS(output.get()) = GST_BUFFER_FLAGS(source) &
                                   ~(GST_BUFFER_FLAG_TAG_MEMORY | GST_BUFFER_FLAG_GAP) &
                                   ~(GST_MINI_OBJECT_FLAG_LAST - 1);

  const bool video = IsVideo(value.holds);
  const bool same_size = video && source_layout.size && source_layout.size->width == value.spec.width &&
                         source_layout.size->height == value.spec.height;
  void* position = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta(source, &position)) {
    GstMetaTransformCopy whole{.region = false, .offset = 0, .size = static_cast<gsize>(-1)};
    if (Survives(*meta, same_size))
      meta->info->transform_func(output.get(), meta, source, _gst_meta_transform_copy, &whole);
  }
  if (!video) return output;

  gsize offsets[GST_VIDEO_MAX_PLANES] = {};
  gint strides[GST_VIDEO_MAX_PLANES] = {};
  for (int plane = 0; plane < value.spec.planes(); ++plane) {
    offsets[plane] = value.planes[plane].data - value.planes[0].data;
    strides[plane] = static_cast<gint>(value.planes[plane].stride);
  }
  gst_buffer_add_video_meta_full(output.get(), GST_VIDEO_FRAME_FLAG_NONE,
                                 VideoFormatsOf(value.spec.format).front(), value.spec.width,
                                 value.spec.height, value.spec.planes(), offsets, strides);
  return output;
}

}  // namespace tilewire::gst
