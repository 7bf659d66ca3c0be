#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "client/openvx/run/segment.h"

namespace tilewire::openvx {

// One run of a graph. Steps gather in a segment until one needs what the segment makes in this process: a
// user kernel, a callback, a scalar that is used as a parameter, or a part of an image. The segment runs
// there.
class Execution {
 public:
  // A rehearsal opens the streams that a run would use, and computes nothing.
  Execution(Graph& graph, bool rehearsal) : graph_(graph), rehearsal_(rehearsal) {}

  // Returns with the last segment under way, if all went well.
  void Begin();
  vx_status End();

  // Whether the next run may begin before this one ends.
  bool overlaps() const { return overlaps_; }

 private:
  vx_status Take(const Step& step);
  vx_status RunOnHost(const Step& step, const Recipe& recipe);
  vx_status Complete(const Step& step, uint64_t begin_ns);
  vx_status Send();
  vx_status Receive();
  vx_status Flush();
  vx_status Report(const absl::Status& fault);

  Graph& graph_;
  const bool rehearsal_;
  const uint64_t begin_ns_ = NowNs();
  vx_status status_ = VX_SUCCESS;
  bool overlaps_ = false;
  bool ran_anything_ = false;
  bool abandoned_by_callback_ = false;
  std::vector<Step> steps_;
  int next_step_ = 0;

  Segment segment_;
  size_t streams_used_ = 0;
  std::shared_ptr<OpenStream> stream_;  // While a frame is under way on it.
  uint64_t sequence_ = 0;
  uint64_t sent_ns_ = 0;
};

// How many runs of a graph with queues may be under way.
inline constexpr int kPipelineDepth = 4;

}  // namespace tilewire::openvx
