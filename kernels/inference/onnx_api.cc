#include "kernels/inference/onnx_api.h"

#include <dlfcn.h>

#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "core/base/status_macros.h"

namespace tilewire::inference::ort {
namespace {

constexpr uint32_t kApiVersion = 14;  // Of release 1.14.
constexpr int kLogOnlyFatal = 4;      // Errors come back as statuses.
constexpr int kDeviceAllocator = 0;
constexpr int kDefaultMemory = 0;

struct ApiBase {
  void* const* (*get_api)(uint32_t version);
  const char* (*get_version)();
};

}  // namespace

absl::StatusOr<const Api*> Api::Load(const std::string& path, int threads) {
  ABSL_CONST_INIT static absl::Mutex mu(absl::kConstInit);
  static const Api* loaded = nullptr;
  const absl::MutexLock lock(&mu);
  if (loaded != nullptr) return loaded;

  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library == nullptr ? nullptr : dlsym(library, "OrtGetApiBase");
  if (entry == nullptr) return absl::FailedPreconditionError(absl::StrCat("it does not load: ", dlerror()));
  const ApiBase& base = *reinterpret_cast<const ApiBase* (*)()>(entry)();
  void* const* table = base.get_api(kApiVersion);
  if (table == nullptr)
    return absl::FailedPreconditionError(absl::StrCat("version ", base.get_version(), " is older than 1.14"));
  Api api(table);
  TW_RETURN_IF_ERROR(api.Start(threads));
  return loaded = new Api(api);
}

absl::Status Api::Start(int threads) {
  const Api& call = *this;
  TW_ASSIGN_OR_RETURN(const auto options, Make(kReleaseThreadingOptions, kCreateThreadingOptions));
  TW_RETURN_IF_ERROR(call(kSetGlobalIntraOpNumThreads, options.get(), threads));
  TW_RETURN_IF_ERROR(call(kSetGlobalInterOpNumThreads, options.get(), 1));
  TW_RETURN_IF_ERROR(call(kSetGlobalSpinControl, options.get(), 0));
  TW_RETURN_IF_ERROR(call(kCreateEnvWithGlobalThreadPools, kLogOnlyFatal, "tilewire", options.get(), &env_));
  TW_RETURN_IF_ERROR(call(kDisableTelemetryEvents, env_));
  TW_RETURN_IF_ERROR(call(kCreateCpuMemoryInfo, kDeviceAllocator, kDefaultMemory, &host_memory_));
  return call(kGetAllocatorWithDefaultOptions, &allocator_);
}

absl::Status Api::Take(Status* status) const {
  if (status == nullptr) return absl::OkStatus();
  return absl::InvalidArgumentError(Get(kGetErrorMessage)(Own(status, kReleaseStatus).get()));
}

}  // namespace tilewire::inference::ort
