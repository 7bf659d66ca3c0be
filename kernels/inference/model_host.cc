#include "kernels/inference/model_host.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "kernels/inference/loaded_model.h"
#include "kernels/inference/model_node.h"
#include "kernels/ops/class_names.h"
#include "kernels/ops/infer.h"

namespace tilewire::inference {
namespace {

// Those that no stream uses.
constexpr int kMostIdleModels = 8;

const std::string& Text(const ops::Signature& signature, const char* param) {
  return std::get<std::string>(signature.params.find(param)->second);
}

std::string OutputTypesOf(const Binding& binding) {
  std::vector<ValueSpec> specs;
  for (const OutputWire& wire : binding.wiring.outputs) specs.push_back(wire.spec);
  return ops::OutputTypesText(specs);
}

}  // namespace

struct ModelHost::Stock {
  Stock(ModelFolder opened, const ModelOptions& options, int threads)
      : folder(std::move(opened)), runtimes(options, threads) {}

  const ModelFolder folder;
  Runtimes runtimes;
};

absl::StatusOr<std::shared_ptr<ModelHost>> ModelHost::Open(const ModelOptions& options, int threads) {
  ABSL_CONST_INIT static absl::Mutex mu(absl::kConstInit);
  static auto& last = *new std::weak_ptr<ModelHost>;
  if (options.timeout <= absl::ZeroDuration())
    return absl::InvalidArgumentError("--model-timeout must be more than 0");
  std::shared_ptr<ModelHost> host(new ModelHost(options, threads));
  if (options.dir.empty()) return host;
  const absl::MutexLock lock(&mu);
  if (auto other = last.lock(); other && other->options_ == options && other->threads_ == threads)
    return other;
  TW_ASSIGN_OR_RETURN(ModelFolder folder, ModelFolder::Open(options.dir));
  host->stock_ = std::make_unique<Stock>(std::move(folder), options, threads);
  last = host;
  return host;
}

ModelHost::ModelHost(ModelOptions options, int threads) : options_(std::move(options)), threads_(threads) {}
ModelHost::~ModelHost() = default;

std::vector<std::string> ModelHost::runtimes() const {
  return stock_ ? stock_->runtimes.names() : std::vector<std::string>();
}

std::vector<std::string> ModelHost::ListFiles() const {
  return stock_ ? stock_->folder.List() : std::vector<std::string>();
}

std::chrono::nanoseconds ModelHost::helper_time() const {
  return stock_ ? stock_->runtimes.helper_time() : std::chrono::nanoseconds();
}

ops::Params ModelHost::Answer(const ops::OpDef& question, ops::Signature& signature) {
  if (!stock_) {
    signature.faults.push_back(ops::NoModelFolder(question));
  } else if (question.name != ops::kInferOp) {
    return AnswerLabels(signature);
  } else if (ops::QuestionFor(question, signature).op != nullptr) {
    return AnswerModel(signature);
  } else {
    question.infer(signature);  // It objects to the inputs.
  }
  return {};
}

ops::Params ModelHost::AnswerLabels(ops::Signature& signature) const {
  const std::string name =
      signature.params.contains(ops::kLabelsParam) ? Text(signature, ops::kLabelsParam) : "";
  absl::StatusOr<std::string> lines = stock_->folder.ReadLabels(name);
  if (lines.ok()) return {{ops::kClassNamesParam, *std::move(lines)}};
  signature.faults.push_back({ops::kLabelsParam,
                              "the NAME of a file NAME.labels.txt in the worker's model folder",
                              std::string(lines.status().message()),
                              "put a text file there, with the name of a class in each line"});
  return {};
}

ops::Params ModelHost::AnswerModel(ops::Signature& signature) {
  const std::shared_ptr<LoadedModel> model = FindModel(signature);
  const std::shared_ptr<Binding> binding = model ? model->Bind(signature) : nullptr;
  if (binding == nullptr) return {};
  const double run_ms = std::chrono::duration<double, std::milli>(binding->run_time).count();
  return {{ops::kModelParam, model->file().name},
          {ops::kRuntimeParam, model->runtime()},
          {ops::kOutputTypesParam, OutputTypesOf(*binding)},
          {ops::kTrialMsParam, run_ms * threads_}};
}

// Null if it adds a fault.
std::shared_ptr<LoadedModel> ModelHost::FindModel(ops::Signature& signature) {
  std::string runtime = Text(signature, ops::kRuntimeParam);
  const bool any = runtime == ops::kAnyRuntime;
  absl::StatusOr<ModelFile> file =
      stock_->folder.Find(Text(signature, ops::kModelParam), EndingsFor(runtime));
  if (!file.ok()) {
    signature.faults.push_back(
        {ops::kModelParam,
         absl::StrCat("the name of a ", std::string(any ? ".onnx, .tflite or .so" : EndingsFor(runtime)[0]),
                      " file in the worker's model folder"),
         std::string(file.status().message()), "put the file itself in that folder"});
    return nullptr;
  }
  if (any) runtime = UsualRuntime(file->name);
  if (!stock_->runtimes.Has(runtime)) {
    signature.faults.push_back({ops::kRuntimeParam, "a runtime that the worker has",
                                runtime + ", which is not installed", InstallAdvice(runtime)});
    return nullptr;
  }

  std::list<std::shared_ptr<LoadedModel>> dropped;  // They end once the lock is free.
  const absl::MutexLock lock(&mu_);
  const auto known = std::ranges::find_if(cache_, [&](const auto& model) {
    return model->file().name == file->name && model->runtime() == runtime;
  });
  if (known != cache_.end()) {
    auto& place = (*known)->file().stamp == file->stamp ? cache_ : dropped;
    place.splice(place.begin(), cache_, known);
  }
  if (known == cache_.end() || !dropped.empty())
    cache_.push_front(std::make_shared<LoadedModel>(stock_->runtimes, *std::move(file), runtime));
  int idle = 0;
  for (auto next = cache_.begin(); next != cache_.end();) {
    const auto model = next++;
    if (model->use_count() == 1 && ++idle > kMostIdleModels) dropped.splice(dropped.end(), cache_, model);
  }
  return cache_.front();
}

absl::StatusOr<std::unique_ptr<Executable>> ModelHost::Start(const std::string& node,
                                                             const ir::LibraryCall& call, int cameras) {
  const auto refusal = [&](const ops::OpFault& fault) {
    return absl::FailedPreconditionError(absl::StrFormat("node %s: expected %s, got %s; %s", Quoted(node),
                                                         fault.expected, fault.got, fault.fix));
  };
  if (!stock_) return refusal(ops::NoModelFolder(*ops::FindOp(ops::kInferOp)));
  ops::Signature signature{call.inputs, call.params};
  std::shared_ptr<LoadedModel> model = FindModel(signature);
  std::shared_ptr<Binding> binding = model ? model->Bind(signature) : nullptr;
  if (binding == nullptr) return refusal(signature.faults[0]);
  if (const std::string verified = ops::OutputTypesText(call.outputs); OutputTypesOf(*binding) != verified) {
    return refusal({.expected = "the outputs " + verified + ", as when the graph was verified",
                    .got = OutputTypesOf(*binding) + " from " + Quoted(model->file().name),
                    .fix = "give all workers the same file under that name, and open the stream again"});
  }
  const bool batches = cameras > 1 && model->Batches(*binding);
  return MakeModelNode(node, call, std::move(model), std::move(binding), batches);
}

}  // namespace tilewire::inference
