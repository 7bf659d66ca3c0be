// What the planner is asked and what it answers: the plain twins of StreamSpec and Plan.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/data/image.h"
#include "graph/program.h"
#include "graph/verified_graph.h"
#include "kernels/device/accelerator.h"
#include "kernels/passes/estimate.h"

namespace tilewire::planner {

inline constexpr int kMaxWatchedNodes = 64;
inline constexpr double kLeastFrameRate = 0.001;
inline constexpr double kMostFrameRate = 1e6;
inline constexpr int64_t kLongestDeadlineNs = 86'400'000'000'000;

// Never reused. Higher is newer.
using StreamId = uint64_t;

// What one thread of a worker is expected to take, before any sample has corrected it.
struct CostRates {
  WorkCounts work_ns = kTypicalWorkRates;  // From calibration.

  // If not empty, this prices compute instead: by op, the time for each pixel of a node's largest image, with
  // "*" for the ops not named. Of `work_ns`, only the rate of kFrameWork then counts.
  std::map<std::string, double> op_pixel_ns;

  int64_t task_ns = 40'000;  // For each task of each frame, whatever its size.

  // The longest that a thread stays with one strip, if the task has that much left. 0: tasks run to their
  // end.
  int64_t step_ns = 1'000'000;

  double margin = 1.15;  // A guarantee reserves at least this multiple of the mean time.
};

// A worker that can take a stream.
struct Worker {
  std::string name;
  std::string target = "cpu";
  std::vector<std::string> labels;
  std::string host;
  bool shared_memory = true;
  int threads = 1;

  // It computes on at most `threads` cores, and on no more than these allow. Workers of one host whose cores
  // overlap share them.
  std::vector<int> cores;  // Its affinity. Empty: it has its cores to itself.
  double quota = 0;        // In cores. 0: none.

  bool is_protected = true;  // By reserved cores or raised priority, from other programs.
  bool simulated = false;
  double watts = 10;         // Of one busy thread.
  int64_t memory_bytes = 0;  // For all its streams. 0: no limit.

  // Each node that it hosts takes up area, by op, with "*" for the ops not named and 1 without that.
  double area = 0;  // 0: no limit.
  std::map<std::string, double> op_area;

  std::vector<std::string> ops;                   // Those that it can run. Empty: all.
  std::vector<Format> formats;                    // Those that its nodes can read and write. Empty: all.
  std::map<std::string, std::string> plugin_ops;  // The version of each, by name. It has no others.
  std::vector<std::string> runtimes;
  std::vector<std::string> models;  // By file name, sorted.
  CostRates rates;

  // If set, its model decides what the worker can run, and prices compute and area in place of the above.
  std::shared_ptr<const device::Accelerator> accelerator;
  std::string variant;  // Workers of one target learn costs together only if this is equal.
};

enum class Objective { kLatency, kLoad, kEnergy };

struct Request {
  std::string target;  // For nodes without a pin.
  int replicas = 1;    // 0: as many as the rate calls for.
  int bands = 1;       // 0: as many as the deadline calls for.
  std::vector<std::string> watched_nodes;
  bool strict_pins = false;
  std::string client_host;  // Empty if the client uses no shared memory.
  int cameras = 1;
  int frames_in_flight = 4;
  bool stateful = false;  // Set by the planner: the graph has a delay, so a frame waits for the one before.

  double frame_rate = 0;    // Frames a second. 0: not stated.
  int64_t deadline_ns = 0;  // From submitting a frame to its last output. 0: none.
  bool guaranteed = false;  // Needs a rate and a deadline.
  std::string policy;       // Empty: the planner's own.

  // Without one, a stream with a deadline takes the slowest target that meets it, and any other the fastest.
  std::optional<Objective> objective;

  std::vector<std::string> avoid;  // Workers to do without.
};

struct Part {
  graph::VerifiedGraph graph;  // Self-contained and sized. Values keep their names.
  graph::Program program;
  std::vector<std::string> awaits;  // The watched nodes upstream.
};

// What a task's measured time is filed under. It goes back to the planner unchanged, with each sample.
struct CostKey {
  uint64_t group = 0;    // `ContentKey` of its part.
  int64_t pixels = 0;    // Its data volume.
  int64_t prior_ns = 0;  // What the worker's rates say of one camera's share, `task_ns` left out.
};

// A stretch of a frame's life, from its start. Both are 0 in a stream without a deadline.
struct Budget {
  int64_t release_ns = 0;   // All that it needs has arrived by then. Starting sooner does no harm.
  int64_t deadline_ns = 0;  // What earliest-deadline-first goes by.
};

struct Task {
  int part = 0;
  std::string worker;
  RowRange steps;  // Never empty.
  CostKey cost_key;
  int64_t compute_ns = 0;  // Predicted thread time for one camera, `task_ns` left out.
  Budget budget;
  std::shared_ptr<const device::Accelerator> accelerator;  // Null if a CPU computes it,
  std::shared_ptr<const device::Mapping> mapping;          // like this.
};

enum class LinkKind { kLocal, kSharedMemory, kGrpc };

inline constexpr int kClient = -1;

// Every input of a task has exactly one route, unless its worker remembers it.
struct Route {
  std::string value;
  int from_task = kClient;
  int to_task = kClient;
  RowRange rows;  // Never empty.
  LinkKind link = LinkKind::kGrpc;
  int64_t bytes = 0;        // For each frame, so 0 for a constant.
  int64_t latency_ns = 0;   // Predicted delay of each strip, during which the link is free for others.
  int64_t transfer_ns = 0;  // Predicted time that one camera's bytes occupy the link; 0 for shared memory.
  Budget budget;            // For the transfer. The latency comes after it.
};

struct Replica {
  std::vector<Task> tasks;  // Producers first.
  std::vector<Route> routes;
};

// The terms add up to `latency_ns`, along the slowest path of the slowest replica.
struct Prediction {
  int64_t latency_ns = 0;   // Of a typical frame.
  int64_t compute_ns = 0;   // Less what threads and overlapping strips save.
  int64_t transfer_ns = 0;  // Moving bytes, where no computing hides it.
  int64_t overhead_ns = 0;  // Fixed, for each hop and task.
  int64_t queueing_ns = 0;  // Behind other frames.

  // No admitted frame takes longer. Without a guarantee: high-quantile costs with no overlap, plus queueing.
  int64_t bound_ns = 0;
  int64_t thread_ns = 0;           // Of all tasks of a frame.
  double joules = 0;               // For each frame.
  double load = 0;                 // Of the busiest worker or link that it uses, itself included. 1 is full.
  int64_t reconfiguration_ns = 0;  // Paid once, before the first frame.
};

struct Alternative {
  std::string placement;   // Such as "all on 'a'".
  int64_t latency_ns = 0;  // 0 if it cannot run at all.
  std::string why_not;
};

// Who does what, and when: all that `Planner::Adopt` needs, beside the request, to book a plan again.
struct Chart {
  struct Window {
    Budget budget;
    int barriers = 0;
    bool shared = false;
  };

  std::vector<int> seat_of_node;
  int bands = 1;
  std::vector<std::vector<std::string>> crews;  // By replica and then band, the worker of each seat.
  std::vector<Window> windows;                  // For each replica, of its tasks and then its routes.
};

struct Plan {
  std::vector<Part> parts;  // Producers first.
  std::vector<Replica> replicas;
  std::vector<std::string> watched_values;
  std::vector<std::string> removed_nodes;
  std::vector<std::string> notes;

  std::string policy;
  std::string placement;  // In the words of `Alternative::placement`.
  bool guaranteed = false;
  Prediction prediction;
  std::vector<Alternative> alternatives;  // A few, the best first.
  int64_t memory_bytes = 0;               // On all its workers.
  Chart chart;
};

// Why a guarantee was refused. Either suggestion, with the rest of the request unchanged, would be admitted.
struct Refusal {
  std::string resource;     // Such as "the cores of worker 'a'".
  double frame_rate = 0;    // 0 if no rate would fit this deadline.
  int64_t deadline_ns = 0;  // 0 if no deadline would fit this rate.
};

}  // namespace tilewire::planner
