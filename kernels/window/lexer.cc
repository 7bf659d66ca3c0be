#include "kernels/window/lexer.h"

#include <algorithm>
#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/names.h"
#include "kernels/window/error.h"
#include "kernels/window/limits.h"

namespace tilewire::window {
namespace {

constexpr std::string_view kReserved[] = {"for",  "window", "in",    "return",  "if",
                                          "else", "true",   "false", "saturate"};
constexpr std::string_view kPairs[] = {"<<", ">>", "<=", ">=", "==", "!=", "&&", "||"};
constexpr std::string_view kSingles = "+-*/%&|^~!<>=?:;,()[]{}@";
constexpr std::string_view kNoBreakSpace = "\xc2\xa0";  // It comes with code copied from web pages.

bool InWord(char c) { return absl::ascii_isalnum(c) || c == '_' || c == '.'; }

// The length of the space or the comment at the start, if there is one.
size_t BlankLength(std::string_view rest, int at) {
  if (rest.starts_with("//")) return std::min(rest.find_first_of("\r\n"), rest.size());
  if (rest.starts_with(kNoBreakSpace)) return kNoBreakSpace.size();
  if (!rest.starts_with("/*")) return absl::ascii_isspace(rest[0]);
  const size_t end = rest.find("*/", 2);
  if (end == rest.npos) Fail("'*/' to end this comment", "the end of the source", "close it", at);
  return end + 2;
}

Token ReadNumber(std::string_view rest, int at) {
  const int base = rest.starts_with("0x") ? 16 : rest.starts_with("0b") ? 2 : 10;
  size_t length = 1;
  const auto signs_exponent = [&] {
    return base == 10 && absl::ascii_tolower(rest[length - 1]) == 'e' &&
           (rest[length] == '+' || rest[length] == '-');
  };
  while (length < rest.size() && (InWord(rest[length]) || signs_exponent())) ++length;
  Token token{.text = rest.substr(0, length), .at = at};
  token.kind = base == 10 && token.text.find_first_of(".eE") != rest.npos ? Token::kReal : Token::kInteger;
  const char* end = rest.data() + length;
  const std::from_chars_result result =
      token.kind == Token::kReal
          ? std::from_chars(rest.data(), end, token.real)
          : std::from_chars(rest.data() + (base == 10 ? 0 : 2), end, token.integer, base);
  if (result.ptr != end || result.ec == std::errc::invalid_argument) {
    Fail("a number such as 12, 0xff, 0b101 or 1.5e-3", Quoted(token.text), "numbers take no suffix", at);
  }
  if (result.ec != std::errc() || token.integer >> kMaxBits != 0) {
    Fail(absl::StrCat("an integer below 2^", kMaxBits, " or a number that a float holds"), Quoted(token.text),
         "use one in range", at);
  }
  return token;
}

Token ReadWord(std::string_view rest, int at) {
  Token token{Token::kName, rest.substr(0, std::ranges::find_if_not(rest, InWord) - rest.begin()), at};
  if (const std::optional<Type> type = ParseType(token.text)) {
    if (type->family == Type::kFixed &&
        (type->bits < 1 || type->bits > kMaxBits || type->fraction > type->bits)) {
      Fail(absl::StrCat("a width from 1 to ", kMaxBits, " bits, its fraction included"), Quoted(token.text),
           "fix16.4 has 16 bits, 4 of them after the point", at);
    }
    token.kind = Token::kType;
    token.type = *type;
  } else if (token.text.find('.') != rest.npos) {
    Fail("a name, or a type such as fix16.4", Quoted(token.text), "a name has no '.'", at);
  } else if (std::ranges::count(kReserved, token.text) > 0) {
    token.kind = Token::kSymbol;
  }
  return token;
}

Token ReadToken(std::string_view rest, int at) {
  if (absl::ascii_isdigit(rest[0])) return ReadNumber(rest, at);
  if (absl::ascii_isalpha(rest[0]) || rest[0] == '_') return ReadWord(rest, at);
  if (std::ranges::count(kPairs, rest.substr(0, 2)) > 0) return {Token::kSymbol, rest.substr(0, 2), at};
  if (kSingles.find(rest[0]) == kSingles.npos) {
    const auto continues = [](char c) { return (c & 0xc0) == 0x80; };
    const std::string_view character(rest.begin(), std::find_if_not(rest.begin() + 1, rest.end(), continues));
    Fail("a name, a number or an operator", Quoted(character), "remove it; comments start with //", at);
  }
  return {Token::kSymbol, rest.substr(0, 1), at};
}

}  // namespace

std::vector<Token> Tokenize(std::string_view source) {
  if (source.size() > kMaxSourceBytes) {
    FailPastLimit(kMaxSourceBytes, "bytes of source", "split it over several nodes", kMaxSourceBytes);
  }
  std::vector<Token> tokens;
  int end = 0;
  for (size_t at = 0; at < source.size();) {
    if (const size_t blank = BlankLength(source.substr(at), static_cast<int>(at))) {
      at += blank;
    } else {
      at += tokens.emplace_back(ReadToken(source.substr(at), static_cast<int>(at))).text.size();
      end = static_cast<int>(at);
    }
  }
  tokens.push_back({.at = end});
  return tokens;
}

}  // namespace tilewire::window
