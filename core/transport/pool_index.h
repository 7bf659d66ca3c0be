// Finds the pool that pixels lie in, for code that has only a view and must share them with another process
// or with a device.
#pragma once

#include <functional>
#include <memory>

#include "core/transport/pool.h"

namespace tilewire::transport {

// Null if the address lies in none. Thread-safe.
std::shared_ptr<Pool> PoolContaining(const std::byte* address);

// `action` runs on whichever thread lets go of the pool last, while it is still mapped. Thread-safe.
void BeforeUnmapping(const Pool& pool, std::function<void()> action);

struct PoolUse {
  size_t count = 0;
  size_t bytes = 0;
};

// All that this process has mapped, its own and its peers'. Thread-safe.
PoolUse MappedPools();

}  // namespace tilewire::transport
