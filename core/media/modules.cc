#include "core/media/modules.h"

#include <dlfcn.h>

#include <cstdlib>
#include <iostream>

#include "absl/strings/str_format.h"
#include "core/base/library_file.h"
#include "core/media/camera.h"
#include "core/media/file.h"

namespace tilewire::media {
namespace {

namespace fs = std::filesystem;

template <typename Module>
absl::StatusOr<const Module*> Load(const char* file) {
  const fs::path path = LibraryFile(file);
  if (std::error_code error; !fs::exists(path, error)) {
    return absl::InternalError(absl::StrFormat("this kind of file needs %s, which is not in %s", file,
                                               QuotedPath(path.parent_path())));
  }
  void* library = ::dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* entry = library == nullptr ? nullptr : ::dlsym(library, "TilewireModule");
  if (entry == nullptr) return absl::InternalError(absl::StrFormat("cannot load %s: %s", file, ::dlerror()));
  return reinterpret_cast<const Module* (*)()>(entry)();
}

}  // namespace

absl::StatusOr<const PictureModule*> LoadPictureModule() {
  static const auto& module = *new auto(Load<PictureModule>("tilewire_pictures.so"));
  return module;
}

absl::StatusOr<const VideoModule*> LoadVideoModule() {
  static const auto& module = *new auto(Load<VideoModule>("tilewire_video.so"));
  return module;
}

absl::StatusOr<const CameraModule*> LoadCameraModule() {
  static const auto& module = *new auto(Load<CameraModule>("tilewire_cameras.so"));
  return module;
}

void SilenceCodecLibraries() {
  ::setenv("OPENCV_LOG_LEVEL", "SILENT", /*overwrite=*/0);
  ::setenv("OPENCV_FFMPEG_LOGLEVEL", "-8", /*overwrite=*/0);
  std::cerr.setstate(std::ios::badbit);
}

}  // namespace tilewire::media
