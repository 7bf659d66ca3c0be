#include "worker/tickets.h"

#include "core/base/crypto.h"

namespace tilewire::worker {

absl::Status Tickets::Check(const v1::Hello& hello, absl::Time now) const {
  const bool from_client = hello.from_worker().empty();
  if (!SameSecret(hello.ticket(), from_client ? client : peer)) {
    return absl::PermissionDeniedError("wrong ticket; use the one in the stream's placement");
  }
  if (from_client && !SameSecret(hello.token_proof(), token_proof)) {
    return absl::UnauthenticatedError("token_proof is not that of the client that opened the stream");
  }
  return now < expiry ? absl::OkStatus() : TicketExpired();
}

absl::Status TicketExpired() { return absl::NotFoundError("the ticket expired before it was used"); }

}  // namespace tilewire::worker
