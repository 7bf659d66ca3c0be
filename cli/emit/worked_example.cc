#include "cli/emit/worked_example.h"

#include <cstring>
#include <random>

#include "core/base/status_macros.h"
#include "kernels/cpu/cpu_backend.h"
#include "server/planner/declines.h"
#include "server/planner/planner.h"
#include "worker/compute_pool.h"

namespace tilewire::cli {
namespace {

constexpr int kPatchSide = 8;
constexpr int kFloatSpan = 64;

// Patches of flat ground, faint noise and full noise, so that both sides of a threshold are reached.
Image Pattern(const ValueSpec& spec, std::minstd_rand& random) {
  Image image(spec);
  if (IsList(spec.kind)) return image;
  const SampleType type = Info(spec.format).sample;
  for (int plane = 0; plane < spec.planes(); ++plane) {
    for (int y = 0; y < spec.PlaneRows(plane); ++y) {
      std::byte* const row = image.view().Row(plane, y);
      for (size_t x = 0; x < spec.RowBytes(plane); ++x) {
        const size_t patch = x / kPatchSide * 5 + y / kPatchSide * 7;
        const int noise_bits = std::array{8, 0, 4}[patch % 3];
        row[x] = static_cast<std::byte>(patch * 37 + (random() >> 8) % (1 << noise_bits));
      }
      for (size_t x = 0; type == SampleType::kF32 && x < spec.RowBytes(plane); x += sizeof(float)) {
        const float number = static_cast<float>(row[x]) * kFloatSpan / 256;
        std::memcpy(row + x, &number, sizeof number);
      }
    }
  }
  return image;
}

absl::Status Compute(const planner::Part& part, Backend& backend, std::map<std::string, Image>& values) {
  const auto image = [&](int value) -> Image& {
    return values.try_emplace(part.graph.values[value].name, part.graph.values[value].spec).first->second;
  };
  std::vector<ConstImageView> inputs;
  std::vector<ImageView> outputs;
  for (const int value : part.graph.inputs) inputs.push_back(image(value).view());
  for (const int value : part.graph.outputs) outputs.push_back(image(value).view());
  const FusedKernel& kernel = part.program.kernel;
  TW_ASSIGN_OR_RETURN(const std::unique_ptr<Executable> executable, backend.Compile(kernel));
  worker::Scratch scratch;
  executable->Run({inputs, outputs, kernel.pipeline.scalars}, {0, kernel.steps()},
                  scratch.Reserve(executable->ScratchBytes()));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<WorkedExample> WorkOut(const graph::VerifiedGraph& graph,
                                      const std::shared_ptr<const device::Accelerator>& accelerator,
                                      bool unfused, std::map<std::string, Image> inputs) {
  TW_ASSIGN_OR_RETURN(const auto workload, planner::Prepare(graph));
  const planner::Worker worker{.target = accelerator->profile().target, .accelerator = accelerator};
  const planner::Worker* const workers[] = {&worker};
  std::vector<planner::Pin> pins;
  for (const graph::VerifiedNode& node : workload->live().graph.nodes)
    pins.push_back({.target = node.target.empty() ? worker.target : node.target});
  planner::AddDeclines(*workload, workers, pins);
  TW_RETURN_IF_ERROR(planner::CheckDeclines(workload->live(), pins, workers));

  // Seat 0 is for the nodes of other targets.
  std::vector<int> seats;
  for (const planner::Pin& pin : pins)
    seats.push_back(pin.target != worker.target ? 0 : unfused ? static_cast<int>(seats.size()) + 1 : 1);
  std::vector<const device::Accelerator*> accelerators(seats.size() + 1, accelerator.get());
  accelerators[0] = nullptr;
  const auto shape = workload->MakeShape(seats, /*bands=*/1, accelerators);

  WorkedExample example{.values = std::move(inputs)};
  std::minstd_rand random;
  for (const int input : graph.inputs) {
    const graph::VerifiedValue& value = graph.values[input];
    if (!example.values.contains(value.name)) example.values[value.name] = Pattern(value.spec, random);
  }
  TW_ASSIGN_OR_RETURN(const auto backend, cpu::MakeCpuBackend());
  for (const planner::Job& job : shape->jobs) {
    const planner::Part& part = job.group->part;
    TW_RETURN_IF_ERROR(Compute(part, *backend, example.values));
    if (job.seat != 0 && !job.group->on_host) {
      example.parts.push_back(part);
      continue;
    }
    for (const graph::VerifiedNode& node : part.graph.nodes) example.left_out.push_back(node.name);
  }
  return example;
}

}  // namespace tilewire::cli
