// The first message of an `OpenStream` call, turned into the stream that the call serves.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "server/inheritance.h"
#include "server/tenancy.h"

namespace tilewire::server {

// The parts of the coordinator that streams use.
struct StreamServices {
  const CoordinatorOptions& options;
  Registry& registry;
  const GraphStore& store;
  Planning& planning;
  Roster& roster;
  Inheritance& inheritance;
};

// The tenancy has a deployment only if the stream is resumed where it already runs.
absl::StatusOr<std::unique_ptr<Tenancy>> AdmitStream(const v1::OpenStreamRequest::Open& open,
                                                     const Caller& caller,
                                                     const std::shared_ptr<CallHandle>& call,
                                                     const StreamServices& services);

}  // namespace tilewire::server
