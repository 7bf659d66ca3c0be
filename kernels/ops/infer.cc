#include "kernels/ops/infer.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "kernels/ops/class_names.h"
#include "kernels/ops/contract.h"

namespace tilewire::ops {
namespace {

constexpr int kMostCount = 1'000'000;
constexpr double kLongestTrialMs = 1e9;

const std::vector<Format>& TensorFormats() {
  static const auto& formats =
      *new std::vector{Format::kU8, Format::kS16, Format::kU16, Format::kU32, Format::kS32, Format::kF32};
  return formats;
}

bool CanFeedModel(const ValueSpec& spec) { return spec.kind == Kind::kTensor || spec.kind == Kind::kScalar; }

std::optional<ValueSpec> ParseType(absl::string_view text) {
  const std::pair<std::string, std::string> words = absl::StrSplit(text, absl::MaxSplits(' ', 1));
  const std::optional<Format> format = ParseFormat(words.first);
  if (!format || std::ranges::count(TensorFormats(), *format) == 0) return std::nullopt;
  std::vector<int> shape;
  int64_t elements = 1;
  for (const absl::string_view side : absl::StrSplit(words.second, 'x')) {
    if (!absl::SimpleAtoi(side, &shape.emplace_back()) || shape.back() < 1) return std::nullopt;
    elements *= shape.back();
    if (elements > kMaxImagePixels || shape.size() > kMaxTensorDimensions) return std::nullopt;
  }
  return TensorSpec(*format, std::move(shape));
}

void InferOutputs(Signature& signature) {
  for (size_t i = 0; i < signature.inputs.size(); ++i) {
    if (CanFeedModel(signature.inputs[i])) continue;
    signature.faults.push_back({ModelInputPort(i), "a tensor or a scalar", ToString(signature.inputs[i]),
                                "a dl_preprocess node makes a tensor of an image"});
  }
  if (!signature.faults.empty()) return;
  const auto types = signature.params.find(kOutputTypesParam);
  const std::string text = types == signature.params.end() ? "" : std::get<std::string>(types->second);
  for (const absl::string_view entry : absl::StrSplit(text, ", ")) {
    const std::optional<ValueSpec> spec = ParseType(entry);
    if (!spec || signature.outputs.size() == kMaxModelOutputs) {
      return signature.faults.push_back(
          {kOutputTypesParam, "what verification writes there", Quoted(text), "remove it"});
    }
    signature.outputs.push_back(*spec);
  }
}

ir::LibraryShape TrialShape(const Signature& signature) {
  const auto trial = signature.params.find(kTrialMsParam);
  return {.typical_ns = trial == signature.params.end() ? 0 : std::get<double>(trial->second) * 1e6};
}

ParamDef TextParam(std::string name, std::string doc) {
  return {.name = std::move(name), .type = ParamType::kText, .doc = std::move(doc)};
}

ParamDef NamesParam(std::string name, std::string doc) {
  return {.name = std::move(name), .type = ParamType::kLines, .doc = std::move(doc), .derived = true};
}

OpDef InferOp() {
  OpDef op{.name = kInferOp,
           .doc =
               "Runs a neural network from a worker's model folder, on tensors or scalars. The outputs are "
               "tensors, and their values are the runtime's own, so they may differ in the last bits between "
               "runtimes, hosts and batch sizes.",
           .params =
               {TextParam(kModelParam, "The name of a file in the model folder. Its ending may be left out."),
                ChoiceParam(kRuntimeParam, {kAnyRuntime, kOnnxRuntime, kOpenCv, kLiteRt, kTvm},
                            "auto is onnxruntime for .onnx, litert for .tflite and tvm for .so."),
                NamesParam(kInputNamesParam, "The model's input for each port. By default, in its order."),
                NamesParam(kOutputNamesParam, "The model's output for each port. By default, in its order."),
                Derived(IntParam(kMaxCountParam, std::nullopt, {1, kMostCount},
                                 "For outputs whose length depends on the data: each is cut to this length, "
                                 "or filled up with zeros.")),
                Derived(TextParam(kOutputTypesParam, "Set by verification: each output's format and shape.")),
                Derived(RealParam(kTrialMsParam, std::nullopt, 0, kLongestTrialMs,
                                  "Set by verification: the time of a trial run, summed over threads."))},
           .infer = InferOutputs,
           .library = TrialShape};
  // Any value passes the ports, so that an image gets the advice above.
  const std::vector<Format> any(AllFormats().begin(), AllFormats().end());
  for (int i = 0; i < kMaxModelInputs; ++i)
    op.inputs.push_back({.name = ModelInputPort(i), .formats = any, .optional = i > 0, .kind = std::nullopt});
  for (int i = 0; i < kMaxModelOutputs; ++i)
    op.outputs.push_back(TensorPort(absl::StrCat("out", i), TensorFormats()));
  return op;
}

const OpDef& LabelsQuestion() {
  static const auto& op = *new OpDef{.name = "read_labels", .params = {LabelsParam(), ClassNamesParam()}};
  return op;
}

}  // namespace

std::vector<OpDef> InferOps() { return {InferOp()}; }

std::string ModelInputPort(size_t index) { return absl::StrCat("in", index); }

std::string OutputTypesText(std::span<const ValueSpec> tensors) {
  return absl::StrJoin(tensors, ", ", [](std::string* out, const ValueSpec& spec) {
    absl::StrAppend(out, Name(spec.format), " ", absl::StrJoin(spec.shape, "x"));
  });
}

std::vector<std::string> TensorNames(const Params& params, std::string_view param) {
  const auto found = params.find(param);
  if (found == params.end()) return {};
  std::vector<std::string> names =
      absl::StrSplit(std::get<std::string>(found->second), absl::ByAnyChar(",\n"), absl::SkipWhitespace());
  for (std::string& name : names) absl::StripAsciiWhitespace(&name);
  return names;
}

const OpDef* FindFolderQuestion(std::string_view name) {
  if (SameName(name, kInferOp)) return FindOp(kInferOp);
  return name == LabelsQuestion().name ? &LabelsQuestion() : nullptr;
}

FolderQuestion QuestionFor(const OpDef& op, const Signature& signature) {
  if (!op.plugin_version.empty()) return {};
  if (op.name == kInferOp) {
    if (!std::ranges::all_of(signature.inputs, CanFeedModel)) return {};
    FolderQuestion question{&op, {signature.inputs, signature.params}};
    question.signature.params.erase(kOutputTypesParam);
    question.signature.params.erase(kTrialMsParam);
    return question;
  }
  const auto labels = signature.params.find(kLabelsParam);
  if (labels == signature.params.end()) return {};
  return {&LabelsQuestion(), {.params = {*labels}}};
}

bool HasFolderAnswer(const OpDef& question, const Params& params) {
  return params.contains(question.name == kInferOp ? kOutputTypesParam : kClassNamesParam);
}

OpFault NoModelFolder(const OpDef& question) {
  return {question.name == kInferOp ? kModelParam : kLabelsParam, "a file of a worker's model folder",
          "no worker with such a folder",
          "name one with --model-dir: on a worker, on `up`, or on this command if it has no --server"};
}

}  // namespace tilewire::ops
