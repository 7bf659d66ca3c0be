#include "cli/run/outputs.h"

#include <map>
#include <set>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "cli/run/value_files.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/media/picture.h"

namespace tilewire::cli {
namespace {

namespace fs = std::filesystem;

using PathOfFrame = std::function<fs::path(int64_t)>;

// Empty unless the file's name holds %d or %0Nd.
PathOfFrame ParsePattern(const fs::path& path) {
  const std::string name = path.filename();
  for (size_t start = name.find('%'); start != name.npos; start = name.find('%', start + 1)) {
    const size_t end = name.find_first_not_of("0123456789", start + 1);
    const std::string width = name.substr(start + 1, end - start - 1);
    int digits = 0;
    if (end == name.npos || name[end] != 'd') continue;
    if (!width.empty() && (width[0] != '0' || width.size() > 3 || !absl::SimpleAtoi(width, &digits)))
      continue;
    return [=](int64_t frame) {
      return path.parent_path() /
             absl::StrFormat("%s%0*d%s", name.substr(0, start), digits, frame, name.substr(end + 1));
    };
  }
  return nullptr;
}

// Results are named after their inputs: by stem if no two share one, else by whole name, else by number.
PathOfFrame FolderPaths(const fs::path& folder, const Inputs& inputs, const ValueSpec& spec) {
  const std::string extension =
      IsPicture(spec) && media::CheckEncoding("png", spec.format).ok() ? ".png" : ".npy";
  for (const auto part : {&fs::path::stem, &fs::path::filename}) {
    std::vector<std::string> names;
    for (const fs::path& file : inputs.frame_files()) names.push_back((file.*part)());
    if (!names.empty() && std::set(names.begin(), names.end()).size() == names.size()) {
      return [=](int64_t frame) { return folder / (names[frame] + extension); };
    }
  }
  return [=](int64_t frame) { return folder / absl::StrFormat("%06d%s", frame, extension); };
}

bool IsFolder(const fs::path& path, const Inputs& inputs) {
  std::error_code error;
  if (!path.has_filename() || fs::is_directory(path, error)) return true;
  return inputs.is_sequence() && !path.has_extension();
}

absl::Status MakeFolder(const fs::path& folder) {
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  if (!error) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrFormat("cannot make the folder %s: %s", media::QuotedPath(folder), error.message()));
}

fs::path Resolved(const fs::path& path) {
  std::error_code error;
  return fs::weakly_canonical(fs::absolute(path, error), error);
}

absl::Status CheckNothingIsOverwritten(const std::vector<Output>& outputs, const Inputs& inputs) {
  std::map<fs::path, const Output*> users;  // Null for an input.
  for (const fs::path& file : inputs.AllFiles()) users[Resolved(file)] = nullptr;
  for (const Output& output : outputs) {
    for (size_t frame = 0; frame < std::max<size_t>(inputs.frame_files().size(), 1); ++frame) {
      for (const fs::path& path : output.FilesOfFrame(static_cast<int64_t>(frame))) {
        const Output* user = users.emplace(Resolved(path), &output).first->second;
        if (user == &output) continue;
        return absl::InvalidArgumentError(absl::StrFormat(
            "output %s would overwrite %s, which is %s; write it somewhere else", Quoted(output.name()),
            media::QuotedPath(path), user == nullptr ? "an input" : "output " + Quoted(user->name())));
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Output> Output::Open(const Binding& binding, const Inputs& inputs, double fps) {
  const fs::path path = binding.paths[0];
  const ValueSpec& spec = binding.value->spec;
  const bool lines = FrameTable::IsLinesPath(path);
  if (lines && IsPicture(spec)) {
    return absl::InvalidArgumentError(
        "only scalars, tensors, keypoints and detections can go to stdout or JSON Lines; name a picture or a "
        "video");
  }
  Output output;
  output.name_ = binding.value->name;
  output.spec_ = spec;
  output.path_of_ = ParsePattern(path);
  if (output.path_of_ == nullptr && !lines && IsFolder(path, inputs))
    output.path_of_ = FolderPaths(path, inputs, spec);
  const bool many_files = output.path_of_ != nullptr;
  if (!many_files) output.path_of_ = [file = path](int64_t) { return file; };

  if (!many_files && IsPicture(spec) && !NamesLevels(path, spec) && media::IsVideoPath(path)) {
    TW_ASSIGN_OR_RETURN(output.video_, media::VideoWriter::Create(path, spec.format, fps));
    return output;
  }
  if (!many_files && (lines || (!IsPicture(spec) && inputs.is_sequence() && IsTextPath(path)))) {
    TW_ASSIGN_OR_RETURN(output.table_, FrameTable::Create(path, *binding.value,
                                                          inputs.is_sequence() ? inputs.frame_files()
                                                                               : std::vector<fs::path>()));
    return output;
  }
  TW_RETURN_IF_ERROR(CheckValuePath(output.path_of_(0), spec));
  if (!many_files && inputs.frames() != 1) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "%s holds one %s, but the input is a sequence; write %s, a folder (out/) or a pattern (out/%%04d.%s)",
        media::QuotedPath(path), IsPicture(spec) ? "picture" : "frame",
        IsPicture(spec) ? "a video (out.mp4)" : "a table (out.csv, out.json or out.jsonl)",
        IsPicture(spec) ? "png" : "npy"));
  }
  for (const fs::path& file : output.FilesOfFrame(0)) {
    if (many_files || NamesLevels(path, spec)) TW_RETURN_IF_ERROR(MakeFolder(file.parent_path()));
    TW_RETURN_IF_ERROR(media::PendingFile::Create(file).status());
  }
  return output;
}

std::vector<fs::path> Output::FilesOfFrame(int64_t frame) const {
  const fs::path path = path_of_(frame);
  return path == kStandardOutput ? std::vector<fs::path>() : FilesOf(path, spec_);
}

absl::Status Output::Write(const FrameStamp& stamp, const TypedView& value) {
  if (table_) return table_->Write(stamp, value);
  return video_ ? video_->Write(value) : WriteValue(path_of_(stamp.frame), value);
}

// An earlier video goes too. `Finish` puts the new one in its place, if that has any frame.
absl::Status Output::Skip(const FrameStamp& stamp, std::string_view status, std::string_view reason) {
  if (table_) return table_->WriteGap(stamp, status, reason);
  for (const fs::path& path : FilesOfFrame(stamp.frame)) {
    std::error_code error;
    if (!fs::is_regular_file(path, error) || fs::remove(path, error) || !error) continue;
    return absl::InternalError(absl::StrFormat("cannot remove %s, which is left from an earlier run: %s",
                                               media::QuotedPath(path), error.message()));
  }
  return absl::OkStatus();
}

absl::Status Output::Finish() {
  if (table_) return table_->Finish();
  return video_ ? video_->Finish() : absl::OkStatus();
}

absl::StatusOr<std::vector<Output>> OpenOutputs(const std::vector<Binding>& bindings, const Inputs& inputs,
                                                double fps) {
  std::vector<Output> outputs;
  for (const Binding& binding : bindings) {
    absl::StatusOr<Output> output = Output::Open(binding, inputs, fps);
    if (!output.ok()) return WithContext(output.status(), "output " + Quoted(binding.value->name));
    outputs.push_back(*std::move(output));
  }
  TW_RETURN_IF_ERROR(CheckNothingIsOverwritten(outputs, inputs));
  return outputs;
}

}  // namespace tilewire::cli
