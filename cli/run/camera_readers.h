#pragma once

#include <deque>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "cli/run/run_options.h"
#include "core/media/camera.h"

namespace tilewire::cli {

struct CameraSource {
  media::CameraAddress address;
  ImageSpec spec;  // As the graph declares it.
};

struct CameraEvent {
  enum Kind {
    kFrame,
    kDropped,  // A frame that newer ones pushed out, so it has no pixels.
    kStalled,  // This and the next begin an outage, which the next frame ends.
    kLost,
  };

  Kind kind = kFrame;
  int source = 0;
  media::CameraFrame frame;  // Of an outage, only its time.
  absl::Time received;
  std::string reason;
};

// A thread for each source, which reads it, and connects again for as long as it takes.
class CameraReaders {
 public:
  CameraReaders(const media::CameraModule& module, std::vector<CameraSource> sources, RunOptions options);
  ~CameraReaders();

  // The oldest event of any source.
  std::optional<CameraEvent> Next(absl::Duration timeout);

  // The first event of each source that has had one, left in place. Only before `Next`.
  std::vector<CameraEvent> Firsts();

 private:
  void Keep(int source);
  CameraEvent ReadUntilOutage(int source, media::CameraModule::Connection& connection, bool& any_frame);
  void Post(CameraEvent event);
  bool Rest(absl::Duration time);  // False if it is time to stop.

  const media::CameraModule& module_;
  const std::vector<CameraSource> sources_;
  const RunOptions options_;

  absl::Mutex mu_;
  std::deque<CameraEvent> events_ ABSL_GUARDED_BY(mu_);
  bool stopping_ ABSL_GUARDED_BY(mu_) = false;

  std::vector<std::thread> threads_;
};

}  // namespace tilewire::cli
