#include "client/cpp/private_cluster.h"

#include <dlfcn.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "core/base/status_macros.h"

namespace tilewire::client {
namespace {

namespace fs = std::filesystem;

constexpr absl::Duration kStopPatience = absl::Seconds(5);

// From a program, or a library in lib/, lib/gstreamer-1.0/ or lib/TRIPLET/gstreamer-1.0/.
constexpr const char* kWaysToPrograms[] = {"../bin", "../../bin", "../../../bin"};

bool IsProgram(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error) && ::access(path.c_str(), X_OK) == 0;
}

// Of the library or program that holds this code.
fs::path OwnFolder() {
  Dl_info info{};
  ::dladdr(reinterpret_cast<void*>(&OwnFolder), &info);
  std::error_code error;
  fs::path file = fs::canonical(info.dli_fname == nullptr ? "" : info.dli_fname, error);
  if (error) file = fs::read_symlink("/proc/self/exe", error);
  return file.parent_path();
}

absl::Status CannotStart(const std::string& program, int error) {
  return absl::InternalError(
      absl::StrFormat("cannot start %s: %s", program, std::generic_category().message(error)));
}

// Unlike a fork, this costs nothing in a large process and runs none of gRPC's fork handlers.
absl::StatusOr<pid_t> Spawn(std::vector<std::string> arguments, const UniqueFd& lifeline) {
  std::vector<char*> argv;
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);

  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  ::posix_spawn_file_actions_adddup2(&files, lifeline.get(), STDIN_FILENO);
  ::posix_spawn_file_actions_adddup2(&files, lifeline.get(), STDOUT_FILENO);
  ::posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

  sigset_t none;
  sigset_t all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigmask(&attributes, &none);
  ::posix_spawnattr_setsigdefault(&attributes, &all);
  ::posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t pid = 0;
  const int error = ::posix_spawn(&pid, argv[0], &files, &attributes, argv.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&files);
  if (error != 0) return CannotStart(arguments[0], error);
  return pid;
}

// Without the newline; "" if the other end closed first.
absl::StatusOr<std::string> ReadLine(const UniqueFd& fd, absl::Duration timeout) {
  const absl::Time deadline = absl::Now() + timeout;
  std::string line;
  while (absl::Now() < deadline) {
    pollfd readable{.fd = fd.get(), .events = POLLIN};
    if (::poll(&readable, 1, /*timeout=*/100) <= 0) continue;
    char c = 0;
    if (::read(fd.get(), &c, 1) != 1 || c == '\n') return line;
    line += c;
  }
  return absl::DeadlineExceededError("the private cluster did not start within " +
                                     absl::FormatDuration(timeout));
}

}  // namespace

absl::StatusOr<std::string> FindProgram() {
  if (const char* named = std::getenv("TILEWIRE_PROGRAM"); named != nullptr && *named != '\0') {
    if (IsProgram(named)) return named;
    return absl::NotFoundError(absl::StrFormat("TILEWIRE_PROGRAM is '%s', which is not a program", named));
  }
  const fs::path own = OwnFolder();
  std::vector<fs::path> folders;
  for (const char* way : kWaysToPrograms) folders.push_back((own / way).lexically_normal());
  if (const char* path = std::getenv("PATH")) {
    for (absl::string_view folder : absl::StrSplit(path, ':', absl::SkipEmpty()))
      folders.emplace_back(std::string(folder));
  }
  for (const fs::path& folder : folders) {
    if (IsProgram(folder / "tilewire")) return (folder / "tilewire").string();
  }
  return absl::NotFoundError(
      absl::StrFormat("a private cluster needs the tilewire program, which is neither in %s nor on PATH; set "
                      "TILEWIRE_PROGRAM to it, or name a server",
                      folders.front().string()));
}

PrivateCluster::PrivateCluster(pid_t pid, UniqueFd lifeline)
    : pid_(pid), owner_(::getpid()), lifeline_(std::move(lifeline)) {}

absl::StatusOr<std::unique_ptr<PrivateCluster>> PrivateCluster::Start(const std::vector<std::string>& flags,
                                                                      absl::Duration timeout) {
  TW_ASSIGN_OR_RETURN(const std::string program, FindProgram());
  std::vector<std::string> arguments = {program, "private"};
  arguments.insert(arguments.end(), flags.begin(), flags.end());

  std::unique_ptr<PrivateCluster> cluster;
  {
    int ends[2];
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return CannotStart(program, errno);
    UniqueFd ours(ends[0]);
    const UniqueFd theirs(ends[1]);
    TW_ASSIGN_OR_RETURN(const pid_t pid, Spawn(std::move(arguments), theirs));
    cluster.reset(new PrivateCluster(pid, std::move(ours)));
  }
  TW_ASSIGN_OR_RETURN(const std::string line, ReadLine(cluster->lifeline_, timeout));
  absl::string_view rest = line;
  if (!absl::ConsumePrefix(&rest, "listening on ")) {
    return absl::FailedPreconditionError(
        "the private cluster did not start: " +
        (line.empty() ? program + " ended; its message is on stderr" : line));
  }
  cluster->address_ = std::string(rest);
  return cluster;
}

PrivateCluster::~PrivateCluster() {
  if (::getpid() != owner_) return;
  ::shutdown(lifeline_.get(), SHUT_RDWR);
  // While `waitpid` gives 0 it is still our child, so the id cannot have passed to another process.
  const absl::Time deadline = absl::Now() + kStopPatience;
  while (::waitpid(pid_, nullptr, WNOHANG) == 0) {
    if (absl::Now() > deadline) ::kill(pid_, SIGKILL);
    absl::SleepFor(absl::Milliseconds(2));
  }
}

}  // namespace tilewire::client
