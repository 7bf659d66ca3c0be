#include "cli/lab/line_program.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <system_error>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "core/base/process.h"
#include "core/media/file.h"

namespace tilewire::cli {
namespace {

constexpr size_t kMaxAnswerBytes = 1 * kMiB;
constexpr int kExitWaitMs = 1000;

absl::Status CannotStart(const std::string& path, absl::string_view reason) {
  return absl::InvalidArgumentError(absl::StrFormat(
      "cannot start %s: %s; give the path of an executable file, with a '#!' line if it is a script",
      media::QuotedPath(path), reason));
}

}  // namespace

absl::StatusOr<std::unique_ptr<LineProgram>> LineProgram::Start(const std::string& path) {
  int ends[2];  // Unlike a pipe, a socket can be written without the risk of SIGPIPE.
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return CannotStart(path, std::generic_category().message(errno));
  UniqueFd ours(ends[0]);
  const UniqueFd theirs(ends[1]);
  const absl::StatusOr<pid_t> pid = Spawn({path}, {.fds = {theirs.get(), theirs.get(), STDERR_FILENO}});
  if (!pid.ok()) return CannotStart(path, pid.status().message());
  return std::unique_ptr<LineProgram>(new LineProgram(*pid, std::move(ours)));
}

LineProgram::~LineProgram() {
  ::shutdown(socket_.get(), SHUT_WR);
  if (AwaitExit()) return;
  ::kill(pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

absl::StatusOr<std::string> LineProgram::Ask(std::string_view question, absl::Duration timeout) {
  const auto deadline = std::chrono::steady_clock::now() + absl::ToChronoNanoseconds(timeout);
  std::string unsent = std::string(question) + '\n';
  std::string answer;
  while (answer.find('\n') == answer.npos) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    if (left.count() <= 0) {
      return absl::AbortedError(absl::StrFormat(
          "gave no whole line within %s; flush its output after each answer, or raise --policy-timeout",
          absl::FormatDuration(timeout)));
    }
    pollfd wait = {.fd = socket_.get(), .events = static_cast<int16_t>(unsent.empty() ? POLLIN : POLLOUT)};
    if (::poll(&wait, 1, static_cast<int>(std::min<int64_t>(left.count(), kExitWaitMs))) <= 0) continue;
    if (!unsent.empty()) {
      const ssize_t count = ::send(socket_.get(), unsent.data(), unsent.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
      if (count < 0 && errno != EAGAIN) return HungUp();
      if (count > 0) unsent.erase(0, count);
      continue;
    }
    char block[16 * kKiB];
    const ssize_t count = ::recv(socket_.get(), block, sizeof block, 0);
    if (count <= 0) return HungUp();
    answer.append(block, count);
    if (answer.size() > kMaxAnswerBytes) {
      return absl::AbortedError(
          absl::StrFormat("wrote a line past the limit of %d MiB", kMaxAnswerBytes / kMiB));
    }
  }
  if (answer.find('\n') + 1 < answer.size()) {
    return absl::AbortedError("answered with several lines, " + Quoted(answer) +
                              "; print all else to stderr");
  }
  answer.pop_back();
  return answer;
}

std::optional<int> LineProgram::AwaitExit() {
  for (int waited_ms = 0; !status_ && waited_ms < kExitWaitMs; ++waited_ms) {
    if (int status = 0; ::waitpid(pid_, &status, WNOHANG) == pid_) return status_ = status;
    absl::SleepFor(absl::Milliseconds(1));
  }
  return status_;
}

absl::Status LineProgram::HungUp() {
  const std::optional<int> status = AwaitExit();
  const std::string what = !status              ? "closed its input and output"
                           : WIFEXITED(*status) ? absl::StrFormat("exited with code %d", WEXITSTATUS(*status))
                                                : absl::StrFormat("died of signal %d", WTERMSIG(*status));
  return absl::AbortedError(what + " before it answered; it must answer every line until its input ends");
}

}  // namespace tilewire::cli
