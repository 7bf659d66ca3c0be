#include "worker/protection.h"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "absl/functional/function_ref.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/cgroup.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "worker/host.h"

namespace tilewire::worker {
namespace {

namespace fs = std::filesystem;

// From here on, a thread gets nine tenths of a core that it shares with an ordinary one.
constexpr int kRaisedNice = -10;

// Returns the first error number, or 0. Linux keeps affinity and priority by thread.
int ChangeThreads(absl::FunctionRef<int(pid_t)> change) {
  if (change(0) != 0) return errno;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc/self/task", unreadable)) {
    pid_t thread = 0;
    if (!absl::SimpleAtoi(entry.path().filename().string(), &thread)) continue;
    if (change(thread) != 0 && errno != ESRCH) return errno;
  }
  return 0;
}

std::string FirstLine(const fs::path& file) {
  std::ifstream in(file);
  std::string line;
  std::getline(in, line);
  return line;
}

// The kernel does not move threads between isolated cores, so those serve only a worker that has one.
bool AreReserved(const std::vector<int>& cores, const fs::path& root) {
  const std::vector<fs::path> cgroups = CgroupFolders(root, "cpuset");
  const std::string partition = cgroups.empty() ? "" : FirstLine(cgroups.back() / "cpuset.cpus.partition");
  if (partition == "root") return true;
  const absl::StatusOr<std::vector<int>> isolated =
      ParseCoreList(FirstLine(root / "sys/devices/system/cpu/isolated"));
  return cores.size() == 1 &&
         (partition == "isolated" || (isolated.ok() && std::ranges::includes(*isolated, cores)));
}

}  // namespace

absl::StatusOr<std::vector<int>> ParseCoreList(const std::string& text) {
  std::set<int> cores;
  for (const absl::string_view item : absl::StrSplit(text, ',')) {
    const std::vector<absl::string_view> ends = absl::StrSplit(item, absl::MaxSplits('-', 1));
    int first = 0;
    int last = 0;
    if (!absl::SimpleAtoi(ends.front(), &first) || !absl::SimpleAtoi(ends.back(), &last) || first > last ||
        last >= CPU_SETSIZE) {
      return absl::InvalidArgumentError(
          absl::StrFormat("%s is not a list of cores; write numbers below %d and ranges, such as 0,2-5",
                          Quoted(text), CPU_SETSIZE));
    }
    for (int core = first; core <= last; ++core) cores.insert(core);
  }
  return std::vector<int>(cores.begin(), cores.end());
}

// The kernel quietly leaves out the cores that do not exist or that a cpuset forbids.
absl::Status PinProcess(const std::vector<int>& cores) {
  const auto pin = [](const std::vector<int>& to) {
    cpu_set_t set;
    CPU_ZERO(&set);
    for (const int core : to) CPU_SET(core, &set);
    return ChangeThreads([&](pid_t thread) { return sched_setaffinity(thread, sizeof set, &set); }) == 0;
  };
  const std::vector<int> before = AllowedCores();
  if (pin(cores) && AllowedCores() == cores) return absl::OkStatus();
  pin(before);
  return absl::InvalidArgumentError(absl::StrFormat("cannot run on all of the cores %s; this process has %s",
                                                    absl::StrJoin(cores, ","), absl::StrJoin(before, ",")));
}

absl::Status SetProcessNice(int nice) {
  if (nice < PRIO_MIN || nice >= PRIO_MAX) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "the priority must be a nice value from %d to %d; got %d", PRIO_MIN, PRIO_MAX - 1, nice));
  }
  if (ChangeThreads([&](pid_t thread) { return setpriority(PRIO_PROCESS, thread, nice); }) == 0)
    return absl::OkStatus();
  return absl::PermissionDeniedError(absl::StrFormat(
      "it may not set its priority to %d; grant it CAP_SYS_NICE, or raise RLIMIT_NICE", nice));
}

int Nice() { return getpriority(PRIO_PROCESS, 0); }

void LowerThreadPriority() { setpriority(PRIO_PROCESS, 0, Nice() - kRaisedNice); }

Protection AssessProtection(const std::vector<int>& cores, int threads, int nice, const fs::path& root) {
  Protection protection{.reserved_cores = AreReserved(cores, root), .raised_priority = nice <= kRaisedNice};
  if (!protection.reserved_cores && !protection.raised_priority) {
    protection.lacks.push_back(
        absl::StrFormat("it has neither reserved cores nor raised priority, so other programs can make its "
                        "frames late; start it "
                        "with --priority %d, or in a cpuset partition",
                        kRaisedNice));
  }
  const double quota = CpuQuota(root);
  if (quota > 0 && quota < std::min<double>(threads, static_cast<double>(cores.size()))) {
    protection.lacks.push_back(
        absl::StrFormat("its %d threads can use up its CPU quota of %.3g cores, and then all stop until the "
                        "quota's next period; "
                        "raise the quota, or lower --threads",
                        threads, quota));
  }
  return protection;
}

}  // namespace tilewire::worker
