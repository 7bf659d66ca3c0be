#include "cli/run/run_options.h"

#include "absl/strings/str_format.h"
#include "client/cpp/service.h"
#include "core/base/names.h"

namespace tilewire::cli {

namespace {

constexpr double kSlowestVideo = 0.1;
constexpr double kFastestVideo = 1000;

}  // namespace

Flags RunOptions::Declare() {
  return Join(
      {service.Declare(
           "The frame rate: of video outputs, of a deadline, and the most that is taken from a camera "
           "(default: the input's, or 30)"),
       {{"--queue", &queue, "MODE",
         "When the stream is full: lossless waits, newest drops (default: newest for cameras, else "
         "lossless)"},
        {"--drop-late", &drop_late, "", "With --deadline: drop a frame that can no longer be on time"},
        {"--frames", &frames, "N", "Stop after this many frames of each input or camera"},
        {"--camera-name", &camera_names, "NAME",
         "What outputs call each camera, in order (default: its address)"},
        {"--camera-login", &camera_login, "FILE", "Holds USER:PASSWORD, for cameras whose URLs have none"},
        {"--stall-timeout", &stall_timeout, "TIME",
         "A camera that is silent this long gets a gap and a new connection (default: 2s)"}}});
}

absl::Status RunOptions::Settle(bool has_cameras) {
  if (queue.empty()) queue = has_cameras ? "newest" : "lossless";
  if (queue != "newest" && queue != "lossless")
    return absl::InvalidArgumentError("--queue: expected lossless or newest, got " + Quoted(queue));
  if (service.fps > 0 && (service.fps < kSlowestVideo || service.fps > kFastestVideo))
    return absl::InvalidArgumentError(
        absl::StrFormat("--fps: expected %g to %g, got %g", kSlowestVideo, kFastestVideo, service.fps));
  if (drop_late && service.deadline == absl::InfiniteDuration())
    return absl::InvalidArgumentError("--drop-late needs --deadline");
  if (!has_cameras && (!camera_names.empty() || !camera_login.empty()))
    return absl::InvalidArgumentError("--camera-name and --camera-login need an rtsp:// or /dev/video input");
  return absl::OkStatus();
}

void RunOptions::ApplyTo(client::StreamOptions& stream, double rate) const {
  ServiceFlags at_rate = service;
  at_rate.fps = rate;
  at_rate.ApplyTo(stream.spec);
  stream.spec.set_drop_late(drop_late);
  if (client::WantsGuarantee(stream.spec)) stream.on_guarantee = NoteGuarantee;
  if (newest_only()) stream.queue_mode = v1::QUEUE_MODE_NEWEST_ONLY;
}

}  // namespace tilewire::cli
