#include "cli/activity_view.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_format.h"
#include "cli/console.h"
#include "core/rpc/convert.h"

namespace tilewire::cli {
namespace {

// Clients report once a second, so rates over a shorter span would flicker.
constexpr absl::Duration kWindow = absl::Seconds(5);

// Only a new coordinator counts less than before.
bool Follows(const v1::Activity& earlier, const v1::Activity& later) {
  if (later.latencies_size() != earlier.latencies_size()) return false;
  for (int i = 0; i < later.latencies_size(); ++i) {
    if (later.latencies(i).frames() < earlier.latencies(i).frames()) return false;
  }
  const v1::FrameCounts &a = earlier.frames(), &b = later.frames();
  return later.admitted() >= earlier.admitted() && b.ok() >= a.ok() && b.late() >= a.late() &&
         b.dropped() >= a.dropped() && b.skipped() >= a.skipped() && b.failed() >= a.failed();
}

std::string Rates(const v1::FrameCounts& from, const v1::FrameCounts& to, absl::Duration span) {
  if (span <= absl::ZeroDuration()) return "measuring";
  const auto rate = [&](uint64_t (v1::FrameCounts::*count)() const) {
    return static_cast<double>((to.*count)() - (from.*count)()) / absl::ToDoubleSeconds(span);
  };
  using Counts = v1::FrameCounts;
  return absl::StrFormat("%.1f ok, %.1f late, %.1f dropped, %.1f skipped, %.1f failed", rate(&Counts::ok),
                         rate(&Counts::late), rate(&Counts::dropped), rate(&Counts::skipped),
                         rate(&Counts::failed));
}

std::string Latencies(const v1::Activity& from, const v1::Activity& to) {
  std::vector<double> within;  // By bucket, cumulative.
  for (int i = 0; i < to.latencies_size(); ++i) {
    within.push_back((i == 0 ? 0 : within.back()) +
                     static_cast<double>(to.latencies(i).frames() - from.latencies(i).frames()));
  }
  if (within.size() < 2 || within.back() == 0) return "no frames";
  const auto bound = [&](double share) {
    const int bucket =
        static_cast<int>(std::ranges::lower_bound(within, share * within.back()) - within.begin());
    const bool beyond = bucket + 1 == std::ssize(within);
    return (beyond ? "beyond " : "within ") +
           absl::FormatDuration(rpc::FromProto(to.latencies(bucket - beyond).bound()));
  };
  return absl::StrFormat("p50 %s, p99 %s", bound(0.5), bound(0.99));
}

}  // namespace

void ActivityView::Add(v1::Activity totals, absl::Time now) {
  if (!samples_.empty() && !Follows(samples_.back().totals, totals)) samples_.clear();
  samples_.push_back({std::move(totals), now});
  while (samples_.size() > 2 && now - samples_[1].when >= kWindow) samples_.pop_front();
}

std::string ActivityView::Text() const {
  const auto& [from, began] = samples_.front();
  const auto& [to, now] = samples_.back();
  return Table(
      {{"streams", absl::StrFormat("%d open, of which %d hold a guarantee and %d have lost one", to.streams(),
                                   to.guarantees_held(), to.guarantees_lost())},
       {"admission", absl::StrFormat("%d admitted and %d refused so far", to.admitted(), to.refused())},
       {"frames/s", Rates(from.frames(), to.frames(), now - began)},
       {"latency", Latencies(from, to)}});
}

std::string AsJson(const v1::Activity& totals) {
  const v1::FrameCounts& frames = totals.frames();
  return absl::StrFormat(
      R"({"streams": %d, "guarantees_held": %d, "guarantees_lost": %d, "admitted": %d, "refused": %d, )"
      R"("frames": {"ok": %d, "late": %d, "dropped": %d, "skipped": %d, "failed": %d}})",
      totals.streams(), totals.guarantees_held(), totals.guarantees_lost(), totals.admitted(),
      totals.refused(), frames.ok(), frames.late(), frames.dropped(), frames.skipped(), frames.failed());
}

}  // namespace tilewire::cli
