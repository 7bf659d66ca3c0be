// One lock guards every OpenVX object. It is let go around whatever takes time: waiting for a cluster, large
// copies, and calls into the program.
#pragma once

#include "absl/functional/function_ref.h"

namespace tilewire::openvx {

// A thread may take it again while it holds it.
class ApiLock {
 public:
  ApiLock();
  ~ApiLock();
  ApiLock(const ApiLock&) = delete;
};

// Lets go of the lock altogether while it lives. Only objects that the thread holds a `Ref` to survive that.
class Unlocked {
 public:
  Unlocked();
  ~Unlocked();
  Unlocked(const Unlocked&) = delete;

 private:
  const int depth_;
};

template <typename Function, typename... Arguments>
auto CallUnlocked(Function function, Arguments... arguments) {
  const Unlocked unlocked;
  return function(arguments...);
}

// Both need the lock. `done` is asked again after each `WakeWaiters`.
void WaitUntil(absl::FunctionRef<bool()> done);
void WakeWaiters();

}  // namespace tilewire::openvx
