#pragma once

#include <string>

#include "absl/status/status.h"

namespace tilewire::bench {

// Takes turns as a client of Tilewire. Its frames lie in its own memory, as the peers' do, or `in_place` in
// the stream's buffers, as if a camera had put them there.
absl::Status CallTilewire(const std::string& example, const std::string& server, bool in_place);

}  // namespace tilewire::bench
