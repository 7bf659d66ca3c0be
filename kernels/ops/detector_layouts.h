// How detectors lay out their results. dl_detect's reference says what each layout holds.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "kernels/ops/op_def.h"

namespace tilewire::ops {

enum class DetectorLayout { kYolov5, kYolov8, kYolox, kYolov10, kSsd, kSsdTflite, kSsdCaffe, kDetr };
std::vector<std::string> DetectorLayoutNames();  // In that order.

// A dl_detect node, with its defaults worked out.
struct Detector {
  DetectorLayout layout = DetectorLayout::kYolov5;
  int boxes = 0;
  int classes = 0;  // 0 if the model gives each box its class.
  bool fractions = false;
  bool suppress = false;
  bool across_classes = false;
  std::vector<int> kept_classes;  // Sorted. Empty keeps all.
};

inline constexpr int kYoloxFirstStride = 8;
inline constexpr int kMostSuppressionCandidates = 30'000;

// The result holds only if no fault is added.
Detector DescribeDetector(std::span<const ValueSpec> tensors, const Params& params,
                          std::vector<OpFault>& faults);

}  // namespace tilewire::ops
