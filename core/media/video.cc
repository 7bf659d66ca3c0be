#include "core/media/video.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "core/base/status_macros.h"
#include "core/media/convert.h"

namespace tilewire::media {
namespace {

namespace fs = std::filesystem;

struct Container {
  std::string_view extension;
  std::string_view fourcc;  // Of the codec that is written; empty for a kind that is only read.
};

constexpr Container kContainers[] = {
    {"mp4", "avc1"}, {"mov", "avc1"}, {"mkv", "FFV1"}, {"avi", "MJPG"}, {"m4v"},  {"webm"},
    {"mpg"},         {"mpeg"},        {"ts"},          {"mts"},         {"wmv"},  {"flv"},
    {"ogv"},         {"3gp"},         {"gif"},         {"y4m"},         {"h264"}, {"mjpeg"}};

const Container* FindContainer(const fs::path& path) {
  const Container* found = std::ranges::find(kContainers, ExtensionOf(path), &Container::extension);
  return found == std::end(kContainers) ? nullptr : found;
}

absl::StatusOr<std::unique_ptr<VideoModule::Decoder>> OpenDecoder(const fs::path& path) {
  std::error_code error;
  const fs::path absolute = fs::canonical(path, error);
  if (error) return absl::InvalidArgumentError(error.message());
  TW_ASSIGN_OR_RETURN(const VideoModule* module, LoadVideoModule());
  return module->OpenDecoder(absolute);
}

}  // namespace

bool IsVideoPath(const fs::path& path) { return FindContainer(path) != nullptr; }

absl::StatusOr<VideoReader> VideoReader::Open(const fs::path& path, PixelFormat format) {
  auto decoder = OpenDecoder(path);
  if (!decoder.ok()) return WithContext(decoder.status(), "cannot read " + QuotedPath(path));
  VideoReader reader;
  reader.path_ = path;
  reader.format_ = format;
  reader.decoder_ = *std::move(decoder);
  return reader;
}

absl::StatusOr<std::optional<Image>> VideoReader::Read() {
  absl::StatusOr<std::optional<Image>> frame = decoder_->Read();
  if (frame.ok() && frame->has_value()) frame = ConvertPicture(**std::move(frame), format_);
  if (!frame.ok()) return WithContext(frame.status(), QuotedPath(path_));
  return frame;
}

absl::StatusOr<VideoWriter> VideoWriter::Create(const fs::path& path, Format format, double fps) {
  const Container* container = FindContainer(path);
  if (container == nullptr || container->fourcc.empty()) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "%s is not a kind of video that can be written; use .mp4, .mov, .avi or .mkv", QuotedPath(path)));
  }
  if (Info(format).sample != SampleType::kU8) {
    return absl::InvalidArgumentError(
        absl::StrFormat("%s: a video cannot hold %s values; write a folder, or a pattern such as %%04d.npy",
                        QuotedPath(path), Name(format)));
  }
  VideoWriter writer;
  writer.path_ = path;
  writer.fourcc_ = container->fourcc;
  writer.fps_ = fps;
  TW_ASSIGN_OR_RETURN(writer.file_, PendingFile::Create(path));
  return writer;
}

absl::Status VideoWriter::Write(const ConstImageView& frame) {
  const bool direct = frame.spec.format == Format::kU8 || frame.spec.format == Format::kRgb;
  const absl::Status status = direct ? Encode(frame) : Encode(ToRgb(frame).view());
  return status.ok() ? status : WithContext(status, QuotedPath(path_));
}

absl::Status VideoWriter::Encode(const ConstImageView& frame) {
  if (encoder_ == nullptr) {
    // OpenCV would drop the last row or column without a word.
    if (frame.spec.width % 2 != 0 || frame.spec.height % 2 != 0) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "a video needs an even width and height, got %s; write a folder instead", ToString(frame.spec)));
    }
    TW_ASSIGN_OR_RETURN(const VideoModule* module, LoadVideoModule());
    TW_ASSIGN_OR_RETURN(encoder_, module->OpenEncoder(file_->path(), fourcc_, frame.spec, fps_));
    spec_ = frame.spec;
  }
  if (frame.spec != spec_) {
    return absl::InvalidArgumentError(
        absl::StrFormat("the frames of a video have one size: expected %s, got %s; write a folder instead",
                        ToString(spec_), ToString(frame.spec)));
  }
  ++frames_;
  return encoder_->Write(frame);
}

absl::Status VideoWriter::Finish() {
  if (encoder_ == nullptr) return absl::OkStatus();
  encoder_.reset();
  // OpenCV reports no write errors, but a file that it could not complete lacks its frame count.
  const auto written = OpenDecoder(file_->path());
  if (!written.ok() || (*written)->frames() < frames_ - 1) {
    return absl::DataLossError(
        absl::StrFormat("cannot write %s in full; is the disk full?", QuotedPath(path_)));
  }
  return file_->Commit();
}

}  // namespace tilewire::media
