#include "kernels/inference/wiring.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "kernels/ops/infer.h"

namespace tilewire::inference {
namespace {

std::string NameList(const std::vector<Port>& ports) {
  return absl::StrJoin(ports, ", ", [](std::string* out, const Port& port) { *out += Quoted(port.name); });
}

// The indices of the ports that the parameter names, or of the first `usual`.
std::optional<std::vector<int>> Choose(const std::vector<Port>& ports, size_t usual, const char* param,
                                       ops::Signature& signature) {
  const std::vector<std::string> names = ops::TensorNames(signature.params, param);
  std::vector<int> chosen(names.empty() ? usual : 0);
  std::iota(chosen.begin(), chosen.end(), 0);
  for (const std::string& name : names) {
    const auto index = static_cast<int>(std::ranges::find(ports, name, &Port::name) - ports.begin());
    if (index == ports.size() || std::ranges::count(chosen, index) > 0) {
      signature.faults.push_back({param, "names from among " + NameList(ports), Quoted(name),
                                  index == ports.size() ? "use one of those" : "name each once"});
      return std::nullopt;
    }
    chosen.push_back(index);
  }
  return chosen;
}

// Leading sides of 1 come and go, so that an image's tensor suits a model with or without a batch side.
std::optional<Shape> Fit(Shape shape, const std::optional<Shape>& declared) {
  if (!declared) return shape;
  while (shape.size() > declared->size() && shape[0] == 1) shape.erase(shape.begin());
  if (shape.size() < declared->size()) shape.insert(shape.begin(), declared->size() - shape.size(), 1);
  const auto suits = [](int64_t side, int64_t wanted) { return wanted < 0 || side == wanted; };
  return std::ranges::equal(shape, *declared, suits) ? std::optional(shape) : std::nullopt;
}

std::optional<InputWire> WireInput(const Port& port, int node_port, ops::Signature& signature) {
  const ValueSpec& spec = signature.inputs[node_port];
  const ElementType type = port.type.value_or(TypeOf(spec.format));
  if (type == ElementType::kOther) {
    signature.faults.push_back({ops::kModelParam, "a model whose inputs are tensors of numbers",
                                "one whose input " + Quoted(port.name) + " is not", "export it anew"});
    return std::nullopt;
  }
  const bool is_quantised = port.quantisation.scale != 0;
  const bool quantises = is_quantised && spec.format == Format::kF32;
  const std::optional<Shape> shape = Fit({spec.shape.begin(), spec.shape.end()}, port.shape);
  if (shape && (quantises || spec.format == FormatFor(type)))
    return InputWire{node_port, type, *shape, quantises ? port.quantisation : Quantisation()};
  signature.faults.push_back(
      {ops::ModelInputPort(node_port),
       absl::StrFormat("a %s%s%s tensor, for the model's %s input %s",
                       port.shape ? ShapeText(*port.shape) + " " : "", is_quantised ? "f32 or " : "",
                       Name(FormatFor(type)), Name(type), Quoted(port.name)),
       ToString(spec),
       "change the node before it; dl_preprocess has `width`, `height`, `layout` and `output_format`"});
  return std::nullopt;
}

// The last open side. The first is not one if it only follows the batch side of the inputs.
std::optional<int> CountedSide(const Ports& ports, const Port& port, const Shape& shape,
                               const Wiring& wiring) {
  if (!port.shape || port.shape->size() != shape.size()) return std::nullopt;
  const std::optional<Shape>& input = ports.inputs[0].shape;
  const bool has_batch_side = shape.size() > 1 && input && !input->empty() && input->front() < 0 &&
                              shape[0] == wiring.inputs[0].shape[0];
  for (int side = static_cast<int>(shape.size()) - 1; side >= (has_batch_side ? 1 : 0); --side) {
    if ((*port.shape)[side] < 0) return side;
  }
  return std::nullopt;
}

std::optional<ops::OpFault> SizeOutput(OutputWire& wire) {
  const auto fault = [&](std::string expected, std::string what, std::string fix) {
    return ops::OpFault{ops::kModelParam, "a model whose outputs " + std::move(expected),
                        absl::StrCat("one whose output ", Quoted(wire.name), " ", what), std::move(fix)};
  };
  const std::string choose = "choose others with `output_names`";
  if (wire.type == ElementType::kOther) return fault("are tensors of numbers", "is not", choose);
  const std::optional<int64_t> count = CountElements(wire.shape);
  if (count == 0) {
    return fault("have elements", "was " + ShapeText(wire.shape) + " in the trial",
                 "if its length depends on the data, set `max_count`");
  }
  if (!count || *count > kMaxImagePixels || wire.shape.size() > kMaxTensorDimensions) {
    return fault(
        absl::StrFormat("have at most %d sides and %d elements", kMaxTensorDimensions, kMaxImagePixels),
        "is " + ShapeText(wire.shape), choose);
  }
  std::vector<int> sides(wire.shape.begin(), wire.shape.end());
  if (sides.empty()) sides = {1};
  wire.spec =
      TensorSpec(wire.quantisation.scale != 0 ? Format::kF32 : FormatFor(wire.type), std::move(sides));
  return std::nullopt;
}

}  // namespace

void WireInputs(const Ports& ports, ops::Signature& signature, Wiring& wiring) {
  const auto chosen = Choose(ports.inputs, ports.inputs.size(), ops::kInputNamesParam, signature);
  if (!chosen) return;
  const std::string all = absl::StrFormat("the model's %d (%s)", ports.inputs.size(), NameList(ports.inputs));
  if (signature.inputs.size() != ports.inputs.size()) {
    return signature.faults.push_back({"", "an input for each of " + all,
                                       absl::StrCat(signature.inputs.size()),
                                       "list them in that order under `inputs`"});
  }
  if (chosen->size() != ports.inputs.size()) {
    return signature.faults.push_back(
        {ops::kInputNamesParam, "a name for each of " + all, absl::StrCat(chosen->size()), "name them all"});
  }
  wiring.inputs.resize(ports.inputs.size());
  for (int port = 0; const int index : *chosen) {
    if (auto wire = WireInput(ports.inputs[index], port++, signature))
      wiring.inputs[index] = *std::move(wire);
  }
}

void WireOutputs(const Ports& ports, std::span<const Tensor> trial, ops::Signature& signature,
                 Wiring& wiring) {
  std::vector<Port> outputs = ports.outputs;
  while (outputs.size() < trial.size()) outputs.push_back({.name = absl::StrCat(outputs.size())});
  outputs.resize(trial.size());
  const auto chosen = Choose(outputs, std::min<size_t>(outputs.size(), ops::kMaxModelOutputs),
                             ops::kOutputNamesParam, signature);
  if (!chosen) return;
  if (chosen->empty() || chosen->size() > ops::kMaxModelOutputs) {
    return signature.faults.push_back(
        {ops::kOutputNamesParam, absl::StrCat("1 to ", ops::kMaxModelOutputs, " of the model's outputs"),
         absl::StrCat(chosen->size()), "keep within that"});
  }
  const auto max_count = signature.params.find(ops::kMaxCountParam);
  for (const int index : *chosen) {
    const Port& port = outputs[index];
    OutputWire wire{index, port.name, trial[index].type, trial[index].shape, std::nullopt, port.quantisation};
    if (max_count != signature.params.end()) wire.counted_side = CountedSide(ports, port, wire.shape, wiring);
    if (wire.counted_side) wire.shape[*wire.counted_side] = std::get<int64_t>(max_count->second);
    if (std::optional<ops::OpFault> fault = SizeOutput(wire)) signature.faults.push_back(*std::move(fault));
    wiring.outputs.push_back(std::move(wire));
  }
}

bool MayBatch(const Ports& ports, const Wiring& wiring) {
  const auto is_open = [](const Port& port) {
    return !port.shape || (!port.shape->empty() && (*port.shape)[0] < 0);
  };
  return std::ranges::all_of(ports.inputs, is_open) &&
         std::ranges::none_of(wiring.inputs, [](const InputWire& wire) { return wire.shape.empty(); }) &&
         std::ranges::none_of(wiring.outputs,
                              [](const OutputWire& wire) { return wire.shape.empty() || wire.counted_side; });
}

}  // namespace tilewire::inference
