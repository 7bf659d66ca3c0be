#include "kernels/cuda/cuda_backend.h"

#include <algorithm>
#include <deque>

#include "absl/strings/str_format.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "kernels/cuda/codegen/cuda_device.h"
#include "kernels/device/accelerator.h"

namespace tilewire::cuda {
namespace {

using runtime::api::Attribute;

RowRange Overlap(RowRange a, RowRange b) { return {std::max(a.begin, b.begin), std::min(a.end, b.end)}; }

absl::StatusOr<device::Profile> ProfileOf(const runtime::Gpu& gpu, const device::Profile& assumed) {
  const auto number = [&](Attribute which) -> double { return gpu.attribute(which); };
  // Memory moves data on both edges of its clock.
  const double memory_bytes_per_ms =
      2 * number(Attribute::kMemoryClockKhz) * number(Attribute::kMemoryBusBits) / 8;
  device::Profile profile{
      .target = "cuda",
      .name = gpu.name(),
      .values = {{"compute_capability",
                  10 * number(Attribute::kCapabilityMajor) + number(Attribute::kCapabilityMinor)},
                 {"multiprocessors", number(Attribute::kMultiprocessors)},
                 {"clock_mhz", number(Attribute::kClockKhz) / 1e3},
                 {"memory_gb_per_s", memory_bytes_per_ms / 1e6},
                 {"memory_mib", static_cast<double>(gpu.free_bytes()) / kMiB},
                 {"shared_bytes_per_sm", number(Attribute::kMaxSharedBytesPerMultiprocessor)},
                 {"registers_per_sm", number(Attribute::kMaxRegistersPerMultiprocessor)},
                 {"threads_per_sm", number(Attribute::kMaxThreadsPerMultiprocessor)}}};
  profile.values.insert(assumed.values.begin(), assumed.values.end());
  for (const device::ProfileKey& key : ProfileKeys()) {
    const double value = profile.values.emplace(key.name, key.otherwise.value_or(0)).first->second;
    if (value >= key.least && value <= key.most) continue;
    return absl::FailedPreconditionError(
        absl::StrFormat("cannot use %s: its %s is %g, and must be from %g to %g", gpu.name(), key.name, value,
                        key.least, key.most));
  }
  return profile;
}

// A compiler that does not know the device, or is too new for the driver, would fail every stream sent here.
absl::Status TryToolchain(Compiler& compiler, const std::shared_ptr<runtime::Gpu>& gpu, int architecture) {
  const auto cubin = compiler.Compile("extern \"C\" __global__ void probe() {}\n", architecture);
  absl::Status status =
      cubin.ok() ? ToStatus(runtime::Module().Load(gpu, (*cubin)->image, {})) : cubin.status();
  if (status.ok()) return status;
  return absl::FailedPreconditionError(absl::StrFormat(
      "%s cannot run the code of %s: %s; update the driver, or set %s to an NVRTC that suits it", gpu->name(),
      compiler.Version(), status.message(), kNvrtcVariable));
}

class LoadedKernel final : public CudaKernel {
 public:
  LoadedKernel(FusedKernel kernel, Program program, std::shared_ptr<runtime::Gpu> gpu,
               std::shared_ptr<runtime::Lanes> lanes)
      : kernel_(std::move(kernel)),
        program_(std::move(program)),
        gpu_(std::move(gpu)),
        lanes_(std::move(lanes)) {}

  absl::Status Load(const Cubin& cubin) {
    return ToStatus(module_.Load(gpu_, cubin.image, program_.kernels));
  }

  size_t ScratchBytes() const override { return 0; }
  size_t TemporaryBytes() const override { return program_.temporary_bytes; }

  void Run(const FrameArgs& frame, RowRange steps, std::span<std::byte> scratch) const override {
    TW_CHECK(TryRun(frame, steps, scratch).status.ok());
  }

  RunOutcome TryRun(const FrameArgs& frame, RowRange steps, std::span<std::byte> /*scratch*/) const override {
    const ir::Pipeline& pipeline = kernel_.pipeline;
    size_t bytes = TemporaryBytes();
    for (const ImageSpec& spec : pipeline.inputs) bytes += DeviceImage::Bytes(spec);
    for (const ImageSpec& spec : pipeline.outputs) bytes += DeviceImage::Bytes(spec);
    runtime::DeviceMemory memory;
    if (const runtime::Fault fault = memory.Allocate(gpu_, bytes)) return {ToStatus(fault)};

    std::deque<DeviceImage> images;
    DeviceAddress next = memory.address();
    const auto place = [&](const ImageSpec& spec) {
      return &images.emplace_back(spec, std::exchange(next, next + DeviceImage::Bytes(spec)));
    };
    DeviceFrame device;
    for (const ImageSpec& spec : pipeline.inputs)
      device.inputs.push_back({place(spec), DeviceFrame::Origin::kHost});
    for (const ImageSpec& spec : pipeline.outputs) device.outputs.push_back({place(spec), {0, spec.height}});
    device.temporaries = next;
    return RunOn(device, frame, steps);
  }

  RunOutcome RunOn(const DeviceFrame& device, const FrameArgs& host, RowRange steps) const override {
    const std::vector<RowRange> input_rows = kernel_.InputRows(steps);
    const std::vector<runtime::KernelCall> calls = Calls(device, host.scalars, steps);
    const runtime::Lanes::Outcome outcome = lanes_->Use([&](runtime::Lane& lane) {
      for (size_t port = 0; port < device.inputs.size(); ++port) {
        const auto& [image, origin, lent_image] = device.inputs[port];
        if (origin == DeviceFrame::Origin::kHost) image->Upload(lane, input_rows[port], host.inputs[port]);
        if (origin == DeviceFrame::Origin::kLender) image->CopyFromDevice(lane, input_rows[port], lent_image);
      }
      lane.Run(module_, calls);
      for (int port = 0; port < std::ssize(device.outputs); ++port) {
        const DeviceFrame::Output& output = device.outputs[port];
        for (const RowRange rows : kernel_.WrittenRows(port, steps))
          output.image->Download(lane, Overlap(output.for_host, rows), host.outputs[port]);
      }
    });
    return {ToStatus(outcome.fault), outcome.share};
  }

 private:
  static int64_t ValueOf(const Argument& argument, const DeviceFrame& device,
                         std::span<const int64_t> scalars) {
    switch (argument.kind) {
      case Argument::Kind::kInput: return device.inputs[argument.index].image->PlaneAddress(argument.plane);
      case Argument::Kind::kOutput: return device.outputs[argument.index].image->PlaneAddress(argument.plane);
      case Argument::Kind::kTemporary: return device.temporaries + argument.value;
      case Argument::Kind::kScalar: return scalars[argument.index];
      case Argument::Kind::kNumber: break;
    }
    return argument.value;
  }

  std::vector<runtime::KernelCall> Calls(const DeviceFrame& device, std::span<const int64_t> scalars,
                                         RowRange steps) const {
    std::vector<runtime::KernelCall> calls;
    for (const Launch& launch : program_.launches(steps.begin, steps.end)) {
      calls.push_back({launch.kernel, launch.grid_x, launch.grid_y, launch.threads});
      for (const Argument& argument : launch.arguments) {
        calls.back().arguments.push_back(ValueOf(argument, device, scalars));
      }
    }
    return calls;
  }

  const FusedKernel kernel_;
  const Program program_;
  const std::shared_ptr<runtime::Gpu> gpu_;
  const std::shared_ptr<runtime::Lanes> lanes_;
  mutable runtime::Module module_;
};

}  // namespace

absl::Status ToStatus(const runtime::Fault& fault) {
  using Kind = runtime::Fault::Kind;
  switch (fault.kind) {
    case Kind::kNone: return absl::OkStatus();
    case Kind::kMissing: return absl::FailedPreconditionError(fault.message);
    case Kind::kNoMemory: return absl::ResourceExhaustedError(fault.message);
    case Kind::kRuined: return absl::UnavailableError(fault.message);
    case Kind::kFailed: break;
  }
  return absl::InternalError(fault.message);
}

absl::StatusOr<std::unique_ptr<CudaBackend>> CudaBackend::Open(const runtime::GpuOptions& options,
                                                               std::unique_ptr<Backend> host,
                                                               const device::Profile& assumed) {
  std::unique_ptr<CudaBackend> backend(new CudaBackend);
  backend->host_ = std::move(host);
  TW_RETURN_IF_ERROR(ToStatus(runtime::Gpu::Open(options, backend->gpu_)));
  TW_ASSIGN_OR_RETURN(backend->profile_, ProfileOf(*backend->gpu_, assumed));
  TW_ASSIGN_OR_RETURN(backend->compiler_, LoadNvrtc());
  TW_RETURN_IF_ERROR(TryToolchain(*backend->compiler_, backend->gpu_,
                                  static_cast<int>(backend->profile_.Whole("compute_capability"))));
  backend->lanes_ = std::make_shared<runtime::Lanes>();
  TW_RETURN_IF_ERROR(ToStatus(backend->lanes_->Open(backend->gpu_, kLanes)));
  return backend;
}

absl::StatusOr<std::unique_ptr<Executable>> CudaBackend::Compile(const FusedKernel& kernel) {
  if (device::RunsOnHost(kernel)) return host_->Compile(kernel);
  TW_RETURN_IF_ERROR(health());
  TW_ASSIGN_OR_RETURN(Built built, Build(kernel, profile_, compiler_.get()));
  auto loaded = std::make_unique<LoadedKernel>(kernel, std::move(built.program), gpu_, lanes_);
  TW_RETURN_IF_ERROR(loaded->Load(*built.cubin));
  return loaded;
}

absl::StatusOr<runtime::DeviceMemory> CudaBackend::Allocate(size_t bytes) {
  runtime::DeviceMemory memory;
  TW_RETURN_IF_ERROR(ToStatus(memory.Allocate(gpu_, bytes)));
  TW_RETURN_IF_ERROR(
      ToStatus(lanes_->Use([&](runtime::Lane& lane) { lane.Zero(memory.address(), bytes); }).fault));
  return memory;
}

}  // namespace tilewire::cuda
