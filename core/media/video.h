// Video files, through OpenCV and FFmpeg, which load on first use. Errors name the file.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "core/media/convert.h"
#include "core/media/file.h"
#include "core/media/modules.h"

namespace tilewire::media {

// Whether the path's extension is that of a kind of video that can be read.
bool IsVideoPath(const std::filesystem::path& path);

class VideoReader {
 public:
  // Checks the size limits. Frames are converted to `format` as pictures are.
  static absl::StatusOr<VideoReader> Open(const std::filesystem::path& path, PixelFormat format);

  // As the file states them, which for `frames` may be an estimate; 0 if it does not.
  double fps() const { return decoder_->fps(); }
  int64_t frames() const { return decoder_->frames(); }

  // The next frame, or nothing at the end.
  absl::StatusOr<std::optional<Image>> Read();

 private:
  VideoReader() = default;

  std::filesystem::path path_;
  PixelFormat format_ = Format::kRgb;
  std::unique_ptr<VideoModule::Decoder> decoder_;
};

// The file appears, whole, in `Finish`.
class VideoWriter {
 public:
  // The extension picks the codec. INVALID_ARGUMENT if none fits it, or the format has more than 8 bits.
  static absl::StatusOr<VideoWriter> Create(const std::filesystem::path& path, Format format, double fps);

  // The first frame sets the size, whose sides must be even. A frame that does not fit is INVALID_ARGUMENT.
  absl::Status Write(const ConstImageView& frame);

  // Leaves no file if no frame was written.
  absl::Status Finish();

 private:
  VideoWriter() = default;
  absl::Status Encode(const ConstImageView& frame);

  std::filesystem::path path_;
  std::string_view fourcc_;
  double fps_ = 0;
  ImageSpec spec_;
  int64_t frames_ = 0;
  std::unique_ptr<PendingFile> file_;
  std::unique_ptr<VideoModule::Encoder> encoder_;  // After `file_`, so that it closes first.
};

}  // namespace tilewire::media
