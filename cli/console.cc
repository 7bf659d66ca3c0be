#include "cli/console.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "absl/strings/str_format.h"
#include "core/base/passwords.h"

namespace tilewire::cli {
namespace {

// Counts characters, not the bytes that continue them.
size_t Width(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

absl::Status Print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) {
    return absl::OkStatus();
  }
  return absl::DataLossError("cannot write to stdout: " + std::generic_category().message(errno));
}

void Note(std::string_view line) { std::fputs((std::string(line) + "\n").c_str(), stderr); }

// An error may quote any argument, and a camera's URL may have been put in the wrong place.
void Complain(const absl::Status& error) { Note("tilewire: " + HidePasswords(std::string(error.message()))); }

std::string Table(const std::vector<std::vector<std::string>>& rows, std::string_view indent) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], Width(row[i]));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line(indent);
    for (size_t i = 0; i < row.size(); ++i) line += row[i] + std::string(widths[i] - Width(row[i]) + 2, ' ');
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string Count(int64_t count, std::string_view noun) {
  return absl::StrFormat("%d %s%s", count, noun, count == 1 ? "" : "s");
}

std::string ByteCount(int64_t bytes) {
  if (bytes < 1024) return absl::StrFormat("%d B", bytes);
  double size = static_cast<double>(bytes) / 1024;
  const char* prefix = "KMGTPE";
  for (; size >= 1024; size /= 1024) ++prefix;
  return absl::StrFormat("%.1f %ciB", size, *prefix);
}

}  // namespace tilewire::cli
