#include "cli/run/frame_table.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "cli/console.h"
#include "cli/json.h"
#include "cli/run/value_text.h"
#include "core/base/status_macros.h"

namespace tilewire::cli {
namespace {

constexpr std::string_view kStampKeys[] = {"camera", "timestamp", "time", "gap"};

// To the microsecond.
std::string SecondsText(double seconds) {
  const std::string text = absl::StrFormat("%.6f", seconds);
  return text.substr(0, std::max(text.find_last_not_of('0'), text.find('.') + 1) + 1);
}

}  // namespace

bool FrameTable::IsLinesPath(const std::filesystem::path& path) {
  const std::string extension = media::ExtensionOf(path);
  return path == kStandardOutput || extension == "jsonl" || extension == "ndjson";
}

absl::StatusOr<FrameTable> FrameTable::Create(const std::filesystem::path& path,
                                              const graph::VerifiedValue& value,
                                              std::vector<std::filesystem::path> files) {
  FrameTable table;
  table.path_ = path;
  table.name_ = value.name == "frame" || value.name == "file" ? value.name + "_value" : value.name;
  table.files_ = std::move(files);
  table.form_ = IsLinesPath(path)                   ? Form::kLines
                : media::ExtensionOf(path) == "csv" ? Form::kCsv
                                                    : Form::kJson;
  table.stamped_ = value.spec.kind == Kind::kDetections;
  if (path == kStandardOutput) return table;
  TW_ASSIGN_OR_RETURN(table.file_, media::PendingFile::Create(path));
  table.out_.open(table.file_->path(), std::ios::binary);
  switch (table.form_) {
    case Form::kCsv:
      table.out_ << (table.files_.empty() ? "frame," : "frame,file,")
                 << (table.stamped_ ? "camera,timestamp," : "") << CsvColumns(table.name_, value.spec)
                 << '\n';
      break;
    case Form::kJson: table.out_ << '['; break;
    case Form::kLines: table.stamped_ = true; break;
  }
  TW_RETURN_IF_ERROR(table.CheckWritten());
  return table;
}

absl::Status FrameTable::Write(const FrameStamp& stamp, const TypedView& value) {
  if (form_ == Form::kCsv) {
    out_ << CsvLines(CsvPrefix(stamp), value);
    return CheckWritten();
  }
  const bool taken = IsStamped(stamp) && std::ranges::count(kStampKeys, name_) > 0;
  const std::string content =
      absl::StrCat(DoubleQuoted(taken ? name_ + "_value" : name_), ": ", ValueAsJson(value));
  if (form_ == Form::kLines) return WriteLine(stamp, content);
  out_ << (std::exchange(empty_, false) ? "\n" : ",\n") << JsonRow(stamp, content);
  return CheckWritten();
}

absl::Status FrameTable::WriteGap(const FrameStamp& stamp, std::string_view status, std::string_view reason) {
  if (form_ != Form::kLines || !IsStamped(stamp)) return absl::OkStatus();
  return WriteLine(stamp,
                   absl::StrCat("\"gap\": ", DoubleQuoted(status), ", \"reason\": ", DoubleQuoted(reason)));
}

absl::Status FrameTable::Finish() {
  if (path_ == kStandardOutput) return absl::OkStatus();
  if (form_ == Form::kJson) out_ << "\n]\n";
  out_.close();
  return Commit();
}

std::string FrameTable::JsonRow(const FrameStamp& stamp, const std::string& content) const {
  std::string row = absl::StrCat("{\"frame\": ", stamp.frame, ", ");
  if (!files_.empty()) absl::StrAppend(&row, "\"file\": ", DoubleQuoted(files_[stamp.frame].native()), ", ");
  if (IsStamped(stamp)) {
    absl::StrAppend(&row, "\"camera\": ", DoubleQuoted(stamp.camera),
                    ", \"timestamp\": ", stamp.timestamp_s ? SecondsText(*stamp.timestamp_s) : "null", ", ");
  }
  if (stamp.received) {
    row += absl::FormatTime(R"("time": "%Y-%m-%dT%H:%M:%E3SZ", )", *stamp.received, absl::UTCTimeZone());
  }
  return row + content + '}';
}

std::string FrameTable::CsvPrefix(const FrameStamp& stamp) const {
  std::string cells =
      absl::StrCat(stamp.frame, ",", files_.empty() ? "" : CsvText(files_[stamp.frame]) + ",");
  if (stamped_) {
    absl::StrAppend(&cells, CsvText(stamp.camera), ",",
                    stamp.timestamp_s ? SecondsText(*stamp.timestamp_s) : "", ",");
  }
  return cells;
}

absl::Status FrameTable::WriteLine(const FrameStamp& stamp, const std::string& content) {
  const std::string line = JsonRow(stamp, content) + '\n';
  if (path_ == kStandardOutput) return Print(line);
  out_ << line;
  if (!stamp.received) return CheckWritten();
  out_.flush();
  return Commit();
}

absl::Status FrameTable::Commit() {
  TW_RETURN_IF_ERROR(CheckWritten());
  const std::unique_ptr<media::PendingFile> file = std::move(file_);
  return file == nullptr ? absl::OkStatus() : file->Commit();
}

absl::Status FrameTable::CheckWritten() const {
  return out_ ? absl::OkStatus() : absl::DataLossError("cannot write " + media::QuotedPath(path_));
}

}  // namespace tilewire::cli
