// Tilewire in the race, and its two yardsticks: the reference interpreter and the floor.
#include <cstdlib>
#include <map>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "bench/common/workload.h"
#include "bench/compute/floor.h"
#include "bench/compute/turns.h"
#include "core/base/status_macros.h"
#include "graph/verifier.h"
#include "kernels/cpu/cpu_backend.h"
#include "kernels/reference/interpreter.h"
#include "server/planner/cut.h"
#include "worker/compute_pool.h"

namespace tilewire::bench {
namespace {

using Variants = absl::StatusOr<std::vector<Variant>>;

// An example, cut into the parts that a single worker would get, with room for what passes between them.
class Parts {
 public:
  using RunPart = std::function<void(size_t part, const FrameArgs& frame)>;

  static absl::StatusOr<std::shared_ptr<Parts>> Of(const Heat& heat) {
    TW_ASSIGN_OR_RETURN(const graph::Graph written, SizedExample(heat.pipeline, heat.width, heat.height));
    auto parts = std::make_shared<Parts>();
    TW_ASSIGN_OR_RETURN(parts->graph_, graph::Verify(written));
    TW_ASSIGN_OR_RETURN(const planner::LiveGraph live, planner::Prune(parts->graph_, {}));
    const graph::VerifiedValue& output = parts->graph_.values[parts->graph_.outputs[0]];
    parts->output_ = {heat.output, output.spec.PackedBytes()};
    parts->views_[output.name] = PackedView(output.spec, heat.output);
    for (const planner::Piece& piece : planner::Cut(live, std::vector<int>(live.graph.nodes.size()))) {
      const graph::VerifiedGraph& graph = parts->all_.emplace_back(planner::MakePart(live, piece)).graph;
      for (const int index : graph.outputs) {
        const graph::VerifiedValue& value = graph.values[index];
        if (value.name != output.name)
          parts->views_[value.name] = parts->between_.emplace_back(value.spec).view();
      }
    }
    return parts;
  }

  const std::vector<planner::Part>& all() const { return all_; }
  std::span<std::byte> output() const { return output_; }

  size_t InputBytes() const {
    size_t bytes = 0;
    for (const int input : graph_.inputs) bytes += graph_.values[input].spec.PackedBytes();
    return bytes;
  }

  void Run(const std::byte* inputs, const RunPart& run) {
    for (const int input : graph_.inputs) {
      const graph::VerifiedValue& value = graph_.values[input];
      views_[value.name] = PackedView(value.spec, const_cast<std::byte*>(inputs));
      inputs += value.spec.PackedBytes();
    }
    for (size_t i = 0; i < all_.size(); ++i) {
      const graph::VerifiedGraph& graph = all_[i].graph;
      std::vector<ConstImageView> reads;
      std::vector<ImageView> writes;
      for (const int input : graph.inputs) reads.push_back(views_.at(graph.values[input].name));
      for (const int output : graph.outputs) writes.push_back(views_.at(graph.values[output].name));
      run(i, {reads, writes, all_[i].program.kernel.pipeline.scalars});
    }
  }

 private:
  graph::VerifiedGraph graph_;
  std::vector<planner::Part> all_;
  std::vector<Image> between_;
  std::map<std::string, ImageView> views_;
  std::span<std::byte> output_;
};

Variants Compiled(const Heat& heat, const cpu::CpuOptions& options) {
  const Stopwatch compiling;
  TW_ASSIGN_OR_RETURN(const auto parts, Parts::Of(heat));
  TW_ASSIGN_OR_RETURN(const auto backend, cpu::MakeCpuBackend(options));
  std::vector<std::shared_ptr<Executable>> executables;
  size_t scratch_bytes = 0;
  for (const planner::Part& part : parts->all()) {
    TW_ASSIGN_OR_RETURN(executables.emplace_back(), backend->Compile(part.program.kernel));
    scratch_bytes = std::max(scratch_bytes, executables.back()->ScratchBytes());
  }
  return std::vector<Variant>{
      {absl::StrFormat("compiled in %.0f ms, %d KiB a thread", compiling.Ms(), scratch_bytes / kKiB),
       [=, pool = std::make_shared<worker::ComputePool>(heat.threads)](const std::byte* inputs) {
         parts->Run(inputs, [&](size_t part, const FrameArgs& frame) {
           pool->Run(*executables[part], parts->all()[part].program.kernel, frame);
         });
       }}};
}

Variants Interpreted(const Heat& heat) {
  TW_ASSIGN_OR_RETURN(const auto parts, Parts::Of(heat));
  return std::vector<Variant>{{"interpreter", [=](const std::byte* inputs) {
                                 parts->Run(inputs, [&](size_t part, const FrameArgs& frame) {
                                   const ir::Pipeline lowered = graph::Lower(parts->all()[part].graph);
                                   const std::vector<Image> images =
                                       reference::Interpret(lowered, frame.inputs, lowered.scalars).value();
                                   for (size_t i = 0; i < images.size(); ++i)
                                     CopyPixels(images[i].view(), frame.outputs[i]);
                                 });
                               }}};
}

Variants Floors(const Heat& heat) {
  TW_ASSIGN_OR_RETURN(const auto parts, Parts::Of(heat));
  const FusedKernel& kernel = parts->all().back().program.kernel;
  const auto pool = std::make_shared<worker::ComputePool>(heat.threads);
  std::vector<Variant> variants;
  for (const size_t piece_bytes : {size_t{256}, 4 * kKiB, 64 * kKiB}) {
    variants.push_back(
        {absl::StrFormat("in pieces of %d bytes", piece_bytes), [=, &kernel](const std::byte* inputs) {
           pool->Run(Floor({inputs, parts->InputBytes()}, parts->output(), kernel.steps(), piece_bytes),
                     kernel, {});
         }});
  }
  return variants;
}

int Main(int descriptor, const std::string& role, const cpu::CpuOptions& options) {
  const auto or_exit = [](auto result) {
    if (result.ok()) return *std::move(result);
    absl::FPrintF(stderr, "compute_bench: %s\n", result.status().message());
    std::_Exit(1);
  };
  const std::string version =
      role == "tilewire" ? "on " + or_exit(cpu::MakeCpuBackend(options))->vector_unit() : "";
  return TakeTurns(descriptor, version, [&](const Heat& heat) {
    return or_exit(role == "tilewire" ? Compiled(heat, options)
                   : role == "floor"  ? Floors(heat)
                                      : Interpreted(heat));
  });
}

}  // namespace
}  // namespace tilewire::bench

int main(int argc, char** argv) {
  int descriptor = 0;
  if (argc < 3 || argc > 4 || !absl::SimpleAtoi(argv[1], &descriptor)) {
    std::fputs(
        "usage: compute_bench DESCRIPTOR tilewire|reference|floor [VECTOR_UNIT]; bench/run starts it\n",
        stderr);
    return 2;
  }
  return tilewire::bench::Main(descriptor, argv[2], {.vector_unit = argc == 4 ? argv[3] : ""});
}
