#include "server/planner/cut.h"

#include <algorithm>
#include <bitset>
#include <set>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "graph/expand.h"
#include "kernels/ops/control.h"
#include "server/planner/narrows.h"

namespace tilewire::planner {
namespace {

using graph::kNone;

// A bit for each of `LiveGraph::watched_nodes`.
using WatchSet = std::bitset<kMaxWatchedNodes>;

std::vector<WatchSet> WatchedUpstream(const LiveGraph& live) {
  std::vector<WatchSet> upstream(live.graph.nodes.size());
  if (live.watched_nodes.empty()) return upstream;
  std::vector<WatchSet> own(upstream.size());
  for (int node = 0; node < upstream.size(); ++node) {
    const auto found = std::ranges::find(live.watched_nodes, graph::UserName(live.graph.nodes[node].name));
    if (found != live.watched_nodes.end()) own[node].set(found - live.watched_nodes.begin());
    for (int producer : live.producers[node]) upstream[node] |= upstream[producer] | own[producer];
    upstream[node] &= ~own[node];  // The steps of one op do not wait for the verdict on it.
  }
  return upstream;
}

// A bit for each gate.
using GateSet = std::bitset<ops::kMaxGates>;

// A gate's own test is not behind it.
std::vector<GateSet> GatesUpstream(const LiveGraph& live) {
  std::vector<GateSet> upstream(live.graph.nodes.size());
  std::vector<GateSet> own(upstream.size());
  int gates = 0;
  for (int node = 0; node < upstream.size(); ++node) {
    if (live.graph.nodes[node].op->name == ops::kGateTest) own[node].set(gates++);
    for (int producer : live.producers[node]) upstream[node] |= upstream[producer] | own[producer];
  }
  return upstream;
}

// The nodes that serve only to seed delays. In parts of their own, they need not run in later frames.
std::vector<bool> FindSeeders(const LiveGraph& live) {
  std::vector<bool> seeders(live.graph.nodes.size());
  if (live.delays.empty()) return seeders;
  for (int node = static_cast<int>(seeders.size()) - 1; node >= 0; --node) {
    const graph::VerifiedNode& info = live.graph.nodes[node];
    const auto leaves = [&](int value) {
      return value != kNone && (live.delivered[value] || live.remembered[value]);
    };
    const auto seeds = [&](int consumer) {
      return seeders[consumer] || live.graph.nodes[consumer].op->name == ops::kDelayRead;
    };
    seeders[node] =
        std::ranges::none_of(info.outputs, leaves) && std::ranges::all_of(live.consumers[node], seeds);
  }
  return seeders;
}

// Whether `consumer` needs something of `producer` finished in memory.
bool ReadsWhole(const LiveGraph& live, int consumer, int producer) {
  const graph::VerifiedNode& node = live.graph.nodes[consumer];
  for (size_t port = 0; port < node.inputs.size(); ++port) {
    if (node.op->inputs[port].whole && live.graph.values[node.inputs[port]].producer == producer) return true;
  }
  return false;
}

// Takes nodes in topological order, and stays with one kind of node for as long as any of it is ready.
class Cutter {
 public:
  Cutter(const LiveGraph& live, std::span<const int> seat_of_node)
      : live_(live), nodes_(seat_of_node.size()) {
    SortIntoKinds(seat_of_node);
    for (int node = static_cast<int>(nodes_.size()) - 1; node >= 0; --node) {
      for (int consumer : live.consumers[node]) {
        const bool crosses = Crosses(node, consumer);
        nodes_[node].crossings_ahead =
            std::max(nodes_[node].crossings_ahead, nodes_[consumer].crossings_ahead + crosses);
        ++nodes_[consumer].unmet_reads;
        kinds_[nodes_[consumer].kind].unmet_crossings += crosses;
      }
    }
    for (int node = 0; node < nodes_.size(); ++node) {
      if (nodes_[node].unmet_reads == 0) MakeReady(node);
    }
  }

  std::vector<Piece> Run() {
    std::vector<Piece> pieces;
    while (!ready_.empty()) {
      // A kind that can be finished in one piece never gains by waiting. Failing that, the path that has the
      // most crossings ahead decides how many pieces there will be.
      const int kind = finishable_.empty() ? nodes_[ready_.begin()->second].kind : *finishable_.begin();
      const Piece taken = TakeReady(kinds_[kind]);
      finishable_.erase(kind);
      for (int node : taken.nodes) MeetReads(node, /*crossing=*/true);
      for (std::vector<int>& nodes : SplitAtNarrows(live_, taken.nodes)) {
        std::ranges::sort(nodes);
        pieces.push_back({taken.seat, taken.awaits, std::move(nodes)});
      }
    }
    return pieces;
  }

 private:
  struct Node {
    int kind = 0;
    int unmet_reads = 0;
    int crossings_ahead = 0;  // The most changes of kind on a path from here.
  };
  struct Kind {
    Piece empty_piece;
    int unmet_crossings = 0;  // Reads that cross from nodes that are in no piece yet.
    std::vector<int> ready;
  };

  void SortIntoKinds(std::span<const int> seat_of_node) {
    const std::vector<WatchSet> upstream = WatchedUpstream(live_);
    const std::vector<GateSet> gates = GatesUpstream(live_);
    const std::vector<bool> seeders = FindSeeders(live_);
    absl::flat_hash_map<std::tuple<int, uint64_t, int, GateSet, bool>, int> known;
    for (int node = 0; node < nodes_.size(); ++node) {
      const int alone = live_.graph.nodes[node].op->library ? node : kNone;
      const auto [entry, is_new] = known.try_emplace(
          {seat_of_node[node], upstream[node].to_ullong(), alone, gates[node], seeders[node]}, kinds_.size());
      nodes_[node].kind = entry->second;
      if (!is_new) continue;
      Piece piece{.seat = seat_of_node[node]};
      for (int bit = 0; bit < live_.watched_nodes.size(); ++bit) {
        if (upstream[node][bit]) piece.awaits.push_back(live_.watched_nodes[bit]);
      }
      kinds_.push_back({std::move(piece)});
    }
  }

  void MakeReady(int node) {
    Kind& kind = kinds_[nodes_[node].kind];
    kind.ready.push_back(node);
    ready_.emplace(-nodes_[node].crossings_ahead, node);
    if (kind.unmet_crossings == 0) finishable_.insert(nodes_[node].kind);
  }

  // Depth first, so that few results wait for their readers at any point of its list of nodes.
  Piece TakeReady(Kind& kind) {
    Piece piece = kind.empty_piece;
    while (!kind.ready.empty()) {
      const int node = kind.ready.back();
      kind.ready.pop_back();
      ready_.erase({-nodes_[node].crossings_ahead, node});
      piece.nodes.push_back(node);
      MeetReads(node, /*crossing=*/false);
    }
    return piece;
  }

  // Whether the two cannot be in one piece.
  bool Crosses(int producer, int consumer) const {
    return nodes_[consumer].kind != nodes_[producer].kind || ReadsWhole(live_, consumer, producer);
  }

  void MeetReads(int producer, bool crossing) {
    for (int consumer : live_.consumers[producer]) {
      if (Crosses(producer, consumer) != crossing) continue;
      const int kind = nodes_[consumer].kind;
      if (crossing && --kinds_[kind].unmet_crossings == 0) finishable_.insert(kind);
      if (--nodes_[consumer].unmet_reads == 0) MakeReady(consumer);
    }
  }

  const LiveGraph& live_;
  std::vector<Node> nodes_;
  std::vector<Kind> kinds_;
  std::set<std::pair<int, int>> ready_;  // Nodes, those with the most crossings ahead first.
  std::set<int> finishable_;             // Kinds that have nodes left and wait for no other kind.
};

// Whether the client, another piece or a later frame reads a value that the piece writes.
bool Leaves(const LiveGraph& live, const Piece& piece, int value) {
  const int producer = live.graph.values[value].producer;
  return live.delivered[value] || live.remembered[value] ||
         std::ranges::any_of(live.consumers[producer], [&](int consumer) {
           return std::ranges::count(live.graph.nodes[consumer].inputs, value) > 0 &&
                  !std::ranges::binary_search(piece.nodes, consumer);
         });
}

graph::VerifiedGraph Extract(const LiveGraph& live, const Piece& piece) {
  const graph::VerifiedGraph& whole = live.graph;
  graph::VerifiedGraph part{.name = whole.name};
  absl::flat_hash_map<int, int> renumbered;
  const auto add = [&](int value, int producer) {
    part.values.push_back(whole.values[value]);
    part.values.back().producer = producer;
    return renumbered[value] = static_cast<int>(part.values.size()) - 1;
  };
  for (int index : piece.nodes) {
    graph::VerifiedNode node = whole.nodes[index];
    for (int& input : node.inputs) {
      if (!renumbered.contains(input)) part.inputs.push_back(add(input, kNone));
      input = renumbered.at(input);
    }
    for (int& output : node.outputs) {
      if (output == kNone) continue;
      const bool leaving = Leaves(live, piece, output);
      output = add(output, static_cast<int>(part.nodes.size()));
      if (leaving) part.outputs.push_back(output);
    }
    part.nodes.push_back(std::move(node));
  }
  return part;
}

}  // namespace

std::vector<Piece> Cut(const LiveGraph& live, std::span<const int> seat_of_node) {
  std::vector<int> seats(seat_of_node.begin(), seat_of_node.end());
  for (const auto& [reader, writer] : live.delays) seats[writer] = seats[reader];
  return Cutter(live, seats).Run();
}

Part MakePart(const LiveGraph& live, const Piece& piece) {
  Part part{.graph = Extract(live, piece), .awaits = piece.awaits};
  part.program = graph::BuildProgram(part.graph);
  return part;
}

}  // namespace tilewire::planner
