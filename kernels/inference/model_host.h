// A worker's model folder: what verification asks of it, and the nodes that run its models.
#pragma once

#include <chrono>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "kernels/inference/model_options.h"
#include "kernels/ops/op_def.h"
#include "kernels/passes/backend.h"

namespace tilewire::inference {

class LoadedModel;

// Thread-safe.
class ModelHost {
 public:
  // `threads` is all that its runtimes may use. Those in one process who ask alike get the same host, so that
  // a command and its embedded worker load a model once. A bad folder is INVALID_ARGUMENT.
  static absl::StatusOr<std::shared_ptr<ModelHost>> Open(const ModelOptions& options, int threads);
  ~ModelHost();

  // As in `WorkerInfo`.
  std::vector<std::string> runtimes() const;
  std::vector<std::string> ListFiles() const;

  // Answers one of `ops::FindFolderQuestion`: returns the parameters that it settles, or adds faults.
  ops::Params Answer(const ops::OpDef& question, ops::Signature& signature);

  // The result is a `BatchExecutable`, and must not outlive the host. It keeps the model as it is now.
  absl::StatusOr<std::unique_ptr<Executable>> Start(const std::string& node, const ir::LibraryCall& call,
                                                    int cameras);

  // The processor time of its helper processes.
  std::chrono::nanoseconds helper_time() const;

 private:
  struct Stock;

  ModelHost(ModelOptions options, int threads);
  std::shared_ptr<LoadedModel> FindModel(ops::Signature& signature);
  ops::Params AnswerModel(ops::Signature& signature);
  ops::Params AnswerLabels(ops::Signature& signature) const;

  const ModelOptions options_;
  const int threads_;
  std::unique_ptr<Stock> stock_;  // Null without a folder.

  absl::Mutex mu_;
  std::list<std::shared_ptr<LoadedModel>> cache_ ABSL_GUARDED_BY(mu_);  // The last used first.
};

}  // namespace tilewire::inference
