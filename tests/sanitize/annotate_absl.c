// Tells ThreadSanitizer about the locks of the system's Abseil, which was built without it; otherwise every
// guarded field would look like a race. scripts/sanitize preloads it, and defines ABSL as Abseil's
// mangled namespace. In a program without the sanitizer it does nothing.
#define _GNU_SOURCE
#include <dlfcn.h>

__attribute__((weak)) void __tsan_acquire(void* address);
__attribute__((weak)) void __tsan_release(void* address);

enum { kAcquires = 1, kReleases = 2, kWaits = kAcquires | kReleases };

// All their arguments travel in integer registers, so one signature forwards any of them.
typedef void* Method(void* self, void* a, void* b, void* c);

#define WRAP(name, symbol, lock, effects)                                \
  Method name __asm__(symbol);                                           \
  void* name(void* self, void* a, void* b, void* c) {                    \
    static Method* real;                                                 \
    if (!real) real = (Method*)dlsym(RTLD_NEXT, symbol);                 \
    if (__tsan_release && ((effects) & kReleases)) __tsan_release(lock); \
    void* result = real(self, a, b, c);                                  \
    if (__tsan_acquire && ((effects) & kAcquires)) __tsan_acquire(lock); \
    return result;                                                       \
  }

#define METHOD "_ZN" ABSL
#define CONST_METHOD "_ZNK" ABSL
#define CONDITION "ERKNS0_9ConditionE"

WRAP(Lock, METHOD "5Mutex4LockEv", self, kAcquires)
WRAP(TryLock, METHOD "5Mutex7TryLockEv", self, kAcquires)
WRAP(Unlock, METHOD "5Mutex6UnlockEv", self, kReleases)
WRAP(ReaderLock, METHOD "5Mutex10ReaderLockEv", self, kAcquires)
WRAP(ReaderUnlock, METHOD "5Mutex12ReaderUnlockEv", self, kReleases)
WRAP(LockWhen, METHOD "5Mutex8LockWhen" CONDITION, self, kAcquires)
WRAP(LockWhenWithTimeout, METHOD "5Mutex19LockWhenWithTimeout" CONDITION "NS0_8DurationE", self, kAcquires)
WRAP(LockWhenWithDeadline, METHOD "5Mutex20LockWhenWithDeadline" CONDITION "NS0_4TimeE", self, kAcquires)
WRAP(Await, METHOD "5Mutex5Await" CONDITION, self, kWaits)
WRAP(AwaitWithTimeout, METHOD "5Mutex16AwaitWithTimeout" CONDITION "NS0_8DurationE", self, kWaits)
WRAP(AwaitWithDeadline, METHOD "5Mutex17AwaitWithDeadline" CONDITION "NS0_4TimeE", self, kWaits)
WRAP(Wait, METHOD "7CondVar4WaitEPNS0_5MutexE", a, kWaits)
WRAP(WaitWithTimeout, METHOD "7CondVar15WaitWithTimeoutEPNS0_5MutexENS0_8DurationE", a, kWaits)
WRAP(WaitWithDeadline, METHOD "7CondVar16WaitWithDeadlineEPNS0_5MutexENS0_4TimeE", a, kWaits)

// A waiter that finds a notification's flag set takes no lock. The flag follows the mutex.
#define FLAG ((void**)self + 1)

WRAP(Notify, METHOD "12Notification6NotifyEv", FLAG, kReleases)
WRAP(Notified, CONST_METHOD "12Notification19WaitForNotificationEv", FLAG, kAcquires)
WRAP(NotifiedWithin, CONST_METHOD "12Notification30WaitForNotificationWithTimeoutENS0_8DurationE", FLAG,
     kAcquires)
WRAP(NotifiedBy, CONST_METHOD "12Notification31WaitForNotificationWithDeadlineENS0_4TimeE", FLAG, kAcquires)
