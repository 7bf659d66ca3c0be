// The coordinator's `tokens` file: "client NAME TOKEN [LIMIT=VALUE]..." or "worker NAME TOKEN" on each line.
#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "server/coordinator.h"

namespace tilewire::server {

enum class Role { kClient, kWorker };

struct TokenTable {
  struct Holder {
    Role role = Role::kClient;
    std::string name;
  };

  std::map<std::string, Holder> holders;       // By token. One name may have several, while they are rotated.
  std::map<std::string, ClientLimits> limits;  // By client.
};

// An error gives the line's number but none of its text, since any word of a bad line may be a token.
absl::StatusOr<TokenTable> ParseTokenTable(const std::string& text, const ClientLimits& defaults);

absl::Status CheckHolderName(const std::string& name);

}  // namespace tilewire::server
