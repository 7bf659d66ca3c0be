#include "client/gstreamer/pad_names.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"

namespace tilewire::gst {
namespace {

using Values = std::vector<const graph::VerifiedValue*>;

std::string Listed(const Values& values) {
  return absl::StrJoin(values, ", ",
                       [](std::string* out, const auto* value) { *out += Quoted(value->name); });
}

// GStreamer refuses a requested name with a second underscore, so `left-eye` names `left_eye` too.
absl::StatusOr<const graph::VerifiedValue*> Find(const std::string& name, const Values& values,
                                                 const std::string& asker) {
  auto found = std::ranges::find(values, name, &graph::VerifiedValue::name);
  if (found == values.end())
    found = std::ranges::find_if(values, [&](const auto* value) { return SameName(value->name, name); });
  if (found != values.end()) return *found;
  if (size_t place = 0; absl::SimpleAtoi(name, &place) && place < values.size()) return values[place];
  return absl::InvalidArgumentError(
      absl::StrFormat("%s: expected one of %s, got %s", asker, Listed(values), Quoted(name)));
}

const graph::VerifiedValue* UsualOutput(const Values& outputs, const graph::VerifiedValue* input) {
  const auto video = std::ranges::find_if(outputs, [](const auto* value) { return IsVideo(value->spec); });
  if (video != outputs.end()) return *video;
  const bool is_picture = IsPicture(outputs.front()->spec);
  return IsVideo(input->spec) && !is_picture ? input : outputs.front();
}

absl::Status Bind(GstPad* pad, const Values& values, std::vector<PadBinding>& bindings) {
  const std::string name = GST_PAD_NAME(pad);
  TW_ASSIGN_OR_RETURN(const auto* value,
                      Find(name.substr(name.find('_') + 1), values, "pad " + Quoted(name)));
  if (std::ranges::find(bindings, value, &PadBinding::value) != bindings.end())
    return absl::InvalidArgumentError(Quoted(value->name) + " has two pads; use a tee instead");
  bindings.push_back({pad, value});
  return absl::OkStatus();
}

}  // namespace

std::vector<std::string> PadBindings::Inputs() const {
  std::vector<std::string> names;
  for (const PadBinding& sink : sinks) names.push_back(sink.value->name);
  return names;
}

std::vector<Exit> PadBindings::Exits() const {
  std::vector<Exit> exits;
  for (const PadBinding& source : sources) {
    const auto sink = std::ranges::find(sinks, source.value, &PadBinding::value);
    exits.push_back(sink == sinks.end()
                        ? Exit{source.pad, source.value->name}
                        : Exit{source.pad, "", source.value->name, static_cast<int>(sink - sinks.begin())});
  }
  return exits;
}

const graph::VerifiedValue* PadBindings::ValueOf(GstPad* pad) const {
  const auto& side = GST_PAD_IS_SINK(pad) ? sinks : sources;
  const auto binding = std::ranges::find(side, pad, &PadBinding::pad);
  return binding == side.end() ? nullptr : binding->value;
}

int PadBindings::IndexOf(GstPad* sink) const {
  return static_cast<int>(std::ranges::find(sinks, sink, &PadBinding::pad) - sinks.begin());
}

absl::StatusOr<PadBindings> BindPads(const Session& session, const std::vector<GstPad*>& sinks,
                                     const std::vector<GstPad*>& sources) {
  const Values inputs = session.PadInputs();
  if (inputs.empty()) return absl::InvalidArgumentError("constants must leave an input for a sink pad");
  Values outputs;
  for (const int output : session.graph().outputs) outputs.push_back(&session.graph().values[output]);
  Values offered = outputs;
  offered.insert(offered.end(), inputs.begin(), inputs.end());

  PadBindings bindings;
  if (sinks.size() == 1 && std::string_view(GST_PAD_NAME(sinks[0])) == "sink") {
    if (inputs.size() > 1) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "the graph has several inputs (%s); use tilewiremulti, or fix all but one with constants",
          Listed(inputs)));
    }
    const graph::VerifiedValue* output = UsualOutput(outputs, inputs[0]);
    if (!session.settings().output.empty()) {
      TW_ASSIGN_OR_RETURN(output, Find(session.settings().output, offered, "output"));
    }
    return PadBindings{{{sinks[0], inputs[0]}}, {{sources[0], output}}};
  }
  std::vector<PadBinding> linked;
  for (GstPad* pad : sinks) TW_RETURN_IF_ERROR(Bind(pad, inputs, linked));
  for (const graph::VerifiedValue* input : inputs) {
    const auto binding = std::ranges::find(linked, input, &PadBinding::value);
    if (binding == linked.end()) {
      return absl::InvalidArgumentError(
          absl::StrFormat("input %s has no pad; link sink_%s, or give it in constants", Quoted(input->name),
                          Printable(input->name)));
    }
    bindings.sinks.push_back(*binding);
  }
  for (GstPad* pad : sources) TW_RETURN_IF_ERROR(Bind(pad, offered, bindings.sources));
  return bindings;
}

}  // namespace tilewire::gst
