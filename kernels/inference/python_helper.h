// A Python process that runs helper/tilewire_model_helper.py, which describes what the two say.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/base/unique_fd.h"
#include "kernels/inference/steward.h"

namespace tilewire::inference {

// What all the helpers of a worker share. It outlives them.
struct PythonSetup {
  std::string program;
  std::string script;
  absl::Duration timeout;
  Steward& steward;
  std::atomic<int64_t> busy_ns = 0;  // Their processor time so far.
};

// A memfd that either process may grow, and neither can shrink.
class SharedBytes {
 public:
  SharedBytes();
  SharedBytes(const SharedBytes&) = delete;
  ~SharedBytes();

  const UniqueFd& fd() const { return fd_; }  // Invalid if it could not be made.

  // Each ends what earlier calls returned.
  absl::StatusOr<std::span<std::byte>> GrowTo(size_t bytes);
  absl::StatusOr<std::span<std::byte>> All();

 private:
  const UniqueFd fd_;
  std::span<std::byte> mapped_;
};

// For one thread at a time.
class PythonHelper {
 public:
  static absl::StatusOr<std::unique_ptr<PythonHelper>> Start(PythonSetup& setup,
                                                             std::vector<std::string> arguments);
  PythonHelper(const PythonHelper&) = delete;
  ~PythonHelper();  // Kills it.

  // The lines of its next answer. What it objects to is INVALID_ARGUMENT. A death or a hang is ABORTED, and
  // the process is gone after that.
  absl::StatusOr<std::vector<std::string>> Receive();
  absl::StatusOr<std::vector<std::string>> Ask(const std::string& request);

  // Between requests.
  bool IsAlive() const;

  SharedBytes& inputs() { return inputs_; }
  SharedBytes& outputs() { return outputs_; }

 private:
  explicit PythonHelper(PythonSetup& setup) : setup_(setup) {}
  void CountTime();
  int Kill();  // Returns its wait status.

  PythonSetup& setup_;
  SharedBytes inputs_;
  SharedBytes outputs_;
  UniqueFd socket_;
  pid_t pid_ = 0;  // 0 once it is gone.
  int64_t counted_ns_ = 0;
};

}  // namespace tilewire::inference
