#include "core/base/passwords.h"

#include <algorithm>

#include "absl/strings/ascii.h"

namespace tilewire {
namespace {

constexpr std::string_view kSchemeEnd = "://";
constexpr std::string_view kSecretWords[] = {"pass", "pwd", "token", "secret", "key", "auth"};

bool NamesSecret(std::string_view before_equals) {
  const std::string name =
      absl::AsciiStrToLower(std::string(before_equals.substr(before_equals.find_last_of("/?&;") + 1)));
  return std::ranges::any_of(kSecretWords,
                             [&](std::string_view word) { return name.find(word) != name.npos; });
}

// `url` follows its scheme, and may run on into other text. People write any character in a password, so all
// before the last '@' goes.
std::string Strip(std::string_view url) {
  url.remove_prefix(url.rfind('@') + 1);
  std::string shown;
  for (size_t equals = url.find('='); equals < url.find(' '); equals = url.find('=')) {
    const bool secret = NamesSecret(url.substr(0, equals));
    shown.append(url.substr(0, equals + 1)).append(secret ? "***" : "");
    url.remove_prefix(secret ? std::min(url.find_first_of("& ", equals), url.size()) : equals + 1);
  }
  return shown.append(url);
}

}  // namespace

std::string HidePasswords(std::string_view text) {
  std::string shown;
  for (size_t scheme = text.find(kSchemeEnd); scheme != text.npos; scheme = text.find(kSchemeEnd)) {
    shown += text.substr(0, scheme + kSchemeEnd.size());
    text.remove_prefix(scheme + kSchemeEnd.size());
    const size_t end = std::min({text.find(kSchemeEnd), text.find('\n'), text.size()});
    shown += Strip(text.substr(0, end));
    text.remove_prefix(end);
  }
  return shown.append(text);
}

}  // namespace tilewire
