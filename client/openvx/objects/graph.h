#pragma once

#include <VX/vx_khr_pipelining.h>

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <thread>
#include <vector>

#include "client/openvx/objects/context.h"
#include "client/openvx/objects/data.h"
#include "client/openvx/objects/kernel.h"

namespace tilewire::openvx {

class OpenStream;

class Node : public Object {
 public:
  Node(Graph& owner, Ref<Kernel> kernel);

  const std::vector<Port>& ports() const { return kernel->signature.ports; }

  // Checks `value`, which is null to leave out an optional parameter.
  vx_status SetValue(uint32_t index, Ref<Data> value);

  // Gives it the local data that was asked for, unless it has some.
  vx_status ProvideLocalData();
  bool has_provided_data() const { return provided_data_ != nullptr; }

  // Of a user kernel's node. Each lets go of the lock, and the second calls the kernel only if the first
  // succeeded.
  vx_status Initialize();
  void Deinitialize();

  // Calls into the program, with these objects as its parameters.
  vx_status Invoke(vx_kernel_f function, const std::vector<Ref<Data>>& with);

  Graph* graph;  // Null once it was removed.
  const Ref<Kernel> kernel;
  std::vector<Ref<Data>> values;  // By port.
  vx_border_t border = {VX_BORDER_UNDEFINED};
  Target target;
  vx_nodecomplete_f callback = nullptr;
  vx_status status = VX_SUCCESS;
  vx_perf_t perf = {};
  WantedEvents wanted_events;

  std::vector<vx_bool> replicated;    // By port; empty unless the node is replicated.
  std::vector<Ref<Data>> containers;  // By port, what a value is in. Replicas need it to last.

  std::vector<vx_kernel_image_valid_rectangle_f> valid_rectangles;  // By port, as the validator set them.
  size_t local_bytes = 0;
  void* local_data = nullptr;
  bool may_set_local_data = false;

 private:
  void OnUnused() override { Deinitialize(); }

  bool initialized_ = false;
  HeapBytes provided_data_;
};

class Graph : public Object {
 public:
  // A port of a node that may since have been removed.
  struct Socket {
    Handle node;
    uint32_t index;
  };

  // Of a graph parameter, in the pipelining extension.
  struct Queue {
    std::deque<Ref<Data>> ready;
    std::deque<Ref<Data>> done;
    std::vector<Socket> sockets;  // All that had the parameter's object at the first run after verification.
  };

  // While it lives, the program may use the graph's virtual objects.
  class CallIntoProgram {
   public:
    explicit CallIntoProgram(Graph* graph);
    ~CallIntoProgram();

   private:
    const Ref<Graph> graph_;
  };

  Graph(Context& context, bool immediate);

  bool verified() const { return verified_; }
  void SetVerified(bool verified);
  bool OnThisThread() const { return runner == std::this_thread::get_id(); }

  // Waits until no other thread verifies or runs it. False if this thread does.
  bool AwaitTurn();

  // Logs why a call fails, and returns `status`.
  vx_status Fault(Object& about, vx_status status, std::string_view message);

  // The handle for a node that could not be made. Unless the program asks for its status, verification fails.
  Handle FailedNode(vx_status status);

  const bool immediate;
  std::vector<Ref<Node>> nodes;
  std::vector<Socket> parameters;
  std::vector<Ref<Delay>> aging;
  vx_enum state = VX_GRAPH_STATE_UNVERIFIED;
  vx_perf_t perf = {};
  bool lost_a_node = false;
  bool loss_unnoticed = false;
  int calls_into_program = 0;

  std::vector<std::shared_ptr<OpenStream>> streams;  // For each stretch of nodes that runs on the cluster.

  std::optional<std::thread::id> runner;
  int runs_due = 0;
  std::optional<vx_status> scheduled_status;  // Of the last run that was scheduled.
  vx_enum schedule_mode = VX_GRAPH_SCHEDULE_MODE_NORMAL;
  std::map<uint32_t, Queue> queues;  // By graph parameter.
  WantedEvents wanted_events;

 private:
  void OnReleased() override;
  void OnUnused() override;

  bool verified_ = false;
};

uint64_t NowNs();
void Record(vx_perf_t& perf, uint64_t begin_ns, uint64_t end_ns);

}  // namespace tilewire::openvx
