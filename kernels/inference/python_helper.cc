#include "kernels/inference/python_helper.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/cpu_time.h"
#include "core/base/names.h"
#include "core/base/process.h"

namespace tilewire::inference {
namespace {

constexpr size_t kMostMessageBytes = 1 << 16;

absl::Status SystemError(std::string_view what, int error) {
  return absl::UnavailableError(absl::StrFormat("%s: %s", what, std::generic_category().message(error)));
}

bool AwaitInput(const UniqueFd& socket, absl::Duration timeout) {
  pollfd watched{.fd = socket.get(), .events = POLLIN};
  const auto milliseconds =
      static_cast<int>(std::min<int64_t>(absl::ToInt64Milliseconds(timeout), INT32_MAX));
  int ready = 0;
  do {
    ready = poll(&watched, 1, milliseconds);
  } while (ready < 0 && errno == EINTR);
  return ready != 0;
}

}  // namespace

SharedBytes::SharedBytes() : fd_(memfd_create("tilewire-tensors", MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
  fcntl(fd_.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL);
}

SharedBytes::~SharedBytes() {
  if (!mapped_.empty()) munmap(mapped_.data(), mapped_.size());
}

absl::StatusOr<std::span<std::byte>> SharedBytes::GrowTo(size_t bytes) {
  if (bytes <= mapped_.size()) return mapped_;
  if (const int error = posix_fallocate(fd_.get(), 0, static_cast<off_t>(bytes)); error != 0)
    return SystemError("no shared memory for the model's tensors", error);
  return All();
}

absl::StatusOr<std::span<std::byte>> SharedBytes::All() {
  struct stat status{};
  if (fstat(fd_.get(), &status) != 0 || static_cast<size_t>(status.st_size) == mapped_.size()) return mapped_;
  void* data = mmap(nullptr, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd_.get(), 0);
  if (data == MAP_FAILED) return SystemError("cannot map the model's tensors", errno);
  if (!mapped_.empty()) munmap(mapped_.data(), mapped_.size());
  return mapped_ = {static_cast<std::byte*>(data), static_cast<size_t>(status.st_size)};
}

absl::StatusOr<std::unique_ptr<PythonHelper>> PythonHelper::Start(PythonSetup& setup,
                                                                  std::vector<std::string> arguments) {
  const std::string what = "cannot start " + Quoted(setup.program);
  std::unique_ptr<PythonHelper> helper(new PythonHelper(setup));
  int ends[2];
  if (!helper->inputs_.fd().valid() || !helper->outputs_.fd().valid() ||
      socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
    return SystemError(what, errno);
  }
  helper->socket_ = UniqueFd(ends[0]);
  const UniqueFd theirs(ends[1]);
  arguments.insert(arguments.begin(), {setup.program, setup.script});
  // What it prints goes to standard error, since results go to standard output. Ctrl-C must not reach it, so
  // that a worker can still finish its frames.
  const SpawnOptions options = {.fds = {kNullDevice, STDERR_FILENO, STDERR_FILENO, theirs.get(),
                                        helper->inputs_.fd().get(), helper->outputs_.fd().get()},
                                .own_group = true,
                                .search_path = true};
  absl::StatusOr<pid_t> pid;
  setup.steward.Run([&] { pid = Spawn(std::move(arguments), options); });
  if (!pid.ok()) return absl::UnavailableError(absl::StrFormat("%s: %s", what, pid.status().message()));
  helper->pid_ = *pid;
  return helper;
}

PythonHelper::~PythonHelper() { Kill(); }

absl::StatusOr<std::vector<std::string>> PythonHelper::Ask(const std::string& request) {
  // If it has died, its silence says so.
  send(socket_.get(), request.data(), request.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  return Receive();
}

absl::StatusOr<std::vector<std::string>> PythonHelper::Receive() {
  const bool answered = AwaitInput(socket_, setup_.timeout);
  CountTime();
  if (!answered) {
    Kill();
    return absl::AbortedError("its helper process hung (no answer within the --model-timeout of " +
                              absl::FormatDuration(setup_.timeout) + ")");
  }
  std::string message(kMostMessageBytes, '\0');
  const ssize_t size = recv(socket_.get(), message.data(), message.size(), MSG_DONTWAIT);
  if (size <= 0) return absl::AbortedError("its helper process died (" + HowItEnded(Kill()) + ")");
  message.resize(size);
  std::vector<std::string> lines = absl::StrSplit(message, '\n');
  const bool ok = lines[0] == "ok";
  lines.erase(lines.begin());
  if (!ok) return absl::InvalidArgumentError(absl::StrJoin(lines, " "));
  return lines;
}

bool PythonHelper::IsAlive() const { return pid_ != 0 && !AwaitInput(socket_, absl::ZeroDuration()); }

void PythonHelper::CountTime() {
  clockid_t clock{};
  if (pid_ == 0 || clock_getcpuclockid(pid_, &clock) != 0) return;
  const int64_t total_ns = std::max<int64_t>(CpuTime(clock).count(), counted_ns_);
  setup_.busy_ns += total_ns - std::exchange(counted_ns_, total_ns);
}

int PythonHelper::Kill() { return pid_ == 0 ? 0 : KillGroup(std::exchange(pid_, 0)); }

}  // namespace tilewire::inference
