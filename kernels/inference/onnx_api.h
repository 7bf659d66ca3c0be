// The part of ONNX Runtime's C API that is used here, so that the build needs none of its files. The library
// hands out a table of functions, to which releases only append.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace tilewire::inference::ort {

struct Allocator;
struct Env;
struct MemoryInfo;
struct ProviderOptions;
struct Session;
struct SessionOptions;
struct Status;
struct TensorInfo;
struct ThreadingOptions;
struct TypeInfo;
struct Value;

// A function's place in the table, and its type.
template <typename Signature>
struct Entry {
  int index;
};
template <typename... Args>
using Call = Entry<Status*(Args...)>;
template <typename T>
using Release = Entry<void(T*)>;

inline constexpr Entry<const char*(const Status*)> kGetErrorMessage{2};
inline constexpr Call<const Env*> kDisableTelemetryEvents{6};
inline constexpr Call<const Env*, const char*, const SessionOptions*, Session**> kCreateSession{7};
inline constexpr Call<Session*, const void*, const char* const*, const Value* const*, size_t,
                      const char* const*, size_t, Value**>
    kRun{9};
inline constexpr Call<SessionOptions**> kCreateSessionOptions{10};
inline constexpr Call<const Session*, size_t*> kSessionGetInputCount{30};
inline constexpr Call<const Session*, size_t*> kSessionGetOutputCount{31};
inline constexpr Call<const Session*, size_t, TypeInfo**> kSessionGetInputTypeInfo{33};
inline constexpr Call<const Session*, size_t, TypeInfo**> kSessionGetOutputTypeInfo{34};
inline constexpr Call<const Session*, size_t, Allocator*, char**> kSessionGetInputName{36};
inline constexpr Call<const Session*, size_t, Allocator*, char**> kSessionGetOutputName{37};
inline constexpr Call<const MemoryInfo*, const void*, size_t, const int64_t*, size_t, int, Value**>
    kCreateTensorWithDataAsOrtValue{49};
inline constexpr Call<Value*, void**> kGetTensorMutableData{51};
inline constexpr Call<const TypeInfo*, const TensorInfo**> kCastTypeInfoToTensorInfo{55};
inline constexpr Call<const TensorInfo*, int*> kGetTensorElementType{60};
inline constexpr Call<const TensorInfo*, size_t*> kGetDimensionsCount{61};
inline constexpr Call<const TensorInfo*, int64_t*, size_t> kGetDimensions{62};
inline constexpr Call<const Value*, TensorInfo**> kGetTensorTypeAndShape{65};
inline constexpr Call<int, int, MemoryInfo**> kCreateCpuMemoryInfo{69};
inline constexpr Call<Allocator*, void*> kAllocatorFree{76};
inline constexpr Call<Allocator**> kGetAllocatorWithDefaultOptions{78};
inline constexpr Release<Status> kReleaseStatus{93};
inline constexpr Release<Session> kReleaseSession{95};
inline constexpr Release<Value> kReleaseValue{96};
inline constexpr Release<TypeInfo> kReleaseTypeInfo{98};
inline constexpr Release<TensorInfo> kReleaseTensorTypeAndShapeInfo{99};
inline constexpr Release<SessionOptions> kReleaseSessionOptions{100};
inline constexpr Call<int, const char*, const ThreadingOptions*, Env**> kCreateEnvWithGlobalThreadPools{119};
inline constexpr Call<SessionOptions*> kDisablePerSessionThreads{120};
inline constexpr Call<ThreadingOptions**> kCreateThreadingOptions{121};
inline constexpr Release<ThreadingOptions> kReleaseThreadingOptions{122};
inline constexpr Call<ThreadingOptions*, int> kSetGlobalIntraOpNumThreads{147};
inline constexpr Call<ThreadingOptions*, int> kSetGlobalInterOpNumThreads{148};
inline constexpr Call<ThreadingOptions*, int> kSetGlobalSpinControl{149};
inline constexpr Call<SessionOptions*, const ProviderOptions*> kAppendTensorRt{170};
inline constexpr Call<ProviderOptions**> kCreateTensorRtOptions{171};
inline constexpr Release<ProviderOptions> kReleaseTensorRtOptions{174};
inline constexpr Call<SessionOptions*, const ProviderOptions*> kAppendCuda{204};
inline constexpr Call<ProviderOptions**> kCreateCudaOptions{205};
inline constexpr Release<ProviderOptions> kReleaseCudaOptions{208};
inline constexpr Call<SessionOptions*, const char*, const char* const*, const char* const*, size_t>
    kAppendExecutionProvider{216};

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

// The library, with the threads that all of its models share. Thread-safe.
class Api {
 public:
  // There is one for the life of the process, so only the first call that succeeds sets the path and the
  // threads. Those inherit that caller's priority.
  static absl::StatusOr<const Api*> Load(const std::string& path, int threads);

  template <typename... Params, typename... Args>
  absl::Status operator()(Call<Params...> call, Args... args) const {
    return Take(Get(call)(args...));
  }

  template <typename T>
  Owned<T> Own(T* object, Release<T> release) const {
    return {object, Get(release)};
  }

  // For a function whose last parameter receives a new object.
  template <typename T, typename... Params, typename... Args>
  absl::StatusOr<Owned<T>> Make(Release<T> release, Call<Params...> call, Args... args) const {
    T* object = nullptr;
    if (absl::Status status = (*this)(call, args..., &object); !status.ok()) return status;
    return Own(object, release);
  }

  const Env* env() const { return env_; }
  const MemoryInfo* host_memory() const { return host_memory_; }
  Allocator* allocator() const { return allocator_; }

 private:
  explicit Api(void* const* table) : table_(table) {}
  absl::Status Start(int threads);
  absl::Status Take(Status* status) const;

  template <typename Signature>
  Signature* Get(Entry<Signature> entry) const {
    return reinterpret_cast<Signature*>(table_[entry.index]);
  }

  void* const* table_;
  Env* env_ = nullptr;
  MemoryInfo* host_memory_ = nullptr;
  Allocator* allocator_ = nullptr;
};

}  // namespace tilewire::inference::ort
