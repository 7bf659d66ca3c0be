#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace tilewire::cli {

// Adds to `root` what it lacks of an authority and of the folders of the coordinator, the workers and these
// clients, and renews certificates that have expired or lack one of `hosts`. No key or token is ever
// replaced. Returns the files that it wrote.
absl::StatusOr<std::vector<std::filesystem::path>> CompleteCredentials(
    const std::filesystem::path& root, const std::vector<std::string>& hosts,
    const std::vector<std::string>& clients);

}  // namespace tilewire::cli
