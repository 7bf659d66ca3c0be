#include "cli/child.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <system_error>

#include "core/rpc/credentials.h"

namespace tilewire::cli {
namespace {

absl::Status CannotSpawn() {
  return absl::InternalError("cannot start a process: " + std::generic_category().message(errno));
}

// The credentials in ours are one role's, and for another cluster.
std::vector<char*> Environment() {
  std::vector<char*> kept;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "="));
    if (name != rpc::kCredentialsVariable && name != rpc::kTokenVariable && name != rpc::kTokensVariable)
      kept.push_back(*entry);
  }
  kept.push_back(nullptr);
  return kept;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Child>> Child::Spawn(std::vector<std::string> arguments) {
  std::error_code error;
  arguments.insert(arguments.begin(), std::filesystem::read_symlink("/proc/self/exe", error));
  std::vector<char*> argv;
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);

  const std::vector<char*> environment = Environment();

  int ends[2];
  if (::pipe2(ends, O_CLOEXEC) != 0) return CannotSpawn();
  UniqueFd read_end(ends[0]);
  const UniqueFd write_end(ends[1]);
  const pid_t parent = ::getpid();
  const pid_t pid = ::fork();
  if (pid < 0) return CannotSpawn();
  if (pid == 0) {
    ::setpgid(0, 0);  // Not a session of its own: nice values rank only the processes of one session.
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    // The parent may have died before the line above.
    if (::getppid() == parent && ::dup2(write_end.get(), STDOUT_FILENO) >= 0)
      ::execve(argv[0], argv.data(), environment.data());
    ::_exit(127);
  }
  return std::unique_ptr<Child>(new Child(pid, std::move(read_end)));
}

Child::~Child() {
  AskToStop();
  if (!exit_code_) ::waitpid(pid_, nullptr, 0);
}

std::optional<std::string> Child::FirstLine(absl::Duration timeout) {
  pollfd output{.fd = output_.get(), .events = POLLIN};
  if (::poll(&output, 1, static_cast<int>(absl::ToInt64Milliseconds(timeout))) <= 0) return std::nullopt;
  std::string line;
  for (char c = 0; c != '\n' && ::read(output_.get(), &c, 1) == 1;) line += c;
  return line;
}

std::optional<int> Child::ExitCode() {
  int status = 0;
  if (!exit_code_ && ::waitpid(pid_, &status, WNOHANG) == pid_) {
    exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return exit_code_;
}

void Child::AskToStop() {
  // A second signal would cut its drain short.
  if (!exit_code_ && !std::exchange(asked_to_stop_, true)) ::kill(pid_, SIGTERM);
}

void Child::Kill() {
  if (!exit_code_) ::kill(pid_, SIGKILL);
}

}  // namespace tilewire::cli
