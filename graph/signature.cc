#include "graph/signature.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "graph/params.h"
#include "graph/wiring.h"

namespace tilewire::graph {
namespace {

// Such as "2 inputs (a, b)" or "1 to 2 outputs (gx, gy)".
std::string PortList(const std::vector<ops::PortDef>& ports, size_t least, const char* noun) {
  const auto append_name = [](std::string* out, const ops::PortDef& port) { *out += port.name; };
  return absl::StrCat(least < ports.size() ? absl::StrCat(least, " to ") : "", ports.size(), " ", noun,
                      ports.size() == 1 ? "" : "s", " (", absl::StrJoin(ports, ", ", append_name), ")");
}

std::string ConversionAdvice(const ops::PortDef& port, Format format) {
  const auto takes = [&](Format other) { return std::ranges::count(port.formats, other) > 0; };
  if (Info(format).channels.size() > 1 && takes(Format::kU8)) {
    return Info(format).channels[0].name == 'y'
               ? "put a channel_extract node before it"
               : "put a channel_extract node before it, and for grey a color_convert before that";
  }
  if ((format == Format::kS16 && takes(Format::kU8)) || (format == Format::kU8 && takes(Format::kS16))) {
    return "put a convertdepth node before it";
  }
  if (format == Format::kU8 && takes(Format::kRgb)) return "make a colour image with channel_combine";
  return "connect a value of such a format";
}

}  // namespace

const ops::OpDef* CheckOp(const Node& node, const VerifyOptions& options, const Place& place,
                          FaultList& faults) {
  if (const ops::OpDef* op = options.expanded ? ops::FindAnyOp(node.op) : ops::FindOp(node.op)) return op;
  std::vector<std::string> names;
  for (const ops::OpDef& op : options.extra_ops) {
    if (SameName(node.op, op.name)) return &op;
    names.push_back(op.name);
  }
  for (const ops::OpDef& op : ops::AllOps()) names.push_back(op.name);
  faults.Add(
      AtKey(place, node.key_lines, "op"), "UNKNOWN_OP", "an op's name under `op`",
      node.op.empty() ? "nothing" : Quoted(node.op),
      Suggestion(
          node.op, names,
          "`tilewire ops` lists them, and a plugin's op needs a worker that has it in its --plugin-dir"));
  return nullptr;
}

bool CheckArity(const ops::OpDef& op, const Node& node, const Place& place, FaultList& faults) {
  const bool connected = std::ranges::count(node.outputs, kUnconnected) < node.outputs.size();
  if (!connected || node.outputs.size() > op.outputs.size()) {
    faults.Add(AtKey(place, node.key_lines, "outputs"), "WRONG_OUTPUT_COUNT",
               absl::StrCat(PortList(op.outputs, 1, "output"), " for ", op.name),
               connected ? absl::StrCat(node.outputs.size()) : "none",
               "name them in that order under `outputs`");
  }
  const size_t required = std::ranges::count(op.inputs, false, &ops::PortDef::optional);
  if (node.inputs.size() >= required && node.inputs.size() <= op.inputs.size()) return true;
  faults.Add(AtKey(place, node.key_lines, "inputs"), "WRONG_INPUT_COUNT",
             absl::StrCat(PortList(op.inputs, required, "input"), " for ", op.name),
             absl::StrCat(node.inputs.size()), "list them in that order under `inputs`");
  return false;
}

bool CheckOutputsExist(const ops::OpDef& op, const ops::Signature& signature, const Node& node,
                       const Place& place, FaultList& faults) {
  const size_t count = signature.outputs.size();
  size_t named = node.outputs.size();
  while (named > 0 && node.outputs[named - 1] == kUnconnected) --named;
  if (named <= count || count == op.outputs.size()) return true;  // `CheckArity` saw to the latter.
  faults.Add(AtKey(place, node.key_lines, "outputs"), "WRONG_OUTPUT_COUNT",
             absl::StrCat("at most ", count, " with these parameters"), absl::StrCat(named),
             "name fewer under `outputs`");
  return false;
}

bool CheckPort(const ops::PortDef& port, const std::string& value, const ValueSpec& spec, const Place& place,
               FaultList& faults) {
  if (port.kind && spec.kind != *port.kind) {
    faults.Add(place.Part("input", port.name), "WRONG_TYPE", "a value of type " + Name(*port.kind),
               absl::StrCat(Name(spec.kind), " from ", Quoted(value)),
               "connect such a value; a graph's input declares it under `type`");
    return false;
  }
  const Format format = spec.format;
  if (std::ranges::count(port.formats, format) > 0) return true;
  std::vector<std::string> names;
  for (Format accepted : port.formats) names.push_back(Name(accepted));
  faults.Add(place.Part("input", port.name), "WRONG_FORMAT", OneOf(names),
             absl::StrCat(Name(format), " from ", Quoted(value)), ConversionAdvice(port, format));
  return false;
}

std::optional<ops::Signature> Infer(const ops::OpDef& op, ops::Signature signature, const Place& place,
                                    FaultList& faults) {
  if (signature.faults.empty()) op.infer(signature);
  for (const ops::OpFault& fault : signature.faults) {
    if (fault.port.empty()) {
      faults.Add(place, "UNSUITABLE_NODE", fault.expected, fault.got, fault.fix);
      continue;
    }
    const bool is_param = FindParam(op, fault.port) != nullptr;
    faults.Add(place.Part(is_param ? "parameter" : "input", fault.port),
               is_param ? "UNSUITABLE_PARAMETER" : "UNSUITABLE_INPUT", fault.expected, fault.got, fault.fix);
  }
  if (!signature.faults.empty()) return std::nullopt;
  for (size_t i = 0; i < signature.outputs.size(); ++i) {
    const ValueSpec& spec = signature.outputs[i];
    if (!spec.sized() || MakeImageSpec(spec.format, spec.width, spec.height).ok()) continue;
    faults.Add(
        place.Part("output", op.outputs[i].name), "INVALID_SIZE",
        absl::StrCat("sides up to ", kMaxImageSide, " and at most ", kMaxImagePixels, " pixels in all"),
        absl::StrCat(spec.width, "x", spec.height), "make it smaller");
    return std::nullopt;
  }
  return signature;
}

}  // namespace tilewire::graph
