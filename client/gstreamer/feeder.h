#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/gstreamer/reports.h"
#include "client/gstreamer/session.h"
#include "client/gstreamer/work.h"

namespace tilewire::gst {

// Puts frames into streams, which it opens as their caps require. For one thread.
class Feeder {
 public:
  // `inputs` names the graph's input for each sink pad. `drain` waits until every result has been read, and
  // `cancelled` ends an opening.
  Feeder(Session& session, std::vector<std::string> inputs, Stats& stats, std::function<void()> drain,
         std::function<bool()> cancelled)
      : session_(session),
        inputs_(std::move(inputs)),
        stats_(stats),
        drain_(std::move(drain)),
        cancelled_(std::move(cancelled)) {}

  // Each share with a frame gets a stream that owes its result, or a failed result. An error is for good.
  absl::Status Feed(Work& work);

  absl::Status Tune(const std::vector<graph::Override>& overrides);

  // How many works the streams take without blocking.
  int room() const { return room_; }

 private:
  absl::StatusOr<client::CameraStreams::Sizes> ReadCaps(Share& share) const;
  absl::Status Arrange(const Work& work, const std::map<int, client::CameraStreams::Sizes>& sizes);
  absl::StatusOr<std::unique_ptr<client::Stream>> Open(const client::CameraStreams::Sizes& sizes,
                                                       int cameras);
  absl::StatusOr<client::Frame> Load(const Share& share, client::Stream& stream);

  Session& session_;
  const std::vector<std::string> inputs_;
  Stats& stats_;
  const std::function<void()> drain_;
  const std::function<bool()> cancelled_;

  std::optional<client::CameraStreams> streams_;
  std::map<const client::Stream*, std::shared_ptr<const graph::VerifiedGraph>> graphs_;
  double rate_ = 0;  // The highest among the caps.
  int room_ = 1;
  bool stateful_ = false;
  int64_t epoch_ = 0;
};

}  // namespace tilewire::gst
