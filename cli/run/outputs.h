// Where the results that -o asks for are written.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/run/bindings.h"
#include "cli/run/frame_table.h"
#include "cli/run/inputs.h"
#include "core/media/video.h"

namespace tilewire::cli {

// One value's file, a video, a table of all frames, a folder, or a pattern such as out/%04d.png.
class Output {
 public:
  // Finds now what would stop it from being written, and makes the folder of a folder or a pattern. `fps` is
  // a video's.
  static absl::StatusOr<Output> Open(const Binding& binding, const Inputs& inputs, double fps);

  const std::string& name() const { return name_; }  // In the graph.
  std::vector<std::filesystem::path> FilesOfFrame(int64_t frame) const;

  // Frames come in order, and may leave gaps.
  absl::Status Write(const FrameStamp& stamp, const TypedView& value);

  // In place of `Write`. Removes the frame's file, which would pass for its result. JSON Lines mark the gap
  // with `status`, such as "skipped", and other tables leave the frame out.
  absl::Status Skip(const FrameStamp& stamp, std::string_view status, std::string_view reason);

  // Without this call, a video or a table is not kept.
  absl::Status Finish();

 private:
  Output() = default;

  std::string name_;
  ValueSpec spec_;
  std::function<std::filesystem::path(int64_t frame)> path_of_;
  std::optional<media::VideoWriter> video_;
  std::optional<FrameTable> table_;
};

// Also refuses outputs that would overwrite each other or an input.
absl::StatusOr<std::vector<Output>> OpenOutputs(const std::vector<Binding>& bindings, const Inputs& inputs,
                                                double fps);

}  // namespace tilewire::cli
