// Times the camera ops beside OpenCV on one thread, taking turns in one process, and checks every output.
#include <cstdio>
#include <opencv2/imgproc.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "bench/common/mat.h"
#include "bench/common/timing.h"
#include "bench/preprocess/contests.h"
#include "core/base/status_macros.h"
#include "core/media/picture.h"
#include "graph/program.h"
#include "graph/reader.h"
#include "graph/verifier.h"
#include "kernels/cpu/cpu_backend.h"

namespace tilewire::bench {
namespace {

constexpr int kRounds = 7;
constexpr int kFramesPerTurn = 5;  // After one that warms the caches.
constexpr double kLeastAgreement = 0.99;

absl::StatusOr<graph::VerifiedGraph> GraphOf(const Contest& contest) {
  TW_ASSIGN_OR_RETURN(graph::Graph graph, graph::ParseGraph(absl::StrFormat("nodes: [{op: %s, params: {%s}}]",
                                                                            contest.op, contest.params)));
  graph::VerifyOptions options;
  for (const Picture& input : contest.inputs) {
    const std::string name = absl::StrCat("in", graph.inputs.size());
    graph.inputs.push_back({.name = name, .format = Name(input.spec.format)});
    graph.nodes[0].inputs.push_back(name);
    options.sizes[name] = {input.spec.width, input.spec.height, input.spec.colour};
  }
  for (int i = 0; i < contest.outputs; ++i) graph.outputs.push_back(absl::StrCat("out", i));
  graph.nodes[0].outputs = graph.outputs;
  return graph::Verify(graph, options);
}

absl::Status CheckAgreement(const cv::Mat& got, const cv::Mat& ours, double tolerance) {
  cv::Mat difference;
  cv::absdiff(got, ours, difference);
  const double agreement = cv::countNonZero(difference <= tolerance) / static_cast<double>(ours.total());
  if (agreement >= kLeastAgreement) return absl::OkStatus();
  return absl::InternalError(absl::StrFormat("only %.2f%% of the samples agree", 100 * agreement));
}

// The first contender is Tilewire. Returns the times of each.
absl::StatusOr<std::vector<std::vector<double>>> Race(const std::vector<Peer>& contenders, Pictures& outputs,
                                                      double tolerance) {
  std::vector<std::vector<double>> ms(contenders.size());
  std::vector<cv::Mat> ours;
  for (int turn = 0; turn < kRounds * std::ssize(contenders); ++turn) {
    const Peer& contender = contenders[turn % contenders.size()];
    for (Picture& output : outputs) output.samples = turn + 2;
    contender.run(outputs);
    for (int frame = 0; frame < kFramesPerTurn; ++frame)
      ms[turn % contenders.size()].push_back(TimeMs([&] { contender.run(outputs); }));
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (turn == 0) ours.push_back(outputs[i].samples.clone());
      TW_RETURN_IF_ERROR(WithContext(
          CheckAgreement(outputs[i].samples, ours[i], tolerance * contender.leeway), contender.calls));
    }
  }
  return ms;
}

absl::Status Measure(const Contest& contest, Backend& backend) {
  TW_ASSIGN_OR_RETURN(const graph::VerifiedGraph graph, GraphOf(contest));
  const Stopwatch compiling;
  const FusedKernel kernel = graph::BuildProgram(graph).kernel;
  TW_ASSIGN_OR_RETURN(const std::unique_ptr<Executable> executable, backend.Compile(kernel));
  const double compile_ms = compiling.Ms();

  Pictures outputs(kernel.pipeline.outputs.begin(), kernel.pipeline.outputs.end());
  std::vector<ConstImageView> sources;
  std::vector<ImageView> targets;
  for (const Picture& input : contest.inputs) sources.push_back(input.view());
  for (const Picture& output : outputs) targets.push_back(output.view());
  const cv::Mat_<uint8_t> scratch(1, static_cast<int>(executable->ScratchBytes()));
  std::vector<Peer> contenders = {{"Tilewire", [&](const Pictures&) {
                                     executable->Run(
                                         {sources, targets}, {0, kernel.steps()},
                                         std::as_writable_bytes(std::span(scratch.data, scratch.total())));
                                   }}};
  contenders.insert(contenders.end(), contest.peers.begin(), contest.peers.end());
  TW_ASSIGN_OR_RETURN(const auto ms, Race(contenders, outputs, contest.tolerance));

  const auto best = std::ranges::min_element(ms.begin() + 1, ms.end(), {}, Median);
  const double slowest = Median(*std::ranges::max_element(ms.begin() + 1, ms.end(), {}, Median));
  absl::PrintF("| %s | %.2f (%.2f–%.2f) | %.2f | %.1f× | %s | %.2f | %.0f | %d |\n", contest.name,
               Median(ms[0]), Quantile(ms[0], 0.1), Quantile(ms[0], 0.9), Median(*best),
               Median(*best) / Median(ms[0]), contenders[best - ms.begin()].calls, slowest, compile_ms,
               scratch.total() / kKiB);
  std::fflush(stdout);
  return absl::OkStatus();
}

absl::Status RunAll(const std::string& path, const std::string& filter, const cpu::CpuOptions& options) {
  TW_ASSIGN_OR_RETURN(const Image original, media::ReadPicture(path, Format::kRgb));
  TW_ASSIGN_OR_RETURN(const auto backend, cpu::MakeCpuBackend(options));
  cv::setNumThreads(1);
  cv::Mat photo;
  cv::resize(AsMat(original.view()), photo, {1920, 1080}, 0, 0, cv::INTER_CUBIC);
  absl::PrintF(
      "Tilewire on %s beside OpenCV %s, one thread, 1080p unless stated. Median ms of %d frames, with the "
      "10th "
      "and 90th percentiles.\n\n| Work | Tilewire | OpenCV | Ratio | OpenCV's fastest calls | Its slowest "
      "| Compiling | KiB of scratch |\n|---|---|---|---|---|---|---|---|\n",
      backend->vector_unit(), CV_VERSION, kRounds * kFramesPerTurn);
  std::string failures;
  for (const Contest& contest : Contests(photo)) {
    if (!absl::StrContains(contest.name, filter)) continue;
    const absl::Status status = Measure(contest, *backend);
    if (!status.ok()) absl::StrAppend(&failures, "\n  ", contest.name, ": ", status.message());
  }
  return failures.empty() ? absl::OkStatus() : absl::InternalError("some rows failed:" + failures);
}

}  // namespace
}  // namespace tilewire::bench

int main(int argc, char** argv) {
  if (argc < 2 || argc > 4) {
    std::fputs("usage: preprocess_bench PHOTO [WORDS_OF_A_ROW [VECTOR_UNIT]]\n", stderr);
    return 2;
  }
  const absl::Status status =
      tilewire::bench::RunAll(argv[1], argc > 2 ? argv[2] : "", {.vector_unit = argc > 3 ? argv[3] : ""});
  if (!status.ok()) absl::FPrintF(stderr, "preprocess_bench: %s\n", status.message());
  return status.ok() ? 0 : 1;
}
