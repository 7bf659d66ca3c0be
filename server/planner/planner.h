// Decides where streams run, and keeps the books on what it has promised. Pure: no clock, socket or proto,
// and ties break by name, so the same events always give the same answers. The coordinator and the simulator
// drive the same class.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/planner/cost_model.h"
#include "server/planner/plan.h"
#include "server/planner/policy.h"

namespace tilewire::planner {

// A sized graph, pruned, optimised and measured. Thread-safe, and any number of streams may share one.
class Workload;

// The slow half of planning, which needs no `Planner`. A bad watched node is INVALID_ARGUMENT.
absl::StatusOr<std::shared_ptr<const Workload>> Prepare(const graph::VerifiedGraph& graph,
                                                        std::span<const std::string> watched_nodes = {});

struct PlannerOptions {
  std::shared_ptr<const Policy> policy;  // For streams that name none. Null: `kDefaultPolicy`.
  bool admission = true;           // Without it, every guarantee is given, and none is kept for certain.
  bool require_protected = false;  // Guarantees only on protected workers.
  LinkCosts links;
  std::optional<double> margin;  // In place of every worker's own.
};

struct Decision {
  // INVALID_ARGUMENT for a bad request, FAILED_PRECONDITION for too few fitting workers, and
  // RESOURCE_EXHAUSTED for too little time, memory or area.
  absl::StatusOr<Plan> plan;
  std::optional<Refusal> refusal;  // With RESOURCE_EXHAUSTED.
};

struct Action {
  enum class Kind {
    kMove,               // Call `Move`. It may bring a lost guarantee back.
    kGuaranteeLost,      // Already in force: the stream keeps its plan, and must now run as best effort.
    kGuaranteeRestored,  // Already in force, with the same plan and budgets.
  };
  Kind kind = Kind::kMove;
  StreamId stream = 0;
  std::string reason;
};

struct WorkerLoad {
  std::string name;
  int streams = 0;
  double capacity = 0;  // In cores, less foreign load.
  double load = 0;      // The share of that which streams with a stated rate ask for.
  double reserved = 0;  // The share that guarantees hold.
  double slowdown = 1;  // Measured time over the time that was expected of it.
};

// Not thread-safe. `now_ns` is on any one clock that never goes back. Unknown workers and streams are
// ignored.
class Planner {
 public:
  explicit Planner(PlannerOptions options = {});
  ~Planner();

  // Replaces any worker of that name.
  void AddWorker(Worker worker);

  // It takes no more streams. The caller moves those that it has, as it does after `RemoveWorker`.
  void DrainWorker(const std::string& name);
  void RemoveWorker(const std::string& name);

  // How many of the worker's cores other programs keep busy.
  void SetForeignLoad(const std::string& name, double cores);

  // The designs that the worker's device holds, by `DesignKey`. Those of its streams count whatever it says.
  void SetLoadedDesigns(const std::string& name, std::span<const uint64_t> designs);

  // For streams that open or move from now on.
  void SetModels(const std::string& name, std::vector<std::string> models);

  // What one camera's share of one frame took. Samples are best sent singly, since their spread counts.
  void Observe(const CostSample& sample);

  // The median latency of some recent frames, none of them cold. It corrects the costs of the stream's links.
  void ObserveLatency(StreamId stream, int64_t latency_ns);

  // `request.watched_nodes` is not read: they are part of the workload.
  Decision Open(int64_t now_ns, StreamId stream, std::shared_ptr<const Workload> workload,
                const Request& request);

  // Books a stream that already runs where another planner put it, whether or not there is room. Fails if the
  // chart does not suit the workload or names an unknown worker.
  absl::StatusOr<Plan> Adopt(int64_t now_ns, StreamId stream, std::shared_ptr<const Workload> workload,
                             const Request& request, const Chart& chart, bool guaranteed);

  // What `Open` would answer.
  Decision Explain(const Workload& workload, const Request& request) const;

  // Plans an open stream again, with `avoid` for its request's from now on. What no longer fits gives way:
  // pins that are not strict, bands, replicas and last the guarantee, so look at `Plan::guaranteed`. A
  // failure changes nothing.
  absl::StatusOr<Plan> Move(int64_t now_ns, StreamId stream, std::vector<std::string> avoid = {});

  // The stream stays where it was before its last `Move`, whose plan could not be deployed. Returns whether
  // it has a guarantee there: another stream may have taken the room.
  bool UndoMove(StreamId stream);

  void Close(StreamId stream);

  // Call about once a second, and when workers have come or gone.
  std::vector<Action> Review(int64_t now_ns);

  std::vector<WorkerLoad> Loads() const;  // By name.

  // By today's costs and load.
  std::optional<Prediction> Predict(StreamId stream) const;

  SavedCosts SaveCosts() const;
  void LoadCosts(const SavedCosts& costs);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tilewire::planner
