#include "cli/run/value_text.h"

#include <cmath>
#include <span>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "cli/json.h"
#include "cli/run/number_text.h"
#include "core/base/names.h"
#include "core/data/list_builder.h"

namespace tilewire::cli {
namespace {

// JSON has no number for NaN or infinity, so they are strings, as protobuf writes them.
std::string JsonNumber(Format format, double number) {
  const std::string text = SampleText(format, number);
  return std::isfinite(number) ? text : '"' + text + '"';
}

void AppendNested(const TypedView& value, std::span<const int> shape, int64_t& next, std::string& json) {
  if (shape.empty()) {
    json += JsonNumber(value.spec.format, value.Number(next++));
    return;
  }
  for (int i = 0; i < shape[0]; ++i) {
    json += i == 0 ? "[" : ", ";
    AppendNested(value, shape.subspan(1), next, json);
  }
  json += ']';
}

std::string CsvNumbers(const TypedView& value, int64_t in_line) {
  std::string csv;
  for (int64_t i = 0, count = ElementCount(value.holds); i < count; ++i) {
    absl::StrAppend(&csv, SampleText(value.spec.format, value.Number(i)),
                    (i + 1) % in_line == 0 ? "\n" : ",");
  }
  return csv;
}

// The cells of each record of a list.
std::vector<std::vector<std::string>> RecordsOf(const TypedView& list, bool json) {
  const auto real = [&](float number) {
    return json ? JsonNumber(Format::kF32, number) : SampleText(Format::kF32, number);
  };
  std::vector<std::vector<std::string>> records;
  if (list.holds.kind == Kind::kKeypoints) {
    for (const Keypoint& point : list.Keypoints()) {
      records.push_back({absl::StrCat(point.x), absl::StrCat(point.y), real(point.strength),
                         absl::StrCat(point.tracking_status)});
    }
    return records;
  }
  for (const Detection& found : ReadDetections(list.holds, list)) {
    const std::string label(found.label());
    records.push_back({real(found.x), real(found.y), real(found.width), real(found.height), real(found.score),
                       absl::StrCat(found.class_id), json ? DoubleQuoted(label) : CsvText(label)});
  }
  return records;
}

}  // namespace

std::string ValueAsJson(const TypedView& value) {
  std::string json;
  if (!IsList(value.holds.kind)) {
    int64_t next = 0;
    AppendNested(value, value.holds.shape, next, json);
    return json;
  }
  const std::vector<std::string> fields = RecordFormOf(value.holds.kind).fields;
  for (const std::vector<std::string>& cells : RecordsOf(value, /*json=*/true)) {
    json += json.empty() ? "{" : ", {";
    for (size_t i = 0; i < cells.size(); ++i) {
      absl::StrAppend(&json, i == 0 ? "\"" : ", \"", fields[i], "\": ", cells[i]);
    }
    json += '}';
  }
  return '[' + json + ']';
}

std::string ValueAsCsv(const TypedView& value) {
  const ValueSpec& spec = value.holds;
  if (IsList(spec.kind)) return CsvColumns("", spec) + '\n' + CsvLines("", value);
  return CsvNumbers(value, spec.shape.size() > 1 ? spec.shape.back() : 1);
}

std::string CsvColumns(const std::string& name, const ValueSpec& spec) {
  if (IsList(spec.kind)) return absl::StrJoin(RecordFormOf(spec.kind).fields, ",");
  if (spec.kind == Kind::kScalar) return CsvText(name);
  std::vector<std::string> columns(ElementCount(spec));
  for (size_t i = 0; i < columns.size(); ++i) columns[i] = CsvText(absl::StrCat(name, "_", i));
  return absl::StrJoin(columns, ",");
}

std::string CsvLines(const std::string& prefix, const TypedView& value) {
  if (!IsList(value.holds.kind)) return prefix + CsvNumbers(value, ElementCount(value.holds));
  std::string csv;
  for (const std::vector<std::string>& cells : RecordsOf(value, /*json=*/false)) {
    absl::StrAppend(&csv, prefix, absl::StrJoin(cells, ","), "\n");
  }
  return csv;
}

std::string CsvText(const std::string& text) {
  std::string cell = (text.find_first_of(kFormulaMarks) == 0 ? "'" : "") + Printable(text);
  if (cell.find_first_of(",;|\"") == cell.npos) return cell;
  return '"' + absl::StrReplaceAll(cell, {{"\"", "\"\""}}) + '"';
}

}  // namespace tilewire::cli
