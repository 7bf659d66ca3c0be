#include "cli/run/csv_table.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "cli/run/number_text.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/base/utf8.h"

namespace tilewire::cli {
namespace {

constexpr std::string_view kSeparators = ";\t|, ";  // By precedence.

std::string PlainText(std::string_view bytes) {
  const bool big = bytes.starts_with("\xFE\xFF");
  const std::string text = big || bytes.starts_with("\xFF\xFE")
                               ? FromWideText(bytes.substr(2, bytes.size() / 2 * 2 - 2), 2, big)
                               : std::string(bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  return absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}, {"\xC2\xA0", " "}, {"\xE2\x88\x92", "-"}});
}

std::vector<std::string> Cells(std::string_view line, std::string_view separators) {
  std::vector<std::string> cells(1);
  bool quoted = false;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (quoted && line.substr(i, 2) == R"("")") {
      cells.back() += line[i++];
    } else if (c == '"') {
      quoted = !quoted;
    } else if (quoted || separators.find(c) == separators.npos) {
      cells.back() += c;
    } else if (c != ' ' || !cells.back().empty()) {
      cells.emplace_back();
    }
  }
  for (std::string& cell : cells) absl::StripAsciiWhitespace(&cell);
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

// A spreadsheet's errors, such as #N/A and #DIV/0!, are cells.
bool IsComment(const std::string& line) {
  const size_t end = line.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ/0", 1);
  const bool error =
      line.starts_with("#N/A") || (end != line.npos && end > 1 && (line[end] == '!' || line[end] == '?'));
  return line.starts_with('#') && !error;
}

// The last line decides, since titles come first.
std::string_view SeparatorOf(const std::vector<std::string>& lines) {
  for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
    if (IsComment(*line)) continue;
    const std::string trimmed(absl::StripAsciiWhitespace(*line));
    for (size_t i = 0; i < kSeparators.size(); ++i) {
      if (Cells(trimmed + "x", kSeparators.substr(i, 1)).size() > 1) return kSeparators.substr(i, 1);
    }
    if (!trimmed.empty()) break;
  }
  return ",";
}

// Such as 1.234 and 12,500.
bool MayGroupThousands(const std::string& number, size_t mark) {
  const size_t first = number.find_first_not_of("+-");
  return number.size() == mark + 4 && mark > first && mark <= first + 3 && number[first] != '0' &&
         std::ranges::all_of(number.substr(mark + 1), absl::ascii_isdigit);
}

// A mark that may group thousands is taken for a decimal one only if another cell shows that it is.
absl::Status SettleDecimalMarks(std::vector<CsvRow>& rows, std::set<char> decimal) {
  struct Doubt {
    int line;
    std::string cell;
    char mark;
  };
  std::vector<Doubt> doubts;
  for (CsvRow& row : rows) {
    for (std::string& cell : row.cells) {
      const size_t mark = cell.find_first_of(".,");
      std::string pointed = absl::StrReplaceAll(cell, {{",", "."}});
      if (row.comment || mark == cell.npos || !ParseNumber(pointed)) continue;
      if (MayGroupThousands(cell, mark)) {
        doubts.push_back({row.line, cell, cell[mark]});
      } else {
        decimal.insert(cell[mark]);
      }
      cell = std::move(pointed);
    }
  }
  for (const Doubt& doubt : doubts) {
    if (decimal.contains(doubt.mark)) continue;
    return absl::InvalidArgumentError(absl::StrFormat(
        "line %d: %s may have decimals or thousands; save the file with commas between cells, decimal points "
        "and no grouping",
        doubt.line, Quoted(doubt.cell)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<CsvRow>> ParseCsv(std::string_view bytes) {
  const std::string text = PlainText(bytes);
  if (text.find('\0') != text.npos) return absl::InvalidArgumentError("expected text, got binary data");
  const std::vector<std::string> lines = absl::StrSplit(text, '\n');
  const std::string_view separator = SeparatorOf(lines);
  std::vector<CsvRow> rows;
  for (int i = 0; i < std::ssize(lines); ++i) {
    const bool comment = IsComment(lines[i]);
    CsvRow row{i + 1, comment, comment ? Cells(lines[i].substr(1), kSeparators) : Cells(lines[i], separator)};
    if (!row.cells.empty() && !lines[i].starts_with("sep=")) rows.push_back(std::move(row));
  }
  if (separator == ";") TW_RETURN_IF_ERROR(SettleDecimalMarks(rows, {}));
  if (separator == "\t") TW_RETURN_IF_ERROR(SettleDecimalMarks(rows, {'.'}));
  return rows;
}

}  // namespace tilewire::cli
