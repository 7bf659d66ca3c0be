#pragma once

#include <memory>

#include "absl/status/status.h"
#include "server/coordinator.h"
#include "server/inheritance.h"
#include "server/registry.h"

namespace tilewire::server {

// Serves one `Cluster.Join` call: admits the worker, listens to it, and gives it up when it falls silent.
absl::Status ServeJoin(const std::shared_ptr<JoinCall>& call, Registry& registry, Inheritance& inheritance,
                       const CoordinatorOptions& options);

}  // namespace tilewire::server
