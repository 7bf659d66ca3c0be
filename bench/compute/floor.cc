#include "bench/compute/floor.h"

#include <cstdint>
#include <cstring>

#include "core/base/arithmetic.h"

namespace tilewire::bench {
namespace {

using Line = uint64_t __attribute__((vector_size(64)));

// The processor's own prefetching stops at the end of each page.
constexpr size_t kAheadBytes = 4096;

template <typename Byte>
std::span<Byte> ShareOf(std::span<Byte> all, RowRange steps, int total) {
  const auto at = [&](int step) { return all.size() / sizeof(Line) * step / total * sizeof(Line); };
  return all.subspan(at(steps.begin), at(steps.end) - at(steps.begin));
}

}  // namespace

void Floor::Run(const FrameArgs&, RowRange steps, std::span<std::byte>) const {
  const std::span<const std::byte> from = ShareOf(inputs_, steps, steps_);
  const std::span<std::byte> to = ShareOf(output_, steps, steps_);
  const int64_t pieces = CeilDiv(std::ssize(from), static_cast<int64_t>(piece_bytes_));
  const size_t written_bytes = CeilDiv(std::ssize(to), pieces);
  Line seen{};
  size_t read = 0;
  size_t written = 0;
  for (int64_t piece = 1; piece <= pieces; ++piece) {
    for (const size_t end = std::min(from.size(), piece * piece_bytes_); read < end; read += sizeof(Line)) {
      __builtin_prefetch(&from[read] + kAheadBytes);
      Line line;
      std::memcpy(&line, &from[read], sizeof(Line));
      seen ^= line;
    }
    for (const size_t end = std::min(to.size(), piece * written_bytes); written < end;
         written += sizeof(Line)) {
      __builtin_prefetch(&to[written] + kAheadBytes, 1);
      std::memcpy(&to[written], &seen, sizeof(Line));
    }
  }
}

}  // namespace tilewire::bench
