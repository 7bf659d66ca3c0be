// A stream's place written down, so that another planner can book it again.
#pragma once

#include "absl/status/statusor.h"
#include "server/planner/placer.h"

namespace tilewire::planner {

Chart ChartOf(const Offer& offer);

// The offer that was charted, at today's prices and with the budgets that its workers were given.
absl::StatusOr<Offers> FollowChart(const Brief& brief, const Circumstances& circumstances,
                                   const Chart& chart);

// For a running stream whose place is not known. What no longer fits gives way, as in a move.
absl::StatusOr<Offers> PlaceWithoutChart(const Brief& brief, Circumstances circumstances);

}  // namespace tilewire::planner
