// One worker's share of a stream: a `Deploy` message, checked, indexed and compiled.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/sched/scheduler.h"
#include "graph/memories.h"
#include "graph/plugin_ops.h"
#include "graph/verified_graph.h"
#include "kernels/passes/backend.h"
#include "tilewire/v1/plan.pb.h"
#include "worker/cost_log.h"
#include "worker/cuts.h"

namespace tilewire::cluster::v1 {
class Deploy;
}

namespace tilewire::worker {

// An end of a route: the client, this worker, or another worker. An index into `Deployment.parties`.
using Party = int;
inline constexpr Party kClient = 0;
inline constexpr Party kSelf = 1;

// An image that enters or leaves a part.
struct Value {
  std::string name;
  ImageSpec spec;
  bool constant = false;
  bool watched = false;
  std::optional<int> ring_images;  // For each camera, if a delay keeps it. A past has none of its own.
};

struct Part {
  struct Gate {
    int input = 0;  // Its flag.
    std::string name;
  };

  int plan_index = 0;
  graph::VerifiedGraph graph;
  std::vector<std::string> awaits;
  std::vector<Gate> gates;
  std::vector<int> inputs;  // Indices of values.
  std::vector<int> outputs;
  FusedKernel kernel;
  KernelShape shape;
  int64_t line_buffer_bytes = 0;  // About what each thread needs as scratch.
  std::unique_ptr<Executable> executable;
};

struct Route {
  Party from = kClient;
  Party to = kClient;
  RowRange rows;
  int value = 0;  // Meaningless unless one end is this worker.

  // If it ends here:
  int task = 0;
  int input = 0;
  bool gathered = false;  // Other routes bring rows to the same input, so all must meet in one image.
};

// The steps before `step` can run once each input has its rows up to `input_ends`.
struct Checkpoint {
  int step = 0;
  std::vector<int> input_ends;
};

struct Task {
  int part = 0;
  RowRange steps;
  std::vector<std::vector<int>> input_routes;   // For each input, top to bottom.
  std::vector<std::vector<int>> output_routes;  // For each output.
  std::vector<RowRange> input_rows;             // What all its steps read.
  std::vector<Checkpoint> checkpoints;          // Ascending; the last is at `steps.end`.

  std::vector<uint8_t> resident_inputs;  // As in `Residence`.
  std::vector<uint8_t> resident_outputs;

  CostKey cost_key;
  std::chrono::nanoseconds compute{};  // Predicted, for one camera.
  sched::Window window;
  int64_t after_ns = 0;  // The least time that its last rows take to arrive.

  std::vector<int>
      seeded;  // If all that it does is seed memories, those. Once they are filled it need not run.
  bool takes_turns = false;  // It reads, writes or only seeds a memory.
};

// What one delay, or one level of it, remembers.
struct Memory {
  graph::Memory ring;
  int value = 0;   // Whose images the ring is.
  int writer = 0;  // A task,
  int output = 0;  // and its port.
  int reader = 0;  // Likewise.
  int input = 0;
  std::optional<int> filled_scalar;  // Of the reader.
};

// Parts and tasks are only this worker's. Routes are the whole replica's, since strips name them by index.
struct Deployment {
  std::string stream_id;
  int epoch = 0;
  int slots = 0;
  int cameras = 0;
  int strip_rows = 0;
  bool accelerated = false;
  bool quick_start = false;
  sched::Contract contract;
  std::vector<v1::WorkerEndpoint> parties;  // The client's is empty.
  std::vector<Value> values;
  std::vector<Part> parts;
  std::vector<Task> tasks;
  std::vector<Route> routes;
  std::vector<Memory> memories;

  bool HasRoute(Party from, Party to) const;
};

// Held between 0 and about a year, so that sums of them cannot overflow.
std::chrono::nanoseconds ReadSpan(const google::protobuf::Duration& proto);

// Checks all that frames will rely on. Compiles nothing, and allocates no image.
absl::StatusOr<Deployment> ReadDeployment(const cluster::v1::Deploy& deploy, const std::string& worker_name,
                                          std::shared_ptr<const graph::PluginOps> plugins);

// For a worker that computes on a device: marks the values that need not leave it.
void Accelerate(Deployment& deployment);

}  // namespace tilewire::worker
