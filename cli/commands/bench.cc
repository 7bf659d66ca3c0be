#include <thread>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "cli/cluster.h"
#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/explain/terms.h"
#include "cli/run/inputs.h"
#include "cli/run/latencies.h"
#include "cli/service_flags.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"

namespace tilewire::cli {
namespace {

constexpr char kNotes[] =
    R"(The first frame of the inputs is sent again and again, without a copy, and computed every time.
By default a frame is sent when the one before it is back. With --fps, frames are due on a schedule
and timed from when they were due. --deadline asks for a guarantee at that rate, or without --fps at
one frame for each deadline. If it is refused, the exit code is 3 and the error says what would fit.
Late frames do not change the exit code.

Examples:
  tilewire bench examples/pseudo_canny.yaml -i photo.jpg --frames 200 --threads 1
  tilewire bench examples/pseudo_canny.yaml -i photo.jpg --server 127.0.0.1:7470 --fps 60 --deadline 16ms --json)";

struct BenchFlags {
  GraphFlags graph;
  std::vector<std::string> inputs;
  int frames = 100;
  ServiceFlags service;
  bool json = false;
  ClusterFlags cluster;
};

struct Tally {
  void Add(const client::FrameResult& result) {
    ++frames;
    if (result.status == v1::FRAME_STATUS_OK || result.status == v1::FRAME_STATUS_LATE) {
      latencies.push_back(result.latency);
      ++(result.status == v1::FRAME_STATUS_LATE ? late : on_time);
    } else if (result.status == v1::FRAME_STATUS_DROPPED) {
      ++dropped;
    } else if (result.status == v1::FRAME_STATUS_SKIPPED) {
      latencies.push_back(result.latency);
      ++skipped;
    } else {
      ++failed;
      error.Update(result.error);
    }
  }

  int frames = 0;
  int on_time = 0;
  int late = 0;
  int dropped = 0;
  int skipped = 0;
  int failed = 0;
  absl::Status error;                     // The first failed frame's.
  std::vector<absl::Duration> latencies;  // Of the frames that gave outputs or met a closed gate.
  absl::Duration elapsed;
};

absl::StatusOr<Tally> ClosedLoop(client::Stream& stream, const client::Frame& frame,
                                 const BenchFlags& flags) {
  const int window = flags.cluster.in_flight * stream.plan().replicas_size();
  const absl::Time start = absl::Now();
  Tally tally;
  for (int sent = 0; tally.frames < flags.frames;) {
    for (; sent < flags.frames && sent - tally.frames < window; ++sent)
      TW_RETURN_IF_ERROR(stream.Push(frame).status());
    TW_ASSIGN_OR_RETURN(const client::FrameResult result, stream.Next());
    tally.Add(result);
  }
  tally.elapsed = absl::Now() - start;
  return tally;
}

absl::StatusOr<Tally> OpenLoop(client::Stream& stream, const client::Frame& frame, const BenchFlags& flags) {
  const absl::Time start = absl::Now();
  const auto due = [&](int index) { return start + absl::Seconds(index / flags.service.fps); };
  // If the stream breaks, `Push` and `Next` both say so.
  const std::jthread sender([&] {
    for (int i = 0; i < flags.frames; ++i) {
      client::Frame scheduled = frame;
      scheduled.due = due(i);
      absl::SleepFor(due(i) - absl::Now());
      if (!stream.Push(std::move(scheduled)).ok()) return;
    }
  });
  Tally tally;
  while (tally.frames < flags.frames) {
    TW_ASSIGN_OR_RETURN(const client::FrameResult result, stream.Next());
    tally.Add(result);
  }
  // The last frame owns a whole period too, or the rate would come out above the one asked for.
  tally.elapsed = std::max(absl::Now(), due(flags.frames)) - start;
  return tally;
}

absl::Status Report(const Tally& tally, bool json) {
  const double fps = static_cast<double>(tally.latencies.size()) / absl::ToDoubleSeconds(tally.elapsed);
  const double p50 = PercentileMs(tally.latencies, 50);
  const double p99 = PercentileMs(tally.latencies, 99);
  if (json) {
    return Print(absl::StrFormat(R"({"frames": %d, "on_time": %d, "late": %d, "dropped": %d, "skipped": %d, )"
                                 R"("failed": %d, "fps": %.3f, "p50_ms": %.4f, "p99_ms": %.4f})"
                                 "\n",
                                 tally.frames, tally.on_time, tally.late, tally.dropped, tally.skipped,
                                 tally.failed, fps, p50, p99));
  }
  return Print(Table(
      {{"frames", absl::StrFormat("%d: %d on time, %d late, %d dropped, %d skipped, %d failed", tally.frames,
                                  tally.on_time, tally.late, tally.dropped, tally.skipped, tally.failed)},
       {"rate", absl::StrFormat("%.1f frames a second", fps)},
       {"latency", absl::StrFormat("%.3f ms at the median, %.3f ms at the 99th percentile", p50, p99)}}));
}

void NoteAdmission(const v1::Plan& plan) {
  if (!plan.guaranteed()) return;
  Note(absl::StrFormat("admitted with a guarantee, %s; a frame is predicted to take %s",
                       Printable(plan.summary()), Milliseconds(plan.prediction().latency())));
  for (const std::string& note : plan.notes()) Note(Printable(note));
}

absl::Status Bench(BenchFlags flags) {
  const bool open_loop = flags.service.fps > 0;
  if (!open_loop && flags.cluster.in_flight == 0) flags.cluster.in_flight = 1;
  TW_ASSIGN_OR_RETURN(const GraphFile file, LoadGraph(flags.graph, flags.cluster));
  TW_ASSIGN_OR_RETURN(const graph::VerifiedGraph unsized, file.Verify());
  TW_ASSIGN_OR_RETURN(Inputs inputs, Inputs::Open(unsized, flags.inputs));
  TW_ASSIGN_OR_RETURN(const InputFrame images, *inputs.Next());
  TW_ASSIGN_OR_RETURN(const graph::VerifiedGraph graph, file.Verify(images.sizes()));
  TW_ASSIGN_OR_RETURN(const std::unique_ptr<Cluster> cluster, Cluster::Open(flags.cluster, file.graph));

  client::StreamOptions options = cluster->OptionsFor(graph);
  if (!flags.cluster.gateway) options.path = client::Path::kDirect;
  if (!images.constants.empty()) options.constants = {images.ConstantViews()};
  flags.service.ApplyTo(options.spec);
  if (client::WantsGuarantee(options.spec)) options.on_guarantee = NoteGuarantee;
  TW_ASSIGN_OR_RETURN(const std::unique_ptr<client::Stream> stream,
                      cluster->client().OpenStream(std::move(options)));
  NoteAdmission(stream->plan());
  TW_ASSIGN_OR_RETURN(const client::Frame frame, images.InBuffersOf(*stream));

  const absl::StatusOr<Tally> tally = (open_loop ? OpenLoop : ClosedLoop)(*stream, frame, flags);
  if (!tally.ok()) return absl::AbortedError(tally.status().message());
  TW_RETURN_IF_ERROR(Report(*tally, flags.json));
  cluster->NoteSimulations(tally->frames);
  if (tally->failed == 0) return absl::OkStatus();
  return absl::AbortedError(
      absl::StrFormat("%s failed: %s", Count(tally->failed, "frame"), tally->error.message()));
}

}  // namespace

Command BenchCommand() {
  auto flags = std::make_shared<BenchFlags>();
  return {"bench", "Measure a graph's latency and frame rate", kNotes,
          Join({{InputFlag(&flags->inputs),
                 {"--frames", &flags->frames, "N", "How many frames to time (default: 100)", false, 1, 1e8},
                 {"--json", &flags->json, "", "Print one JSON object"}},
                flags->service.Declare("Send at this rate, whether or not results keep up"),
                flags->graph.Declare(),
                flags->cluster.DeclarePlacement(),
                flags->cluster.DeclareStream()}),
          [flags] { return Bench(*flags); }};
}

}  // namespace tilewire::cli
