#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "client/openvx/kernels/call.h"
#include "client/openvx/run/cluster.h"
#include "client/openvx/run/steps.h"

namespace tilewire::openvx {

// A stretch of steps that runs on the cluster as one graph, and so is fused. The steps outlive it.
class Segment {
 public:
  bool empty() const { return steps_.empty(); }
  const std::vector<const Step*>& steps() const { return steps_; }

  // Whether a step of it writes any of `data`.
  bool Writes(const Data& data) const;

  // Whether what the recipe reads is either untouched by it, or one of its values.
  bool CanTake(const Recipe& recipe) const;
  void Add(const Step& step, Recipe recipe);

  // Whether a run of it depends on the run before.
  bool ReadsItsOutput() const;

  // Leaves out what neither the program nor a step from `next_step` on can see. It may then have no nodes.
  Program Close(int next_step);

  // After `Close`. The frame borrows from the objects, and from this.
  vx_status Load(client::Frame& frame);
  vx_status Store(const client::FrameResult& result) const;

 private:
  struct Output {
    Recipe::Sink sink;
    const Step* step;
  };

  std::vector<const Step*> steps_;
  int values_ = 0;
  std::vector<Recipe::Source> sources_;
  std::vector<Recipe::Op> ops_;
  std::vector<graph::Node> settings_;  // For each op, its border and target.
  std::vector<Output> outputs_;
  absl::flat_hash_map<const Data*, Value> known_;                       // Objects that are whole values.
  absl::flat_hash_map<const Data*, std::vector<const Data*>> written_;  // By their `Outermost`.
  std::vector<TypedValue> packed_;
};

}  // namespace tilewire::openvx
