// The floor for a network link: the same bytes each way over a plain loopback socket, in page-aligned
// buffers.
#pragma once

#include <cstddef>
#include <span>

#include "absl/status/statusor.h"
#include "bench/common/in_process.h"

namespace tilewire::bench {

// Returns frames a second, with up to `in_flight` of them on their way at once.
absl::StatusOr<double> BareTcpRate(std::span<const std::byte> request, size_t response_bytes, int frames,
                                   int in_flight, const Serve& serve);

}  // namespace tilewire::bench
