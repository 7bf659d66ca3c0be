#include "cli/signals.h"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <initializer_list>
#include <thread>

#include "core/media/file.h"

namespace tilewire::cli {
namespace {

std::atomic<bool> finish_on_signal = false;
std::atomic<bool> asked_to_finish = false;

sigset_t SetOf(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (int signal : signals) sigaddset(&set, signal);
  return set;
}

}  // namespace

StopSignal::StopSignal() {
  const sigset_t signals = SetOf({SIGINT, SIGTERM});
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);  // A daemon outlives whoever read its output.
}

bool StopSignal::Wait(absl::Duration timeout) {
  const sigset_t signals = SetOf({SIGINT, SIGTERM});
  const timespec limit = absl::ToTimespec(timeout);
  while (!received_) {
    received_ = sigtimedwait(&signals, nullptr, timeout == absl::InfiniteDuration() ? nullptr : &limit) > 0;
    if (!received_ && errno != EINTR) return false;
  }
  for (int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { _exit(0); });
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  return true;
}

void RemoveUnfinishedFilesOnSignal() {
  sigset_t signals = SetOf({SIGINT, SIGTERM});
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);  // Otherwise nohup is at work.
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread([signals] {
    int signal = 0;
    sigwait(&signals, &signal);
    if (finish_on_signal) {
      asked_to_finish = true;
      // `timeout` signals its child and then its whole group, which is still one request.
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
      for (const timespec now{}; sigtimedwait(&signals, nullptr, &now) > 0;) {
      }
      sigwait(&signals, &signal);
    }
    media::AbandonPendingFiles();
    // Dying of the signal itself tells a calling shell to stop its script too.
    std::signal(signal, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    std::raise(signal);
  }).detach();
}

void FinishOnSignal() { finish_on_signal = true; }

bool AskedToFinish() { return asked_to_finish; }

}  // namespace tilewire::cli
