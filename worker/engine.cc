#include "worker/engine.h"

#include "absl/strings/str_format.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/telemetry/log.h"
#include "graph/targets/targets.h"

namespace tilewire::worker {
namespace {

absl::Status NotFor(const WorkerOptions& options, const char* flag, const char* only) {
  return absl::InvalidArgumentError(
      absl::StrFormat("%s is only for target %s, and this worker's is %s", flag, only, options.target));
}

absl::StatusOr<Engine> Simulate(WorkerOptions& options, Engine engine) {
  const bool exact = SameName(options.simulation, "exact");
  if (!exact && !options.simulation.empty() && !SameName(options.simulation, "paced")) {
    return absl::InvalidArgumentError(
        absl::StrFormat("there is no simulation %s; use paced or exact", Quoted(options.simulation)));
  }
  if (options.threads != 0 && options.threads != 1) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "a simulated %s is one device, and takes no --threads; start a worker for each", options.target));
  }
  options.threads = 1;
  auto simulator = std::make_unique<device::SimulatedBackend>(
      engine.accelerator, exact ? device::Simulation::kExact : device::Simulation::kPaced,
      std::move(engine.backend));
  engine.simulator = simulator.get();
  engine.backend = std::move(simulator);
  engine.device += exact ? ", exact" : ", paced";
  return engine;
}

// `engine` stands for the GPU of a profile. The real one takes its place.
absl::StatusOr<Engine> OpenGpu(WorkerOptions& options, Engine engine) {
  const auto warn = [](const std::string& fault) { Log(LogLevel::kWarning, "CUDA: " + fault); };
  TW_ASSIGN_OR_RETURN(
      auto gpu,
      cuda::CudaBackend::Open({options.device, warn}, std::move(engine.backend),
                              options.profile.empty() ? device::Profile() : engine.accelerator->profile()));
  TW_ASSIGN_OR_RETURN(engine.accelerator, targets::MakeAccelerator(gpu->profile()));
  engine.device = gpu->profile().name;
  engine.trial_compiler = gpu->compiler();
  engine.gpu = gpu.get();
  engine.backend = std::move(gpu);
  return engine;
}

absl::StatusOr<Engine> UseCuda(WorkerOptions& options, Engine engine) {
  if (!options.simulation.empty()) return NotFor(options, "--simulation", "dsp or fpga");
  if (options.threads != 0 && options.threads != 1) {
    return absl::InvalidArgumentError(
        "a cuda worker drives one GPU, and takes no --threads; start a worker for each, with --device");
  }
  options.threads = 1;
  if (!options.plan_only) return OpenGpu(options, std::move(engine));
  engine.trial_compiler = cuda::LoadNvrtc();
  return engine;
}

}  // namespace

absl::StatusOr<Engine> OpenEngine(WorkerOptions& options) {
  TW_ASSIGN_OR_RETURN(options.target, targets::FindTarget(options.target));
  TW_ASSIGN_OR_RETURN(auto host, cpu::MakeCpuBackend({.vector_unit = options.vector_unit}));
  Engine engine{.host = host.get(), .device = host->vector_unit()};
  engine.backend = std::move(host);
  if (options.device != 0 && options.target != "cuda") return NotFor(options, "--device", "cuda");
  if (options.target == targets::kCpu) {
    if (!options.profile.empty()) return NotFor(options, "--profile", "cuda, dsp or fpga");
    if (!options.simulation.empty()) return NotFor(options, "--simulation", "dsp or fpga");
    return engine;
  }
  if (!options.plugins.dir.empty()) return NotFor(options, "--plugin-dir", "cpu");
  if (!options.models.dir.empty()) return NotFor(options, "--model-dir", "cpu");
  TW_ASSIGN_OR_RETURN(const device::Profile profile, targets::LoadProfile(options.target, options.profile));
  TW_ASSIGN_OR_RETURN(engine.accelerator, targets::MakeAccelerator(profile));
  engine.device = profile.name;
  options.calibrate = false;
  const auto open = engine.accelerator->simulated() ? Simulate : UseCuda;
  TW_ASSIGN_OR_RETURN(Engine opened, open(options, std::move(engine)));
  if (options.watts == 0) options.watts = opened.accelerator->profile().Number("watts");
  return opened;
}

}  // namespace tilewire::worker
