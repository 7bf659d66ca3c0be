// The time to verify and plan a graph, optimiser included, as it grows tenfold.
#include <algorithm>
#include <cstdio>
#include <deque>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "bench/common/timing.h"
#include "bench/scaling/sections.h"
#include "core/base/cpu_time.h"
#include "core/base/status_macros.h"
#include "graph/verifier.h"
#include "server/planner/planner.h"

namespace tilewire::bench {
namespace {

constexpr int kCounts[] = {10, 100, 1000, 10'000};
constexpr int kRounds = 3;
constexpr int kLeastTurnNodes = 1000;  // A small graph is planned again until that many are done.
constexpr double kTarget = 15;

class Builder {
 public:
  std::string Add(const char* op, std::vector<std::string> inputs,
                  std::map<std::string, graph::Literal> params = {}) {
    graph_.outputs = {absl::StrCat("v", size())};
    graph_.nodes.push_back({op, std::move(inputs), graph_.outputs, std::move(params)});
    return graph_.outputs[0];
  }

  // Another one each time.
  std::string Filter(const std::string& input) {
    constexpr const char* kFilters[] = {"gaussian_3x3", "erode_3x3", "box_3x3", "dilate_3x3", "median_3x3"};
    return Add(kFilters[size() % std::size(kFilters)], {input});
  }

  // No two are alike, so the optimiser cannot merge them.
  std::string Unique(const std::string& input) {
    return Add("multiply_scalar", {input},
               {{"value", {1 + size() / 16384.0}}, {"output_format", {std::string("u8")}}});
  }

  int size() const { return static_cast<int>(graph_.nodes.size()); }
  const graph::Graph& graph() const { return graph_; }

 private:
  graph::Graph graph_{.inputs = {{.name = "in", .format = "u8", .width = 1920, .height = 1080}}};
};

void StencilChain(Builder& builder, int nodes) {
  for (std::string value = "in"; builder.size() < nodes;) value = builder.Filter(value);
}

void PointwiseChain(Builder& builder, int nodes) {
  for (std::string value = "in"; builder.size() < nodes;) value = builder.Unique(value);
}

// Half the nodes read the input, and a tree of the others joins them.
void Fan(Builder& builder, int nodes) {
  std::deque<std::string> open;
  while (builder.size() < nodes / 2) open.push_back(builder.Unique("in"));
  for (; open.size() > 1; open.erase(open.begin(), open.begin() + 2))
    open.push_back(builder.Add("absdiff", {open[0], open[1]}));
  builder.Filter(open[0]);
}

void Diamonds(Builder& builder, int nodes) {
  std::string value = builder.Filter("in");
  while (builder.size() + 3 <= nodes)
    value = builder.Add("absdiff", {builder.Filter(value), builder.Filter(value)});
}

// A warp needs its input whole, so every two nodes are a kernel of their own.
void BarrierChain(Builder& builder, int nodes) {
  using Row = std::vector<graph::Literal>;
  const graph::Literal shear{Row{{Row{{1.0}, {0.25}, {0.0}}}, {Row{{0.0}, {1.0}, {0.0}}}}};
  for (std::string value = "in"; builder.size() < nodes;)
    value = builder.Add("warp_affine", {builder.Filter(value)}, {{"matrix", shear}});
}

constexpr std::pair<const char*, void (*)(Builder&, int)> kShapes[] = {
    {"A chain of stencils", StencilChain},
    {"A chain of pointwise ops", PointwiseChain},
    {"A wide fan", Fan},
    {"Diamonds", Diamonds},
    {"A chain that cannot fuse", BarrierChain}};

absl::StatusOr<double> PlanningMs(const graph::Graph& graph) {
  planner::Planner planner;
  for (const char* name : {"a", "b"}) planner.AddWorker({.name = name, .host = "host"});
  const int times = std::max<int>(1, kLeastTurnNodes / graph.nodes.size());
  const std::chrono::nanoseconds before = ThreadTime();
  for (int time = 0; time < times; ++time) {
    TW_ASSIGN_OR_RETURN(const graph::VerifiedGraph verified, graph::Verify(graph));
    TW_ASSIGN_OR_RETURN(const auto workload, planner::Prepare(verified));
    TW_RETURN_IF_ERROR(planner.Explain(*workload, {.client_host = "host"}).plan.status());
  }
  return std::chrono::duration<double, std::milli>(ThreadTime() - before).count() / times;
}

}  // namespace

absl::Status MeasureNodes(const std::string& /*photo*/) {
  absl::PrintF(
      "| Verifying and planning | 10 nodes, ms | 100 | 1,000 | 10,000 | Largest step, of at most %g |\n"
      "|---|---|---|---|---|---|\n",
      kTarget);
  for (const auto& [name, build] : kShapes) {
    std::vector<double> samples[std::size(kCounts)];
    for (int round = 0; round < kRounds; ++round) {
      for (size_t i = 0; i < std::size(kCounts); ++i) {
        Builder builder;
        build(builder, kCounts[i]);
        TW_ASSIGN_OR_RETURN(samples[i].emplace_back(), PlanningMs(builder.graph()));
      }
    }
    absl::PrintF("| %s |", name);
    double step = 0;
    for (size_t i = 0; i < std::size(kCounts); ++i) {
      absl::PrintF(" %.4g |", Median(samples[i]));
      if (i > 0) step = std::max(step, Median(samples[i]) / Median(samples[i - 1]));
    }
    absl::PrintF(" %s |\n", Judged(step, "×", kTarget));
    std::fflush(stdout);
  }
  return absl::OkStatus();
}

}  // namespace tilewire::bench
