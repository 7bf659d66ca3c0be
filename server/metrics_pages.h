#pragma once

#include <memory>

#include "core/metrics/http_server.h"
#include "server/activity.h"
#include "server/coordinator.h"
#include "server/planning.h"

namespace tilewire::server {

// Serves `/metrics`, and `/targets`, which lists the workers for Prometheus's HTTP service discovery. Null if
// the options ask for none. `activity` and `planning` must outlast the server.
absl::StatusOr<std::unique_ptr<metrics::HttpServer>> ServeMetrics(const CoordinatorOptions& options,
                                                                  const Activity& activity,
                                                                  Planning& planning);

}  // namespace tilewire::server
