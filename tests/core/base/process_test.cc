#include "core/base/process.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <csignal>

#include "core/base/unique_fd.h"
#include "gtest/gtest.h"

namespace tilewire {
namespace {

// What a shell prints, and how it ends. Its descriptors 0, 1 and 2 come before `more`.
std::string Shell(const std::string& script, const std::vector<int>& more = {}) {
  int ends[2];
  EXPECT_EQ(pipe2(ends, O_CLOEXEC), 0);
  const UniqueFd reading(ends[0]);
  UniqueFd writing(ends[1]);
  SpawnOptions options = {.fds = {kNullDevice, writing.get(), kNullDevice}, .search_path = true};
  options.fds.insert(options.fds.end(), more.begin(), more.end());
  const pid_t pid = Spawn({"sh", "-c", script}, options).value();
  writing = {};
  std::string printed;
  for (char c = 0; read(reading.get(), &c, 1) == 1;) printed += c;
  int wait_status = 0;
  waitpid(pid, &wait_status, 0);
  return printed + HowItEnded(wait_status);
}

TEST(Spawn, GivesTheDescriptorsInOrderAndNoOthers) {
  const UniqueFd zero(open("/dev/zero", O_RDONLY));
  const UniqueFd full(open("/dev/full", O_RDONLY));
  const UniqueFd unwanted(fcntl(zero.get(), F_DUPFD, 5));
  EXPECT_EQ(Shell("cd /proc/self/fd; readlink 0 3 4 " + std::to_string(unwanted.get()) + "; exit 3",
                  {full.get(), zero.get()}),
            "/dev/null\n/dev/full\n/dev/zero\nexit code 3");
}

TEST(Spawn, UnblocksSignals) {
  sigset_t term;
  sigset_t before;
  sigemptyset(&term);
  sigaddset(&term, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &term, &before);
  EXPECT_EQ(Shell("kill $$"), "signal 15, Terminated");
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

TEST(Spawn, SearchesThePathOnlyWhenAsked) {
  EXPECT_EQ(Spawn({"sh"}, {}).status().message(), "No such file or directory");
}

TEST(KillGroup, EndsAChildInItsOwnGroup) {
  const pid_t pid = Spawn({"sleep", "60"}, {.own_group = true, .search_path = true}).value();
  EXPECT_EQ(getpgid(pid), pid);
  EXPECT_EQ(HowItEnded(KillGroup(pid)), "signal 9, Killed");
}

}  // namespace
}  // namespace tilewire
