#include "core/base/utf8.h"

#include <algorithm>
#include <bit>

namespace tilewire {

void AppendUtf8(uint32_t code, std::string& out) {
  const int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr uint8_t kLeads[] = {0x00, 0xc0, 0xe0, 0xf0};
  out += static_cast<char>(kLeads[trailing] | code >> 6 * trailing);
  for (int i = trailing - 1; i >= 0; --i) out += static_cast<char>(0x80 | (code >> 6 * i & 0x3f));
}

uint32_t TakeCharacter(std::string_view& text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  const int ones = std::countl_one(lead);
  const std::string_view character = text.substr(0, std::max(ones, 1));
  uint32_t code = lead & (0xffU >> ones);
  for (const char next : character.substr(1)) code = code << 6 | (next & 0x3f);
  text.remove_prefix(character.size());
  return code;
}

std::optional<uint32_t> JoinSurrogates(uint32_t high, uint32_t low) {
  if (high >> 10 != 0xd800 >> 10 || low >> 10 != 0xdc00 >> 10) return std::nullopt;
  return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
}

std::string FromWideText(std::string_view bytes, size_t unit_bytes, bool big_endian) {
  const auto unit = [&](size_t at) {
    uint32_t code = 0;
    for (size_t i = 0; i < unit_bytes && at + unit_bytes <= bytes.size(); ++i) {
      code = code << 8 | static_cast<uint8_t>(bytes[at + (big_endian ? i : unit_bytes - 1 - i)]);
    }
    return code;
  };
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += unit_bytes) {
    const std::optional<uint32_t> pair = JoinSurrogates(unit(at), unit(at + unit_bytes));
    AppendUtf8(pair.value_or(unit(at)), text);
    if (pair) at += unit_bytes;
  }
  return text;
}

}  // namespace tilewire
