#pragma once

#include <filesystem>
#include <fstream>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/run/frame_stamp.h"
#include "core/data/typed_value.h"
#include "core/media/file.h"
#include "graph/verified_graph.h"

namespace tilewire::cli {

inline constexpr char kStandardOutput[] = "-";

// One value that is not a picture, over all frames: in a .csv or .json file, or as lines of JSON in a .jsonl
// file or on stdout.
class FrameTable {
 public:
  static bool IsLinesPath(const std::filesystem::path& path);

  // `files` are those that the frames come from, if any.
  static absl::StatusOr<FrameTable> Create(const std::filesystem::path& path,
                                           const graph::VerifiedValue& value,
                                           std::vector<std::filesystem::path> files);

  absl::Status Write(const FrameStamp& stamp, const TypedView& value);

  // Lines that name the camera mark a frame that has no result. The other forms leave it out.
  absl::Status WriteGap(const FrameStamp& stamp, std::string_view status, std::string_view reason);

  // Without this call, the file is not kept. Lines from a live source are: they can be read as they come.
  absl::Status Finish();

 private:
  enum class Form { kCsv, kJson, kLines };

  FrameTable() = default;

  bool IsStamped(const FrameStamp& stamp) const { return stamped_ || stamp.received; }
  std::string JsonRow(const FrameStamp& stamp, const std::string& content) const;
  std::string CsvPrefix(const FrameStamp& stamp) const;
  absl::Status WriteLine(const FrameStamp& stamp, const std::string& content);
  absl::Status Commit();
  absl::Status CheckWritten() const;

  std::filesystem::path path_;
  std::string name_;
  std::vector<std::filesystem::path> files_;
  Form form_ = Form::kLines;
  bool stamped_ = false;  // Rows have the camera and the timestamp.
  bool empty_ = true;
  std::unique_ptr<media::PendingFile> file_;  // Null for stdout, and once it is in place.
  std::ofstream out_;
};

}  // namespace tilewire::cli
