#include "worker/calibration.h"

#include <sys/socket.h>

#include <algorithm>
#include <cmath>
#include <thread>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_format.h"
#include "core/base/cpu_time.h"
#include "core/base/status_macros.h"
#include "core/base/unique_fd.h"
#include "graph/program.h"
#include "graph/reader.h"
#include "graph/verifier.h"
#include "worker/compute_pool.h"

namespace tilewire::worker {
namespace {

// Library ops are priced through a single rate, so noise must not make one free.
constexpr double kLeastShareOfPrior = 0.2;

// A graph from `a` to `z`.
struct Probe {
  const char* format;
  int width;
  int height;
  const char* nodes;
};

// Each leans on another kind of work.
constexpr Probe kProbes[] = {
    {"u8", 3840, 1080, "{op: not, inputs: [a], outputs: [z]}"},
    {"u8", 1920, 360, "{op: gaussian_3x3, inputs: [a], outputs: [z]}"},
    {"u8", 64, 4096, "{op: gaussian_3x3, inputs: [a], outputs: [z]}"},
    {"u8", 1920, 360, "{op: median_3x3, inputs: [a], outputs: [z]}"},
    {"u8", 1920, 64, "{op: window_max, inputs: [a], outputs: [z], params: {width: 41, height: 41}}"},
    {"u8", 1920, 180,
     "{op: sobel_3x3, inputs: [a], outputs: [gx, gy]}, {op: magnitude, inputs: [gx, gy], outputs: [z]}"},
    {"rgb", 1920, 360,
     "{op: color_convert, inputs: [a], outputs: [yuv], params: {output_format: yuv4}},"
     "{op: channel_extract, inputs: [yuv], outputs: [z], params: {channel: y}}"},
};

constexpr int kRuns = 7;
constexpr int kRoundTrips = 31;
constexpr int kWakesPerTask = 3;  // For its order, for a compute thread and for its result.

// How much a rate's distance from its typical proportion weighs, beside the relative error of one sample.
constexpr double kPriorWeight = 0.02;
constexpr int kFitRounds = 500;

// The median leaves out the first run, which is cold, and those that an interrupt hit.
double MedianNs(int runs, absl::FunctionRef<void()> work) {
  std::vector<std::chrono::nanoseconds> times(runs);
  for (std::chrono::nanoseconds& time : times) {
    const std::chrono::nanoseconds start = ThreadTime();
    work();
    time = ThreadTime() - start;
  }
  std::ranges::sort(times);
  return std::max(1.0, static_cast<double>(times[runs / 2].count()));
}

absl::StatusOr<WorkSample> Measure(const Probe& probe, Backend& backend) {
  TW_ASSIGN_OR_RETURN(
      const graph::Graph text,
      graph::ParseGraph(absl::StrFormat(
          "{inputs: [{name: a, format: %s, width: %d, height: %d}], nodes: [%s], outputs: [z]}", probe.format,
          probe.width, probe.height, probe.nodes)));
  TW_ASSIGN_OR_RETURN(const graph::VerifiedGraph graph, graph::Verify(text));
  const FusedKernel kernel = graph::BuildProgram(graph).kernel;
  TW_ASSIGN_OR_RETURN(const std::unique_ptr<Executable> executable, backend.Compile(kernel));
  const Image input(kernel.pipeline.inputs[0]);
  Image output(kernel.pipeline.outputs[0]);
  const ConstImageView inputs[] = {input.view()};
  const ImageView outputs[] = {output.view()};
  const std::vector<int64_t> scalars = graph::BindScalars(graph);
  const RowRange steps{0, kernel.steps()};
  Scratch scratch;
  const auto run = [&] {
    executable->Run({inputs, outputs, scalars}, steps, scratch.Reserve(executable->ScratchBytes()));
  };
  return WorkSample{CountWork(kernel, steps), MedianNs(kRuns, run)};
}

// Sending one message, and going to sleep and waking for another.
absl::StatusOr<double> MeasureWake() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return absl::ErrnoToStatus(errno, "socketpair");
  const UniqueFd here(ends[0]);
  const UniqueFd there(ends[1]);
  const auto say = [](const UniqueFd& fd) { return send(fd.get(), "", 1, MSG_NOSIGNAL) == 1; };
  const auto hear = [](const UniqueFd& fd) {
    char byte = 0;
    return TEMP_FAILURE_RETRY(recv(fd.get(), &byte, 1, 0)) == 1;
  };
  const std::jthread echo([&] {
    while (hear(there) && say(there)) {
    }
  });
  const double round_trip_ns = MedianNs(kRoundTrips, [&] {
    if (say(here)) hear(here);
  });
  shutdown(here.get(), SHUT_RDWR);
  return round_trip_ns;
}

}  // namespace

absl::StatusOr<Calibration> Calibrate(Backend& backend) {
  std::vector<WorkSample> samples;
  for (const Probe& probe : kProbes) {
    TW_ASSIGN_OR_RETURN(samples.emplace_back(), Measure(probe, backend));
  }
  TW_ASSIGN_OR_RETURN(const double wake_ns, MeasureWake());
  return Calibration{.work_ns = FitRates(samples), .task_ns = kWakesPerTask * wake_ns};
}

// Coordinate descent, from the typical rates scaled to this host.
WorkCounts FitRates(std::span<const WorkSample> samples) {
  double log_scale = 0;
  for (const WorkSample& sample : samples) {
    log_scale += std::log(sample.time_ns / Dot(sample.counts, kTypicalWorkRates)) /
                 static_cast<double>(samples.size());
  }
  WorkCounts prior = kTypicalWorkRates;
  for (double& rate : prior) rate *= std::exp(log_scale);
  WorkCounts rates = prior;
  for (int round = 0; round < kFitRounds; ++round) {
    for (int kind = 0; kind < kWorkKinds; ++kind) {
      double curvature = kPriorWeight / (prior[kind] * prior[kind]);
      double slope = curvature * (rates[kind] - prior[kind]);
      for (const WorkSample& sample : samples) {
        const double share = sample.counts[kind] / sample.time_ns;
        curvature += share * share;
        slope += share * (Dot(sample.counts, rates) / sample.time_ns - 1);
      }
      rates[kind] = std::max(kLeastShareOfPrior * prior[kind], rates[kind] - slope / curvature);
    }
  }
  return rates;
}

}  // namespace tilewire::worker
