#include "client/openvx/objects/lock.h"

#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"

namespace tilewire::openvx {
namespace {

struct Monitor {
  absl::Mutex mutex;
  absl::CondVar changed;
};

// Never destroyed, since a scheduled graph may still run while the program exits.
Monitor& TheMonitor() {
  static auto* const monitor = new Monitor;
  return *monitor;
}

thread_local int lock_depth = 0;

void Take() ABSL_NO_THREAD_SAFETY_ANALYSIS { TheMonitor().mutex.Lock(); }
void Leave() ABSL_NO_THREAD_SAFETY_ANALYSIS { TheMonitor().mutex.Unlock(); }

}  // namespace

ApiLock::ApiLock() {
  if (lock_depth++ == 0) Take();
}

ApiLock::~ApiLock() {
  if (--lock_depth == 0) Leave();
}

Unlocked::Unlocked() : depth_(std::exchange(lock_depth, 0)) {
  if (depth_ > 0) Leave();
}

Unlocked::~Unlocked() {
  if (depth_ > 0) Take();
  lock_depth = depth_;
}

void WaitUntil(absl::FunctionRef<bool()> done) {
  while (!done()) TheMonitor().changed.Wait(&TheMonitor().mutex);
}

void WakeWaiters() { TheMonitor().changed.SignalAll(); }

}  // namespace tilewire::openvx
