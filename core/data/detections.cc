#include "core/data/detections.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "absl/strings/str_format.h"
#include "core/base/arithmetic.h"

namespace tilewire {
namespace {

static_assert(sizeof(Detection) == 128, "value.proto gives this layout");

template <typename Byte>
Byte* Record(const BasicImageView<Byte>& carrier, int index) {
  return carrier.Row(0, 1 + index / kDetectionsInRow) + index % kDetectionsInRow * sizeof(Detection);
}

// The length of the character that `text` starts with; 0 for a zero byte, or if that is not whole UTF-8.
size_t CharacterBytes(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return lead != 0 ? 1 : 0;
  const auto length = static_cast<size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  uint32_t code = lead & (0x7fU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3f);
  }
  constexpr uint32_t kLeast[] = {0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code < 0xe000;
  return code >= kLeast[length - 2] && code <= 0x10ffff && !surrogate ? length : 0;
}

std::string_view WholeCharacters(std::string_view text) {
  size_t end = 0;
  while (end < text.size()) {
    const size_t length = CharacterBytes(text.substr(end));
    if (length == 0) break;
    end += length;
  }
  return text.substr(0, end);
}

}  // namespace

std::string_view Detection::label() const {
  return WholeCharacters({label_bytes.data(), label_bytes.size()});
}

void Detection::SetLabel(std::string_view text) {
  decltype(label_bytes) bytes{};
  std::ranges::copy(WholeCharacters(text.substr(0, kMaxLabelBytes)), bytes.begin());
  label_bytes = bytes;
}

ValueSpec DetectionsSpec(int capacity) {
  ValueSpec spec(Format::kS32, kDetectionsInRow * sizeof(Detection) / sizeof(int32_t),
                 1 + static_cast<int>(CeilDiv(capacity, kDetectionsInRow)));
  spec.kind = Kind::kDetections;
  spec.capacity = capacity;
  return spec;
}

Detection DetectionAt(const ConstImageView& carrier, int index) {
  Detection detection;
  std::memcpy(&detection, Record(carrier, index), sizeof(detection));
  return detection;
}

std::vector<Detection> ReadDetections(const ValueSpec& spec, const ConstImageView& carrier) {
  std::vector<Detection> detections(ListCount(spec, carrier));
  for (int i = 0; i < std::ssize(detections); ++i) detections[i] = DetectionAt(carrier, i);
  return detections;
}

void WriteDetections(std::span<const Detection> detections, const ImageView& carrier) {
  for (int y = 0; y < carrier.spec.height; ++y) std::memset(carrier.Row(0, y), 0, carrier.spec.RowBytes(0));
  const auto count = static_cast<int32_t>(
      std::min<size_t>(detections.size(), size_t{kDetectionsInRow} * (carrier.spec.height - 1)));
  std::memcpy(carrier.Row(0, 0), &count, sizeof(count));
  for (int i = 0; i < count; ++i) std::memcpy(Record(carrier, i), &detections[i], sizeof(Detection));
}

absl::StatusOr<TypedValue> MakeDetections(std::span<const Detection> detections) {
  if (detections.size() > kMaxDetections) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "expected at most %d detections, got %d; that is the limit", kMaxDetections, detections.size()));
  }
  TypedValue list(DetectionsSpec(std::max(1, static_cast<int>(detections.size()))));
  WriteDetections(detections, list.carrier());
  return list;
}

}  // namespace tilewire
