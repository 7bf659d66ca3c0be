// Makes P-256 keys and X.509 certificates, all as PEM text.
#pragma once

#include <set>
#include <string>

#include "absl/status/statusor.h"

namespace tilewire::cli {

struct Authority {
  std::string certificate;
  std::string key;
};

std::string MakeKey();
Authority MakeAuthority();

// A certificate for `key` that serves at both ends of a connection. `names` are hosts or IP addresses.
absl::StatusOr<std::string> Issue(const Authority& authority, const std::string& key,
                                  const std::string& subject, const std::set<std::string>& names);

// Those that it was issued for, addresses in their usual form. Empty if it cannot be read.
std::set<std::string> NamesIn(const std::string& certificate);

// Whether it has under 90 days left.
bool ExpiresSoon(const std::string& certificate);

// As `NamesIn` would give it. INVALID_ARGUMENT if it is neither a host's name nor an IP address.
absl::StatusOr<std::string> CanonicalHost(const std::string& host);

}  // namespace tilewire::cli
