#pragma once

#include "absl/status/status.h"

namespace tilewire::sim {

// Whether a stream did not open because the cluster has no place for it. Simulations and live replays count
// alike.
inline bool IsRefusal(const absl::Status& status) {
  return absl::IsResourceExhausted(status) || absl::IsFailedPrecondition(status);
}

}  // namespace tilewire::sim
