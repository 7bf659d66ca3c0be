#include "server/plugins.h"

#include <algorithm>
#include <map>

#include "core/base/names.h"
#include "graph/wire/plugin_proto.h"
#include "kernels/ops/class_names.h"
#include "kernels/ops/infer.h"

namespace tilewire::server {
namespace {

// The workers that have a model folder. Those that list the file come first, since their objections say most.
// A list may be a heartbeat old, so the others count too.
Members WorkersToAsk(const v1::ValidateNodeRequest& request, const Registry& registry) {
  std::string name;
  for (const auto& [param, value] : request.params().fields()) {
    if (param == ops::kModelParam || param == ops::kLabelsParam) name = value.string_value();
  }
  const auto lacks_file = [&](const std::shared_ptr<Member>& member) {
    return std::ranges::none_of(member->models(), [&](const std::string& file) {
      return file == name || file.starts_with(name + ".");
    });
  };
  Members members = registry.All();
  std::erase_if(members, [](const auto& member) { return member->ForPlanner().runtimes.empty(); });
  std::ranges::partition(members, std::not_fn(lacks_file));
  return members;
}

absl::StatusOr<v1::ValidateNodeResponse> AskModelFolders(const ops::OpDef& question,
                                                         const v1::ValidateNodeRequest& request,
                                                         const Registry& registry) {
  std::optional<v1::ValidateNodeResponse> refusal;
  absl::Status failure;
  for (const auto& member : WorkersToAsk(request, registry)) {
    absl::StatusOr<v1::ValidateNodeResponse> response = member->WaitForVerdict(request);
    if (response.ok() && response->objections().empty()) return response;
    if (response.ok() && !refusal) refusal = *response;
    if (!response.ok()) failure.Update(WithContext(response.status(), "worker " + Quoted(member->name())));
  }
  if (refusal) return *std::move(refusal);
  TW_RETURN_IF_ERROR(failure);
  const ops::OpFault fault = ops::NoModelFolder(question);
  v1::ValidateNodeResponse response;
  v1::ValidateNodeResponse::Objection& objection = *response.add_objections();
  objection.set_port(fault.port);
  objection.set_expected(fault.expected);
  objection.set_got(fault.got);
  objection.set_fix(fault.fix);
  return response;
}

}  // namespace

google::protobuf::RepeatedPtrField<v1::OpInfo> ListPluginOps(const Registry& registry) {
  const Members members = registry.All();
  std::map<std::string, const v1::OpInfo*> by_name;
  for (const auto& member : members) {
    for (const v1::OpInfo& op : member->plugin_ops()) by_name.emplace(op.name(), &op);
  }
  google::protobuf::RepeatedPtrField<v1::OpInfo> ops;
  for (const auto& [name, op] : by_name) *ops.Add() = *op;
  return ops;
}

absl::StatusOr<v1::ValidateNodeResponse> ValidateNode(const v1::ValidateNodeRequest& request,
                                                      const Registry& registry) {
  if (const ops::OpDef* question = ops::FindFolderQuestion(request.op()))
    return AskModelFolders(*question, request, registry);
  absl::Status failure = absl::NotFoundError("no live worker has the plugin op " + Quoted(request.op()));
  for (const auto& member : registry.All()) {
    if (member->FindPluginOp(request.op()) == nullptr) continue;
    absl::StatusOr<v1::ValidateNodeResponse> response = member->WaitForVerdict(request);
    if (response.ok()) return response;
    failure = WithContext(response.status(), "worker " + Quoted(member->name()));
    if (!absl::IsUnavailable(failure) && !absl::IsResourceExhausted(failure)) break;
  }
  return failure;
}

absl::StatusOr<std::shared_ptr<const graph::PluginOps>> PluginOpsOf(const Registry& registry) {
  return graph::RemotePluginOps(ListPluginOps(registry), [&registry](const v1::ValidateNodeRequest& request) {
    return ValidateNode(request, registry);
  });
}

}  // namespace tilewire::server
