#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "client/cpp/camera_streams.h"
#include "client/cpp/client.h"
#include "client/cpp/private_cluster.h"
#include "client/gstreamer/settings.h"
#include "graph/overrides.h"

namespace tilewire::gst {

// An element's graph and the cluster that runs it. Thread-safe.
class Session {
 public:
  // Reads the graph and the constants, reaches or starts the cluster, and verifies all that needs no sizes.
  static absl::StatusOr<std::unique_ptr<Session>> Open(GstElement* element, const Settings& settings);

  const Settings& settings() const { return settings_; }
  const graph::VerifiedGraph& graph() const { return unsized_; }

  // The inputs that come from pads.
  std::vector<const graph::VerifiedValue*> PadInputs() const;

  // `sizes` are those of the pads' inputs.
  absl::StatusOr<graph::VerifiedGraph> Sized(client::CameraStreams::Sizes sizes);

  // `rate` is that of the caps, or 0.
  v1::StreamSpec SpecFor(const graph::VerifiedGraph& sized, int cameras, double rate) const;
  absl::StatusOr<std::unique_ptr<client::Stream>> OpenStream(const v1::StreamSpec& spec,
                                                             std::function<bool()> cancelled) const;

  // Adds the inputs that the `constants` property fixes although the graph lets them vary.
  absl::Status AddFixedInputs(client::Stream& stream, client::Frame& frame);

  // Applies a new `set` property to later streams, if the graph stays good. Returns what to tune in open
  // ones.
  absl::StatusOr<std::vector<graph::Override>> Override(const std::string& set);

 private:
  Session(GstElement* element, Settings settings) : element_(element), settings_(std::move(settings)) {}

  absl::Status Connect(const graph::Graph& graph);
  absl::Status ReadConstants();
  absl::StatusOr<graph::VerifiedGraph> Verify(const graph::Graph& graph,
                                              const client::CameraStreams::Sizes& sizes = {}) const;

  GstElement* const element_;
  const Settings settings_;
  std::shared_ptr<client::PrivateCluster> private_cluster_;
  std::optional<client::Client> client_;
  std::shared_ptr<const graph::PluginOps> plugins_;
  graph::VerifiedGraph unsized_;
  std::map<std::string, TypedValue> constants_;

  absl::Mutex mu_;
  graph::Graph graph_ ABSL_GUARDED_BY(mu_);
  std::string set_ ABSL_GUARDED_BY(mu_) = settings_.set;
  std::map<std::string, client::Buffer> fixed_ ABSL_GUARDED_BY(mu_);  // Constants, copied once.
};

}  // namespace tilewire::gst
