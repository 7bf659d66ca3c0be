// Which workers may run a node: those that its user chose, and that have its op and formats.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "server/planner/live_graph.h"
#include "server/planner/plan.h"

namespace tilewire::planner {

// What a node asks of its worker. An empty field asks nothing.
struct Pin {
  std::string worker;  // A name or a label.
  std::string target;
  std::string op;                            // Only if some worker lacks it,
  std::vector<Format> formats;               // and likewise these.
  std::string plugin_version;                // Set, with `op`, for a plugin's op.
  std::string model;                         // A file's name,
  std::string runtime;                       // and what runs it.
  std::map<uint64_t, std::string> declines;  // Why not, by the key of each accelerator that cannot run it.

  auto operator<=>(const Pin&) const = default;
};

inline bool ByUser(const Pin& pin) { return !pin.worker.empty() || !pin.target.empty(); }

// Whether the user's choice allows the worker, whatever it can do.
bool Chooses(const Pin& pin, const Worker& worker);

bool Fits(const Worker& worker, const Pin& pin);

// One for each node. `target` is for the nodes that the user left free.
std::vector<Pin> PinsOfNodes(const LiveGraph& live, const std::string& target,
                             std::span<const Worker* const> workers);

// Such as "a worker of target 'dsp' that supports op 'phase'".
std::string Describe(const Pin& pin);

}  // namespace tilewire::planner
