#include "graph/yaml_text.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/strings/str_replace.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/base/unique_fd.h"
#include "core/base/utf8.h"
#include "graph/fault_list.h"

namespace tilewire::graph {
namespace {

using std::string_view_literals::operator""sv;

constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";
constexpr std::string_view kNoBreakSpace = "\xc2\xa0";  // What indentation becomes on a web page.

// Without a byte-order mark, the zero bytes of the first character tell the encoding, as YAML lays down.
std::string ToUtf8(std::string_view bytes) {
  const std::string_view rest = bytes.substr(std::min<size_t>(1, bytes.size()));
  if (bytes.starts_with("\0\0"sv)) return FromWideText(bytes, 4, true);
  if (bytes.starts_with("\xff\xfe\0\0"sv) || rest.starts_with("\0\0\0"sv))
    return FromWideText(bytes, 4, false);
  if (bytes.starts_with("\xfe\xff") || bytes.starts_with('\0')) return FromWideText(bytes, 2, true);
  if (bytes.starts_with("\xff\xfe") || rest.starts_with('\0')) return FromWideText(bytes, 2, false);
  return std::string(bytes);
}

// The character that JSON's "\uD83D\uDE00" at the start of `text` stands for.
constexpr size_t kEscapedPairBytes = 12;
std::optional<uint32_t> EscapedPair(std::string_view text) {
  if (text.size() < kEscapedPairBytes) return std::nullopt;
  const auto half = [](std::string_view escape) {
    uint32_t code = 0;
    if (escape.starts_with("\\u"))
      std::from_chars(escape.data() + 2, escape.data() + escape.size(), code, 16);
    return code;
  };
  return JoinSurrogates(half(text.substr(0, 6)), half(text.substr(6, 6)));
}

// Follows only quotes, comments and brackets. yaml-cpp reads a whole bracketed value before it reports any of
// it, so runaway brackets are caught here.
class Prescanner {
 public:
  Prescanner(std::string_view text, const std::string& file, std::string_view kind)
      : rest_(text), file_(file), kind_(kind) {}

  absl::StatusOr<std::string> Run() && {
    while (!rest_.empty()) {
      const char next = rest_.front();
      TW_RETURN_IF_ERROR(CheckForeignSyntax());
      if (next == '#' && (out_.empty() || IsOneOf(out_.back(), " \n"))) {
        Copy(rest_.find('\n'));
      } else if (rest_.starts_with(kNoBreakSpace)) {
        out_ += ' ';
        rest_.remove_prefix(kNoBreakSpace.size());
      } else if (IsOneOf(next, "\"'") && !in_word_) {
        TW_RETURN_IF_ERROR(CopyQuoted());
      } else {
        TW_RETURN_IF_ERROR(CopyPlain(next));
      }
    }
    return std::move(out_);
  }

 private:
  static bool IsOneOf(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

  int Line() const { return 1 + static_cast<int>(std::ranges::count(out_, '\n')); }

  void Copy(size_t count) {
    count = std::min(count, rest_.size());
    out_ += rest_.substr(0, count);
    rest_.remove_prefix(count);
  }

  bool IndentsBlock() const {
    if (depth_ > 0 || last_sign_ != '\n') return false;
    const size_t first = rest_.find_first_not_of(" \t");
    return first != std::string_view::npos && !IsOneOf(rest_[first], "\n#[{");
  }

  // Habits from other languages, for which yaml-cpp's own messages give no clue.
  absl::Status CheckForeignSyntax() const {
    if (rest_.front() == '\t' && IndentsBlock()) {
      return SyntaxError(file_, Line(), "a tab in the indentation", "indent YAML with spaces");
    }
    if (last_sign_ == '\n' && rest_.starts_with("```")) {
      return SyntaxError(file_, Line(), "a Markdown fence", "remove the lines that start with ```");
    }
    if (IsOneOf(last_sign_, "\n[]{},\"") && (rest_.starts_with("//") || rest_.starts_with("/*"))) {
      return SyntaxError(file_, Line(), "a comment in the style of C", "start a comment with #");
    }
    return absl::OkStatus();
  }

  // Whether `next` is YAML's own, and not a letter of unquoted text, as in "name: rock, 'n' roll - '59".
  bool IsIndicator(char next) const {
    const bool before_blank = rest_.size() == 1 || IsOneOf(rest_[1], " \t\n");
    if (IsOneOf(next, "[]{},")) return depth_ > 0 || !in_word_;
    if (next == ':') return before_blank || !in_word_;
    return next == '\n' || (IsOneOf(next, "-?") && before_blank && !in_word_);
  }

  absl::Status CopyPlain(char next) {
    if (IsOneOf(next, " \t")) {  // yaml-cpp trips over tabs between JSON's tokens.
      const size_t count = next == '\t' ? rest_.find_first_not_of(" \t") : 1;
      out_ += ' ';
      rest_.remove_prefix(std::min(count, rest_.size()));
      return absl::OkStatus();
    }
    in_word_ = !IsIndicator(next);
    if (IsOneOf(next, "[{") && ++depth_ > kMaxGraphNesting)
      return PastLimit(Limit::kNesting, file_, Line(), kind_);
    if (IsOneOf(next, "]}") && depth_ > 0) --depth_;
    last_sign_ = next;
    Copy(1);
    return absl::OkStatus();
  }

  absl::Status CopyQuoted() {
    const char quote = last_sign_ = rest_.front();
    const size_t start = out_.size();
    Copy(1);
    while (!rest_.empty() && (rest_.front() != quote || rest_.starts_with("''"))) {
      if (const std::optional<uint32_t> code = quote == '"' ? EscapedPair(rest_) : std::nullopt) {
        AppendUtf8(*code, out_);
        rest_.remove_prefix(kEscapedPairBytes);
      } else {
        Copy(rest_.front() == (quote == '"' ? '\\' : '\'') ? 2 : 1);
      }
    }
    if (rest_.empty()) {  // yaml-cpp would take the rest of the file as the text.
      out_.resize(start);
      return SyntaxError(file_, Line(), "a quote that is never closed", "close it");
    }
    Copy(1);
    return absl::OkStatus();
  }

  std::string_view rest_;
  const std::string& file_;
  const std::string_view kind_;
  std::string out_;
  char last_sign_ = '\n';  // The last character that was not a blank.
  bool in_word_ = false;   // Unquoted text has begun, and a quote is a letter of it.
  int depth_ = 0;
};

}  // namespace

absl::StatusOr<std::string> ReadYamlFile(const std::filesystem::path& path) {
  const auto failure = [] { return absl::InvalidArgumentError(std::generic_category().message(errno)); };
  const UniqueFd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!fd.valid()) return failure();
  // A pipe or a device has no size to ask for, and may have no end.
  std::string text;
  while (text.size() <= kMaxGraphTextBytes) {
    char block[16 * kKiB];
    const ssize_t count = ::read(fd.get(), block, sizeof block);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return failure();
    if (count > 0) text.append(block, count);
  }
  return text;
}

absl::StatusOr<std::string> PrepareYamlText(std::string_view bytes, const std::string& file,
                                            std::string_view kind) {
  if (bytes.size() > kMaxGraphTextBytes) return PastLimit(Limit::kTextBytes, file, 0, kind);
  std::string text = absl::StrReplaceAll(ToUtf8(bytes), {{"\r\n", "\n"}, {"\r", "\n"}});
  if (text.starts_with(kUtf8Mark)) text.erase(0, kUtf8Mark.size());
  const auto is_binary = [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; };
  if (const auto found = std::ranges::find_if(text, is_binary); found != text.end()) {
    return SyntaxError(file, 1 + static_cast<int>(std::count(text.begin(), found, '\n')), "binary data",
                       "check that this is the right file, and not a picture");
  }
  return Prescanner(text, file, kind).Run();
}

absl::Status SyntaxError(const std::string& file, int line, std::string got, std::string fix) {
  FaultList faults;
  faults.Add({.subject = "file", .line = line}, "SYNTAX_ERROR", "YAML or JSON", std::move(got),
             std::move(fix));
  return faults.ToStatus(file);
}

}  // namespace tilewire::graph
