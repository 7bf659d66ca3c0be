#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/cluster.h"
#include "cli/run/camera_readers.h"
#include "cli/run/camera_writer.h"
#include "client/cpp/camera_streams.h"

namespace tilewire::cli {

// Takes the frames of cameras through streams to the outputs, until a signal or the frame limit.
// A graph with several live inputs has a source for each; those sources together count as one camera.
class CameraRunner {
 public:
  // Borrows its arguments.
  CameraRunner(const GraphFile& graph, const Cluster& cluster, const Inputs& inputs,
               const RunOptions& options)
      : graph_(graph), cluster_(cluster), inputs_(inputs), options_(options), live_(inputs.live()) {}

  absl::StatusOr<RunTally> Run(const std::vector<Binding>& outputs);

 private:
  struct Source {
    int camera = 0;
    int input = 0;  // In `live_`.
    std::optional<media::CameraFrame> latest;
    std::optional<ImageSpec> first_spec;  // Until the first streams open.
    bool down = false;
  };

  struct Camera {
    std::string name;
    int64_t frames = 0;
  };

  absl::StatusOr<std::vector<CameraSource>> ListSources(const media::CameraModule& module);
  absl::StatusOr<std::vector<std::string>> NameCameras();
  absl::Status AwaitFirstFrames(CameraReaders& readers);
  bool Finished() const;

  absl::Status Handle(const CameraEvent& event);
  bool Leads(const Source& source) const;
  absl::Status Push(const CameraEvent& event, FrameStamp stamp);
  std::map<int, Sizes> WithOtherCameras(int camera, const Sizes& sizes);
  absl::StatusOr<std::unique_ptr<client::Stream>> OpenStream(const Sizes& sizes, int cameras) const;
  const std::string& Shown(const Source& source) const {
    return live_[source.input].cameras[source.camera].shown;
  }

  const GraphFile& graph_;
  const Cluster& cluster_;
  const Inputs& inputs_;
  const RunOptions& options_;
  const std::vector<LiveInput> live_;

  std::vector<Source> sources_;  // Camera by camera.
  std::vector<Camera> cameras_;
  double start_s_ = 0;
  double fps_ = 0;  // 0 while it is not known.
  std::optional<client::CameraStreams> streams_;
  std::unique_ptr<CameraWriter> writer_;
};

}  // namespace tilewire::cli
