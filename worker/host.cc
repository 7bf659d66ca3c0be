#include "worker/host.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <thread>
#include <vector>

#include "core/base/cgroup.h"

namespace tilewire::worker {

namespace fs = std::filesystem;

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
    limit(ReadCgroupNumber(folder / "cpu.max"), ReadCgroupNumber(folder / "cpu.max", 1));
    limit(ReadCgroupNumber(folder / "cpu.cfs_quota_us"), ReadCgroupNumber(folder / "cpu.cfs_period_us"));
  }
  return least;
}

int UsableCores(const fs::path& root) {
  const size_t allowed = AllowedCores().size();
  auto cores = static_cast<double>(allowed > 0 ? allowed : std::thread::hardware_concurrency());
  if (const double quota = CpuQuota(root); quota > 0) cores = std::min(cores, std::ceil(quota));
  return std::max(1, static_cast<int>(cores));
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
