#include "kernels/inference/onnx_model.h"

#include "absl/strings/str_format.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/telemetry/log.h"

namespace tilewire::inference {
namespace {

// Adds a provider whose options are an object of their own.
absl::Status AppendGpu(const ort::Api& api, ort::SessionOptions* options,
                       ort::Call<ort::ProviderOptions**> create, ort::Release<ort::ProviderOptions> release,
                       ort::Call<ort::SessionOptions*, const ort::ProviderOptions*> append) {
  TW_ASSIGN_OR_RETURN(const auto defaults, api.Make(release, create));
  return api(append, options, defaults.get());
}

absl::Status AppendProvider(const ort::Api& api, ort::SessionOptions* options, const std::string& name) {
  if (SameName(name, "cpu")) return absl::OkStatus();
  if (SameName(name, "cuda"))
    return AppendGpu(api, options, ort::kCreateCudaOptions, ort::kReleaseCudaOptions, ort::kAppendCuda);
  if (SameName(name, "tensorrt")) {
    return AppendGpu(api, options, ort::kCreateTensorRtOptions, ort::kReleaseTensorRtOptions,
                     ort::kAppendTensorRt);
  }
  // The library wants its own spelling.
  const char* spelling = name.c_str();
  for (const char* known : {"OpenVINO", "QNN", "XNNPACK", "WebGPU", "VitisAI"}) {
    if (SameName(name, known)) spelling = known;
  }
  return api(ort::kAppendExecutionProvider, options, spelling, nullptr, nullptr, 0);
}

void WarnOfProvider(const std::string& name, const absl::Status& why) {
  Log(LogLevel::kWarning, absl::StrFormat("ONNX Runtime goes on without the execution provider %s: %s",
                                          Quoted(name), why.message()));
}

absl::StatusOr<ort::Owned<ort::Session>> OpenSession(const ort::Api& api, const std::string& path,
                                                     std::span<const std::string> providers) {
  TW_ASSIGN_OR_RETURN(const auto options, api.Make(ort::kReleaseSessionOptions, ort::kCreateSessionOptions));
  TW_RETURN_IF_ERROR(api(ort::kDisablePerSessionThreads, options.get()));
  for (const std::string& provider : providers) {
    const absl::Status appended = AppendProvider(api, options.get(), provider);
    if (!appended.ok()) WarnOfProvider(provider, appended);
  }
  auto session = api.Make(ort::kReleaseSession, ort::kCreateSession, api.env(), path.c_str(), options.get());
  if (session.ok() || providers.empty()) return session;
  auto without_first = OpenSession(api, path, providers.subspan(1));
  if (without_first.ok()) WarnOfProvider(providers[0], session.status());
  return without_first;
}

absl::StatusOr<Tensor> Describe(const ort::Api& api, const ort::TensorInfo* info) {
  int type = 0;
  size_t rank = 0;
  TW_RETURN_IF_ERROR(api(ort::kGetTensorElementType, info, &type));
  TW_RETURN_IF_ERROR(api(ort::kGetDimensionsCount, info, &rank));
  Tensor tensor{FromOnnxType(type), Shape(rank)};
  TW_RETURN_IF_ERROR(api(ort::kGetDimensions, info, tensor.shape.data(), rank));
  return tensor;
}

absl::StatusOr<std::vector<Port>> ReadPorts(
    const ort::Api& api, const ort::Session* session, ort::Call<const ort::Session*, size_t*> get_count,
    ort::Call<const ort::Session*, size_t, ort::Allocator*, char**> get_name,
    ort::Call<const ort::Session*, size_t, ort::TypeInfo**> get_type) {
  size_t count = 0;
  TW_RETURN_IF_ERROR(api(get_count, session, &count));
  std::vector<Port> ports(count, {.type = ElementType::kOther});
  for (size_t i = 0; i < count; ++i) {
    char* name = nullptr;
    TW_RETURN_IF_ERROR(api(get_name, session, i, api.allocator(), &name));
    ports[i].name = name;
    TW_RETURN_IF_ERROR(api(ort::kAllocatorFree, api.allocator(), name));
    TW_ASSIGN_OR_RETURN(const auto type, api.Make(ort::kReleaseTypeInfo, get_type, session, i));
    const ort::TensorInfo* info = nullptr;
    TW_RETURN_IF_ERROR(api(ort::kCastTypeInfoToTensorInfo, type.get(), &info));
    if (info == nullptr) continue;
    TW_ASSIGN_OR_RETURN(const Tensor declared, Describe(api, info));
    ports[i].type = declared.type;
    // A scalar cannot be told from a tensor whose rank is open.
    if (!declared.shape.empty()) ports[i].shape = declared.shape;
  }
  return ports;
}

std::vector<const char*> NamesOf(const std::vector<Port>& ports) {
  std::vector<const char*> names;
  for (const Port& port : ports) names.push_back(port.name.c_str());
  return names;
}

class OnnxModel final : public Model {
 public:
  OnnxModel(const ort::Api& api, ort::Owned<ort::Session> session, Ports ports)
      : api_(api), session_(std::move(session)), ports_(std::move(ports)), rooms_(ports_.inputs.size()) {}

  const Ports& ports() const override { return ports_; }

  absl::Status Run(std::span<const Feed> feeds, OutputReader read) override {
    std::vector<ort::Owned<ort::Value>> owned;
    std::vector<const ort::Value*> inputs;
    for (size_t i = 0; i < feeds.size(); ++i) {
      const Feed& feed = feeds[i];
      TW_ASSIGN_OR_RETURN(
          auto value, api_.Make(ort::kReleaseValue, ort::kCreateTensorWithDataAsOrtValue, api_.host_memory(),
                                feed.Elements(rooms_[i]), feed.bytes(), feed.shape.data(), feed.shape.size(),
                                static_cast<int>(feed.type)));
      inputs.push_back(owned.emplace_back(std::move(value)).get());
    }
    std::vector<ort::Value*> results(ports_.outputs.size());
    const absl::Status ran =
        api_(ort::kRun, session_.get(), nullptr, NamesOf(ports_.inputs).data(), inputs.data(), inputs.size(),
             NamesOf(ports_.outputs).data(), results.size(), results.data());
    for (ort::Value* result : results) owned.push_back(api_.Own(result, ort::kReleaseValue));
    TW_RETURN_IF_ERROR(ran);

    std::vector<Tensor> outputs(results.size());
    for (size_t i = 0; i < results.size(); ++i) {
      if (ports_.outputs[i].type == ElementType::kOther) continue;
      TW_ASSIGN_OR_RETURN(const auto info, api_.Make(ort::kReleaseTensorTypeAndShapeInfo,
                                                     ort::kGetTensorTypeAndShape, results[i]));
      TW_ASSIGN_OR_RETURN(outputs[i], Describe(api_, info.get()));
      void* data = nullptr;
      TW_RETURN_IF_ERROR(api_(ort::kGetTensorMutableData, results[i], &data));
      outputs[i].data = static_cast<const std::byte*>(data);
    }
    return read(outputs);
  }

 private:
  const ort::Api& api_;
  const ort::Owned<ort::Session> session_;
  const Ports ports_;
  std::vector<std::vector<std::byte>> rooms_;  // By input.
};

}  // namespace

absl::StatusOr<std::unique_ptr<Model>> LoadOnnxModel(const ort::Api& api, const std::string& path,
                                                     std::span<const std::string> providers) {
  TW_ASSIGN_OR_RETURN(auto session, OpenSession(api, path, providers));
  Ports ports;
  TW_ASSIGN_OR_RETURN(ports.inputs, ReadPorts(api, session.get(), ort::kSessionGetInputCount,
                                              ort::kSessionGetInputName, ort::kSessionGetInputTypeInfo));
  TW_ASSIGN_OR_RETURN(ports.outputs, ReadPorts(api, session.get(), ort::kSessionGetOutputCount,
                                               ort::kSessionGetOutputName, ort::kSessionGetOutputTypeInfo));
  return std::make_unique<OnnxModel>(api, std::move(session), std::move(ports));
}

}  // namespace tilewire::inference
