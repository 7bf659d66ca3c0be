#include "core/base/crypto.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <unistd.h>

#include "absl/strings/escaping.h"
#include "core/base/status_macros.h"

namespace tilewire {

std::string Sha256Hex(std::string_view bytes) {
  char digest[SHA256_DIGEST_LENGTH];
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
         reinterpret_cast<unsigned char*>(digest));
  return absl::BytesToHexString({digest, sizeof digest});
}

std::string HmacSha256Hex(std::string_view key, std::string_view bytes) {
  char digest[SHA256_DIGEST_LENGTH];
  TW_CHECK(HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
                reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
                reinterpret_cast<unsigned char*>(digest), nullptr) != nullptr);
  return absl::BytesToHexString({digest, sizeof digest});
}

std::string RandomToken() {
  char bits[16];
  TW_CHECK(getentropy(bits, sizeof bits) == 0);
  return absl::BytesToHexString({bits, sizeof bits});
}

bool SameSecret(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

}  // namespace tilewire
