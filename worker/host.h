// What the host lets this process use.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace tilewire::worker {

// The calling thread's affinity, ascending. Empty if it cannot be read.
std::vector<int> AllowedCores();

// The cgroup's limit, in cores; 0 for none.
double CpuQuota(const std::filesystem::path& root = "/");

// The cores that affinity and the cgroup's quota allow; at least 1. /proc and /sys are read below `root`.
int UsableCores(const std::filesystem::path& root = "/");

std::string HostName();

// Whether a bound HOST:PORT listens on every address of the host.
bool IsWildcard(const std::string& bound);

// The address that others should dial, from `WorkerOptions.advertise` and the one that was bound.
std::string AdvertisedAddress(const std::string& advertise, const std::string& bound);

}  // namespace tilewire::worker
