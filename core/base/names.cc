#include "core/base/names.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"

namespace tilewire {
namespace {

constexpr size_t kLongestQuotedBytes = 80;

std::string Folded(std::string_view name) {
  std::string folded;
  for (char c : name) {
    if (c != '_' && c != '-' && c != ' ') folded += absl::ascii_tolower(c);
  }
  return folded;
}

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    size_t diagonal = std::exchange(row[0], i);
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (a[i - 1] != b[j - 1])});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

// The length of the printable UTF-8 character that starts `text`, or 0.
size_t PrintableLength(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return absl::ascii_isprint(lead) ? 1 : 0;
  const size_t length = lead >= 0xf8 ? 0 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 0;
  if (length == 0 || length > text.size()) return 0;
  char32_t code = lead & (0x7f >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3f);
  }
  constexpr char32_t kFirstOfLength[] = {0, 0, 0xa0, 0x800, 0x10000};  // Below 0xa0 are control characters.
  const bool surrogate = code >= 0xd800 && code < 0xe000;
  return code >= kFirstOfLength[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

}  // namespace

bool SameName(std::string_view a, std::string_view b) { return Folded(a) == Folded(b); }

std::string DidYouMean(std::string_view name, std::span<const std::string> candidates) {
  if (name.size() > kLongestQuotedBytes) return "";
  std::string wanted = Folded(name);
  // Among the targets, the nearest spelling would be "cpu".
  if (wanted == "gpu" && std::ranges::count(candidates, "cuda") > 0) wanted = "cuda";
  const std::string* nearest = nullptr;
  size_t least = std::max<size_t>(2, wanted.size() / 3) + 1;
  for (const std::string& candidate : candidates) {
    if (candidate.size() > kLongestQuotedBytes) continue;
    const std::string folded = Folded(candidate);
    size_t distance = EditDistance(wanted, folded);
    if (wanted.size() >= 3 && folded.starts_with(wanted)) distance = std::min<size_t>(distance, 2);
    if (distance < least && distance < std::max(wanted.size(), folded.size())) {
      least = distance;
      nearest = &candidate;
    }
  }
  return nearest ? "; did you mean " + Quoted(*nearest) + "?" : "";
}

std::string Quoted(std::string_view text) {
  if (text.size() <= kLongestQuotedBytes) return "'" + Printable(text) + "'";
  size_t end = kLongestQuotedBytes;
  while (end > kLongestQuotedBytes - 3 && (text[end] & 0xc0) == 0x80) --end;
  return "'" + Printable(text.substr(0, end)) + "...'";
}

std::string Printable(std::string_view text) {
  std::string printable;
  while (!text.empty()) {
    const size_t length = PrintableLength(text);
    if (length == 0) absl::StrAppendFormat(&printable, "\\x%02x", static_cast<unsigned char>(text[0]));
    printable += text.substr(0, length);
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return printable;
}

}  // namespace tilewire
