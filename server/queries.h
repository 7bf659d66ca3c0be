// The calls that answer from what the coordinator knows. Only plugins' validators are left to workers.
#pragma once

#include "absl/status/statusor.h"
#include "server/graph_store.h"
#include "server/planning.h"
#include "tilewire/v1/vision_graph.pb.h"

namespace tilewire::server {

absl::StatusOr<v1::VerifyGraphResponse> Verify(const v1::VerifyGraphRequest& request,
                                               const Registry& registry);
absl::StatusOr<v1::StoreGraphResponse> Store(const v1::StoreGraphRequest& request, GraphStore& store,
                                             const Registry& registry, const Account& client);
absl::StatusOr<v1::ExplainGraphResponse> Explain(const v1::ExplainGraphRequest& request, Planning& planning,
                                                 const GraphStore& store, const Registry& registry);
v1::ListOpsResponse DescribeOps(const Registry& registry);
v1::ListWorkersResponse DescribeWorkers(Planning& planning);

}  // namespace tilewire::server
