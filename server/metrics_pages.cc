#include "server/metrics_pages.h"

#include <algorithm>
#include <map>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/json_text.h"

namespace tilewire::server {
namespace {

// A worker with no capacity left has an infinite load, which no average or autoscaler could use.
double Finite(double share) { return share < 10 ? share : 10; }

metrics::Labels TargetLabels(const v1::WorkerInfo& worker) {
  return {{"target", Printable(worker.endpoint().target())},
          {"simulated", metrics::BoolLabel(worker.simulated())}};
}

void ReadWorker(const v1::WorkerInfo& worker, metrics::Catalog& now) {
  metrics::Labels labels = TargetLabels(worker);
  labels["worker"] = Printable(worker.endpoint().name());
  const auto set = [&](const char* name, const char* help, double value) {
    now.SetGauge(name, help, value, labels);
  };
  const v1::WorkerLoad& load = worker.load();
  set("load_measured", "The share of a worker's threads' time that lately went on computing.", load.busy());
  set("load_predicted", "The share of its capacity that streams with a rate should take.",
      Finite(load.planned()));
  set("load_reserved", "The share of its capacity that guarantees hold.", Finite(load.reserved()));
  set("capacity_cores", "The cores that a worker can count on.", load.capacity_cores());
  set("foreign_cores", "Its cores that other programs keep busy.", load.foreign_cores());
  set("slowdown_ratio", "Its measured compute times over what was expected.", load.slowdown());
}

void ReadCluster(const std::vector<v1::WorkerInfo>& workers, metrics::Catalog& now) {
  struct Group {
    int ready = 0;
    int draining = 0;
    double threads = 0;  // Of those that are ready, like the next.
    double loaded_threads = 0;
  };
  std::map<metrics::Labels, Group> groups;
  for (const v1::WorkerInfo& worker : workers) {
    ReadWorker(worker, now);
    Group& group = groups[TargetLabels(worker)];
    ++(worker.draining() ? group.draining : group.ready);
    if (worker.draining()) continue;
    group.threads += worker.threads();
    group.loaded_threads +=
        worker.threads() * std::max(worker.load().busy(), Finite(worker.load().planned()));
  }
  for (const auto& [target, group] : groups) {
    if (group.threads > 0) {
      now.SetGauge("cluster_load",
                   "The mean, over a target's workers, of the higher of predicted and measured load.",
                   group.loaded_threads / group.threads, target);
    }
    for (const auto& [state, count] :
         {std::pair("ready", group.ready), std::pair("draining", group.draining)}) {
      metrics::Labels labels = target;
      labels["state"] = state;
      now.SetGauge("workers", "Live workers.", count, labels);
    }
  }
}

// Workers label their own series, so these labels are only for relabelling.
std::string Targets(const std::vector<v1::WorkerInfo>& workers) {
  std::vector<std::string> groups;
  for (const v1::WorkerInfo& worker : workers) {
    if (worker.metrics_address().empty()) continue;
    groups.push_back(absl::StrFormat(
        R"({"targets": [%s], "labels": {"__meta_tilewire_worker": %s, "__meta_tilewire_target": %s}})",
        DoubleQuoted(worker.metrics_address()), DoubleQuoted(worker.endpoint().name()),
        DoubleQuoted(worker.endpoint().target())));
  }
  return "[" + absl::StrJoin(groups, ",\n ") + "]\n";
}

}  // namespace

absl::StatusOr<std::unique_ptr<metrics::HttpServer>> ServeMetrics(const CoordinatorOptions& options,
                                                                  const Activity& activity,
                                                                  Planning& planning) {
  if (options.metrics_listen.empty()) return nullptr;
  const auto read = [&planning](metrics::Catalog& now) { ReadCluster(planning.DescribeWorkers(), now); };
  const auto list = [&planning] { return Targets(planning.DescribeWorkers()); };
  return metrics::HttpServer::Start(
      options.metrics_listen, options.insecure || options.credentials.secure(),
      {{"/metrics", activity.AsPage(read)}, {"/targets", {"application/json", list}}});
}

}  // namespace tilewire::server
