#include "client/gstreamer/batch.h"

#include <utility>

namespace tilewire::gst {
namespace {

struct BatchMeta {
  GstMeta base;
  std::vector<Member>* members;
};

std::vector<Member>& MembersIn(GstMeta* meta) { return *reinterpret_cast<BatchMeta*>(meta)->members; }

const GstMetaInfo* BatchMetaInfo() {
  static const GstMetaInfo* const info = [] {
    static const gchar* tags[] = {GST_META_TAG_MEMORY_REFERENCE_STR, nullptr};
    return gst_meta_register(
        gst_meta_api_type_register("GstTilewireBatchMetaAPI", tags), "GstTilewireBatchMeta",
        sizeof(BatchMeta),
        [](GstMeta* meta, void*, GstBuffer*) -> gboolean {
          reinterpret_cast<BatchMeta*>(meta)->members = new std::vector<Member>;
          return true;
        },
        [](GstMeta* meta, GstBuffer*) { delete &MembersIn(meta); },
        [](GstBuffer* to, GstMeta* meta, GstBuffer*, GQuark change, void*) -> gboolean {
          if (!GST_META_TRANSFORM_IS_COPY(change)) return false;
          MembersIn(gst_buffer_add_meta(to, meta->info, nullptr)) = MembersIn(meta);
          return true;
        });
  }();
  return info;
}

}  // namespace

void Member::BecomeGap() {
  if (buffer && GST_BUFFER_PTS_IS_VALID(buffer.get()))
    event = Ref(gst_event_new_gap(buffer->pts, buffer->duration));
  buffer = {};
}

GstClockTime Member::running_time() const {
  if (!buffer || segment.format != GST_FORMAT_TIME) return GST_CLOCK_TIME_NONE;
  return gst_segment_to_running_time(&segment, GST_FORMAT_TIME, buffer->pts);
}

Ref<GstBuffer> MakeBatch(std::vector<Member> members, GstClockTime timestamp) {
  Ref batch(gst_buffer_new());
  batch->pts = timestamp;
  MembersIn(gst_buffer_add_meta(batch.get(), BatchMetaInfo(), nullptr)) = std::move(members);
  return batch;
}

std::vector<Member> MembersOf(GstBuffer* batch) {
  GstMeta* meta = gst_buffer_get_meta(batch, BatchMetaInfo()->api);
  return meta == nullptr ? std::vector<Member>() : MembersIn(meta);
}

Ref<GstCaps> BatchCaps(int cameras) {
  return Ref(gst_caps_new_simple(kBatchMediaType, "cameras", G_TYPE_INT, cameras, nullptr));
}

int CamerasOf(const GstCaps* caps) {
  const GstStructure* fields = gst_caps_get_structure(caps, 0);
  int cameras = 0;
  if (gst_structure_has_name(fields, kBatchMediaType)) gst_structure_get_int(fields, "cameras", &cameras);
  return cameras;
}

}  // namespace tilewire::gst
