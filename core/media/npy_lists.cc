#include "core/media/npy_lists.h"

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/status_macros.h"
#include "core/base/utf8.h"
#include "core/data/list_builder.h"

namespace tilewire::media {
namespace {

constexpr char kKeypointRecord[] =
    "[('x', '<i4'), ('y', '<i4'), ('strength', '<f4'), ('tracking_status', '<i4')]";
constexpr char kDetectionRecord[] =
    "[('x', '<f4'), ('y', '<f4'), ('width', '<f4'), ('height', '<f4'), ('score', '<f4'), "
    "('class_id', '<i4'), ('label', '<U104')]";
static_assert(kMaxLabelBytes == 104);

// For each field of the form, the array's field or null.
absl::StatusOr<std::vector<const NpyField*>> NamedFields(const NpyArray& array, const RecordForm& form) {
  std::vector<const NpyField*> fields(form.fields.size());
  for (const NpyField& field : array.fields) {
    const std::optional<size_t> place = form.FieldNamed(field.name);
    if (place && fields[*place] == nullptr) fields[*place] = &field;
  }
  for (size_t i = 0; i < fields.size(); ++i) {
    const NpyField* field = fields[i];
    const bool number = i < form.numbers;
    if (field == nullptr ? i >= form.required
        : number         ? field->is_number()
                         : field->type.starts_with('U') || field->type.starts_with('S')) {
      continue;
    }
    return absl::InvalidArgumentError(
        absl::StrFormat("expected records with a %s named '%s'", number ? "number" : "text", form.fields[i]));
  }
  return fields;
}

absl::StatusOr<int64_t> PlainColumns(const NpyArray& array, const RecordForm& form) {
  TW_RETURN_IF_ERROR(array.CheckPlainNumbers());
  const bool rows = array.shape.size() == 2 || (array.shape.size() == 3 && array.shape[1] == 1);
  if (rows && array.shape.back() >= form.required && array.shape.back() <= form.numbers) {
    return array.shape.back();
  }
  return absl::InvalidArgumentError(absl::StrFormat(
      "expected records, or rows of %d to %d numbers, with %s; got the shape (%s)", form.required,
      form.numbers, absl::StrJoin(form.fields.begin(), form.fields.begin() + form.numbers, ", "),
      absl::StrJoin(array.shape, ", ")));
}

std::string TextOf(const NpyArray& array, int64_t index, const NpyField& field) {
  const std::string_view bytes(array.Element(index) + field.offset, field.bytes);
  const std::string text =
      field.type[0] == 'U' ? FromWideText(bytes, 4, field.big_endian) : std::string(bytes);
  return text.substr(0, text.find_last_not_of('\0') + 1);
}

}  // namespace

absl::StatusOr<TypedValue> DecodeNpyList(const NpyArray& array, Kind kind) {
  const RecordForm form = RecordFormOf(kind);
  std::vector<const NpyField*> fields;
  int64_t columns = 1;
  if (array.records) {
    TW_ASSIGN_OR_RETURN(fields, NamedFields(array, form));
  } else if (array.shape != NpyShape{0}) {
    TW_ASSIGN_OR_RETURN(columns, PlainColumns(array, form));
    fields.assign(columns, array.fields.data());
  }
  TW_ASSIGN_OR_RETURN(const int64_t elements, array.CheckedCount());
  if (elements / columns > form.most_records) {
    return absl::InvalidArgumentError(
        absl::StrFormat("%d %s are past the limit of %d", elements / columns, Name(kind), form.most_records));
  }
  ListBuilder list(kind);
  std::vector<std::optional<double>> numbers(form.numbers);
  for (int64_t first = 0; first < elements; first += columns) {
    std::string label;
    for (int i = 0; i < std::ssize(fields); ++i) {
      if (fields[i] == nullptr) continue;
      if (i < form.numbers) {
        numbers[i] = array.Number(array.records ? first : first + i, *fields[i]);
      } else {
        label = TextOf(array, first, *fields[i]);
      }
    }
    const absl::Status status = list.Add(numbers, label);
    if (!status.ok()) return WithContext(status, absl::StrFormat("%s %d", form.noun, first / columns));
  }
  return list.Finish();
}

std::string EncodeNpyList(const TypedView& list) {
  if (list.holds.kind == Kind::kKeypoints) {
    const std::vector<Keypoint> points = list.Keypoints();
    std::string bytes = NpyHeader(kKeypointRecord, {std::ssize(points)});
    return bytes.append(reinterpret_cast<const char*>(points.data()), points.size() * sizeof(Keypoint));
  }
  const std::vector<Detection> detections = ReadDetections(list.holds, list);
  std::string bytes = NpyHeader(kDetectionRecord, {std::ssize(detections)});
  for (const Detection& detection : detections) {
    bytes.append(reinterpret_cast<const char*>(&detection), offsetof(Detection, label_bytes));
    uint32_t characters[kMaxLabelBytes] = {};
    uint32_t* next = characters;
    for (std::string_view label = detection.label(); !label.empty();) *next++ = TakeCharacter(label);
    bytes.append(reinterpret_cast<const char*>(characters), sizeof(characters));
  }
  return bytes;
}

}  // namespace tilewire::media
