#include "cli/run/value_files.h"

#include <string>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "cli/run/value_parsing.h"
#include "cli/run/value_text.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/media/file.h"
#include "core/media/npy.h"
#include "core/media/picture.h"

namespace tilewire::cli {
namespace {

namespace fs = std::filesystem;

constexpr char kLevelMark[] = "{level}";

// The largest tensor as float64, with room for a header.
constexpr size_t kMaxArrayBytes = 8 * kMaxImagePixels + kMiB;
constexpr size_t kMaxCsvBytes = 32 * kMiB;

absl::StatusOr<TypedValue> Decode(const std::string& bytes, const fs::path& path, const ValueSpec& declared) {
  const std::string extension = media::ExtensionOf(path);
  if (bytes.starts_with(media::kNpySignature) || extension == "npy")
    return media::DecodeNpyValue(bytes, declared);
  if (!IsValuePath(path, declared)) {
    return absl::InvalidArgumentError(
        absl::StrFormat("expected a .npy, .json or .csv file for %s", ToString(declared)));
  }
  if (bytes.empty()) return absl::InvalidArgumentError("the file is empty");
  return extension == "json" ? ValueFromJson(bytes, declared) : ValueFromCsv(bytes, declared);
}

absl::StatusOr<TypedValue> ReadNumbers(const fs::path& path, const ValueSpec& declared) {
  const std::string extension = media::ExtensionOf(path);
  const size_t limit = extension == "npy"    ? kMaxArrayBytes
                       : extension == "json" ? kMaxGraphTextBytes
                                             : kMaxCsvBytes;
  TW_ASSIGN_OR_RETURN(const std::string bytes, media::ReadFile(path, limit));
  absl::StatusOr<TypedValue> value = Decode(bytes, path, declared);
  const absl::Status status = value.ok() ? CheckSuits(value->view(), declared) : value.status();
  if (!status.ok()) return WithContext(status, media::QuotedPath(path));
  return value;
}

absl::StatusOr<TypedValue> ReadPyramid(const fs::path& path, const ValueSpec& declared) {
  std::vector<Image> pictures;
  for (const fs::path& file : FilesOf(path, declared)) {
    TW_ASSIGN_OR_RETURN(pictures.emplace_back(), media::ReadPicture(file, declared.format));
  }
  std::vector<ConstImageView> views;
  for (const Image& picture : pictures) views.push_back(picture.view());
  if (NamesLevels(path, declared)) return MakePyramid(views, declared.scale);
  const absl::StatusOr<TypedView> pyramid = ViewAsPyramid(views[0], declared);
  if (!pyramid.ok()) return WithContext(pyramid.status(), media::QuotedPath(path));
  return TypedValue::CopyOf(*pyramid);
}

}  // namespace

bool NamesLevels(const fs::path& path, const ValueSpec& spec) {
  return spec.kind == Kind::kPyramid && path.native().find(kLevelMark) != std::string::npos;
}

std::vector<fs::path> FilesOf(const fs::path& path, const ValueSpec& spec) {
  if (!NamesLevels(path, spec)) return {path};
  std::vector<fs::path> files;
  for (int level = 0; level < spec.levels; ++level) {
    files.emplace_back(absl::StrReplaceAll(path.native(), {{kLevelMark, std::to_string(level)}}));
  }
  return files;
}

bool IsTextPath(const fs::path& path) {
  const std::string extension = media::ExtensionOf(path);
  return extension == "json" || extension == "csv";
}

bool IsValuePath(const fs::path& path, const ValueSpec& spec) {
  if (IsPicture(spec)) return media::IsPicturePath(path);
  const std::string extension = media::ExtensionOf(path);
  return IsTextPath(path) || extension == "npy" || extension == "tsv" || extension == "txt";
}

absl::StatusOr<TypedValue> ReadValue(const fs::path& path, const ValueSpec& declared) {
  if (declared.kind == Kind::kPyramid) return ReadPyramid(path, declared);
  if (declared.kind != Kind::kImage) return ReadNumbers(path, declared);
  TW_ASSIGN_OR_RETURN(Image picture, media::ReadPicture(path, declared));
  return TypedValue(std::move(picture));
}

absl::Status CheckValuePath(const fs::path& path, const ValueSpec& spec) {
  if (!path.has_extension()) {
    return absl::InvalidArgumentError(
        absl::StrFormat("%s has no extension; add one such as %s or .npy, or end a folder with /",
                        media::QuotedPath(path), IsPicture(spec) ? ".png" : ".csv"));
  }
  const std::string extension = media::ExtensionOf(path);
  if (IsPicture(spec)) {
    const absl::Status status = media::CheckEncoding(extension, spec.format);
    return status.ok() ? status : WithContext(status, media::QuotedPath(path));
  }
  if (IsTextPath(path) || extension == "npy") return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrFormat("%s cannot hold %s; use .npy, .json or .csv, or - for stdout", media::QuotedPath(path),
                      ToString(spec)));
}

absl::Status WriteValue(const fs::path& path, const TypedView& value) {
  if (NamesLevels(path, value.holds)) {
    int level = 0;
    for (const fs::path& file : FilesOf(path, value.holds)) {
      TW_RETURN_IF_ERROR(media::WritePicture(file, value.Level(level++)));
    }
    return absl::OkStatus();
  }
  if (IsPicture(value.holds)) return media::WritePicture(path, value);
  const std::string extension = media::ExtensionOf(path);
  if (extension == "json") return media::WriteFile(path, ValueAsJson(value) + '\n');
  return media::WriteFile(path, extension == "csv" ? ValueAsCsv(value) : media::EncodeNpy(value));
}

}  // namespace tilewire::cli
