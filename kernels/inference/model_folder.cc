#include "kernels/inference/model_folder.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"

namespace tilewire::inference {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kEndings[] = {kOnnxEnding, kLiteRtEnding, kTvmEnding, kLabelsEnding};
constexpr int64_t kMostLabelBytes = 1 << 20;
constexpr size_t kMostNamesShown = 8;

bool HasEnding(std::string_view name, std::span<const std::string_view> endings) {
  return std::ranges::any_of(endings, [&](std::string_view ending) { return name.ends_with(ending); });
}

bool IsPlainName(const std::string& name) {
  return !name.empty() && name[0] != '.' && !absl::StrContains(name, '/') && Printable(name) == name;
}

int64_t Nanoseconds(const timespec& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }

}  // namespace

absl::StatusOr<ModelFolder> ModelFolder::Open(const std::string& path) {
  std::error_code error;
  const fs::directory_iterator listing(path, error);
  if (!error) return ModelFolder(fs::absolute(path, error));
  return absl::InvalidArgumentError(
      absl::StrFormat("cannot read the model folder %s: %s", Quoted(path), error.message()));
}

std::vector<std::string> ModelFolder::List() const {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(path_, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    std::string name = entry->path().filename();
    if (HasEnding(name, kEndings) && IsPlainName(name) && Inspect(name).ok())
      names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  return names;
}

absl::StatusOr<ModelFile> ModelFolder::Inspect(const std::string& name) const {
  std::error_code error;
  const fs::path folder = fs::canonical(path_, error);
  const fs::path path = error ? fs::path() : fs::canonical(folder / name, error);
  struct stat status{};
  if (error || stat(path.c_str(), &status) != 0) return absl::NotFoundError(name);
  if (std::ranges::mismatch(folder, path).in1 != folder.end())
    return absl::PermissionDeniedError(Quoted(name) + ", a link that leads out of the folder");
  if (!S_ISREG(status.st_mode)) return absl::InvalidArgumentError(Quoted(name) + ", which is not a file");
  return ModelFile{name,
                   path,
                   {status.st_size, static_cast<int64_t>(status.st_ino), Nanoseconds(status.st_mtim),
                    Nanoseconds(status.st_ctim)}};
}

absl::StatusOr<ModelFile> ModelFolder::Find(const std::string& name,
                                            std::span<const std::string_view> endings) const {
  if (!IsPlainName(name))
    return absl::PermissionDeniedError(Quoted(name) + ", which is a path or a hidden file, not a plain name");
  std::vector<std::string> wanted;
  for (const std::string_view ending : endings) wanted.push_back(name + std::string(ending));
  if (HasEnding(name, endings)) wanted = {name};
  for (const std::string& candidate : wanted) {
    absl::StatusOr<ModelFile> file = Inspect(candidate);
    if (!absl::IsNotFound(file.status())) return file;
  }
  std::vector<std::string> others = List();
  std::erase_if(others, [&](const std::string& other) { return !HasEnding(other, endings); });
  if (others.size() > kMostNamesShown) {
    others.resize(kMostNamesShown);
    others.emplace_back("others");
  }
  return absl::NotFoundError(absl::StrCat(Quoted(name), ", and the folder has ",
                                          others.empty() ? "no such files" : absl::StrJoin(others, ", ")));
}

absl::StatusOr<std::string> ModelFolder::ReadLabels(const std::string& name) const {
  TW_ASSIGN_OR_RETURN(const ModelFile file, Find(name, {&kLabelsEnding, 1}));
  const auto fault = [&](const std::string& what) {
    return absl::InvalidArgumentError(absl::StrCat(Quoted(file.name), ", which ", what));
  };
  if (file.stamp[0] > kMostLabelBytes) return fault("is past the limit of 1 MiB");
  std::ifstream stream(file.path, std::ios::binary);
  std::string bytes(file.stamp[0], '\0');
  if (!stream.read(bytes.data(), std::ssize(bytes))) return fault("cannot be read");
  const std::string text = absl::StrReplaceAll(absl::StripPrefix(bytes, "\xEF\xBB\xBF"),
                                               {{"\r\n", "\n"}, {"\r", "\n"}, {"\t", " "}});
  std::vector<std::string> lines = absl::StrSplit(absl::StripTrailingAsciiWhitespace(text), '\n');
  for (size_t i = 0; i < lines.size(); ++i) {
    absl::StripAsciiWhitespace(&lines[i]);
    if (Printable(lines[i]) != lines[i]) return fault(absl::StrCat("is not UTF-8 text in line ", i + 1));
  }
  if (lines.back().empty()) return fault("is empty");
  return absl::StrJoin(lines, "\n");
}

}  // namespace tilewire::inference
