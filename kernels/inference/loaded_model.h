// One version of one model file under one runtime, shared by all the streams that use it.
#pragma once

#include <chrono>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "absl/base/call_once.h"
#include "absl/synchronization/mutex.h"
#include "kernels/inference/model_folder.h"
#include "kernels/inference/runtimes.h"
#include "kernels/inference/wiring.h"

namespace tilewire::inference {

// What a trial showed of the model, for one set of inputs and parameters.
struct Binding {
  std::vector<ValueSpec> inputs;
  ops::Params params;
  Wiring wiring;
  std::chrono::nanoseconds run_time{};

  absl::once_flag batch_trial;
  bool batches = false;  // Set by that.
};

// Thread-safe. It runs one call at a time.
class LoadedModel {
 public:
  // `runtimes` outlives it.
  LoadedModel(Runtimes& runtimes, ModelFile file, std::string runtime)
      : runtimes_(runtimes), file_(std::move(file)), runtime_(std::move(runtime)) {}

  const ModelFile& file() const { return file_; }
  const std::string& runtime() const { return runtime_; }

  // Loads and tries the model, unless that is done. Null if it adds to the signature's faults.
  std::shared_ptr<Binding> Bind(ops::Signature& signature);

  // Whether `Run` may be given several cameras. The first call for a binding tries it.
  bool Batches(Binding& binding);

  absl::Status Run(const Binding& binding, std::span<const Carriers> cameras);

 private:
  bool Load(ops::Signature& signature) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  std::string Reason(const absl::Status& failure) const;

  Runtimes& runtimes_;
  const ModelFile file_;
  const std::string runtime_;

  absl::Mutex mu_;
  std::unique_ptr<Model> model_ ABSL_GUARDED_BY(mu_);  // Null until it has loaded.
  std::deque<std::shared_ptr<Binding>> bindings_ ABSL_GUARDED_BY(mu_);
};

}  // namespace tilewire::inference
