#include "core/base/cgroup.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>

#include "absl/strings/str_split.h"

namespace tilewire {
namespace {

namespace fs = std::filesystem;

uint64_t SoftLimit(int resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  ::getrlimit(resource, &limit);
  return limit.rlim_cur;
}

size_t StackBytes() {
  pthread_attr_t defaults;
  size_t bytes = 1;
  ::pthread_attr_init(&defaults);
  ::pthread_attr_getstacksize(&defaults, &bytes);
  ::pthread_attr_destroy(&defaults);
  return bytes;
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

int64_t ReadCgroupNumber(const fs::path& file, int position) {
  std::ifstream in(file);
  int64_t number = 0;
  for (int i = 0; i <= position; ++i) in >> number;
  return in ? number : 0;
}

int64_t UsableMemoryBytes(const fs::path& root) {
  int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const fs::path& folder : CgroupFolders(root, "memory")) {
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      if (const int64_t limit = ReadCgroupNumber(folder / file); limit > 0) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

int UsableThreads(const fs::path& root) {
  const uint64_t stacks = std::min(SoftLimit(RLIMIT_DATA), SoftLimit(RLIMIT_AS)) / 2 / StackBytes();
  auto threads = std::min<uint64_t>({std::numeric_limits<int>::max(), SoftLimit(RLIMIT_NPROC), stacks});
  for (const fs::path& folder : CgroupFolders(root, "pids")) {
    if (const int64_t limit = ReadCgroupNumber(folder / "pids.max"); limit > 0)
      threads = std::min<uint64_t>(threads, limit);
  }
  return static_cast<int>(threads);
}

}  // namespace tilewire
