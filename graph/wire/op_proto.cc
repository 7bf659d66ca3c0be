#include "graph/wire/op_proto.h"

#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "graph/literal.h"
#include "graph/params.h"
#include "graph/wire/graph_proto.h"

namespace tilewire::graph {
namespace {

const char* TypeName(ops::ParamType type) {
  switch (type) {
    case ops::ParamType::kBool: return "bool";
    case ops::ParamType::kInt: return "int";
    case ops::ParamType::kReal: return "real";
    case ops::ParamType::kChoice: return "choice";
    case ops::ParamType::kIntList: return "int_list";
    case ops::ParamType::kIntMatrix: return "int_matrix";
    case ops::ParamType::kRealList: return "real_list";
    case ops::ParamType::kRealMatrix: return "real_matrix";
    case ops::ParamType::kLines: return "text_list";
    case ops::ParamType::kText: return "text";
  }
  return "";
}

void Write(const ops::PortDef& port, v1::OpInfo::Port& proto) {
  proto.set_name(port.name);
  for (Format format : port.formats) proto.add_formats(Name(format));
  proto.set_optional(port.optional);
  if (port.kind) proto.set_type(Name(*port.kind));
}

void Write(const ops::ParamDef& param, v1::OpInfo::Param& proto) {
  proto.set_name(param.name);
  proto.set_type(TypeName(param.type));
  proto.set_doc(param.doc);
  if (param.default_value) *proto.mutable_default_value() = ToProto(ToLiteral(*param.default_value));
  proto.set_required(!param.default_value && !param.derived);
  if (param.type != ops::ParamType::kBool && param.type != ops::ParamType::kChoice &&
      param.type != ops::ParamType::kLines && param.type != ops::ParamType::kText) {
    proto.set_min(param.min);
    proto.set_max(param.max);
  }
  proto.mutable_choices()->Assign(param.choices.begin(), param.choices.end());
  proto.set_tunable(param.tunable);
}

// The value of an enumeration from 0 to `last` that has this name.
template <typename Enum>
absl::StatusOr<Enum> Named(const std::string& name, Enum last, auto name_of) {
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    if (name == name_of(static_cast<Enum>(value))) return static_cast<Enum>(value);
  }
  return absl::InvalidArgumentError("an op declares the unknown type " + Quoted(name));
}

absl::StatusOr<ops::PortDef> Read(const v1::OpInfo::Port& proto) {
  ops::PortDef port{.name = proto.name(), .optional = proto.optional()};
  TW_ASSIGN_OR_RETURN(port.kind,
                      Named(proto.type(), Kind::kDetections, [](Kind kind) { return Name(kind); }));
  for (const std::string& name : proto.formats()) {
    const std::optional<Format> format = ParseFormat(name);
    if (!format) return absl::InvalidArgumentError("an op declares the unknown format " + Quoted(name));
    port.formats.push_back(*format);
  }
  return port;
}

absl::StatusOr<ops::ParamDef> Read(const v1::OpInfo::Param& proto) {
  ops::ParamDef param{.name = proto.name(),
                      .doc = proto.doc(),
                      .min = proto.min(),
                      .max = proto.max(),
                      .choices = {proto.choices().begin(), proto.choices().end()},
                      .tunable = proto.tunable()};
  TW_ASSIGN_OR_RETURN(param.type, Named(proto.type(), ops::ParamType::kText, TypeName));
  if (!proto.has_default_value()) return param;
  TW_ASSIGN_OR_RETURN(const Literal literal, FromProto(proto.default_value()));
  FaultList faults;
  param.default_value = CheckParam(param, literal, {}, faults);
  TW_RETURN_IF_ERROR(faults.ToStatus());
  return param;
}

}  // namespace

v1::OpInfo ToProto(const ops::OpDef& op) {
  v1::OpInfo proto;
  proto.set_name(op.name);
  proto.set_group(op.group);
  proto.set_doc(op.doc);
  proto.set_plugin_version(op.plugin_version);
  for (const ops::PortDef& port : op.inputs) Write(port, *proto.add_inputs());
  for (const ops::PortDef& port : op.outputs) Write(port, *proto.add_outputs());
  for (const ops::ParamDef& param : op.params) Write(param, *proto.add_params());
  return proto;
}

absl::StatusOr<ops::OpDef> FromProto(const v1::OpInfo& proto) {
  ops::OpDef op{.name = proto.name(),
                .group = proto.group(),
                .doc = proto.doc(),
                .plugin_version = proto.plugin_version()};
  for (const v1::OpInfo::Port& port : proto.inputs()) {
    TW_ASSIGN_OR_RETURN(op.inputs.emplace_back(), Read(port));
  }
  for (const v1::OpInfo::Port& port : proto.outputs()) {
    TW_ASSIGN_OR_RETURN(op.outputs.emplace_back(), Read(port));
  }
  for (const v1::OpInfo::Param& param : proto.params()) {
    TW_ASSIGN_OR_RETURN(op.params.emplace_back(), Read(param));
  }
  return op;
}

}  // namespace tilewire::graph
