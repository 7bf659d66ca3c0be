#include "cli/run/inputs.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "cli/console.h"
#include "cli/run/bindings.h"
#include "cli/run/listing.h"
#include "cli/run/number_text.h"
#include "cli/run/value_files.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "core/base/passwords.h"
#include "core/base/status_macros.h"
#include "core/media/file.h"

namespace tilewire::cli {

namespace fs = std::filesystem;

Flag InputFlag(std::vector<std::string>* arguments) {
  return {
      "-i,--input", arguments, "[NAME=]FILE",
      "An input: a picture, a video, .npy, .json, .csv, a number, a folder or a glob; for run, also cameras"};
}

Sizes InputFrame::sizes() const {
  Sizes sizes;
  for (const Values* values : {&varying, &constants}) {
    for (const auto& [name, value] : *values) {
      if (const auto size = BoundSize(value->view().holds))
        sizes[name] = {size->width, size->height, size->colour};
    }
  }
  return sizes;
}

std::map<std::string, TypedView> InputFrame::ConstantViews() const {
  std::map<std::string, TypedView> views;
  for (const auto& [name, value] : constants) views[name] = value->view();
  return views;
}

absl::StatusOr<client::Frame> InputFrame::InBuffersOf(client::Stream& stream) const {
  client::Frame frame;
  for (const auto& [name, value] : varying) {
    TW_ASSIGN_OR_RETURN(const client::Buffer buffer, stream.AcquireInput(name));
    CopyValue(value->view(), buffer.view());
    frame.inputs[name] = buffer;
  }
  return frame;
}

absl::StatusOr<Inputs> Inputs::Open(const graph::VerifiedGraph& graph,
                                    const std::vector<std::string>& arguments) {
  TW_ASSIGN_OR_RETURN(const std::vector<Binding> bindings, BindInputs(graph, arguments));
  Inputs inputs;
  for (const Binding& binding : bindings) {
    if (std::ranges::any_of(binding.paths, media::IsCameraAddress)) {
      const absl::Status added = inputs.AddCameras(*binding.value, binding.paths);
      if (!added.ok()) return WithContext(added, "input " + Quoted(binding.value->name));
      continue;
    }
    absl::StatusOr<Source> source = OpenSource(*binding.value, binding.paths);
    if (!source.ok()) return WithContext(source.status(), "input " + Quoted(binding.value->name));
    if (source->video && inputs.fps_ == 0) inputs.fps_ = source->video->fps();
    const auto list = std::ranges::find_if(inputs.sources_, &Source::is_list);
    if (source->is_list() && list != inputs.sources_.end() && list->frames != source->frames) {
      return absl::InvalidArgumentError(
          absl::StrFormat("input %s has %s but %s has %d; give them equally many", Quoted(list->value.name),
                          Count(list->frames, IsPicture(list->value.spec) ? "picture" : "file"),
                          Quoted(source->value.name), source->frames));
    }
    inputs.sources_.push_back(*std::move(source));
  }
  for (const Source& source : inputs.sources_) {
    if (inputs.live_.empty() || source.still != nullptr) continue;
    return absl::InvalidArgumentError(
        "input " + Quoted(source.value.name) +
        " is a sequence, which cannot keep pace with a camera; give it one file");
  }
  return inputs;
}

absl::Status Inputs::AddCameras(const graph::VerifiedValue& value, const std::vector<std::string>& paths) {
  if (!std::ranges::all_of(paths, media::IsCameraAddress))
    return absl::InvalidArgumentError("expected cameras or files, got both");
  if (value.constant || value.spec.kind != Kind::kImage)
    return absl::InvalidArgumentError("only an image that is not constant can come from a camera");
  if (paths.size() > kMaxCameras)
    return absl::InvalidArgumentError(
        absl::StrFormat("%d cameras are past the limit of %d", paths.size(), kMaxCameras));
  if (!live_.empty() && live_.front().cameras.size() != paths.size()) {
    return absl::InvalidArgumentError(
        absl::StrFormat("it has %s but %s has %d; give them equally many", Count(std::ssize(paths), "camera"),
                        Quoted(live_.front().value.name), live_.front().cameras.size()));
  }
  LiveInput& input = live_.emplace_back(LiveInput{value});
  for (const std::string& path : paths) {
    TW_ASSIGN_OR_RETURN(input.cameras.emplace_back(), media::CameraAddress::Parse(path));
  }
  return absl::OkStatus();
}

InputFrame Inputs::Stills() const {
  InputFrame frame;
  for (const Source& source : sources_) {
    if (source.still != nullptr)
      (source.value.constant ? frame.constants : frame.varying)[source.value.name] = source.still;
  }
  return frame;
}

absl::StatusOr<Inputs::Source> Inputs::OpenSource(const graph::VerifiedValue& value,
                                                  const std::vector<std::string>& paths) {
  Source source{value};
  const ValueSpec& spec = value.spec;
  if (spec.kind == Kind::kScalar && paths.size() == 1) {
    if (const std::optional<double> number = ParseNumber(paths[0])) {
      TW_ASSIGN_OR_RETURN(TypedValue scalar, MakeScalar(spec.format, *number));
      source.still = std::make_shared<TypedValue>(std::move(scalar));
      return source;
    }
    if (std::error_code error; !fs::exists(paths[0], error) && !NamesManyFiles(paths[0])) {
      return absl::InvalidArgumentError("expected a number, such as 0.5, or a file that exists, got " +
                                        media::QuotedPath(paths[0]));
    }
  }
  const auto names_many = [&](const std::string& path) {
    return !NamesLevels(path, spec) && NamesManyFiles(path);
  };
  for (const std::string& path : paths) {
    if (std::error_code error; path.find("://") != path.npos && !fs::exists(path, error))
      return absl::InvalidArgumentError("of URLs, only rtsp://, rtsps:// and rtspu:// are read, not " +
                                        Quoted(HidePasswords(path)));
    if (names_many(path)) {
      TW_ASSIGN_OR_RETURN(const std::vector<fs::path> files, ListFiles(path, spec));
      source.files.insert(source.files.end(), files.begin(), files.end());
    } else {
      source.files.emplace_back(path);
    }
  }
  // A glob that the shell expanded gets the same order as one that it did not.
  if (paths.size() > 1) SortNaturally(source.files);

  const bool has_video = std::ranges::any_of(source.files, media::IsVideoPath);
  if (has_video && spec.kind != Kind::kImage) {
    return absl::InvalidArgumentError(absl::StrFormat("expected %s, got a video", ToString(spec)));
  }
  if (has_video && source.files.size() == 1) {
    TW_ASSIGN_OR_RETURN(source.video, media::VideoReader::Open(source.files[0], value.spec));
    source.frames = source.video->frames();
  } else if (paths.size() == 1 && !names_many(paths[0])) {
    TW_ASSIGN_OR_RETURN(TypedValue still, ReadValue(paths[0], spec));
    source.still = std::make_shared<TypedValue>(std::move(still));
  } else if (has_video) {
    return absl::InvalidArgumentError("expected one video or many pictures, got a video among several files");
  } else {
    source.frames = std::ssize(source.files);
  }
  if (value.constant && source.still == nullptr) {
    return absl::InvalidArgumentError("it is constant, so it takes one file, not a sequence");
  }
  return source;
}

std::optional<absl::StatusOr<InputFrame>> Inputs::Next() {
  if (!live_.empty()) return absl::InvalidArgumentError("only 'tilewire run' reads cameras; give a file");
  if (!is_sequence() && next_ > 0) return std::nullopt;
  InputFrame frame;
  absl::Status error;
  const Source* ended = nullptr;
  bool others_go_on = false;
  // Every source is read, even after an error, to keep them in step.
  for (Source& source : sources_) {
    absl::StatusOr<std::shared_ptr<const TypedValue>> value = Read(source);
    if (value.ok() && *value == nullptr) {
      ended = &source;
      continue;
    }
    others_go_on |= source.still == nullptr;
    error.Update(value.status());
    if (value.ok()) (source.value.constant ? frame.constants : frame.varying)[source.value.name] = *value;
  }
  if (ended != nullptr && next_ > 0) {
    NoteEnd(*ended, others_go_on);
    return std::nullopt;
  }
  ++next_;
  if (ended != nullptr)
    return absl::InvalidArgumentError(media::QuotedPath(ended->files[0]) + " has no frames");
  if (!error.ok()) return error;
  return frame;
}

absl::StatusOr<std::shared_ptr<const TypedValue>> Inputs::Read(Source& source) const {
  if (source.still != nullptr) return source.still;
  std::optional<TypedValue> value;
  if (source.video) {
    TW_ASSIGN_OR_RETURN(std::optional<Image> image, source.video->Read());
    if (image) value.emplace(*std::move(image));
  } else if (next_ < source.frames) {
    TW_ASSIGN_OR_RETURN(value, ReadValue(source.files[next_], source.value.spec));
  }
  return value ? std::make_shared<const TypedValue>(*std::move(value)) : nullptr;
}

void Inputs::NoteEnd(const Source& source, bool others_go_on) {
  // A stated count is often worked out from the duration, and then off by a frame or two.
  if (source.video && next_ + 2 < source.frames) {
    notes_.push_back(absl::StrFormat("%s states %d frames but gave %d; it may be cut short",
                                     media::QuotedPath(source.files[0]), source.frames, next_));
  }
  if (others_go_on) {
    notes_.push_back(absl::StrFormat("input %s ended after %s; the rest of the others was not read",
                                     Quoted(source.value.name), Count(next_, "frame")));
  }
}

bool Inputs::is_sequence() const {
  return !live_.empty() ||
         std::ranges::any_of(sources_, [](const Source& source) { return source.still == nullptr; });
}

bool Inputs::has_video() const {
  return std::ranges::any_of(sources_, [](const Source& source) { return source.video.has_value(); });
}

int64_t Inputs::frames() const {
  int64_t fewest = is_sequence() ? 0 : 1;
  for (const Source& source : sources_) {
    if (source.frames > 0 && (fewest == 0 || source.frames < fewest)) fewest = source.frames;
  }
  return fewest;
}

const std::vector<fs::path>& Inputs::frame_files() const {
  static const auto& none = *new std::vector<fs::path>;
  const auto list = std::ranges::find_if(sources_, &Source::is_list);
  if (list != sources_.end()) return list->files;
  const auto first =
      std::ranges::find_if(sources_, [](const Source& source) { return !source.files.empty(); });
  return is_sequence() || first == sources_.end() ? none : first->files;
}

std::string Inputs::FrameName(int64_t index) const {
  return frame_files().empty() ? absl::StrFormat("frame %d", index) : media::QuotedPath(frame_files()[index]);
}

std::vector<fs::path> Inputs::AllFiles() const {
  std::vector<fs::path> files;
  for (const Source& source : sources_) {
    for (const fs::path& path : source.files)
      std::ranges::copy(FilesOf(path, source.value.spec), std::back_inserter(files));
  }
  return files;
}

}  // namespace tilewire::cli
