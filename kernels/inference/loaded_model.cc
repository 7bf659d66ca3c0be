#include "kernels/inference/loaded_model.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/base/names.h"
#include "core/telemetry/log.h"
#include "kernels/inference/trial.h"
#include "kernels/ops/infer.h"

namespace tilewire::inference {
namespace {

constexpr size_t kMostBindings = 32;
constexpr size_t kMostReasonBytes = 600;

}  // namespace

// A runtime's words on one line, without the place of the operator's folder.
std::string LoadedModel::Reason(const absl::Status& failure) const {
  const std::string folder = file_.path.substr(0, file_.path.rfind('/') + 1);
  const std::string text = absl::StrReplaceAll(failure.message(), {{folder, ""}});
  const std::string line =
      absl::StrJoin(absl::StrSplit(text, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty()), " ");
  return Printable(line.size() > kMostReasonBytes ? line.substr(0, kMostReasonBytes) + "..." : line);
}

bool LoadedModel::Load(ops::Signature& signature) {
  absl::Status status;
  if (model_ != nullptr) {
    status = model_->Revive();
  } else if (auto loaded = runtimes_.Load(runtime_, file_.path); loaded.ok()) {
    model_ = *std::move(loaded);
    Log(LogLevel::kInfo, absl::StrFormat("loaded the model %s with %s", Quoted(file_.name), runtime_));
  } else if (absl::IsFailedPrecondition(loaded.status())) {
    signature.faults.push_back({ops::kRuntimeParam, "a runtime that works",
                                absl::StrCat(runtime_, ", but ", Reason(loaded.status())),
                                InstallAdvice(runtime_)});
    return false;
  } else {
    status = loaded.status();
  }
  if (status.ok()) return true;
  signature.faults.push_back({ops::kModelParam, absl::StrCat("a model that ", runtime_, " can load"),
                              absl::StrFormat("%s (%s)", Quoted(file_.name), Reason(status)),
                              "see that the file is whole, and was made for this runtime"});
  return false;
}

std::shared_ptr<Binding> LoadedModel::Bind(ops::Signature& signature) {
  ops::Params params = signature.params;
  for (const char* name : {ops::kModelParam, ops::kRuntimeParam, ops::kOutputTypesParam, ops::kTrialMsParam})
    params.erase(name);
  const absl::MutexLock lock(&mu_);
  if (!Load(signature)) return nullptr;
  for (const auto& known : bindings_) {
    if (known->inputs == signature.inputs && known->params == params) return known;
  }
  auto binding = std::make_shared<Binding>();
  binding->inputs = signature.inputs;
  binding->params = std::move(params);
  WireInputs(model_->ports(), signature, binding->wiring);
  if (!signature.faults.empty()) return nullptr;
  const absl::StatusOr<std::chrono::nanoseconds> time = TryModel(*model_, signature, binding->wiring);
  if (!time.ok()) {
    const auto describe = [](std::string* out, const ValueSpec& spec) { *out += ToString(spec); };
    signature.faults.push_back(
        {ops::kModelParam, "a model that runs on " + absl::StrJoin(signature.inputs, " and ", describe),
         absl::StrFormat("%s, which failed its trial (%s)", Quoted(file_.name), Reason(time.status())),
         "see that the shapes and formats are those that it was made for"});
  }
  if (!signature.faults.empty()) return nullptr;
  binding->run_time = *time;
  if (bindings_.size() == kMostBindings) bindings_.pop_front();
  return bindings_.emplace_back(std::move(binding));
}

bool LoadedModel::Batches(Binding& binding) {
  absl::call_once(binding.batch_trial, [&] {
    const absl::MutexLock lock(&mu_);
    binding.batches = TryBatch(*model_, binding.inputs, binding.wiring);
    Log(LogLevel::kInfo, absl::StrFormat("the model %s takes %s", Quoted(file_.name),
                                         binding.batches ? "batches of cameras" : "one camera at a time"));
  });
  return binding.batches;
}

absl::Status LoadedModel::Run(const Binding& binding, std::span<const Carriers> cameras) {
  const absl::MutexLock lock(&mu_);
  absl::Status status = RunWired(*model_, binding.wiring, cameras);
  if (status.ok()) return status;
  const std::string message =
      absl::StrFormat("the model %s failed under %s: %s", Quoted(file_.name), runtime_, Reason(status));
  if (absl::IsAborted(status)) Log(LogLevel::kWarning, message + "; the next frame starts another");
  return {status.code(), message};
}

}  // namespace tilewire::inference
