#include "graph/wire/plugin_proto.h"

#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "graph/input_spec.h"
#include "graph/literal.h"
#include "graph/params.h"
#include "graph/signature.h"
#include "graph/wire/graph_proto.h"
#include "graph/wire/op_proto.h"
#include "kernels/ops/infer.h"

namespace tilewire::graph {
namespace {

using Specs = google::protobuf::RepeatedPtrField<v1::ValueSpec>;

void WriteSpecs(std::span<const ValueSpec> specs, Specs& protos) {
  for (const ValueSpec& spec : specs) *protos.Add() = ToProto(VerifiedValue{.spec = spec}).spec();
}

// They meet the rules for a graph's inputs, and then those of their ports.
absl::StatusOr<std::vector<ValueSpec>> ReadSpecs(const Specs& protos, const std::vector<ops::PortDef>& ports,
                                                 size_t least) {
  if (protos.size() < least || protos.size() > ports.size())
    return absl::InvalidArgumentError("the number of values is not one that the op declares");
  FaultList faults;
  std::vector<ValueSpec> specs;
  for (size_t i = 0; const v1::ValueSpec& proto : protos) {
    const ops::PortDef& port = ports[i++];
    Input input{.name = port.name,
                .type = proto.type(),
                .format = proto.format(),
                .shape = {proto.shape().begin(), proto.shape().end()}};
    input.color_matrix = proto.color_matrix();
    input.color_range = proto.color_range();
    if (proto.width() != 0) input.width = proto.width();
    if (proto.height() != 0) input.height = proto.height();
    if (proto.capacity() != 0) input.capacity = proto.capacity();
    const std::optional<ValueSpec> spec = CheckInput(input, {}, faults);
    if (spec && CheckPort(port, port.name, *spec, {}, faults)) specs.push_back(*spec);
  }
  TW_RETURN_IF_ERROR(faults.ToStatus());
  return specs;
}

void WriteParams(const ops::Params& params, google::protobuf::Struct& proto) {
  for (const auto& [name, value] : params) (*proto.mutable_fields())[name] = ToProto(ToLiteral(value));
}

absl::StatusOr<ops::Params> ReadParams(const google::protobuf::Struct& proto, const ops::OpDef& op) {
  v1::Graph holder;  // So that the limits on a graph apply.
  *holder.add_nodes()->mutable_params() = proto;
  TW_ASSIGN_OR_RETURN(const Graph graph, FromProto(holder));
  FaultList faults;
  std::optional<ops::Params> params = CheckParams(op, graph.nodes[0], Place::OfNode(op.name, 0), faults);
  if (!params) return faults.ToStatus();
  return *std::move(params);
}

absl::StatusOr<PluginVerdict> Ask(const ValidateCall& call, const ops::OpDef& op,
                                  std::span<const ValueSpec> inputs, const ops::Params& params) {
  v1::ValidateNodeRequest request;
  request.set_op(op.name);
  WriteSpecs(inputs, *request.mutable_inputs());
  WriteParams(params, *request.mutable_params());
  TW_ASSIGN_OR_RETURN(const v1::ValidateNodeResponse response, call(request));

  PluginVerdict verdict{.pixel_ns = response.pixel_ns()};
  for (const v1::ValidateNodeResponse::Objection& objection : response.objections())
    verdict.faults.push_back({objection.port(), objection.expected(), objection.got(), objection.fix()});
  if (!verdict.faults.empty()) return verdict;
  if (op.plugin_version.empty()) {
    TW_ASSIGN_OR_RETURN(verdict.params, ReadParams(response.params(), op));
    return verdict;
  }
  if (response.has_halo()) verdict.halo = response.halo();
  TW_ASSIGN_OR_RETURN(verdict.outputs, ReadSpecs(response.outputs(), op.outputs, op.outputs.size()));
  return verdict;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const PluginOps>> RemotePluginOps(
    const google::protobuf::RepeatedPtrField<v1::OpInfo>& listed, ValidateCall call) {
  std::vector<ops::OpDef> declared;
  for (const v1::OpInfo& op : listed) {
    if (op.plugin_version().empty()) continue;
    TW_ASSIGN_OR_RETURN(declared.emplace_back(), FromProto(op));
  }
  return std::make_shared<const PluginOps>(std::move(declared), std::bind_front(Ask, std::move(call)));
}

absl::StatusOr<v1::ValidateNodeResponse> ServeValidate(const v1::ValidateNodeRequest& request,
                                                       const PluginOps& plugins,
                                                       const PluginOps::Validator& validator) {
  const ops::OpDef* op = plugins.Find(request.op());
  if (op == nullptr) op = ops::FindFolderQuestion(request.op());
  if (op == nullptr) return absl::NotFoundError("no plugin has the op " + Quoted(request.op()));
  const size_t required = std::ranges::count(op->inputs, false, &ops::PortDef::optional);
  TW_ASSIGN_OR_RETURN(const std::vector<ValueSpec> inputs, ReadSpecs(request.inputs(), op->inputs, required));
  TW_ASSIGN_OR_RETURN(const ops::Params params, ReadParams(request.params(), *op));

  TW_ASSIGN_OR_RETURN(const PluginVerdict verdict, validator(*op, inputs, params));
  v1::ValidateNodeResponse response;
  for (const ops::OpFault& fault : verdict.faults) {
    v1::ValidateNodeResponse::Objection& objection = *response.add_objections();
    objection.set_port(fault.port);
    objection.set_expected(fault.expected);
    objection.set_got(fault.got);
    objection.set_fix(fault.fix);
  }
  WriteSpecs(verdict.outputs, *response.mutable_outputs());
  if (verdict.halo) response.set_halo(*verdict.halo);
  WriteParams(verdict.params, *response.mutable_params());
  response.set_pixel_ns(verdict.pixel_ns);
  return response;
}

}  // namespace tilewire::graph
