#include "server/roster.h"

#include <algorithm>
#include <utility>

#include "core/base/crypto.h"
#include "core/base/names.h"

namespace tilewire::server {
namespace {

constexpr size_t kTicketsRemembered = 8;

}  // namespace

bool Roster::Has(const std::string& id) const {
  const absl::MutexLock lock(&mu_);
  return owners_.contains(id);
}

absl::StatusOr<std::shared_ptr<CallHandle>> Roster::Holder(const std::string& id, const std::string& client,
                                                           const std::string& ticket) const {
  const absl::MutexLock lock(&mu_);
  const auto found = owners_.find(id);
  if (found == owners_.end()) return nullptr;
  const Owner& owner = found->second;
  if (owner.client == client && std::ranges::count(owner.ticket_hashes, Sha256Hex(ticket)) > 0)
    return owner.call;
  return absl::PermissionDeniedError("stream " + Quoted(id) +
                                     " is another client's, or that is not its ticket");
}

Roster::Entry::Entry(Roster& roster, std::string id, std::string client, std::shared_ptr<CallHandle> call)
    : roster_(roster), id_(std::move(id)) {
  const absl::MutexLock lock(&roster_.mu_);
  TW_CHECK(roster_.owners_.insert({id_, {std::move(client), std::move(call)}}).second);
}

Roster::Entry::~Entry() {
  const absl::MutexLock lock(&roster_.mu_);
  roster_.owners_.erase(id_);
}

void Roster::Entry::AddTicket(std::string sha256) {
  const absl::MutexLock lock(&roster_.mu_);
  std::deque<std::string>& hashes = roster_.owners_.at(id_).ticket_hashes;
  hashes.push_back(std::move(sha256));
  if (hashes.size() > kTicketsRemembered) hashes.pop_front();
}

}  // namespace tilewire::server
