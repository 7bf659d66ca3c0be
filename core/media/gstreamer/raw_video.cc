#include "core/media/gstreamer/raw_video.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/status_macros.h"

namespace tilewire::gst {
namespace {

using FormatPair = std::pair<Format, GstVideoFormat>;
constexpr FormatPair kFormats[] = {
    {Format::kU8, GST_VIDEO_FORMAT_GRAY8},  {Format::kU16, GST_VIDEO_FORMAT_GRAY16_LE},
    {Format::kRgb, GST_VIDEO_FORMAT_RGB},   {Format::kRgbx, GST_VIDEO_FORMAT_RGBx},
    {Format::kRgbx, GST_VIDEO_FORMAT_RGBA}, {Format::kYuv4, GST_VIDEO_FORMAT_Y444},
    {Format::kIyuv, GST_VIDEO_FORMAT_I420}, {Format::kNv12, GST_VIDEO_FORMAT_NV12},
    {Format::kNv21, GST_VIDEO_FORMAT_NV21}, {Format::kUyvy, GST_VIDEO_FORMAT_UYVY},
    {Format::kYuyv, GST_VIDEO_FORMAT_YUY2}};

absl::StatusOr<ColourTags> TagsOf(const GstVideoInfo& info) {
  const GstVideoColorimetry& colour = info.colorimetry;
  ColourTags tags;
  tags.range = colour.range == GST_VIDEO_COLOR_RANGE_0_255 ? ColourRange::kFull : ColourRange::kLimited;
  if (colour.matrix == GST_VIDEO_COLOR_MATRIX_BT601) {
    tags.matrix = ColourMatrix::kBt601;
  } else if (colour.matrix != GST_VIDEO_COLOR_MATRIX_BT709) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "expected YUV with the matrix of BT.601 or BT.709, got colorimetry %s; convert it with "
        "videoconvert ! video/x-raw,colorimetry=bt709",
        TakeString(gst_video_colorimetry_to_string(&colour))));
  }
  return tags;
}

}  // namespace

std::vector<GstVideoFormat> VideoFormatsOf(Format format) {
  std::vector<GstVideoFormat> formats;
  for (const auto& [ours, theirs] : kFormats) {
    if (ours == format) formats.push_back(theirs);
  }
  return formats;
}

Ref<GstCaps> RawVideoCaps(Format format) {
  const std::vector<GstVideoFormat> formats = VideoFormatsOf(format);
  return Ref(formats.empty() ? gst_caps_new_empty()
                             : gst_video_make_raw_caps(formats.data(), formats.size()));
}

absl::StatusOr<ImageSpec> SpecOf(const GstVideoInfo& info) {
  const auto* known = std::ranges::find(kFormats, GST_VIDEO_INFO_FORMAT(&info), &FormatPair::second);
  if (known == std::end(kFormats)) {
    return absl::InvalidArgumentError(absl::StrFormat("no graph takes %s video", GST_VIDEO_INFO_NAME(&info)));
  }
  TW_ASSIGN_OR_RETURN(ImageSpec spec, MakeImageSpec(known->first, info.width, info.height));
  if (IsYuv(spec.format)) {
    TW_ASSIGN_OR_RETURN(spec.colour, TagsOf(info));
  }
  return spec;
}

GstVideoInfo VideoInfoOf(const ImageSpec& spec) {
  GstVideoInfo info;
  gst_video_info_set_format(&info, VideoFormatsOf(spec.format).front(), spec.width, spec.height);
  if (IsYuv(spec.format)) {
    const bool bt601 = spec.colour.matrix == ColourMatrix::kBt601;
    gst_video_colorimetry_from_string(&info.colorimetry,
                                      bt601 ? GST_VIDEO_COLORIMETRY_BT601 : GST_VIDEO_COLORIMETRY_BT709);
    if (spec.colour.range == ColourRange::kFull) info.colorimetry.range = GST_VIDEO_COLOR_RANGE_0_255;
  }
  return info;
}

absl::StatusOr<std::unique_ptr<MappedFrame>> MappedFrame::Map(GstBuffer* buffer, const GstVideoInfo& info) {
  TW_ASSIGN_OR_RETURN(const ImageSpec spec, SpecOf(info));
  const auto misfit = [&] {
    return absl::InvalidArgumentError(
        absl::StrFormat("a buffer of %d bytes, with its strides and offsets, does not hold a %s image",
                        gst_buffer_get_size(buffer), ToString(spec)));
  };
  const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer);
  const bool plausible = meta == nullptr
                             ? gst_buffer_get_size(buffer) >= info.size
                             : meta->format == GST_VIDEO_INFO_FORMAT(&info) && meta->width >= spec.width &&
                                   meta->height >= spec.height && meta->n_planes == spec.planes();
  GstVideoFrame frame;
  if (!plausible || !gst_video_frame_map(&frame, &info, buffer, GST_MAP_READ)) return misfit();

  std::unique_ptr<MappedFrame> mapped(new MappedFrame(frame));
  mapped->view_.spec = spec;
  for (int plane = 0; plane < spec.planes(); ++plane) {
    const GstMapInfo& map = frame.map[meta == nullptr ? 0 : plane];
    const auto* data = static_cast<const guint8*>(frame.data[plane]);
    const int64_t stride = frame.info.stride[plane];
    const auto row_bytes = static_cast<int64_t>(spec.RowBytes(plane));
    if (stride < row_bytes || (data - map.data) + stride * (spec.PlaneRows(plane) - 1) + row_bytes > map.size)
      return misfit();
    mapped->view_.planes[plane] = {reinterpret_cast<const std::byte*>(data), static_cast<size_t>(stride)};
  }
  return mapped;
}

}  // namespace tilewire::gst
