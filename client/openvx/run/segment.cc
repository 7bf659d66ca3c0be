#include "client/openvx/run/segment.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "graph/input_spec.h"

namespace tilewire::openvx {
namespace {

using Part = Recipe::Part;

std::string ValueName(Value value) { return absl::StrCat("v", value); }
bool IsConstant(const Recipe::Source& source) {
  return source.part == Part::kMapX || source.part == Part::kMapY;
}

void AppendKey(const graph::Literal& literal, std::string& key) {
  if (const auto* number = std::get_if<double>(&literal.value)) {
    key.append(reinterpret_cast<const char*>(number), sizeof(*number));
  } else if (const auto* text = std::get_if<std::string>(&literal.value)) {
    key += *text;
  } else if (const auto* list = std::get_if<std::vector<graph::Literal>>(&literal.value)) {
    absl::StrAppend(&key, "[", list->size());
    for (const graph::Literal& entry : *list) AppendKey(entry, key);
  } else {
    key += std::get<bool>(literal.value) ? '1' : '0';
  }
}

void AppendKey(const graph::Node& node, std::string& key) {
  absl::StrAppend(&key, ";", node.op, " ", node.target, " ", node.worker, " ", node.border,
                  node.border_value.value_or(0));
  for (const auto* names : {&node.inputs, &node.outputs}) {
    for (const std::string& name : *names) key += name;
    key += ' ';
  }
  for (const auto& [name, literal] : node.params) AppendKey(literal, key.append(",").append(name));
}

TypedValue CoordinateMap(const Recipe::Source& source) {
  TypedValue map(source.spec);
  const std::byte* from =
      static_cast<Remap&>(*source.data).data() + (source.part == Part::kMapY ? sizeof(float) : 0);
  for (size_t at = 0; at < map.bytes().size(); at += sizeof(float))
    std::memcpy(&map.bytes()[at], from + 2 * at, sizeof(float));
  return map;
}

// Lays out what is not already a value that a stream can take.
vx_status Pack(Data& data, TypedValue& value) {
  const ValueSpec spec = std::as_const(value).view().holds;
  if (const auto* array = dynamic_cast<Array*>(&data)) {
    std::vector<Keypoint> points(array->size);
    for (size_t i = 0; i < points.size(); ++i) {
      const auto point = array->Get<vx_keypoint_t>(i);
      points[i] = {point.x, point.y, point.strength, point.tracking_status};
    }
    WriteKeypoints(points, value.carrier());
  } else if (const auto* pyramid = dynamic_cast<Pyramid*>(&data)) {
    for (int level = 0; level < spec.levels; ++level) {
      auto& image = static_cast<Image&>(*pyramid->items[level]);
      if (const vx_status status = image.Allocate()) return status;
      image.CopyTo(LevelView(spec, value.carrier(), level));
    }
  } else {
    static_cast<Image&>(data).CopyTo(value.carrier());
  }
  return VX_SUCCESS;
}

}  // namespace

bool Segment::Writes(const Data& data) const {
  const auto found = written_.find(&Outermost(data));
  return found != written_.end() &&
         std::ranges::any_of(found->second, [&](const Data* other) { return Overlap(data, *other); });
}

bool Segment::CanTake(const Recipe& recipe) const {
  return std::ranges::all_of(recipe.sources, [&](const Recipe::Source& source) {
    return (source.part == Part::kWhole && known_.contains(source.data)) || !Writes(*source.data);
  });
}

bool Segment::ReadsItsOutput() const {
  return std::ranges::any_of(sources_, [&](const Recipe::Source& source) { return Writes(*source.data); });
}

void Segment::Add(const Step& step, Recipe recipe) {
  steps_.push_back(&step);
  std::vector<Value> values(recipe.values);
  for (Value& value : values) value = values_++;
  for (Recipe::Source& source : recipe.sources) {
    Value& value = values[source.value];
    if (source.part == Part::kWhole) {
      const auto [known, is_new] = known_.emplace(source.data, value);
      value = known->second;
      if (!is_new) continue;
    }
    source.value = value;
    sources_.push_back(std::move(source));
  }
  for (Recipe::Op& op : recipe.ops) {
    for (auto* list : {&op.inputs, &op.outputs}) {
      for (Value& value : *list) value = values[value];
    }
    ops_.push_back(std::move(op));
    settings_.push_back({.target = step.node->target.kind,
                         .worker = step.node->target.worker,
                         .border = recipe.border_value ? "constant" : "",
                         .border_value = recipe.border_value});
  }
  for (Recipe::Sink& sink : recipe.sinks) {
    // What was read of it before is no longer what it holds.
    for (const Recipe::Source& source : sources_) {
      const auto known = known_.find(source.data);
      if (known != known_.end() && known->second == source.value && Overlap(*source.data, *sink.data))
        known_.erase(known);
    }
    sink.value = values[sink.value];
    if (sink.whole) known_[sink.data] = sink.value;
    written_[&Outermost(*sink.data)].push_back(sink.data);
    if (sink.store) outputs_.push_back({std::move(sink), &step});
  }
}

Program Segment::Close(int next_step) {
  std::erase_if(outputs_, [&](const Output& output) {
    return output.sink.data->is_virtual() && output.step->node->callback == nullptr &&
           output.step->last_readers[output.sink.port] < next_step;
  });
  Program program{.graph = {.name = "openvx"}};
  std::vector<bool> needed(values_);
  for (const Output& output : outputs_) {
    needed[output.sink.value] = true;
    program.key += program.graph.outputs.emplace_back(ValueName(output.sink.value));
  }
  for (size_t index = ops_.size(); index-- > 0;) {
    Recipe::Op& op = ops_[index];
    if (std::ranges::none_of(op.outputs, [&](Value value) { return needed[value]; })) continue;
    for (const auto& [param, value] : op.tunables)
      program.tunables.push_back({program.graph.nodes.size(), param, value});
    graph::Node& node = program.graph.nodes.emplace_back(std::move(settings_[index]));
    node.name = absl::StrCat(op.name, "_", index);
    node.op = std::move(op.name);
    node.params = std::move(op.params);
    for (const Value value : op.outputs) node.outputs.push_back(needed[value] ? ValueName(value) : "_");
    for (const Value value : op.inputs) {
      needed[value] = true;
      node.inputs.push_back(ValueName(value));
    }
    AppendKey(node, program.key);
  }
  std::erase_if(sources_, [&](const Recipe::Source& source) { return !needed[source.value]; });
  for (const Recipe::Source& source : sources_) {
    const std::string name = ValueName(source.value);
    program.graph.inputs.push_back(
        graph::ToInput({.name = name, .spec = source.spec, .constant = IsConstant(source)}));
    absl::StrAppend(&program.key, ";", name, " ", ToString(source.spec));
    if (!IsConstant(source)) continue;
    program.constants[name] = [&source] { return CoordinateMap(source); };
    absl::StrAppend(&program.key, " ", source.data->handle().bits(), ".",
                    static_cast<Remap&>(*source.data).version);
  }
  return program;
}

vx_status Segment::Load(client::Frame& frame) {
  packed_.clear();
  packed_.reserve(sources_.size());
  for (const Recipe::Source& source : sources_) {
    if (IsConstant(source)) continue;
    client::InputImage& input = frame.inputs[ValueName(source.value)];
    if (auto* image = dynamic_cast<Image*>(source.data)) {
      if (const vx_status status = image->Allocate()) return status;
      if (image->shared() && source.part == Part::kWhole) {
        input = image->shared();
        continue;
      }
      if (std::optional<ConstImageView> view = image->View()) {
        view->spec = source.spec.carrier();
        input = TypedView(*view);
        continue;
      }
    }
    if (const vx_status status = Pack(*source.data, packed_.emplace_back(source.spec))) return status;
    input = std::as_const(packed_.back()).view();
  }
  return VX_SUCCESS;
}

vx_status Segment::Store(const client::FrameResult& result) const {
  for (const Output& output : outputs_) {
    if (const vx_status status = output.sink.store(result.outputs.at(ValueName(output.sink.value))))
      return status;
  }
  return VX_SUCCESS;
}

}  // namespace tilewire::openvx
