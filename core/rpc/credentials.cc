#include "core/rpc/credentials.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "core/base/crypto.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/base/unique_fd.h"

namespace tilewire::rpc {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr size_t kMaxFileBytes = 4 * kMiB;
constexpr size_t kMinTokenBytes = 16;
constexpr size_t kMaxTokenBytes = 512;

std::string_view Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// Empty if there is no such file.
absl::StatusOr<std::string> ReadIfPresent(const std::filesystem::path& file) {
  const auto unusable = [&](std::string_view why) {
    return absl::InvalidArgumentError(absl::StrFormat("cannot use %s: %s", Printable(file.string()), why));
  };
  const UniqueFd fd(::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!fd.valid() && errno == ENOENT) return "";
  if (!fd.valid()) return unusable(std::strerror(errno));
  std::string text;
  char block[4096];
  while (const ssize_t count = ::read(fd.get(), block, sizeof block)) {
    if (count < 0) return unusable(std::strerror(errno));
    text.append(block, count);
    if (text.size() > kMaxFileBytes) return unusable("it is past the limit of 4 MiB");
  }
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  if (absl::StripAsciiWhitespace(text).empty()) return unusable("it is empty");
  return text;
}

absl::StatusOr<Credentials> ReadFolder(const std::filesystem::path& folder) {
  Credentials read;
  TW_ASSIGN_OR_RETURN(read.ca, ReadIfPresent(folder / "ca.crt"));
  TW_ASSIGN_OR_RETURN(read.certificate, ReadIfPresent(folder / "tls.crt"));
  TW_ASSIGN_OR_RETURN(read.key, ReadIfPresent(folder / "tls.key"));
  TW_ASSIGN_OR_RETURN(read.token, ReadIfPresent(folder / "token"));
  TW_ASSIGN_OR_RETURN(read.tokens, ReadIfPresent(folder / "tokens"));
  if (read.secure()) return read;
  return absl::InvalidArgumentError(
      absl::StrFormat("there are no credentials in %s; give one role's folder, such as DIR/client or "
                      "DIR/worker of 'tilewire credentials DIR'",
                      Printable(folder.string())));
}

}  // namespace

absl::StatusOr<Credentials> LoadCredentials(const std::string& folder) {
  Credentials credentials;
  if (const std::string_view path = folder.empty() ? Variable(kCredentialsVariable) : folder; !path.empty()) {
    TW_ASSIGN_OR_RETURN(credentials, ReadFolder(path));
  }
  if (const std::string_view token = Variable(kTokenVariable); !token.empty()) credentials.token = token;
  if (const std::string_view tokens = Variable(kTokensVariable); !tokens.empty()) credentials.tokens = tokens;
  if (credentials.token.empty()) return credentials;
  absl::StripAsciiWhitespace(&credentials.token);
  TW_RETURN_IF_ERROR(CheckToken(credentials.token));
  return credentials;
}

absl::Status CheckToken(std::string_view token) {
  const auto fits = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("-._~+/=").find(c) != std::string_view::npos;
  };
  if (token.size() >= kMinTokenBytes && token.size() <= kMaxTokenBytes && std::ranges::all_of(token, fits)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrFormat("a token must have %d to %d letters, digits and -._~+/= and nothing else; 'openssl "
                      "rand -hex 16' makes one",
                      kMinTokenBytes, kMaxTokenBytes));
}

std::string TokenProof(std::string_view token, std::string_view ticket) {
  return token.empty() ? "" : HmacSha256Hex(token, ticket);
}

}  // namespace tilewire::rpc
