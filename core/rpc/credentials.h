// What a process needs in order to take part in a secured cluster. docs/security.md describes the files.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace tilewire::rpc {

inline constexpr char kCredentialsVariable[] = "TILEWIRE_CREDENTIALS";
inline constexpr char kTokenVariable[] = "TILEWIRE_TOKEN";
inline constexpr char kTokensVariable[] = "TILEWIRE_TOKENS";

// Workers come and go at any address, so their certificates carry this name in place of a host's.
inline constexpr char kWorkerCertificateName[] = "tilewire-worker";

// The contents of the files, not their paths. All empty for a cluster without TLS and tokens.
struct Credentials {
  std::string ca;           // PEM. Empty for the system's roots.
  std::string certificate;  // PEM, and only for daemons, like the next.
  std::string key;
  std::string token;   // A client's or a worker's.
  std::string tokens;  // The coordinator's table of them.

  bool secure() const { return !ca.empty() || !certificate.empty() || !token.empty() || !tokens.empty(); }
};

// Reads `folder`, or if that is empty the one in TILEWIRE_CREDENTIALS, if any. TILEWIRE_TOKEN and
// TILEWIRE_TOKENS replace their files. No error quotes a secret.
absl::StatusOr<Credentials> LoadCredentials(const std::string& folder = "");

// INVALID_ARGUMENT unless it can travel as a bearer token and is too long to guess.
absl::Status CheckToken(std::string_view token);

// `Hello.token_proof`. Empty without a token.
std::string TokenProof(std::string_view token, std::string_view ticket);

}  // namespace tilewire::rpc
