#include "kernels/inference/runtimes.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "core/base/library_file.h"
#include "core/base/status_macros.h"
#include "core/telemetry/log.h"
#include "kernels/inference/model_folder.h"
#include "kernels/inference/onnx_model.h"
#include "kernels/inference/opencv/dnn_module.h"
#include "kernels/inference/python_model.h"
#include "kernels/ops/infer.h"

namespace tilewire::inference {
namespace {

namespace fs = std::filesystem;

constexpr char kHelperScript[] = "tilewire_model_helper.py";
constexpr char kSystemOnnxRuntime[] = "libonnxruntime.so.1";

struct RuntimeRow {
  std::string_view name;
  std::string_view ending;
  std::string_view package;      // On PyPI,
  std::string_view setup_group;  // and in scripts/setup.
};

// The first with an ending is its usual runtime.
constexpr RuntimeRow kRuntimes[] = {{ops::kOnnxRuntime, kOnnxEnding, "onnxruntime", "runtimes"},
                                    {ops::kLiteRt, kLiteRtEnding, "ai-edge-litert", "runtimes"},
                                    {ops::kTvm, kTvmEnding, "apache-tvm", "tvm"},
                                    {ops::kOpenCv, kOnnxEnding}};

const RuntimeRow& RowOf(std::string_view name) {
  return *std::ranges::find(kRuntimes, name, &RuntimeRow::name);
}

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool Exists(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error);
}

std::string FindPython() {
  if (std::string named = Variable("TILEWIRE_PYTHON"); !named.empty()) return named;
  const std::string cache = Variable("XDG_CACHE_HOME");
  const std::string own =
      (cache.empty() ? Variable("HOME") + "/.cache" : cache) + "/tilewire/runtimes/bin/python";
  return Exists(own) ? own : "python3";
}

}  // namespace

std::span<const std::string_view> EndingsFor(std::string_view runtime) {
  static constexpr std::string_view kAll[] = {kOnnxEnding, kLiteRtEnding, kTvmEnding};
  if (runtime == ops::kAnyRuntime) return kAll;
  return {&RowOf(runtime).ending, 1};
}

std::string UsualRuntime(std::string_view file) {
  const auto takes = [&](const RuntimeRow& row) { return file.ends_with(row.ending); };
  return std::string(std::ranges::find_if(kRuntimes, takes)->name);
}

std::string InstallAdvice(std::string_view runtime) {
  const RuntimeRow& row = RowOf(runtime);
  if (row.package.empty()) return absl::StrCat("install libopencv-dnn-dev, and build ", kDnnModuleFile);
  return absl::StrFormat(
      "on the worker's host, run `scripts/setup %s`, or `pip install %s` and name that Python in "
      "TILEWIRE_PYTHON; then start the worker again%s",
      row.setup_group, row.package, runtime == ops::kOnnxRuntime ? "; or use `runtime: opencv`" : "");
}

Runtimes::Runtimes(const ModelOptions& options, int threads)
    : providers_(options.providers),
      threads_(threads),
      python_{FindPython(), LibraryFile(kHelperScript), options.timeout, steward_} {
  // Otherwise Microsoft's builds of ONNX Runtime report to Microsoft.
  setenv("ORT_DISABLE_TELEMETRY", "1", /*overwrite=*/0);
  FindInPython();
  if (const std::string named = Variable("TILEWIRE_ONNXRUNTIME"); !named.empty()) {
    libraries_[ops::kOnnxRuntime] = named;
  } else if (!Has(ops::kOnnxRuntime) && dlopen(kSystemOnnxRuntime, RTLD_LAZY | RTLD_LOCAL) != nullptr) {
    libraries_[ops::kOnnxRuntime] = kSystemOnnxRuntime;
  }
  if (const fs::path module = LibraryFile(kDnnModuleFile); Exists(module)) libraries_[ops::kOpenCv] = module;
}

void Runtimes::FindInPython() {
  const auto helper = PythonHelper::Start(python_, {"find"});
  const absl::StatusOr<std::vector<std::string>> found = helper.ok() ? (*helper)->Receive() : helper.status();
  if (!found.ok()) {
    return Log(LogLevel::kWarning,
               absl::StrCat("no model runtimes from Python packages: ", found.status().message()));
  }
  for (const std::string& line : *found) {
    const std::pair<std::string, std::string> library = absl::StrSplit(line, absl::MaxSplits(' ', 1));
    libraries_.insert(library);
  }
}

std::vector<std::string> Runtimes::names() const {
  std::vector<std::string> names;
  for (const auto& [name, library] : libraries_) names.push_back(name);
  return names;
}

absl::StatusOr<std::unique_ptr<Model>> Runtimes::Load(const std::string& runtime, const std::string& path) {
  if (runtime == ops::kOnnxRuntime) return LoadWithOnnxRuntime(path);
  if (runtime == ops::kOpenCv) return LoadWithOpenCv(path);
  return LoadPythonModel(python_, runtime, path, threads_);
}

absl::StatusOr<std::unique_ptr<Model>> Runtimes::LoadWithOnnxRuntime(const std::string& path) {
  absl::StatusOr<const ort::Api*> api;
  steward_.Run([&] { api = ort::Api::Load(libraries_.at(ops::kOnnxRuntime), threads_); });
  if (!api.ok()) return absl::FailedPreconditionError(api.status().message());
  return LoadOnnxModel(**api, path, providers_);
}

absl::StatusOr<std::unique_ptr<Model>> Runtimes::LoadWithOpenCv(const std::string& path) {
  // It stays loaded for the life of the process.
  void* library = dlopen(libraries_.at(ops::kOpenCv).c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* entry = library == nullptr ? nullptr : dlsym(library, "TilewireModule");
  if (entry == nullptr) return absl::FailedPreconditionError(absl::StrCat("it does not load: ", dlerror()));
  const DnnModule& module = *reinterpret_cast<const DnnModule* (*)()>(entry)();
  steward_.Run([&] { module.StartThreads(threads_); });
  return module.LoadOnnx(path);
}

}  // namespace tilewire::inference
