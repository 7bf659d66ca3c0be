#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/run/camera_runner.h"
#include "cli/run/latencies.h"
#include "cli/run/runner.h"
#include "cli/signals.h"
#include "core/base/status_macros.h"
#include "core/media/file.h"

namespace tilewire::cli {
namespace {

constexpr char kNotes[] =
    R"(NAME= may be left out when the graph has only one input or output. Folders and globs are read
in natural order, and a still picture beside them, or beside a video, is repeated. A scalar input
may be a number. Scalars, tensors, keypoints and detections go to .npy, .json, .jsonl or .csv, or with - to
stdout; for a sequence, the last three hold all the frames.
An rtsp:// URL or /dev/videoN is a camera, and several are batched. Ctrl-C then ends the run cleanly.

Examples:
  tilewire run examples/pseudo_canny.yaml -i photo.jpg -o edges.png --set cut.lower=30
  tilewire run examples/sobel_edges.yaml -i 'holiday/*.jpg' -o edges/
  tilewire run examples/motion_mask.yaml -i previous=empty.png -i current=street.mp4 -o motion.mp4
  tilewire run examples/pseudo_canny.yaml -i street.mp4 -o frames/%04d.png --server 127.0.0.1:7470 --replicas 2
  tilewire run examples/sobel_edges.yaml -i rtsp://door/live rtsp://yard/live -o '{camera}.mp4' --fps 10)";

struct RunFlags {
  GraphFlags graph;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  RunOptions options;
  std::string trace;
  ClusterFlags cluster{.usual_simulation = "exact"};
};

absl::Status Summarise(const RunTally& tally, const Inputs& inputs, absl::Duration elapsed) {
  const int64_t done = tally.done;
  const double median_ms = PercentileMs(tally.latencies, 50);
  for (const std::string& note : inputs.notes()) Note("note: " + note);
  for (const auto& [reason, frames] : tally.skipped) {
    Note(absl::StrFormat("%s skipped: %s", Count(frames, "frame"), reason));
  }
  for (const auto& [frames, fate] : {std::pair(tally.late, "late"), std::pair(tally.dropped, "dropped")}) {
    if (frames > 0)
      Note(absl::StrFormat("%s %s %s", Count(frames, "frame"), frames == 1 ? "was" : "were", fate));
  }
  if (!inputs.is_sequence()) {
    Note(absl::StrFormat("frame time: %.2f ms", median_ms));
  } else if (done > 0) {
    const double seconds = absl::ToDoubleSeconds(elapsed);
    Note(absl::StrFormat("%s in %.2f s, %.1f a second with reading and writing; median frame time: %.2f ms",
                         Count(done, "frame"), seconds, static_cast<double>(done) / seconds, median_ms));
  }
  if (tally.failed == 0) return absl::OkStatus();
  // A file's frame fails through a fault of that file.
  return absl::Status(inputs.live().empty() ? absl::StatusCode::kInvalidArgument : absl::StatusCode::kAborted,
                      absl::StrFormat("%d of %s failed", tally.failed, Count(done + tally.failed, "frame")));
}

absl::Status RunCameras(const RunFlags& flags, const GraphFile& file, const Inputs& inputs,
                        const std::vector<Binding>& outputs) {
  if (!flags.trace.empty())
    return absl::InvalidArgumentError("--trace needs files, since a camera has no end");
  TW_ASSIGN_OR_RETURN(const std::unique_ptr<Cluster> cluster, Cluster::Open(flags.cluster, file.graph));
  const absl::Time start = absl::Now();
  TW_ASSIGN_OR_RETURN(const RunTally tally, CameraRunner(file, *cluster, inputs, flags.options).Run(outputs));
  cluster->NoteSimulations(tally.done);
  return Summarise(tally, inputs, absl::Now() - start);
}

absl::Status Run(RunFlags flags) {
  RemoveUnfinishedFilesOnSignal();
  TW_ASSIGN_OR_RETURN(const GraphFile file, LoadGraph(flags.graph, flags.cluster));
  TW_ASSIGN_OR_RETURN(const graph::VerifiedGraph graph, file.Verify());
  TW_ASSIGN_OR_RETURN(Inputs inputs, Inputs::Open(graph, flags.inputs));
  TW_ASSIGN_OR_RETURN(const std::vector<Binding> bindings, BindOutputs(graph, flags.outputs));
  TW_RETURN_IF_ERROR(flags.options.Settle(/*has_cameras=*/!inputs.live().empty()));
  if (!inputs.live().empty()) return RunCameras(flags, file, inputs, bindings);
  TW_ASSIGN_OR_RETURN(std::vector<Output> outputs,
                      OpenOutputs(bindings, inputs, flags.options.Fps(inputs.fps())));
  const bool tracing = !flags.trace.empty();
  if (tracing) TW_RETURN_IF_ERROR(media::PendingFile::Create(flags.trace).status());
  TW_ASSIGN_OR_RETURN(const std::unique_ptr<Cluster> cluster, Cluster::Open(flags.cluster, file.graph));

  Trace trace;
  const absl::Time start = absl::Now();
  TW_ASSIGN_OR_RETURN(
      const RunTally tally,
      Runner(file, *cluster, inputs, outputs, flags.options, tracing ? &trace : nullptr).Run());
  for (Output& output : outputs) TW_RETURN_IF_ERROR(output.Finish());
  if (tracing) TW_RETURN_IF_ERROR(media::WriteFile(flags.trace, trace.ToJson()));
  cluster->NoteSimulations(tally.done);
  return Summarise(tally, inputs, absl::Now() - start);
}

}  // namespace

Command RunCommand() {
  auto flags = std::make_shared<RunFlags>();
  return {"run", "Run a graph on pictures, video or cameras", kNotes,
          Join({{InputFlag(&flags->inputs),
                 {"-o,--output", &flags->outputs, "[NAME=]FILE",
                  "An output: a picture, a video, .npy, .json, .csv, a folder/, a %04d pattern or -"}},
                flags->graph.Declare(),
                flags->cluster.DeclarePlacement(),
                flags->cluster.DeclareStream(),
                flags->options.Declare(),
                {{"--trace", &flags->trace, "FILE", "Write a timeline of strips, for ui.perfetto.dev"}}}),
          [flags] { return Run(*flags); }};
}

}  // namespace tilewire::cli
