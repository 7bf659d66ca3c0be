// SIGINT and SIGTERM. Both of these must be set up before the process starts any thread.
#pragma once

#include "absl/time/time.h"

namespace tilewire::cli {

// For daemons: holds the first signal until it is asked for.
class StopSignal {
 public:
  StopSignal();

  // True once a signal has come. From then on, another ends the process at once, with exit code 0.
  bool Wait(absl::Duration timeout = absl::InfiniteDuration());

 private:
  bool received_ = false;
};

// For commands that write files: a signal, SIGHUP too, removes the unfinished ones before it ends the
// process.
void RemoveUnfinishedFilesOnSignal();

// After that call, for input that has no end: the first signal only makes `AskedToFinish` true.
void FinishOnSignal();
bool AskedToFinish();

}  // namespace tilewire::cli
