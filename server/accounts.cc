#include "server/accounts.h"

#include "core/base/crypto.h"
#include "core/base/status_macros.h"

namespace tilewire::server {

absl::StatusOr<Accounts> Accounts::Create(const CoordinatorOptions& options) {
  TokenTable table{.limits = {{"", options.client_limits}}};
  if (options.credentials.secure()) {
    TW_ASSIGN_OR_RETURN(table, ParseTokenTable(options.credentials.tokens, options.client_limits));
  }
  Accounts accounts;
  for (const auto& [token, holder] : table.holders) accounts.holders_[Sha256Hex(token)] = holder;
  for (const auto& [name, limits] : table.limits)
    accounts.accounts_[name] = std::make_unique<Account>(name, limits);
  return accounts;
}

absl::Status Accounts::CheckKnown(const std::string& token) const { return HolderOf(token).status(); }

absl::StatusOr<Caller> Accounts::AdmitClient(const std::string& token) const {
  if (holders_.empty()) return Caller{*accounts_.at("")};
  TW_ASSIGN_OR_RETURN(const TokenTable::Holder holder, HolderOf(token));
  if (holder.role != Role::kClient)
    return absl::PermissionDeniedError("that is a worker's token, and this call needs a client's");
  return Caller{*accounts_.at(holder.name), token};
}

absl::Status Accounts::AdmitWorker(const std::string& token, bool has_worker_certificate) const {
  if (holders_.empty()) return absl::OkStatus();
  TW_ASSIGN_OR_RETURN(const TokenTable::Holder holder, HolderOf(token));
  if (holder.role != Role::kWorker)
    return absl::PermissionDeniedError("that is a client's token, and joining needs a worker's");
  if (has_worker_certificate) return absl::OkStatus();
  return absl::UnauthenticatedError("joining needs a worker's certificate as well as its token");
}

Account* Accounts::Find(const std::string& name, const std::string& token_sha256) const {
  const auto holder = holders_.find(token_sha256);
  if (!holders_.empty() && (holder == holders_.end() || holder->second.name != name)) return nullptr;
  const auto found = accounts_.find(name);
  return found == accounts_.end() ? nullptr : found->second.get();
}

absl::StatusOr<TokenTable::Holder> Accounts::HolderOf(const std::string& token) const {
  if (token.empty()) {
    return absl::UnauthenticatedError(
        "the coordinator wants a token; give --credentials or TILEWIRE_TOKEN, or send the metadata "
        "'authorization: Bearer TOKEN'");
  }
  const auto found = holders_.find(Sha256Hex(token));
  if (found == holders_.end()) return absl::UnauthenticatedError("the coordinator does not know that token");
  return found->second;
}

}  // namespace tilewire::server
