#pragma once

#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "cli/cluster.h"
#include "cli/run/inputs.h"
#include "cli/run/outputs.h"
#include "cli/run/progress.h"
#include "cli/run/run_options.h"
#include "cli/run/run_tally.h"
#include "cli/run/trace.h"

namespace tilewire::cli {

// Takes every frame of the inputs through a stream to the outputs. Reading, computing and writing overlap.
// When the frames change size, it opens a new stream.
class Runner {
 public:
  // Borrows its arguments. `trace` may be null.
  Runner(const GraphFile& graph, const Cluster& cluster, Inputs& inputs, std::vector<Output>& outputs,
         const RunOptions& options, Trace* trace)
      : graph_(graph),
        cluster_(cluster),
        inputs_(inputs),
        outputs_(outputs),
        options_(options),
        trace_(trace),
        progress_(options.Limited(inputs.frames())) {}

  // A bad file in a list of pictures is reported and counted. Any other error ends the run.
  absl::StatusOr<RunTally> Run();

 private:
  absl::Status Push(int64_t index, const InputFrame& frame);
  absl::Status OpenStream(const InputFrame& frame);
  void CloseStream();

  // The writer thread's.
  void WriteResults();
  absl::Status Write(const client::FrameResult& result);

  void NoteReset(int64_t index, const std::string& cause);
  void Fail(const absl::Status& error);
  void Stop(const absl::Status& error);
  bool stopped();

  const GraphFile& graph_;
  const Cluster& cluster_;
  Inputs& inputs_;
  std::vector<Output>& outputs_;
  const RunOptions& options_;
  Trace* const trace_;
  Progress progress_;

  // These change only while there is no writer.
  std::unique_ptr<client::Stream> stream_;
  std::vector<ImageSpec> stream_specs_;
  std::string camera_;
  absl::Time next_due_;  // Of a paced run.
  std::thread writer_;

  absl::Mutex mu_;
  RunTally tally_ ABSL_GUARDED_BY(mu_);
  absl::Status fatal_ ABSL_GUARDED_BY(mu_);
};

}  // namespace tilewire::cli
