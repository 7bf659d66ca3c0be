// Each prints one table.
#pragma once

#include <string>

#include "absl/status/status.h"

namespace tilewire::bench {

absl::Status MeasurePixels(const std::string& photo);
absl::Status MeasureNodes(const std::string& photo);
absl::Status MeasureFootprint(const std::string& photo);

// `figure` in `unit`, in bold if it is past `most`.
std::string Judged(double figure, const char* unit, double most);

}  // namespace tilewire::bench
