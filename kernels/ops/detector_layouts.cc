// Checks a detector's tensors against the layout that a dl_detect node names.
#include "kernels/ops/detector_layouts.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/arithmetic.h"
#include "core/base/names.h"
#include "kernels/ops/class_names.h"
#include "kernels/ops/contract.h"
#include "kernels/ops/model_results.h"

namespace tilewire::ops {
namespace {

struct LayoutRow {
  const char* name;
  const char* tensors;
  bool fractions;
  bool suppress;
};

// In the order of DetectorLayout.
constexpr LayoutRow kLayouts[] = {
    {"yolov5", "one tensor of Nx(5 + classes)", false, true},
    {"yolov8", "one tensor of (4 + classes)xN", false, true},
    {"yolox", "one tensor of Nx(5 + classes)", false, true},
    {"yolov10", "one tensor of Nx6", false, false},
    {"ssd", "scores of Nx(1 + classes) and boxes of Nx4", true, true},
    {"ssd_tflite", "boxes of Nx4, N classes, N scores and perhaps a count", true, false},
    {"ssd_caffe", "one tensor of Nx7", true, false},
    {"detr", "logits of Nx(classes + 1) and boxes of Nx4", true, false},
};

const std::string& TextOf(const Params& params, std::string_view name) {
  return std::get<std::string>(params.find(name)->second);
}

// Sets the numbers of boxes and classes, and returns whether the tensors fit the layout.
bool Measure(std::span<const ValueSpec> tensors, Detector& detector) {
  using enum DetectorLayout;
  const std::optional<std::vector<int>> first = SidesOf(tensors[0], 2);
  if (!first) return false;
  const int rows = detector.boxes = (*first)[0];
  const int columns = (*first)[1];
  switch (detector.layout) {
    case kYolov5:
    case kYolox: detector.classes = columns - 5; return tensors.size() == 1 && columns > 5;
    case kYolov8:
      detector.boxes = columns;
      detector.classes = rows - 4;
      return tensors.size() == 1 && rows > 4;
    case kYolov10: return tensors.size() == 1 && columns == 6;
    case kSsdCaffe: return tensors.size() == 1 && columns == 7;
    case kSsd:
    case kDetr:
      detector.classes = detector.layout == kDetr ? columns - 1 : columns;
      return tensors.size() == 2 && columns > 1 && SidesOf(tensors[1], 2) == std::vector{rows, 4};
    case kSsdTflite: break;
  }
  return tensors.size() >= 3 && columns == 4 && ElementCount(tensors[1]) == rows &&
         ElementCount(tensors[2]) == rows && (tensors.size() == 3 || ElementCount(tensors[3]) == 1);
}

void CheckYoloxGrids(const Detector& detector, const Params& params, std::vector<OpFault>& faults) {
  const int width = IntOf(params, "width");
  const int height = IntOf(params, "height");
  const auto cells = [&](int level) {
    return CeilDiv(width, kYoloxFirstStride << level) * CeilDiv(height, kYoloxFirstStride << level);
  };
  const int64_t usual = cells(0) + cells(1) + cells(2);
  if (detector.boxes == usual || detector.boxes == usual + cells(3)) return;
  faults.push_back(
      {"tensor0",
       absl::StrCat(usual, " boxes, the cells of ", width, "x", height, " at strides 8, 16 and 32"),
       absl::StrCat(detector.boxes), "set `width` and `height` to those of the model's input"});
}

// Several classes may share a name, and a name wins over a number.
std::vector<int> KeptClasses(const Detector& detector, const Params& params, std::vector<OpFault>& faults) {
  const std::vector<std::string> names = ClassNames(params);
  std::vector<int> kept;
  if (!params.contains("classes") || (names.empty() && params.contains(kLabelsParam))) return kept;
  std::multimap<std::string, int> ids;
  for (int id = 0; id < std::ssize(names); ++id) ids.emplace(names[id], id);
  const std::set<std::string> entries = absl::StrSplit(TextOf(params, "classes"), '\n', absl::SkipEmpty());
  for (const std::string& entry : entries) {
    const auto [begin, end] = ids.equal_range(entry);
    for (auto named = begin; named != end; ++named) kept.push_back(named->second);
    if (begin != end) continue;
    int id = 0;
    if (absl::SimpleAtoi(entry, &id) && id >= 0 && (detector.classes == 0 || id < detector.classes)) {
      kept.push_back(id);
      continue;
    }
    faults.push_back({"classes", "the name or the number of a class", Quoted(entry),
                      names.empty() ? "give `labels` or `class_names`, or a number that the model has"
                                    : "use one of the node's labels" + DidYouMean(entry, names)});
    break;
  }
  std::ranges::sort(kept);
  return kept;
}

}  // namespace

std::vector<std::string> DetectorLayoutNames() {
  std::vector<std::string> names;
  for (const LayoutRow& row : kLayouts) names.emplace_back(row.name);
  return names;
}

Detector DescribeDetector(std::span<const ValueSpec> tensors, const Params& params,
                          std::vector<OpFault>& faults) {
  const LayoutRow* row = std::ranges::find(kLayouts, TextOf(params, "layout"), &LayoutRow::name);
  const std::string suppression = params.contains("suppression") ? TextOf(params, "suppression") : "";
  Detector detector = {
      .layout = static_cast<DetectorLayout>(row - kLayouts),
      .fractions = params.contains("units") ? TextOf(params, "units") == "fractions" : row->fractions,
      .suppress = suppression.empty() ? row->suppress : suppression != "none",
      .across_classes = suppression == "across_classes"};
  if (!Measure(tensors, detector)) {
    const auto append_shape = [](std::string* out, const ValueSpec& tensor) {
      *out += absl::StrJoin(tensor.shape, "x");
    };
    faults.push_back({"layout", absl::StrCat(row->tensors, ", for ", row->name),
                      absl::StrJoin(tensors, " and ", append_shape),
                      "connect the model's outputs in that order, or name its layout"});
    return detector;
  }
  if (detector.layout == DetectorLayout::kYolox) CheckYoloxGrids(detector, params, faults);
  detector.kept_classes = KeptClasses(detector, params, faults);
  return detector;
}

}  // namespace tilewire::ops
