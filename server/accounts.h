#pragma once

#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/account.h"
#include "server/token_table.h"

namespace tilewire::server {

// A client that has shown its token.
struct Caller {
  Account& account;
  std::string token;  // Empty if the coordinator has none.
};

// Who may call, and as what. Constant, and so thread-safe.
class Accounts {
 public:
  // Without credentials anyone may do anything, and all clients share one account.
  static absl::StatusOr<Accounts> Create(const CoordinatorOptions& options);

  // UNAUTHENTICATED for a token that is missing or unknown.
  absl::Status CheckKnown(const std::string& token) const;

  // Those too, and PERMISSION_DENIED for a token of the other role.
  absl::StatusOr<Caller> AdmitClient(const std::string& token) const;
  absl::Status AdmitWorker(const std::string& token, bool has_worker_certificate) const;

  // Null unless that client still has the token with this hash.
  Account* Find(const std::string& name, const std::string& token_sha256) const;

 private:
  absl::StatusOr<TokenTable::Holder> HolderOf(const std::string& token) const;

  // By the token's hash, so that the time of a look-up says nothing about any token.
  std::map<std::string, TokenTable::Holder> holders_;
  std::map<std::string, std::unique_ptr<Account>> accounts_;
};

}  // namespace tilewire::server
