#include "worker/plugins/helper_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "absl/strings/str_format.h"
#include "core/base/library_file.h"
#include "core/base/names.h"

namespace tilewire::plugins {
namespace {

constexpr char kHelperName[] = "tilewire-plugin-helper";

int Milliseconds(absl::Duration timeout) {
  return static_cast<int>(std::clamp<int64_t>(absl::ToInt64Milliseconds(timeout), 1, INT32_MAX));
}

std::string HelperPath() { return LibraryFile(kHelperName); }

absl::Status CannotStart(int error) {
  return absl::UnavailableError(absl::StrFormat("cannot start %s: %s", Printable(HelperPath()),
                                                std::generic_category().message(error)));
}

// What it prints goes to standard error, since results go to standard output. In a process group of its own
// it is out of reach of Ctrl-C, so that a worker can still finish its frames.
absl::StatusOr<pid_t> Spawn(std::string plugin_path, int socket) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, socket, kHelperSocket);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&files, kHelperSocket + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

  std::string program = HelperPath();
  char* const arguments[] = {program.data(), plugin_path.data(), nullptr};
  pid_t pid = 0;
  const int error = posix_spawn(&pid, program.c_str(), &files, &attributes, arguments, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) return CannotStart(error);
  return pid;
}

absl::Status Crash(int wait_status, const char* function) {
  const std::string how = WIFEXITED(wait_status) ? absl::StrFormat("exit code %d", WEXITSTATUS(wait_status))
                                                 : absl::StrFormat("signal %d, %s", WTERMSIG(wait_status),
                                                                   strsignal(WTERMSIG(wait_status)));
  return absl::AbortedError(absl::StrFormat("crashed in %s (%s)", function, how));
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

// A process that is already ending keeps its own status.
int HelperProcess::Kill() {
  const pid_t pid = std::exchange(pid_, 0);
  int wait_status = 0;
  if (pid == 0) return wait_status;
  kill(-pid, SIGKILL);  // Whatever it has started, too.
  kill(pid, SIGKILL);
  while (waitpid(pid, &wait_status, 0) < 0 && errno == EINTR) {
  }
  return wait_status;
}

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
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return CannotStart(errno);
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
              absl::StatusOr<pid_t> pid = Spawn(plugin_path, theirs.get());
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
