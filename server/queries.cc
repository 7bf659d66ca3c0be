#include "server/queries.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "graph/verifier.h"
#include "graph/wire/graph_proto.h"
#include "graph/wire/op_proto.h"
#include "server/plan_proto.h"
#include "server/plugins.h"
#include "server/stream_spec.h"

namespace tilewire::server {
namespace {

absl::StatusOr<std::string> IdOf(const v1::Graph& graph) {
  TW_ASSIGN_OR_RETURN(const graph::Graph plain, graph::FromProto(graph));
  return graph::GraphId(plain);
}

// The planner's figures for a GPU are estimates. Only the worker's compiler knows the registers and spills.
void AddTrial(const Staffed& staffed, v1::Task& task) {
  const auto worker = std::ranges::find(staffed.members, task.worker(), &Member::name);
  absl::StatusOr<v1::DeviceUse> trial =
      (*worker)->WaitForTrial(graph::ToProto(graph::ToGraph(staffed.plan.parts[task.part()].graph)));
  v1::DeviceUse& use = *task.mutable_device();
  if (!trial.ok())
    return use.add_remarks(absl::StrCat("the trial compilation failed: ", trial.status().message()));
  use.mutable_figures()->Swap(trial->mutable_figures());
  use.mutable_remarks()->Swap(trial->mutable_remarks());
}

}  // namespace

absl::StatusOr<v1::VerifyGraphResponse> Verify(const v1::VerifyGraphRequest& request,
                                               const Registry& registry) {
  TW_ASSIGN_OR_RETURN(const Plugins plugins, PluginOpsOf(registry));
  TW_ASSIGN_OR_RETURN(const graph::VerifiedGraph graph,
                      VerifyProto(request.graph(), plugins, request.input_sizes()));
  v1::VerifyGraphResponse response;
  TW_ASSIGN_OR_RETURN(*response.mutable_graph_id(), IdOf(request.graph()));
  std::vector<bool> listed(graph.values.size());
  const auto list = [&](int value, google::protobuf::RepeatedPtrField<v1::ValueInfo>* values) {
    if (!listed[value]) *values->Add() = graph::ToProto(graph.values[value]);
    listed[value] = true;
  };
  for (int input : graph.inputs) list(input, response.mutable_inputs());
  for (int output : graph.outputs) list(output, response.mutable_outputs());
  for (int value = 0; value < graph.values.size(); ++value) list(value, response.mutable_intermediates());
  return response;
}

absl::StatusOr<v1::StoreGraphResponse> Store(const v1::StoreGraphRequest& request, GraphStore& store,
                                             const Registry& registry, const Account& client) {
  TW_ASSIGN_OR_RETURN(const Plugins plugins, PluginOpsOf(registry));
  TW_RETURN_IF_ERROR(VerifyProto(request.graph(), plugins).status());
  TW_ASSIGN_OR_RETURN(const std::string id, IdOf(request.graph()));
  v1::StoreGraphResponse response;
  TW_ASSIGN_OR_RETURN(*response.mutable_stored(), store.Put(id, request.graph(), request.alias(), &client));
  return response;
}

absl::StatusOr<v1::ExplainGraphResponse> Explain(const v1::ExplainGraphRequest& request, Planning& planning,
                                                 const GraphStore& store, const Registry& registry) {
  TW_ASSIGN_OR_RETURN(const Plugins plugins, PluginOpsOf(registry));
  TW_ASSIGN_OR_RETURN(const CheckedSpec spec,
                      CheckSpec(request.spec(), request.client_host(), store, plugins));
  TW_ASSIGN_OR_RETURN(const Staffed staffed, planning.Explain(spec));
  v1::ExplainGraphResponse response;
  *response.mutable_plan() = ToProto(staffed, spec.graph);
  for (v1::Replica& replica : *response.mutable_plan()->mutable_replicas()) {
    for (v1::Task& task : *replica.mutable_tasks()) {
      if (task.device().target() == "cuda") AddTrial(staffed, task);
    }
  }
  return response;
}

v1::ListOpsResponse DescribeOps(const Registry& registry) {
  v1::ListOpsResponse response;
  for (const ops::OpDef& op : ops::AllOps()) *response.add_ops() = graph::ToProto(op);
  response.mutable_ops()->MergeFrom(ListPluginOps(registry));
  return response;
}

v1::ListWorkersResponse DescribeWorkers(Planning& planning) {
  v1::ListWorkersResponse response;
  for (v1::WorkerInfo& worker : planning.DescribeWorkers()) *response.add_workers() = std::move(worker);
  return response;
}

}  // namespace tilewire::server
