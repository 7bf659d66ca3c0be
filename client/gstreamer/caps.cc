#include "client/gstreamer/caps.h"

#include <string>

#include "absl/strings/str_join.h"
#include "client/gstreamer/batch.h"
#include "core/base/status_macros.h"
#include "core/data/typed_value.h"
#include "core/media/gstreamer/raw_video.h"

namespace tilewire::gst {
namespace {

constexpr char kValueMediaType[] = "application/x-tilewire";
constexpr char kBayerMediaType[] = "video/x-bayer";

Ref<GstCaps> BayerCaps(const std::string& pattern = "") {
  if (!pattern.empty())
    return Ref(gst_caps_new_simple(kBayerMediaType, "format", G_TYPE_STRING, pattern.c_str(), nullptr));
  return Ref(gst_caps_from_string("video/x-bayer, format={bggr, gbrg, grbg, rggb}"));
}

Ref<GstCaps> Merged(Ref<GstCaps> a, Ref<GstCaps> b) { return Ref(gst_caps_merge(a.release(), b.release())); }

void SetSize(GstCaps* caps, const ValueSpec& spec) {
  if (const std::optional<ImageSpec> size = BoundSize(spec); size && size->sized())
    gst_caps_set_simple(caps, "width", G_TYPE_INT, size->width, "height", G_TYPE_INT, size->height, nullptr);
}

Ref<GstCaps> ValueCaps(const ValueSpec& spec) {
  Ref caps(gst_caps_new_simple(kValueMediaType, "type", G_TYPE_STRING, Name(spec.kind).c_str(), "format",
                               G_TYPE_STRING, Name(spec.format).c_str(), nullptr));
  SetSize(caps.get(), spec);
  if (!spec.sized()) return caps;
  if (spec.kind == Kind::kTensor)
    gst_caps_set_simple(caps.get(), "shape", G_TYPE_STRING, absl::StrJoin(spec.shape, "x").c_str(), nullptr);
  if (spec.capacity > 0) gst_caps_set_simple(caps.get(), "capacity", G_TYPE_INT, spec.capacity, nullptr);
  if (spec.levels > 0) gst_caps_set_simple(caps.get(), "levels", G_TYPE_INT, spec.levels, nullptr);
  return caps;
}

void CarryOver(const GstVideoInfo& from, GstVideoInfo& to) {
  if (int64_t{from.width} * to.height == int64_t{from.height} * to.width) {
    to.par_n = from.par_n;
    to.par_d = from.par_d;
  }
  if (from.height == to.height) {
    to.interlace_mode = from.interlace_mode;
    GST_VIDEO_INFO_FIELD_ORDER(&to) = GST_VIDEO_INFO_FIELD_ORDER(&from);
  }
  if (from.finfo == to.finfo) {
    to.chroma_site = from.chroma_site;
    to.colorimetry.transfer = from.colorimetry.transfer;
    to.colorimetry.primaries = from.colorimetry.primaries;
  }
}

}  // namespace

bool IsVideo(const ValueSpec& spec) {
  return spec.kind == Kind::kImage && !VideoFormatsOf(spec.format).empty();
}

Ref<GstCaps> AnyValueCaps() {
  Ref caps(gst_caps_new_empty());
  for (const Format format : AllFormats()) caps = Merged(std::move(caps), RawVideoCaps(format));
  caps = Merged(Ref(gst_caps_simplify(caps.release())), BayerCaps());
  return Merged(std::move(caps), Ref(gst_caps_new_empty_simple(kValueMediaType)));
}

Ref<GstCaps> AnyBatchCaps() { return Ref(gst_caps_new_empty_simple(kBatchMediaType)); }

Ref<GstCaps> AnyCaps() { return Merged(AnyValueCaps(), AnyBatchCaps()); }

std::string BayerPatternOf(const graph::VerifiedGraph& graph, const graph::VerifiedValue& value) {
  for (const graph::VerifiedNode& node : graph.nodes) {
    if (node.op->name == "demosaic" && graph.values[node.inputs[0]].name == value.name)
      return std::get<std::string>(node.params.at("pattern"));
  }
  return "";
}

Ref<GstCaps> PossibleCaps(const ValueSpec& declared, GstPadDirection direction,
                          const std::string& bayer_pattern) {
  Ref<GstCaps> single = IsVideo(declared) ? RawVideoCaps(declared.format) : ValueCaps(declared);
  if (IsVideo(declared)) {
    if (declared.format == Format::kU8 && direction == GST_PAD_SINK)
      single = Merged(std::move(single), BayerCaps(bayer_pattern));
    SetSize(single.get(), declared);
  }
  Ref batches(gst_caps_new_simple(kBatchMediaType, "members", GST_TYPE_CAPS, single.get(), nullptr));
  return Merged(Ref(gst_caps_copy(single.get())), std::move(batches));
}

Ref<GstCaps> MemberCaps(const GstCaps* batches) {
  for (guint i = 0; i < gst_caps_get_size(batches); ++i) {
    GstCaps* members = nullptr;
    if (gst_structure_get(gst_caps_get_structure(batches, i), "members", GST_TYPE_CAPS, &members, nullptr))
      return Ref(members);
  }
  return AnyValueCaps();
}

bool AnswerCapsQuery(GstQuery* query, GstCaps* possible) {
  GstCaps* asked = nullptr;
  if (GST_QUERY_TYPE(query) == GST_QUERY_ACCEPT_CAPS) {
    gst_query_parse_accept_caps(query, &asked);
    gst_query_set_accept_caps_result(query, gst_caps_can_intersect(asked, possible));
    return true;
  }
  if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS) return false;
  gst_query_parse_caps(query, &asked);
  const Ref answer(asked == nullptr ? gst_caps_ref(possible)
                                    : gst_caps_intersect_full(asked, possible, GST_CAPS_INTERSECT_FIRST));
  gst_query_set_caps_result(query, answer.get());
  return true;
}

absl::StatusOr<Layout> Layout::Of(GstCaps* caps) {
  const GstStructure* fields = gst_caps_get_structure(caps, 0);
  Layout layout;
  gst_structure_get_fraction(fields, "framerate", &layout.rate_n, &layout.rate_d);
  int width = 0;
  int height = 0;
  if (gst_structure_get_int(fields, "width", &width) && gst_structure_get_int(fields, "height", &height))
    layout.size = {width, height};
  if (gst_structure_has_name(fields, kValueMediaType)) return layout;

  GstVideoInfo& video = layout.video.emplace();
  const bool read = gst_structure_has_name(fields, kBayerMediaType)
                        ? gst_video_info_set_format(&video, GST_VIDEO_FORMAT_GRAY8, width, height)
                        : gst_video_info_from_caps(&video, caps);
  if (!read)
    return absl::InvalidArgumentError("cannot read the caps " + TakeString(gst_caps_to_string(caps)));
  TW_ASSIGN_OR_RETURN(const ImageSpec spec, SpecOf(video));
  layout.size = {spec.width, spec.height, spec.colour};
  return layout;
}

Ref<GstCaps> OutputCaps(const ValueSpec& spec, const Layout& input) {
  Ref<GstCaps> caps;
  if (IsVideo(spec)) {
    GstVideoInfo info = VideoInfoOf(spec);
    if (input.video) CarryOver(*input.video, info);
    caps = Ref(gst_video_info_to_caps(&info));
  } else {
    caps = ValueCaps(spec);
  }
  gst_caps_set_simple(caps.get(), "framerate", GST_TYPE_FRACTION, input.rate_n, input.rate_d, nullptr);
  return caps;
}

}  // namespace tilewire::gst
