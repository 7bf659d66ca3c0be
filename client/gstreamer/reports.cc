#include "client/gstreamer/reports.h"

#include <algorithm>

#include "core/data/detections.h"
#include "core/rpc/convert.h"

namespace tilewire::gst {
namespace {

constexpr int kMaxReportedNumbers = 1024;

constexpr const char* kCounters[] = {"ok",           "late",       "dropped",     "skipped",
                                     "failed",       "batches",    "messages",    "copied-bytes",
                                     "shared-bytes", "compute-ns", "inference-ns"};

const char* NameOf(v1::FrameStatus status) {
  switch (status) {
    case v1::FRAME_STATUS_OK: return "ok";
    case v1::FRAME_STATUS_LATE: return "late";
    case v1::FRAME_STATUS_DROPPED: return "dropped";
    case v1::FRAME_STATUS_SKIPPED: return "skipped";
    default: return "failed";
  }
}

bool RunsModel(const v1::Plan& plan, int part) {
  return part >= 0 && part < plan.parts_size() &&
         std::ranges::any_of(
             plan.parts(part).nodes(), [](const auto& node) { return node.op().starts_with("infer"); });
}

GValue Number(double number) {
  GValue value = G_VALUE_INIT;
  g_value_set_double(g_value_init(&value, G_TYPE_DOUBLE), number);
  return value;
}

GValue Record(const Detection& found) {
  GValue value = G_VALUE_INIT;
  g_value_take_boxed(
      g_value_init(&value, GST_TYPE_STRUCTURE),
      gst_structure_new("detection", "label", G_TYPE_STRING, std::string(found.label()).c_str(), "label_id",
                        G_TYPE_INT, found.class_id, "confidence", G_TYPE_DOUBLE, double{found.score}, "x",
                        G_TYPE_DOUBLE, double{found.x}, "y", G_TYPE_DOUBLE, double{found.y}, "width",
                        G_TYPE_DOUBLE, double{found.width}, "height", G_TYPE_DOUBLE, double{found.height},
                        nullptr));
  return value;
}

template <typename Item, typename Convert>
GValue List(const std::vector<Item>& items, Convert convert) {
  GValue list = G_VALUE_INIT;
  g_value_init(&list, GST_TYPE_ARRAY);
  for (const Item& item : items) {
    GValue value = convert(item);
    gst_value_array_append_and_take_value(&list, &value);
  }
  return list;
}

}  // namespace

void Stats::Add(const client::FrameResult& result, const client::Stream& stream) {
  const absl::MutexLock lock(&mu_);
  ++counts_[NameOf(result.status)];
  // Every camera's result repeats the batch's timings, and the first has its traffic.
  if (result.traffic.messages() == 0) return;
  ++counts_["batches"];
  counts_["messages"] += result.traffic.messages();
  counts_["copied-bytes"] += result.traffic.copied_bytes();
  counts_["shared-bytes"] += result.traffic.shared_bytes();
  const v1::Plan plan = stream.plan();
  for (const v1::TaskTiming& timing : result.timings) {
    const int64_t ns = absl::ToInt64Nanoseconds(rpc::FromProto(timing.compute()));
    counts_["compute-ns"] += ns;
    if (RunsModel(plan, timing.part())) counts_["inference-ns"] += ns;
  }
}

void Stats::Add(const char* counter, int64_t amount) {
  const absl::MutexLock lock(&mu_);
  counts_[counter] += amount;
}

void Stats::Reset() {
  const absl::MutexLock lock(&mu_);
  counts_.clear();
}

GstStructure* Stats::ToStructure() const {
  const absl::MutexLock lock(&mu_);
  GstStructure* stats = gst_structure_new_empty("tilewire-stats");
  for (const char* counter : kCounters) {
    const auto count = counts_.find(counter);
    gst_structure_set(stats, counter, G_TYPE_INT64, gint64{count == counts_.end() ? 0 : count->second},
                      nullptr);
  }
  return stats;
}

GstStructure* ResultReport(const client::FrameResult& result, int camera, GstClockTime timestamp) {
  GstStructure* outputs = gst_structure_new_empty("outputs");
  for (const auto& [name, buffer] : result.outputs) {
    const TypedView output = buffer.typed();
    GValue value;
    if (output.holds.kind == Kind::kScalar) {
      value = Number(output.Number());
    } else if (output.holds.kind == Kind::kDetections) {
      value = List(ReadDetections(output.holds, output), Record);
    } else if (output.holds.kind == Kind::kTensor && ElementCount(output.holds) <= kMaxReportedNumbers) {
      value = List(output.Numbers(), Number);
    } else {
      continue;
    }
    gst_structure_take_value(outputs, name.c_str(), &value);
  }
  GstStructure* report = gst_structure_new(
      "tilewire-result", "camera", G_TYPE_INT, camera, "timestamp", G_TYPE_UINT64, timestamp, "status",
      G_TYPE_STRING, NameOf(result.status), "outputs", GST_TYPE_STRUCTURE, outputs, nullptr);
  gst_structure_free(outputs);
  return report;
}

}  // namespace tilewire::gst
