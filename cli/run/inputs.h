// The frames that the files of -i make.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/command_line.h"
#include "cli/graph_file.h"
#include "client/cpp/stream.h"
#include "core/media/camera.h"
#include "core/media/video.h"

namespace tilewire::cli {

Flag InputFlag(std::vector<std::string>* arguments);

// One value for each input of a graph.
struct InputFrame {
  using Values = std::map<std::string, std::shared_ptr<const TypedValue>>;

  Sizes sizes() const;
  std::map<std::string, TypedView> ConstantViews() const;

  // The varying values, copied into buffers that travel without another copy.
  absl::StatusOr<client::Frame> InBuffersOf(client::Stream& stream) const;

  Values varying;
  Values constants;
};

// An input that cameras feed.
struct LiveInput {
  graph::VerifiedValue value;
  std::vector<media::CameraAddress> cameras;
};

// Each input is a still (one file, or a number), a list of files, a video or cameras. A still is repeated
// beside the others. One thread may call `Next` while others call the const methods.
class Inputs {
 public:
  // Reads the stills, lists the folders and opens the videos.
  static absl::StatusOr<Inputs> Open(const graph::VerifiedGraph& graph,
                                     const std::vector<std::string>& arguments);

  // Nothing after the last frame. After an error in a list of pictures, the next frame can still be read.
  std::optional<absl::StatusOr<InputFrame>> Next();

  // Cameras go only with stills, and `Next` does not read them. Each input has equally many.
  const std::vector<LiveInput>& live() const { return live_; }
  InputFrame Stills() const;

  bool is_sequence() const;
  bool has_video() const;
  int64_t frames() const;              // For a video this is an estimate, or 0.
  double fps() const { return fps_; }  // Of the first video; 0 without one.

  // The files of the first input that is a list, or else the first file if all are stills. Frames are known
  // by these; with only videos there are none, and frames are known by number.
  const std::vector<std::filesystem::path>& frame_files() const;
  std::string FrameName(int64_t index) const;

  std::vector<std::filesystem::path> AllFiles() const;

  // What the user should know about where the frames ended, once they have.
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  struct Source {
    bool is_list() const { return still == nullptr && !video; }

    graph::VerifiedValue value;
    std::vector<std::filesystem::path> files;  // None for a number.
    std::shared_ptr<const TypedValue> still;
    std::optional<media::VideoReader> video;
    int64_t frames = 0;  // 0 for a still.
  };

  static absl::StatusOr<Source> OpenSource(const graph::VerifiedValue& value,
                                           const std::vector<std::string>& paths);

  // Null at the source's end.
  absl::StatusOr<std::shared_ptr<const TypedValue>> Read(Source& source) const;
  absl::Status AddCameras(const graph::VerifiedValue& value, const std::vector<std::string>& paths);
  void NoteEnd(const Source& source, bool others_go_on);

  std::vector<Source> sources_;
  std::vector<LiveInput> live_;
  double fps_ = 0;
  int64_t next_ = 0;
  std::vector<std::string> notes_;
};

}  // namespace tilewire::cli
