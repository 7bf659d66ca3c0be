#pragma once

#include <string>
#include <string_view>

namespace tilewire {

// The SHA-256 of `bytes` in lower-case hexadecimal.
std::string Sha256Hex(std::string_view bytes);

// Likewise their HMAC-SHA256.
std::string HmacSha256Hex(std::string_view key, std::string_view bytes);

// 128 unguessable bits in lower-case hexadecimal.
std::string RandomToken();

// Compares in a time that does not tell where the two differ.
bool SameSecret(std::string_view a, std::string_view b);

}  // namespace tilewire
