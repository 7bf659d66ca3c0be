#include "worker/plugins/helper_process.h"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "absl/strings/str_format.h"
#include "core/base/library_file.h"
#include "core/base/names.h"
#include "core/base/process.h"

namespace tilewire::plugins {
namespace {

constexpr char kHelperName[] = "tilewire-plugin-helper";

int Milliseconds(absl::Duration timeout) {
  return static_cast<int>(std::clamp<int64_t>(absl::ToInt64Milliseconds(timeout), 1, INT32_MAX));
}

std::string HelperPath() { return LibraryFile(kHelperName); }

absl::Status CannotStart(absl::string_view reason) {
  return absl::UnavailableError(absl::StrFormat("cannot start %s: %s", Printable(HelperPath()), reason));
}

// What it prints goes to standard error, since results go to standard output. Ctrl-C must not reach it, so
// that a worker can still finish its frames.
absl::StatusOr<pid_t> SpawnHelper(const std::string& plugin_path, int socket) {
  static_assert(kHelperSocket == 3);
  const absl::StatusOr<pid_t> pid =
      Spawn({HelperPath(), plugin_path},
            {.fds = {kNullDevice, STDERR_FILENO, STDERR_FILENO, socket}, .own_group = true});
  if (!pid.ok()) return CannotStart(pid.status().message());
  return *pid;
}

absl::Status Crash(int wait_status, const char* function) {
  return absl::AbortedError(absl::StrFormat("crashed in %s (%s)", function, HowItEnded(wait_status)));
}

}  // namespace

HelperProcess::~HelperProcess() {
  Kill();
  --launcher_.helpers_;
}

absl::Status HelperProcess::Send(const Packet& request, const char* function, const std::vector<int>& fds) {
  const Channel::Result result = channel_.Send(request, fds, Milliseconds(launcher_.timeout_));
  return result == Channel::Result::kDone ? absl::OkStatus() : Lost(result, function);
}

absl::StatusOr<Packet> HelperProcess::Receive(const char* function) {
  Packet answer;
  std::vector<UniqueFd> unwanted;
  const Channel::Result result = channel_.Receive(answer, unwanted, Milliseconds(launcher_.timeout_));
  if (result != Channel::Result::kDone) return Lost(result, function);
  return answer;
}

absl::Status HelperProcess::AwaitExit() {
  if (pid_ == 0) return absl::OkStatus();
  Packet nothing;
  std::vector<UniqueFd> unwanted;
  const Channel::Result result = channel_.Receive(nothing, unwanted, Milliseconds(launcher_.timeout_));
  if (result == Channel::Result::kTimedOut) return Lost(result, "teardown");
  const int wait_status = Kill();
  return wait_status == 0 ? absl::OkStatus() : Crash(wait_status, "teardown");
}

absl::Status HelperProcess::Lost(Channel::Result result, const char* function) {
  const int wait_status = Kill();
  if (result != Channel::Result::kTimedOut) return Crash(wait_status, function);
  return absl::AbortedError(absl::StrFormat("hung in %s (no answer within the --plugin-timeout of %s)",
                                            function, absl::FormatDuration(launcher_.timeout_)));
}

int HelperProcess::Kill() { return pid_ == 0 ? 0 : KillGroup(std::exchange(pid_, 0)); }

Launcher::Launcher(absl::Duration timeout) : timeout_(timeout), thread_([this] { Serve(); }) {}

Launcher::~Launcher() {
  {
    const absl::MutexLock lock(&mu_);
    stopping_ = true;
  }
  thread_.join();
}

absl::StatusOr<std::unique_ptr<HelperProcess>> Launcher::Launch(const std::string& plugin_path) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return CannotStart(std::generic_category().message(errno));
  UniqueFd ours(ends[0]);
  const UniqueFd theirs(ends[1]);
  std::future<absl::StatusOr<pid_t>> spawned;
  {
    const absl::MutexLock lock(&mu_);
    spawned =
        tasks_
            .emplace_back([&]() -> absl::StatusOr<pid_t> {
              if (helpers_ >= kMaxHelpers) {
                return absl::ResourceExhaustedError(absl::StrFormat(
                    "a worker runs at most %d plugin processes, one for each node and thread", kMaxHelpers));
              }
              absl::StatusOr<pid_t> pid = SpawnHelper(plugin_path, theirs.get());
              helpers_ += pid.ok();
              return pid;
            })
            .get_future();
  }
  const absl::StatusOr<pid_t> pid = spawned.get();
  if (!pid.ok()) return pid.status();
  return std::make_unique<HelperProcess>(*this, *pid, std::move(ours));
}

void Launcher::Serve() {
  const auto called = [this]() ABSL_SHARED_LOCKS_REQUIRED(mu_) { return stopping_ || !tasks_.empty(); };
  const absl::MutexLock lock(&mu_);
  for (mu_.Await(absl::Condition(&called)); !stopping_; mu_.Await(absl::Condition(&called))) {
    tasks_.front()();
    tasks_.pop_front();
  }
}

}  // namespace tilewire::plugins
