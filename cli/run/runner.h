#pragma once

#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "cli/cluster.h"
#include "cli/run/inputs.h"
#include "cli/run/outputs.h"
#include "cli/run/progress.h"
#include "cli/run/trace.h"

namespace tilewire::cli {

struct RunTally {
  std::vector<absl::Duration> latencies;   // Of the frames that were written or skipped.
  std::map<std::string, int64_t> skipped;  // Frames that a gate ended early, by reason.
  int64_t failed = 0;                      // Frames whose files were bad.
};

// Takes every frame of the inputs through a stream to the outputs. Reading, computing and writing overlap.
// When the frames change size, it opens a new stream.
class Runner {
 public:
  // Borrows its arguments. `trace` may be null.
  Runner(const GraphFile& graph, const Cluster& cluster, Inputs& inputs, std::vector<Output>& outputs,
         Trace* trace)
      : graph_(graph),
        cluster_(cluster),
        inputs_(inputs),
        outputs_(outputs),
        trace_(trace),
        progress_(inputs.frames()) {}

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
  Trace* const trace_;
  Progress progress_;

  // These change only while there is no writer.
  std::unique_ptr<client::Stream> stream_;
  std::vector<ImageSpec> stream_specs_;
  std::string camera_;
  std::thread writer_;

  absl::Mutex mu_;
  RunTally tally_ ABSL_GUARDED_BY(mu_);
  absl::Status fatal_ ABSL_GUARDED_BY(mu_);
};

}  // namespace tilewire::cli
