#pragma once

namespace tilewire::transport {

// Process-wide settings that links need to be fast. A program calls this once, at the start of `main`; a
// library does not. It stops malloc from returning gRPC's buffers to the kernel after every strip, which
// halves throughput, and allows as many descriptors as the hard limit does, since every pool holds one.
// It turns off the search for deadlocks that Debian's Abseil makes under one global lock whenever we or gRPC
// take a mutex. It also takes gRPC's log into ours.
void PrepareProcess();

// Returns to the kernel what malloc has kept. For when a process falls idle.
void TrimHeap();

}  // namespace tilewire::transport
