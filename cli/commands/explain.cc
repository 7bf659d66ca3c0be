#include "cli/cluster.h"
#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/explain/drawing.h"
#include "cli/explain/text.h"
#include "cli/json.h"
#include "cli/service_flags.h"
#include "core/base/status_macros.h"

namespace tilewire::cli {
namespace {

constexpr char kNotes[] =
    R"(Shows the parts that the graph is cut into and their workers, the loops that nodes are fused into,
what was removed or rewritten, the memory saved, how pixels travel, the predicted latency with its
terms, and why other placements lost. Nothing runs, and nothing is reserved. A guarantee that would
be refused exits with 3.

Examples:
  tilewire explain examples/pseudo_canny.yaml --size 1920x1080
  tilewire explain examples/pseudo_canny.yaml --size 1920x1080 --server 127.0.0.1:7470 --fps 30 --deadline 20ms
  tilewire explain examples/pseudo_canny.yaml --size 3840x2160 --bands 2 --dot | dot -Tsvg > plan.svg)";

struct ExplainFlags {
  GraphFlags graph;
  std::vector<std::string> sizes;
  bool json = false;
  bool dot = false;
  ClusterFlags cluster{.plan_only = true};
  ServiceFlags service;
};

absl::Status Explain(const ExplainFlags& flags) {
  if (flags.json && flags.dot) return absl::InvalidArgumentError("give --json or --dot, not both");
  TW_ASSIGN_OR_RETURN(const GraphFile file, LoadGraph(flags.graph, flags.cluster));
  TW_ASSIGN_OR_RETURN(const Sizes sizes, file.ParseSizes(flags.sizes));
  TW_ASSIGN_OR_RETURN(const graph::VerifiedGraph graph, file.VerifySized(sizes));
  TW_ASSIGN_OR_RETURN(const std::unique_ptr<Cluster> cluster, Cluster::Open(flags.cluster, file.graph));
  v1::StreamSpec spec = cluster->OptionsFor(graph).spec;
  flags.service.ApplyTo(spec);
  TW_ASSIGN_OR_RETURN(const v1::Plan plan, cluster->client().Explain(spec));
  return Print(flags.json ? ToJson(plan) : flags.dot ? PlanAsDot(plan) : PlanAsText(plan));
}

}  // namespace

Command ExplainCommand() {
  auto flags = std::make_shared<ExplainFlags>();
  return {"explain", "Show how a graph would be fused and placed", kNotes,
          Join({{SizeFlag(&flags->sizes),
                 {"--json", &flags->json, "", "Print the plan as JSON"},
                 {"--dot", &flags->dot, "", "Print the plan for Graphviz"}},
                flags->graph.Declare(),
                flags->cluster.DeclarePlacement(),
                flags->service.Declare("The rate at which frames would be sent")}),
          [flags] { return Explain(*flags); }};
}

}  // namespace tilewire::cli
