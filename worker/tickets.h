#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "tilewire/v1/link.pb.h"

namespace tilewire::worker {

// What opens the links of one epoch of a stream.
struct Tickets {
  std::string client;
  std::string token_proof;  // The client's. Empty in a cluster without tokens.
  std::string peer;
  absl::Time expiry;

  absl::Status Check(const v1::Hello& hello, absl::Time now) const;
};

absl::Status TicketExpired();

}  // namespace tilewire::worker
