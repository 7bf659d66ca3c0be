#pragma once

#include "server/planner/plan.h"
#include "tilewire/cluster/v1/cluster.pb.h"

namespace tilewire::server {

inline cluster::v1::StreamRecord::Chart ToProto(const planner::Chart& chart) {
  cluster::v1::StreamRecord::Chart proto;
  proto.mutable_seat_of_node()->Add(chart.seat_of_node.begin(), chart.seat_of_node.end());
  proto.set_bands(chart.bands);
  for (const auto& crew : chart.crews) proto.add_crews()->mutable_workers()->Add(crew.begin(), crew.end());
  for (const planner::Chart::Window& window : chart.windows) {
    auto& added = *proto.add_windows();
    added.set_release_ns(window.budget.release_ns);
    added.set_deadline_ns(window.budget.deadline_ns);
    added.set_barriers(window.barriers);
    added.set_shared(window.shared);
  }
  return proto;
}

inline planner::Chart FromProto(const cluster::v1::StreamRecord::Chart& proto) {
  planner::Chart chart{{proto.seat_of_node().begin(), proto.seat_of_node().end()}, proto.bands()};
  for (const auto& crew : proto.crews())
    chart.crews.emplace_back(crew.workers().begin(), crew.workers().end());
  for (const auto& window : proto.windows())
    chart.windows.push_back(
        {{window.release_ns(), window.deadline_ns()}, window.barriers(), window.shared()});
  return chart;
}

}  // namespace tilewire::server
