#pragma once

#include <deque>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "cli/run/outputs.h"
#include "cli/run/run_tally.h"

namespace tilewire::cli {

// Writes the results and the gaps of several cameras, in the order given, on a thread of its own.
class CameraWriter {
 public:
  struct Entry {
    int camera = 0;
    FrameStamp stamp;
    std::shared_ptr<client::Stream> stream;  // Whose next result is this frame's. Null for a gap.
    std::string gap;
    std::string reason;
  };

  // `labels` has what `{camera}` stands for in each camera's paths. Only JSON Lines may be shared.
  static absl::StatusOr<std::unique_ptr<CameraWriter>> Open(const std::vector<Binding>& bindings,
                                                            const Inputs& inputs,
                                                            const std::vector<std::string>& labels,
                                                            double fps);
  ~CameraWriter();

  void Add(Entry entry);

  // Waits until all that was added is written.
  void Drain();

  // An error once the run cannot go on. Results are still read after that, so that no push waits for ever.
  absl::Status health();

  // Drains, and completes the files.
  absl::StatusOr<RunTally> Finish();

 private:
  CameraWriter() = default;

  void Run();
  absl::Status Write(const Entry& entry, const client::FrameResult& result);
  absl::Status Skip(const Entry& entry, std::string_view gap, std::string_view reason);

  // The thread's, while it has entries.
  std::vector<Output> outputs_;
  std::vector<std::vector<int>> outputs_of_camera_;
  RunTally tally_;
  absl::Status last_failure_;

  absl::Mutex mu_;
  std::deque<Entry> entries_ ABSL_GUARDED_BY(mu_);  // The first stays while it is written.
  absl::Status fatal_ ABSL_GUARDED_BY(mu_);
  bool stopping_ ABSL_GUARDED_BY(mu_) = false;

  std::thread thread_;
};

}  // namespace tilewire::cli
