// The time of a pixel at 8K beside that at 1080p, in process on one thread.

#include "absl/strings/str_format.h"
#include "bench/common/timing.h"
#include "bench/common/workload.h"
#include "bench/scaling/sections.h"
#include "core/base/status_macros.h"
#include "graph/program.h"
#include "kernels/cpu/cpu_backend.h"
#include "worker/compute_pool.h"

namespace tilewire::bench {
namespace {

constexpr const char* kExamples[] = {"pseudo_canny", "sobel_edges", "prewitt_edges",
                                     "unsharp_mask", "morphology",  "motion_mask"};
constexpr int kRounds = 9;
constexpr double kTarget = 1.3;

// A turn takes as many frames as hold this many pixels, each in memory of its own. So both sizes move the
// same bytes, and more of them than a cache holds.
constexpr int kTurnPixels = 2 * 7680 * 4320;

class Ring {
 public:
  static absl::StatusOr<Ring> Make(Backend& backend, const char* example, const std::string& photo, int width,
                                   int height) {
    TW_ASSIGN_OR_RETURN(const Workload workload, LoadWorkload(example, photo, width, height));
    Ring ring;
    ring.kernel_ = graph::BuildProgram(workload.verified).kernel;
    TW_ASSIGN_OR_RETURN(ring.executable_, backend.Compile(ring.kernel_));
    ring.frames_.assign(kTurnPixels / (width * height),
                        {workload.inputs, Image(ring.kernel_.pipeline.outputs[0])});
    return ring;
  }

  double PixelNs(worker::ComputePool& pool) {
    const Stopwatch watch;
    for (Frame& frame : frames_) {
      std::vector<ConstImageView> inputs;
      for (const Image& input : frame.inputs) inputs.push_back(input.view());
      const ImageView output = frame.output.view();
      pool.Run(*executable_, kernel_, {inputs, {&output, 1}, kernel_.pipeline.scalars});
    }
    return watch.Ms() * 1e6 / kTurnPixels;
  }

 private:
  struct Frame {
    std::vector<Image> inputs;
    Image output;
  };

  FusedKernel kernel_;
  std::unique_ptr<Executable> executable_;
  std::vector<Frame> frames_;
};

}  // namespace

absl::Status MeasurePixels(const std::string& photo) {
  TW_ASSIGN_OR_RETURN(const auto backend, cpu::MakeCpuBackend());
  worker::ComputePool pool(1);
  absl::PrintF("| Example | 1080p, ns a pixel | 8K | Ratio, of at most %g |\n|---|---|---|---|\n", kTarget);
  for (const char* example : kExamples) {
    TW_ASSIGN_OR_RETURN(Ring small, Ring::Make(*backend, example, photo, 1920, 1080));
    TW_ASSIGN_OR_RETURN(Ring large, Ring::Make(*backend, example, photo, 7680, 4320));
    std::vector<double> small_ns;
    std::vector<double> large_ns;
    std::vector<double> ratios;
    for (int round = 0; round < kRounds; ++round) {
      small_ns.push_back(small.PixelNs(pool));
      large_ns.push_back(large.PixelNs(pool));
      ratios.push_back(large_ns.back() / small_ns.back());
    }
    absl::PrintF("| `%s` | %.3f | %.3f | %s |\n", example, Median(small_ns), Median(large_ns),
                 Judged(Median(ratios), "×", kTarget));
  }
  return absl::OkStatus();
}

}  // namespace tilewire::bench
