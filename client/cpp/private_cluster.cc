#include "client/cpp/private_cluster.h"

#include <dlfcn.h>
#include <poll.h>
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
#include "core/base/process.h"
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

absl::Status CannotStart(const std::string& program, absl::string_view reason) {
  return absl::InternalError(absl::StrFormat("cannot start %s: %s", program, reason));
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
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
      return CannotStart(program, std::generic_category().message(errno));
    UniqueFd ours(ends[0]);
    const UniqueFd theirs(ends[1]);
    const absl::StatusOr<pid_t> pid =
        Spawn(std::move(arguments), {.fds = {theirs.get(), theirs.get(), STDERR_FILENO}, .own_group = true});
    if (!pid.ok()) return CannotStart(program, pid.status().message());
    cluster.reset(new PrivateCluster(*pid, std::move(ours)));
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
