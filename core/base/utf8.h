// Between UTF-8 and characters.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tilewire {

void AppendUtf8(uint32_t code, std::string& out);

// Removes the first character of `text`, which is valid and not empty.
uint32_t TakeCharacter(std::string_view& text);

// Nothing if the two are not a pair.
std::optional<uint32_t> JoinSurrogates(uint32_t high, uint32_t low);

// From UTF-16 or UTF-32, whose units have 2 or 4 bytes.
std::string FromWideText(std::string_view bytes, size_t unit_bytes, bool big_endian);

}  // namespace tilewire
