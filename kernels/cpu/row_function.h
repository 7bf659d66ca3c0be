// The interface between a compiled loop and the code that calls it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "kernels/cpu/vector_unit.h"
#include "kernels/passes/line_buffers.h"

namespace tilewire::cpu {

// Computes a row. Steps start at column 0 and move right; the last one starts at `last`, and may overlap the
// one before it. Calls go down a row at a time. A pointwise loop may get several rows as one, through `last`.
using RowFunction = void (*)(std::byte* const* rows, const int64_t* scalars, int64_t last, int64_t width);

// What one loop reads and writes. It holds no stride or name, and sizes matter only to loops that resample or
// gather, so equal loops share their code. Its entries in `rows` point at column 0 of each sink's row, of
// each source row, then of each kept row.
class RowSignature {
 public:
  // Its entries in `scalars`: the row, the one at which it began, and the run-time scalars that it uses.
  // After them comes the address of each fetch.
  enum { kY, kFirstY, kFirstScalar };

  struct Size {
    int width;
    int height;
  };
  // The row `y` of a stage, or where that lies outside it, of its border.
  struct Source {
    ir::StageId stage;
    ir::IndexMap y;
    ir::Border border;
    int sample_bytes;
    // The stage's size, if all of it is read. Such sources come in twos: rows 0 and 1, which show the stride.
    std::optional<Size> gathered;
  };
  struct Sink {
    ir::StageId stage;
    std::vector<ir::Expr> values;  // Interleaved. In a loop over pairs, each is there for both pixels.
    int sample_bytes;
    bool summed;  // Its row is only the int64 sum of its values.
  };

  // A stage that it computes a step ahead, and reads from registers. In a loop that filters in pairs, the
  // even pixels are one feed and the odd ones the next, both in 16 bits.
  struct Feed {
    ir::StageId stage;
    ir::Expr value;
    int sample_bytes;
    ir::Border border;  // Beside the row.
  };
  // It fetches so many bytes into the cache for so many columns.
  struct FetchRate {
    int64_t bytes;
    int64_t columns;
  };

  RowSignature(const FusedKernel& kernel, const RowLoop& loop, const LineBufferPlan& plan,
               const VectorUnit& unit);

  const std::vector<Source>& sources() const { return sources_; }
  const std::vector<Sink>& sinks() const { return sinks_; }
  const std::vector<Feed>& feeds() const { return feeds_; }
  const std::vector<ir::Expr>& exprs() const { return exprs_; }  // Operands first.

  // Past this many, sources are read only at its first row, to start running sums; or they are feeds.
  size_t steady_sources() const { return steady_sources_; }

  // A running sum down keeps a row of 64-bit samples between calls, with room for whole vectors.
  size_t kept_rows() const { return kept_.size(); }
  size_t KeptRowIndex(const ir::Expr& window) const;
  size_t row_count() const { return sources_.size() + sinks_.size() + kept_.size(); }

  // The run-time scalars that it uses, as the pipeline numbers them.
  const std::vector<int64_t>& scalars() const { return scalars_; }
  int ScalarIndex(const ir::Node& scalar) const;

  // Each of its rows is to fetch one of the `pieces` of `bytes`.
  void AddFetch(int64_t bytes, int pieces);
  const std::vector<FetchRate>& fetches() const { return fetches_; }
  int first_fetch() const { return kFirstScalar + static_cast<int>(scalars_.size()); }
  int scalar_count() const { return first_fetch() + static_cast<int>(fetches_.size()); }

  // Whether each lane stands for two pixels. Its columns and its width then count pairs.
  bool paired() const { return pairing_ != Pairing::kNone; }
  bool filters_in_pairs() const { return pairing_ == Pairing::kFilters; }

  // A vector may start only at a multiple of this, because it enlarges a source by that much.
  int period() const { return period_; }

  // Whether vectors of `lanes` reach past the end of the row, and where the last of them starts.
  int width() const { return width_; }
  bool Overhangs(int lanes) const { return width_ < lanes || ends_midway_; }
  int64_t LastColumn(int lanes) const { return (Overhangs(lanes) ? RoundUp(width_, lanes) : width_) - lanes; }

  // The source that is `dy` rows below an access.
  int SourceIndex(const ir::Node& read, int dy = 0) const { return indices_.at(Identify(read, dy)); }
  const Source& SourceOf(const ir::Node& read) const { return sources_[SourceIndex(read)]; }

  // Equal for two loops exactly when one's code serves the other.
  std::string CanonicalText() const;

 private:
  enum class Pairing { kNone, kDoubles, kFilters };
  using Identity = std::tuple<ir::StageId, ir::IndexMap, ir::Border, bool>;
  static Identity Identify(const ir::Node& read, int dy);

  std::vector<Source> sources_;
  std::vector<Sink> sinks_;
  std::vector<Feed> feeds_;
  std::vector<ir::Expr> exprs_;
  std::vector<int64_t> scalars_;
  std::vector<FetchRate> fetches_;
  std::map<Identity, int> indices_;
  std::vector<ir::Expr> kept_;
  size_t steady_sources_ = 0;
  int width_;
  int period_ = 1;
  Pairing pairing_ = Pairing::kNone;
  bool ends_midway_ = false;  // Through a period or a pair.
};

}  // namespace tilewire::cpu
