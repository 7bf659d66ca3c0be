#include "core/data/list_builder.h"

#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"

namespace tilewire {
namespace {

constexpr std::pair<std::string_view, std::string_view> kOtherNames[] = {
    {"w", "width"},    {"h", "height"},       {"confidence", "score"},
    {"conf", "score"}, {"class", "class_id"}, {"name", "label"}};

absl::StatusOr<Detection> ToDetection(std::span<const std::optional<double>> numbers,
                                      std::string_view label) {
  Detection detection{.score = 1};
  void* const places[] = {&detection.x,      &detection.y,     &detection.width,
                          &detection.height, &detection.score, &detection.class_id};
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (!numbers[i]) continue;
    const Format format = places[i] == &detection.class_id ? Format::kS32 : Format::kF32;
    const absl::Status status = StoreNumber(format, *numbers[i], static_cast<std::byte*>(places[i]));
    if (!status.ok()) return WithContext(status, kDetectionFields[i]);
  }
  detection.SetLabel(label);
  if (detection.label() == label) return detection;
  return absl::InvalidArgumentError(
      absl::StrFormat("label: expected at most %d bytes of UTF-8, got %s", kMaxLabelBytes, Quoted(label)));
}

}  // namespace

std::optional<size_t> RecordForm::FieldNamed(std::string_view name) const {
  for (const auto& [other, usual] : kOtherNames) {
    if (SameName(name, other)) name = usual;
  }
  for (size_t i = 0; i < fields.size(); ++i) {
    if (SameName(name, fields[i])) return i;
  }
  return std::nullopt;
}

RecordForm RecordFormOf(Kind list) {
  if (list == Kind::kKeypoints) {
    return {"keypoint", {std::begin(kKeypointFields), std::end(kKeypointFields)}, 2, 4, kMaxKeypoints};
  }
  return {"detection", {std::begin(kDetectionFields), std::end(kDetectionFields)}, 4, 6, kMaxDetections};
}

absl::Status ListBuilder::Add(std::span<const std::optional<double>> numbers, std::string_view label) {
  if (kind_ == Kind::kDetections) {
    TW_ASSIGN_OR_RETURN(detections_.emplace_back(), ToDetection(numbers, label));
    return absl::OkStatus();
  }
  KeypointNumbers point;
  for (size_t i = 0; i < numbers.size(); ++i) point.fields[i] = numbers[i].value_or(point.fields[i]);
  TW_ASSIGN_OR_RETURN(points_.emplace_back(), point.ToKeypoint());
  return absl::OkStatus();
}

absl::StatusOr<TypedValue> ListBuilder::Finish() const {
  return kind_ == Kind::kDetections ? MakeDetections(detections_) : MakeKeypoints(points_);
}

}  // namespace tilewire
