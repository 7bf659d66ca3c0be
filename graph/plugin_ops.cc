#include "graph/plugin_ops.h"

#include <algorithm>
#include <numeric>

#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "kernels/ops/class_names.h"
#include "kernels/ops/infer.h"

namespace tilewire::graph {
namespace {

constexpr double kLeastPixelNs = 0.01;
constexpr double kMostPixelNs = 1e6;

PluginVerdict Refusal(const absl::Status& failure) {
  return {
      {{.expected = "a verdict from its validator", .got = "none", .fix = std::string(failure.message())}}};
}

// A step is the fewest rows that every output's format can be cut at.
ir::LibraryShape ShapeOf(const PluginVerdict& verdict, const std::vector<ValueSpec>& inputs) {
  int64_t pixels = 0;
  for (const auto* values : {&inputs, &verdict.outputs}) {
    for (const ValueSpec& value : *values) pixels = std::max(pixels, int64_t{value.width} * value.height);
  }
  const double pixel_ns =
      verdict.pixel_ns > kLeastPixelNs ? std::min(verdict.pixel_ns, kMostPixelNs) : kLeastPixelNs;
  ir::LibraryShape shape{.typical_ns = pixel_ns * static_cast<double>(pixels)};
  if (!verdict.halo) return shape;
  const int height = verdict.outputs[0].height;
  int step_rows = 1;
  for (const ValueSpec& output : verdict.outputs)
    step_rows = std::lcm(step_rows, Info(output.format).height_multiple);
  shape.steps = height / step_rows;
  for (const ValueSpec& input : inputs)
    shape.halos.push_back(input.kind == Kind::kImage && input.height == height ? *verdict.halo
                                                                               : ir::kWholeInput);
  return shape;
}

}  // namespace

PluginOps::PluginOps(std::vector<ops::OpDef> declared, Validator validator)
    : ops_(std::move(declared)), validator_(std::move(validator)) {
  for (ops::OpDef& op : ops_) {
    op.infer = [this, &op](ops::Signature& signature) {
      PluginVerdict verdict = Judge(op, signature);
      signature.outputs = std::move(verdict.outputs);
      signature.faults = std::move(verdict.faults);
    };
    op.library = [this, &op](const ops::Signature& signature) {
      return ShapeOf(Judge(op, signature), signature.inputs);
    };
  }
}

const ops::OpDef* PluginOps::Find(std::string_view name) const {
  const auto found =
      std::ranges::find_if(ops_, [&](const ops::OpDef& op) { return SameName(name, op.name); });
  return found == ops_.end() ? nullptr : &*found;
}

void PluginOps::Bind(const ops::OpDef& op, ops::Signature& signature) const {
  const ops::FolderQuestion question = ops::QuestionFor(op, signature);
  PluginVerdict verdict = Judge(*question.op, question.signature);
  signature.faults = std::move(verdict.faults);
  for (auto& [name, value] : verdict.params) signature.params[name] = std::move(value);
}

absl::Status PluginOps::trouble() const {
  const absl::MutexLock lock(&mu_);
  for (const auto& [op, failure] : failures_) {
    if (!absl::IsAborted(failure)) return failure;
  }
  return absl::OkStatus();
}

// A validator never sees the value of a tunable parameter, so no verdict can depend on it.
PluginVerdict PluginOps::Judge(const ops::OpDef& op, const ops::Signature& signature) const {
  Case asked{&op, signature.inputs, signature.params};
  for (const ops::ParamDef& param : op.params) {
    if (param.tunable) asked.params.erase(param.name);
  }
  {
    const absl::MutexLock lock(&mu_);
    for (const auto& [known, verdict] : verdicts_) {
      if (known == asked) return verdict;
    }
    if (const auto failure = failures_.find(&op); failure != failures_.end()) return Refusal(failure->second);
  }
  const absl::StatusOr<PluginVerdict> verdict = validator_(op, asked.inputs, asked.params);
  const absl::MutexLock lock(&mu_);
  if (!verdict.ok()) return Refusal(failures_[&op] = verdict.status());
  return verdicts_.emplace_back(std::move(asked), *verdict).second;
}

absl::StatusOr<VerifiedGraph> Verify(const Graph& graph, VerifyOptions options,
                                     std::shared_ptr<const PluginOps> plugins) {
  if (plugins == nullptr) return Verify(graph, options);
  options.extra_ops = plugins->ops();
  options.bind = std::bind_front(&PluginOps::Bind, plugins.get());
  absl::StatusOr<VerifiedGraph> verified = Verify(graph, options);
  if (verified.ok()) {
    verified->extra_ops = std::move(plugins);
  } else {
    TW_RETURN_IF_ERROR(plugins->trouble());
  }
  return verified;
}

bool NeedsPlugins(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [](const Node& node) {
    const ops::OpDef* op = ops::FindOp(node.op);
    const auto is_labels = [](const auto& param) { return SameName(param.first, ops::kLabelsParam); };
    return op == nullptr || op->name == ops::kInferOp || std::ranges::any_of(node.params, is_labels);
  });
}

}  // namespace tilewire::graph
