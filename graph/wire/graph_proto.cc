#include "graph/wire/graph_proto.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/rpc/convert.h"
#include "graph/fault_list.h"
#include "graph/literal.h"

namespace tilewire::graph {
namespace {

using google::protobuf::Value;

// A graph, its nodes, a node and its parameters enclose a parameter's value.
constexpr int kParamDepth = 4;

// Saturates, so that a number that is too large stays too large.
int32_t Narrow(int64_t value) {
  using Limits = std::numeric_limits<int32_t>;
  return static_cast<int32_t>(std::clamp<int64_t>(value, Limits::min(), Limits::max()));
}

void Write(const Input& input, v1::GraphInput& proto) {
  proto.set_name(input.name);
  proto.set_type(input.type);
  proto.set_format(input.format);
  if (input.width) proto.set_width(Narrow(*input.width));
  if (input.height) proto.set_height(Narrow(*input.height));
  proto.set_constant(input.constant);
  for (int64_t side : input.shape) proto.add_shape(Narrow(side));
  if (input.capacity) proto.set_capacity(Narrow(*input.capacity));
  if (input.levels) proto.set_levels(Narrow(*input.levels));
  proto.set_scale(input.scale);
  proto.set_color_matrix(input.color_matrix);
  proto.set_color_range(input.color_range);
}

void Write(const Node& node, v1::Node& proto) {
  proto.set_name(node.name);
  proto.set_op(node.op);
  proto.mutable_inputs()->Assign(node.inputs.begin(), node.inputs.end());
  proto.mutable_outputs()->Assign(node.outputs.begin(), node.outputs.end());
  for (const auto& [name, value] : node.params) {
    (*proto.mutable_params()->mutable_fields())[name] = ToProto(value);
  }
  proto.set_target(node.target);
  proto.set_worker(node.worker);
  proto.set_border(node.border);
  if (node.border_value) proto.set_border_value(Narrow(*node.border_value));
  proto.mutable_tunable()->Assign(node.tunable.begin(), node.tunable.end());
}

// Copies out of protos while counting the least text that a file would need to say the same, so that a graph
// within the limits as a file is within them here too. Past a limit, it stops copying.
class LimitedReader {
 public:
  const absl::Status& status() const { return status_; }

  Graph Read(const v1::Graph& proto) {
    Graph graph = {.name = Text(proto.name()),
                   .border = Text(proto.border()),
                   .border_value = proto.border_value(),
                   .outputs = Names(proto.outputs())};
    for (const v1::GraphInput& input : proto.inputs()) {
      if (Charge(sizeof("{name:}"))) graph.inputs.push_back(Read(input));
    }
    for (const v1::Node& node : proto.nodes()) {
      if (Charge(sizeof("{op:}"))) graph.nodes.push_back(Read(node));
    }
    return graph;
  }

  Literal Read(const Value& proto, int depth) {
    if (!Charge(2)) return {};
    if (proto.has_bool_value()) return {proto.bool_value()};
    if (proto.has_number_value()) return {proto.number_value()};
    if (proto.has_string_value()) return {Text(proto.string_value())};
    if (proto.has_struct_value()) return {std::string(kMappingText)};
    if (!proto.has_list_value()) return {};
    if (depth >= kMaxGraphNesting) status_ = PastLimit(Limit::kNesting);
    std::vector<Literal> entries;
    for (const Value& entry : proto.list_value().values()) {
      if (status_.ok()) entries.push_back(Read(entry, depth + 1));
    }
    return {std::move(entries)};
  }

 private:
  Input Read(const v1::GraphInput& proto) {
    Input input = {.name = Text(proto.name()),
                   .type = Text(proto.type()),
                   .format = Text(proto.format()),
                   .constant = proto.constant(),
                   .scale = Text(proto.scale()),
                   .color_matrix = Text(proto.color_matrix()),
                   .color_range = Text(proto.color_range())};
    if (Charge(proto.shape_size())) input.shape.assign(proto.shape().begin(), proto.shape().end());
    if (proto.has_capacity()) input.capacity = proto.capacity();
    if (proto.has_levels()) input.levels = proto.levels();
    if (proto.has_width()) input.width = proto.width();
    if (proto.has_height()) input.height = proto.height();
    return input;
  }

  Node Read(const v1::Node& proto) {
    Node node = {.op = Text(proto.op()),
                 .inputs = Names(proto.inputs()),
                 .outputs = Names(proto.outputs()),
                 .name = Text(proto.name()),
                 .target = Text(proto.target()),
                 .worker = Text(proto.worker()),
                 .border = Text(proto.border()),
                 .tunable = Names(proto.tunable())};
    if (proto.has_border_value()) node.border_value = proto.border_value();
    for (const auto& [name, value] : proto.params().fields()) {
      if (Charge(name.size())) node.params[name] = Read(value, kParamDepth);
    }
    return node;
  }

  std::vector<std::string> Names(const google::protobuf::RepeatedPtrField<std::string>& proto) {
    std::vector<std::string> names;
    for (const std::string& name : proto) {
      if (Charge(name.size() + 1)) names.push_back(name);
    }
    return names;
  }

  std::string Text(const std::string& text) { return Charge(text.size()) ? text : ""; }

  bool Charge(size_t bytes) {
    bytes_ += bytes;
    if (status_.ok() && bytes_ > kMaxGraphTextBytes) status_ = PastLimit(Limit::kTextBytes);
    return status_.ok();
  }

  size_t bytes_ = 0;
  absl::Status status_;
};

}  // namespace

v1::Graph ToProto(const Graph& graph) {
  v1::Graph proto;
  proto.set_name(graph.name);
  proto.set_border(graph.border);
  proto.set_border_value(Narrow(graph.border_value));
  for (const Input& input : graph.inputs) Write(input, *proto.add_inputs());
  for (const Node& node : graph.nodes) Write(node, *proto.add_nodes());
  proto.mutable_outputs()->Assign(graph.outputs.begin(), graph.outputs.end());
  return proto;
}

Value ToProto(const Literal& literal) {
  Value proto;
  if (const auto* flag = std::get_if<bool>(&literal.value)) {
    proto.set_bool_value(*flag);
  } else if (const auto* number = std::get_if<double>(&literal.value)) {
    proto.set_number_value(*number);
  } else if (const auto* text = std::get_if<std::string>(&literal.value)) {
    proto.set_string_value(*text);
  } else if (const auto* entries = std::get_if<std::vector<Literal>>(&literal.value)) {
    google::protobuf::ListValue& list = *proto.mutable_list_value();
    for (const Literal& entry : *entries) *list.add_values() = ToProto(entry);
  } else {
    proto.set_null_value(google::protobuf::NULL_VALUE);
  }
  return proto;
}

v1::ValueInfo ToProto(const VerifiedValue& value) {
  v1::ValueInfo proto;
  proto.set_name(value.name);
  *proto.mutable_image() = rpc::ToProto(value.spec.carrier());
  const ValueSpec& spec = value.spec;
  v1::ValueSpec& holds = *proto.mutable_spec();
  holds.set_type(Name(spec.kind));
  if (!IsList(spec.kind)) holds.set_format(Name(spec.format));
  const ImageSpec& size = spec.kind == Kind::kImage ? spec.carrier() : spec.base;
  rpc::WriteSize(size, holds);
  holds.mutable_shape()->Assign(spec.shape.begin(), spec.shape.end());
  holds.set_capacity(spec.capacity);
  holds.set_levels(spec.levels);
  if (spec.kind == Kind::kPyramid) holds.set_scale(Name(spec.scale));
  proto.set_constant(value.constant);
  return proto;
}

absl::StatusOr<Graph> FromProto(const v1::Graph& proto) {
  if (proto.nodes_size() > kMaxGraphNodes) return PastLimit(Limit::kNodes);
  LimitedReader reader;
  Graph graph = reader.Read(proto);
  TW_RETURN_IF_ERROR(reader.status());
  return graph;
}

absl::StatusOr<Literal> FromProto(const Value& proto) {
  LimitedReader reader;
  Literal literal = reader.Read(proto, kParamDepth);
  TW_RETURN_IF_ERROR(reader.status());
  return literal;
}

}  // namespace tilewire::graph
