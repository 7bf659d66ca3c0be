// A graph and the ways of cutting it, measured in work. None of it depends on a worker.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/base/call_once.h"
#include "absl/synchronization/mutex.h"
#include "graph/memories.h"
#include "server/planner/cut.h"
#include "server/planner/live_graph.h"
#include "server/planner/mappings.h"
#include "server/planner/plan.h"

namespace tilewire::planner {

// Nodes that are fused into one kernel.
struct Group {
  struct OpTotal {
    int nodes = 0;
    double pixels = 0;
  };

  const Mapped& On(const device::Accelerator& accelerator) const {
    return mappings->On(accelerator, part.program.kernel);
  }

  Part part;
  std::vector<int> nodes;  // Of the live graph.
  std::vector<graph::Memory> memories;
  uint64_t key = 0;
  std::map<std::string, OpTotal> ops;
  WorkCounts counts{};
  double step_share = 1;     // Of that work, the shortest strip that a worker cuts. 1 if it has one step.
  bool reads_whole = false;  // It cannot start on the first rows of its inputs.
  int halo_steps = 0;
  int64_t pixels = 0;       // Of its largest input or output.
  uint64_t design = 0;      // Its `DesignKey`.
  bool on_host = false;     // An accelerator would leave it to its host.
  bool runs_model = false;  // It takes all of a worker's threads, for all of a frame's cameras at once.
  std::unique_ptr<Mappings> mappings = std::make_unique<Mappings>();
};

// The work of one task for one camera.
struct Job {
  const Group* group = nullptr;
  int seat = 0;
  int band = 0;
  double share = 1;  // Of the group's steps.
  WorkCounts counts{};
  int pieces = 1;  // The most threads that it can keep busy.
  int strips = 1;  // The instalments in which it feeds another worker.
  RowRange steps;
  bool in_strips = false;                // It has another worker at an end.
  std::vector<uint8_t> resident_inputs;  // As in `Residence`.
  std::vector<uint8_t> resident_outputs;

  int64_t pixels() const { return static_cast<int64_t>(share * static_cast<double>(group->pixels)); }
};

// What one of the worker's threads takes. With `urgent`, it has deadlines to keep, and so cuts short strips.
double PriorNs(const Worker& worker, const Job& job, bool urgent = false);

// Null if the worker's host computes the group, or if its accelerator declines it.
const device::Mapping* MappingOf(const Worker& worker, const Group& group);

// What the group takes up of the worker's area. An accelerator has 1.
double AreaOf(const Worker& worker, const Group& group);

// One replica of a plan, with seats in place of workers.
struct Shape {
  std::vector<std::shared_ptr<const Group>> groups;  // By part.
  int bands = 1;
  Replica replica;
  std::vector<Job> jobs;  // By task.
  std::vector<int> seat_of_node;
};

class Workload {
 public:
  explicit Workload(LiveGraph live);

  const LiveGraph& live() const { return live_; }

  // All on seat 0, in one band.
  const Shape& whole() const { return *whole_; }

  // `accelerators` is by seat, with null for none. What one declines as a whole is halved until it does not.
  std::shared_ptr<const Shape> MakeShape(std::span<const int> seat_of_node, int bands,
                                         std::span<const device::Accelerator* const> accelerators = {}) const;

  // One for each node: its share of the fused whole, without the frame bytes, which depend on the cuts.
  const std::vector<Job>& NodeJobs() const;

 private:
  std::shared_ptr<const Group> GroupOf(const Piece& piece) const;
  void AddGroups(const Piece& piece, const device::Accelerator* accelerator, Shape& shape,
                 std::vector<int>& seats) const;

  const LiveGraph live_;
  std::shared_ptr<const Shape> whole_;

  mutable absl::Mutex mu_;
  mutable std::map<std::vector<int>, std::shared_ptr<const Group>> groups_ ABSL_GUARDED_BY(mu_);  // By nodes.
  mutable size_t cached_nodes_ ABSL_GUARDED_BY(mu_) = 0;

  mutable absl::once_flag nodes_once_;
  mutable std::vector<std::shared_ptr<const Group>> node_groups_;
  mutable std::vector<Job> node_jobs_;
};

}  // namespace tilewire::planner
