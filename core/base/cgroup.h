// Reads the limits that the host has put on this process. /proc and /sys are read below `root`.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace tilewire {

// The folders of this process's cgroup and of its ancestors, whose limits bind it too, outermost first.
std::vector<std::filesystem::path> CgroupFolders(const std::filesystem::path& root,
                                                 const std::string& controller);

// The number at `position` in a file; 0 if there is none, as when it says "max".
int64_t ReadCgroupNumber(const std::filesystem::path& file, int position = 0);

// The lesser of the host's memory and the cgroup's limit.
int64_t UsableMemoryBytes(const std::filesystem::path& root = "/");

// How many threads the limits on tasks allow, and with their stacks in half of any limit on address space.
// A thread that cannot start ends the process, so daemons refuse work well before.
int UsableThreads(const std::filesystem::path& root = "/");

}  // namespace tilewire
