#include "core/base/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "core/base/unique_fd.h"

namespace tilewire {
namespace {

absl::Status Failure(int error) { return absl::UnavailableError(std::generic_category().message(error)); }

}  // namespace

absl::StatusOr<pid_t> Spawn(std::vector<std::string> arguments, const SpawnOptions& options) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  const absl::Cleanup destroy_files = [&] { posix_spawn_file_actions_destroy(&files); };
  const int count = static_cast<int>(options.fds.size());
  std::vector<UniqueFd> copies;  // Above the child's numbers, so that placing one overwrites no other.
  for (int number = 0; number < count; ++number) {
    const UniqueFd& copy = copies.emplace_back(fcntl(options.fds[number], F_DUPFD_CLOEXEC, count));
    if (copy.valid()) {
      posix_spawn_file_actions_adddup2(&files, copy.get(), number);
    } else if (errno == EBADF) {
      posix_spawn_file_actions_addopen(&files, number, "/dev/null", O_RDWR, 0);
    } else {
      return Failure(errno);
    }
  }
  posix_spawn_file_actions_addclosefrom_np(&files, count);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  const absl::Cleanup destroy_attributes = [&] { posix_spawnattr_destroy(&attributes); };
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(
      &attributes,
      POSIX_SPAWN_SETSIGMASK | (options.own_group ? POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF : 0));

  std::vector<char*> words;
  for (std::string& argument : arguments) words.push_back(argument.data());
  words.push_back(nullptr);
  const auto spawn = options.search_path ? posix_spawnp : posix_spawn;
  pid_t pid = 0;
  if (const int error = spawn(&pid, words[0], &files, &attributes, words.data(), environ); error != 0)
    return Failure(error);
  return pid;
}

int KillGroup(pid_t pid) {
  kill(-pid, SIGKILL);
  kill(pid, SIGKILL);  // It may have left its group.
  int wait_status = 0;
  while (waitpid(pid, &wait_status, 0) < 0 && errno == EINTR) {
  }
  return wait_status;
}

std::string HowItEnded(int wait_status) {
  if (WIFEXITED(wait_status)) return absl::StrFormat("exit code %d", WEXITSTATUS(wait_status));
  return absl::StrFormat("signal %d, %s", WTERMSIG(wait_status), strsignal(WTERMSIG(wait_status)));
}

}  // namespace tilewire
