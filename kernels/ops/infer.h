// The op `infer`, and what verification asks of a model folder for it and for `labels`.
//
// A worker answers with parameters, which the verified node keeps. So the planner, and whoever verifies a
// part of the graph again, needs no model.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/ops/op_def.h"

namespace tilewire::ops {

inline constexpr char kInferOp[] = "infer";
inline constexpr int kMaxModelInputs = 8;
inline constexpr int kMaxModelOutputs = 16;

inline constexpr char kModelParam[] = "model";
inline constexpr char kRuntimeParam[] = "runtime";
inline constexpr char kInputNamesParam[] = "input_names";
inline constexpr char kOutputNamesParam[] = "output_names";
inline constexpr char kMaxCountParam[] = "max_count";
inline constexpr char kOutputTypesParam[] = "output_types";
inline constexpr char kTrialMsParam[] = "trial_ms";

// The choices of `runtime`.
inline constexpr char kAnyRuntime[] = "auto";
inline constexpr char kOnnxRuntime[] = "onnxruntime";
inline constexpr char kOpenCv[] = "opencv";
inline constexpr char kLiteRt[] = "litert";
inline constexpr char kTvm[] = "tvm";

std::string ModelInputPort(size_t index);

// The value of `output_types`, such as "f32 1x100x4, s32 1x100".
std::string OutputTypesText(std::span<const ValueSpec> tensors);

// The entries of `input_names` or `output_names`.
std::vector<std::string> TensorNames(const Params& params, std::string_view param);

// The op that stands for a question to a model folder: `infer`, or one with no ports that reads `labels`.
// Null for any other name.
const OpDef* FindFolderQuestion(std::string_view name);

// What to ask for a node, and with which inputs and parameters. Without an op, nothing.
struct FolderQuestion {
  const OpDef* op = nullptr;
  Signature signature;
};
FolderQuestion QuestionFor(const OpDef& op, const Signature& signature);

// Whether the parameters already hold an answer.
bool HasFolderAnswer(const OpDef& question, const Params& params);

// The fault of a node whose question nobody can answer.
OpFault NoModelFolder(const OpDef& question);

}  // namespace tilewire::ops
