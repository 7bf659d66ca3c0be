#include "kernels/cpu/fetches.h"

#include <algorithm>
#include <set>

#include "kernels/ir/walk.h"

namespace tilewire::cpu {
namespace {

// Memory answers in about the time that a light kernel takes for this much, and with AVX-512 for the second.
constexpr int64_t kAheadBytes = 1000;
constexpr int64_t kFarAheadBytes = 6000;
constexpr int64_t kMostPieces = 4;
constexpr int kMostHosted = 6;     // Each takes a register.
constexpr int kFarthestHost = 32;  // In loops after the reader. It bounds the search.

// Of a whole frame, in no particular unit.
double Work(const RowLoop& loop) {
  double bits = 0;
  for (const ir::Expr& expr : ir::PostOrder(loop.values))
    bits += expr->uniform ? 0 : std::min(32, ir::LaneBitsFor(expr->range));
  return bits * loop.width * loop.height;
}

double WrittenBytes(const ir::Pipeline& pipeline, const RowLoop& loop) {
  double bytes = 0;
  for (const ir::StageId id : loop.stages) {
    const ir::Stage& stage = pipeline.stages[id];
    if (stage.role == ir::Role::kOutput && !stage.fold)
      bytes += static_cast<double>(stage.values.size() * ir::LaneBitsFor(stage.range)) / 8;
  }
  return bytes * loop.width * loop.height;
}

// The rows of inputs that it reads, and did not read at the row before.
std::set<std::pair<ir::StageId, ir::IndexMap>> FreshRows(const ir::Pipeline& pipeline, const RowLoop& loop) {
  std::set<std::pair<ir::StageId, ir::IndexMap>> fresh;
  for (const RowDependence& source : loop.sources) {
    const ir::IndexMap& y = source.last;
    const auto comes_first = [&](const RowDependence& other) {
      return other.stage == source.stage && other.last.scale == y.scale && other.last.divisor == y.divisor &&
             other.last.offset >= y.offset + y.scale;
    };
    if (pipeline.stages[source.stage].role == ir::Role::kInput && y.scale != 0 &&
        std::ranges::none_of(loop.sources, comes_first))
      fresh.emplace(source.stage, y);
  }
  return fresh;
}

}  // namespace

std::vector<Fetch> PlanFetches(const FusedKernel& kernel, const VectorUnit& unit) {
  const int64_t ahead_bytes = unit.HasMaskRegisters() ? kFarAheadBytes : kAheadBytes;
  struct Host {
    double work;
    double bytes;  // That it moves to and from a frame.
    int fetches = 0;
  };
  std::vector<Host> hosts;
  for (const RowLoop& loop : kernel.loops) hosts.push_back({Work(loop), WrittenBytes(kernel.pipeline, loop)});
  std::vector<Fetch> fetches;
  const auto loops = static_cast<int>(hosts.size());
  const auto place = [&](Fetch fetch) {
    const int height = kernel.loops[fetch.reader].height;
    const double bytes = static_cast<double>(fetch.row_bytes) * height / fetch.pieces;
    const auto room = [&](int i) {
      const bool suits = hosts[i].fetches < kMostHosted && kernel.loops[i].height >= height;
      return suits ? (1 + hosts[i].work) / (hosts[i].bytes + bytes) : 0;
    };
    fetch.host = fetch.reader;
    for (int i = fetch.reader + 1; i < std::min(loops, fetch.reader + kFarthestHost); ++i) {
      if (room(i) > room(fetch.host)) fetch.host = i;
    }
    if (room(fetch.host) == 0) return;
    hosts[fetch.host].bytes += bytes;
    ++hosts[fetch.host].fetches;
    fetches.push_back(fetch);
  };
  for (int reader = 0; reader < loops; ++reader) {
    for (auto [id, rows] : FreshRows(kernel.pipeline, kernel.loops[reader])) {
      const ir::Stage& stage = kernel.pipeline.stages[id];
      const int64_t row_bytes = int64_t{stage.width} * ir::LaneBitsFor(stage.range) / 8;
      const auto pieces =
          static_cast<int>(std::clamp<int64_t>(row_bytes / kernel.loops[reader].width, 1, kMostPieces));
      rows.offset += rows.scale * static_cast<int>(std::min<int64_t>(1 + ahead_bytes / row_bytes, 16));
      for (int piece = 0; piece < pieces; ++piece) place({reader, 0, id, rows, row_bytes, piece, pieces});
    }
  }
  return fetches;
}

}  // namespace tilewire::cpu
