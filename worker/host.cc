#include "worker/host.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <fstream>
#include <thread>
#include <vector>

#include "absl/strings/str_split.h"

namespace tilewire::worker {
namespace {

namespace fs = std::filesystem;

// The number at `position` in a file; 0 if there is none, as when it says "max".
int64_t ReadNumber(const fs::path& file, int position = 0) {
  std::ifstream in(file);
  int64_t number = 0;
  for (int i = 0; i <= position; ++i) in >> number;
  return in ? number : 0;
}

}  // namespace

std::vector<fs::path> CgroupFolders(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    const std::vector<std::string> controllers = absl::StrSplit(fields[1], ',');
    const bool unified = fields[1].empty();
    if (!unified && std::ranges::count(controllers, controller) == 0) continue;
    folders.push_back(root / "sys/fs/cgroup" / (unified ? "" : controller));
    for (const fs::path& name : fs::path(fields[2]).relative_path()) folders.push_back(folders.back() / name);
  }
  return folders;
}

std::vector<int> AllowedCores() {
  std::vector<int> cores;
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed)) cores.push_back(core);
  }
  return cores;
}

double CpuQuota(const fs::path& root) {
  double least = 0;
  const auto limit = [&](int64_t quota, int64_t period) {
    if (quota <= 0 || period <= 0) return;
    const double cores = static_cast<double>(quota) / static_cast<double>(period);
    if (least == 0 || cores < least) least = cores;
  };
  for (const fs::path& folder : CgroupFolders(root, "cpu")) {
    limit(ReadNumber(folder / "cpu.max"), ReadNumber(folder / "cpu.max", 1));
    limit(ReadNumber(folder / "cpu.cfs_quota_us"), ReadNumber(folder / "cpu.cfs_period_us"));
  }
  return least;
}

int UsableCores(const fs::path& root) {
  const size_t allowed = AllowedCores().size();
  auto cores = static_cast<double>(allowed > 0 ? allowed : std::thread::hardware_concurrency());
  if (const double quota = CpuQuota(root); quota > 0) cores = std::min(cores, std::ceil(quota));
  return std::max(1, static_cast<int>(cores));
}

int64_t UsableMemoryBytes(const fs::path& root) {
  int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const fs::path& folder : CgroupFolders(root, "memory")) {
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      if (const int64_t limit = ReadNumber(folder / file); limit > 0) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

std::string HostName() {
  char name[HOST_NAME_MAX + 1] = {};
  return gethostname(name, HOST_NAME_MAX) == 0 ? name : "localhost";
}

bool IsWildcard(const std::string& bound) {
  return bound.starts_with("0.0.0.0:") || bound.starts_with("[::]:");
}

std::string AdvertisedAddress(const std::string& advertise, const std::string& bound) {
  const std::string port = bound.substr(bound.rfind(':'));
  if (advertise.empty()) {
    return IsWildcard(bound) ? HostName() + port : bound;
  }
  const auto colons = std::ranges::count(advertise, ':');
  if (colons == 0 || advertise.ends_with(']')) return advertise + port;
  const bool bare_ipv6 = colons > 1 && !advertise.starts_with('[');
  return bare_ipv6 ? "[" + advertise + "]" + port : advertise;
}

}  // namespace tilewire::worker
