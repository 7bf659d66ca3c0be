#include "core/media/camera.h"

#include <algorithm>
#include <chrono>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "core/base/passwords.h"
#include "core/base/status_macros.h"
#include "core/media/file.h"

namespace tilewire::media {
namespace {

constexpr std::string_view kSchemes[] = {"rtsp://", "rtsps://", "rtspu://"};
constexpr std::string_view kDevices[] = {"/dev/video", "/dev/v4l/"};

// Empty if it is not a camera's.
std::string_view SchemeOf(std::string_view text) {
  const std::string lower = absl::AsciiStrToLower(std::string(text));
  const auto* scheme = std::ranges::find_if(kSchemes, [&](auto known) { return lower.starts_with(known); });
  return scheme == std::end(kSchemes) ? "" : *scheme;
}

// A '%' that starts no escape stands for itself.
std::string Unescaped(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '%' && i + 2 < text.size() && absl::ascii_isxdigit(text[i + 1]) &&
        absl::ascii_isxdigit(text[i + 2])) {
      plain += absl::HexStringToBytes(std::string(text.substr(i + 1, 2)));
      i += 2;
    } else {
      plain += text[i];
    }
  }
  return plain;
}

CameraLogin Split(std::string_view login) {
  const size_t colon = login.find(':');
  return {std::string(login.substr(0, colon)),
          colon == login.npos ? "" : std::string(login.substr(colon + 1))};
}

}  // namespace

bool IsCameraAddress(std::string_view text) {
  return !SchemeOf(text).empty() ||
         std::ranges::any_of(kDevices, [&](auto start) { return text.starts_with(start); });
}

absl::StatusOr<CameraLogin> CameraLogin::Read(const std::string& path) {
  TW_ASSIGN_OR_RETURN(std::string text, ReadFile(path, 4 * kKiB));
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  absl::StripAsciiWhitespace(&text);
  if (text.find(':') == text.npos || std::ranges::any_of(text, absl::ascii_iscntrl))
    return absl::InvalidArgumentError(QuotedPath(path) + " must hold one line of UTF-8, USER:PASSWORD");
  return Split(text);
}

absl::StatusOr<CameraAddress> CameraAddress::Parse(std::string_view text) {
  const std::string_view scheme = SchemeOf(text);
  if (scheme.empty()) return CameraAddress{std::string(text), Printable(text)};
  std::string_view rest = text.substr(scheme.size());
  CameraAddress address;
  if (const size_t at = rest.rfind('@'); at != rest.npos) {
    // Either reading could send a password to the wrong host.
    if (rest.find('/') < at) {
      return absl::InvalidArgumentError(
          "a camera's URL has a '/' before its last '@'; write '/' in a password as %2F, and '@' in a path "
          "as %40");
    }
    const CameraLogin login = Split(rest.substr(0, at));
    address.login = {Unescaped(login.user), Unescaped(login.password)};
    rest.remove_prefix(at + 1);
  }
  if (rest.empty() || rest.starts_with('/') || rest.starts_with(':'))
    return absl::InvalidArgumentError("a camera's URL has no host; write rtsp://HOST[:PORT]/PATH");
  address.location = std::string(scheme).append(rest);
  address.shown = Printable(HidePasswords(address.location));
  return address;
}

double MonotonicSeconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace tilewire::media
