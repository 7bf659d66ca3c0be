#include "cli/run/camera_runner.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "cli/console.h"
#include "cli/signals.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"

namespace tilewire::cli {
namespace {

constexpr absl::Duration kPollPeriod = absl::Milliseconds(20);

// How long the first camera waits for the others, whose sizes decide which streams there are.
constexpr absl::Duration kGatherTime = absl::Seconds(1);

bool IsOutage(const CameraEvent& event) {
  return event.kind == CameraEvent::kStalled || event.kind == CameraEvent::kLost;
}

// Stands in for a source that has never sent a frame. These bytes are grey in every camera format.
media::CameraFrame GreyFrame(ImageSpec declared, const ImageSpec& like) {
  if (!declared.sized()) declared = {declared.format, like.width, like.height, declared.colour};
  const auto grey = std::make_shared<Image>(declared);
  std::ranges::fill(grey->bytes(), std::byte{0x80});
  return {grey, grey->view()};
}

}  // namespace

absl::StatusOr<RunTally> CameraRunner::Run(const std::vector<Binding>& outputs) {
  TW_ASSIGN_OR_RETURN(const media::CameraModule* module, media::LoadCameraModule());
  TW_ASSIGN_OR_RETURN(std::vector<CameraSource> sources, ListSources(*module));
  TW_ASSIGN_OR_RETURN(const std::vector<std::string> labels, NameCameras());
  // Only to find faults before any wait: a video's rate is not known yet.
  TW_RETURN_IF_ERROR(CameraWriter::Open(outputs, inputs_, labels, kDefaultFps).status());

  FinishOnSignal();
  start_s_ = media::MonotonicSeconds();
  absl::Status status;
  {
    CameraReaders readers(*module, std::move(sources), options_);
    TW_RETURN_IF_ERROR(AwaitFirstFrames(readers));
    TW_ASSIGN_OR_RETURN(writer_, CameraWriter::Open(outputs, inputs_, labels, fps_ > 0 ? fps_ : kDefaultFps));
    streams_.emplace(cameras_.size(),
                     [this](const Sizes& sizes, int cameras) { return OpenStream(sizes, cameras); });
    while (status.ok() && writer_->health().ok() && !Finished()) {
      if (const std::optional<CameraEvent> event = readers.Next(kPollPeriod)) status = Handle(*event);
    }
  }
  TW_ASSIGN_OR_RETURN(RunTally tally, writer_->Finish());
  if (!AskedToFinish() || !absl::IsCancelled(status)) TW_RETURN_IF_ERROR(status);
  return tally;
}

absl::StatusOr<std::vector<CameraSource>> CameraRunner::ListSources(const media::CameraModule& module) {
  media::CameraLogin login;
  if (!options_.camera_login.empty()) {
    TW_ASSIGN_OR_RETURN(login, media::CameraLogin::Read(options_.camera_login));
  }
  std::vector<CameraSource> sources;
  for (int camera = 0; camera < live_.front().cameras.size(); ++camera) {
    for (int input = 0; input < live_.size(); ++input) {
      CameraSource& source =
          sources.emplace_back(CameraSource{live_[input].cameras[camera], live_[input].value.spec});
      if (source.address.login.user.empty()) source.address.login = login;
      const absl::Status usable = module.Check(source.address, source.spec.format);
      if (!usable.ok()) return WithContext(usable, "input " + Quoted(live_[input].value.name));
      sources_.push_back({camera, input});
    }
  }
  return sources;
}

// Returns what stands for each in a path.
absl::StatusOr<std::vector<std::string>> CameraRunner::NameCameras() {
  const std::vector<media::CameraAddress>& addresses = live_.front().cameras;
  const std::vector<std::string>& names = options_.camera_names;
  if (!names.empty() &&
      (names.size() != addresses.size() || std::set(names.begin(), names.end()).size() != names.size())) {
    return absl::InvalidArgumentError(absl::StrFormat("--camera-name: expected %s, one for each camera",
                                                      Count(std::ssize(addresses), "different name")));
  }
  std::vector<std::string> labels;
  for (size_t camera = 0; camera < addresses.size(); ++camera) {
    cameras_.push_back({names.empty() ? addresses[camera].shown : names[camera]});
    labels.push_back(names.empty() ? std::to_string(camera) : names[camera]);
  }
  return labels;
}

// If no source answers, the command line is the likelier fault, so that is an error.
absl::Status CameraRunner::AwaitFirstFrames(CameraReaders& readers) {
  std::vector<CameraEvent> firsts;
  absl::Time enough = absl::InfiniteFuture();
  while (firsts.size() < sources_.size() && absl::Now() < enough && !AskedToFinish()) {
    absl::SleepFor(kPollPeriod);
    firsts = readers.Firsts();
    if (!std::ranges::all_of(firsts, IsOutage)) enough = std::min(enough, absl::Now() + kGatherTime);
  }
  std::vector<std::string> faults;
  for (const CameraEvent& first : firsts) {
    Source& source = sources_[first.source];
    if (IsOutage(first)) faults.push_back(Shown(source) + ": " + first.reason);
    if (!IsOutage(first)) source.first_spec = first.frame.view.spec;
    fps_ = std::max(fps_, first.frame.fps);
  }
  if (options_.service.fps > 0) fps_ = fps_ > 0 ? std::min(fps_, options_.service.fps) : options_.service.fps;
  if (faults.size() < sources_.size()) return absl::OkStatus();
  return absl::InvalidArgumentError("cannot read " + absl::StrJoin(faults, "\nnor "));
}

bool CameraRunner::Finished() const {
  if (AskedToFinish()) return true;
  const auto full = [&](const Source& source) { return cameras_[source.camera].frames >= options_.frames; };
  return options_.frames > 0 && std::ranges::any_of(sources_, full) &&
         std::ranges::all_of(sources_, [&](const Source& source) { return source.down || full(source); });
}

absl::Status CameraRunner::Handle(const CameraEvent& event) {
  Source& source = sources_[event.source];
  Camera& camera = cameras_[source.camera];
  if (options_.frames > 0 && camera.frames >= options_.frames) return absl::OkStatus();
  FrameStamp stamp{camera.frames, camera.name, std::max(event.frame.seconds - start_s_, 0.0), event.received};
  if (IsOutage(event)) {
    source.down = true;
    const std::string reason = live_.size() > 1 ? Shown(source) + ": " + event.reason : event.reason;
    Note(absl::StrFormat("warning: %s: %s; connecting again", Shown(source), event.reason));
    writer_->Add(
        {source.camera, stamp, nullptr, event.kind == CameraEvent::kStalled ? "stalled" : "lost", reason});
    return absl::OkStatus();
  }
  if (std::exchange(source.down, false)) Note(Shown(source) + " is back");
  if (event.kind == CameraEvent::kFrame) source.latest = event.frame;
  if (!Leads(source)) return absl::OkStatus();
  ++camera.frames;
  if (event.kind == CameraEvent::kFrame) return Push(event, std::move(stamp));
  writer_->Add({source.camera, stamp, nullptr, "dropped", event.reason});
  return absl::OkStatus();
}

// A camera's first source that is up sets its pace, once all have been heard of. The others give their
// latest.
bool CameraRunner::Leads(const Source& source) const {
  return std::ranges::none_of(sources_, [&](const Source& other) {
    return other.camera == source.camera && !other.down && other.input != source.input &&
           (other.input < source.input || !other.latest);
  });
}

absl::Status CameraRunner::Push(const CameraEvent& event, FrameStamp stamp) {
  const int camera = sources_[event.source].camera;
  const InputFrame stills = inputs_.Stills();
  Sizes sizes = stills.sizes();
  client::Frame frame;
  for (const auto& [name, value] : stills.varying) frame.inputs[name] = value->view();
  for (Source& source : sources_) {
    if (source.camera != camera) continue;
    const graph::VerifiedValue& input = live_[source.input].value;
    if (!source.latest) source.latest = GreyFrame(input.spec, event.frame.view.spec);
    const ImageSpec& spec = source.latest->view.spec;
    sizes[input.name] = {spec.width, spec.height, spec.colour};
    frame.inputs[input.name] = TypedView(source.latest->view);
  }
  if (streams_->Find(camera, sizes).stream == nullptr) {
    writer_->Drain();
    const absl::Status status = streams_->Arrange(WithOtherCameras(camera, sizes));
    if (!status.ok()) return WithContext(status, "camera " + Quoted(stamp.camera));
  }
  const client::CameraStreams::Seat seat = streams_->Find(camera, sizes);
  frame.camera = seat.camera;
  const absl::Status status = seat.stream->Push(std::move(frame)).status();
  if (!status.ok()) return absl::AbortedError(status.message());
  writer_->Add({camera, std::move(stamp), seat.stream});
  return absl::OkStatus();
}

// What is known of the others spares opening the streams again for each of them.
std::map<int, Sizes> CameraRunner::WithOtherCameras(int camera, const Sizes& sizes) {
  std::map<int, Sizes> all = {{camera, sizes}};
  for (Source& source : sources_) {
    const std::optional<ImageSpec> spec = std::exchange(source.first_spec, std::nullopt);
    if (!spec || source.camera == camera) continue;
    all.try_emplace(source.camera, sizes).first->second[live_[source.input].value.name] = {
        spec->width, spec->height, spec->colour};
  }
  return all;
}

absl::StatusOr<std::unique_ptr<client::Stream>> CameraRunner::OpenStream(const Sizes& sizes,
                                                                         int cameras) const {
  TW_ASSIGN_OR_RETURN(const graph::VerifiedGraph sized, graph_.Verify(sizes));
  client::StreamOptions options = cluster_.OptionsFor(sized);
  const double fps = fps_ > 0 ? fps_ : kDefaultFps;
  options_.ApplyTo(options, fps);
  options.spec.set_cameras(cameras);
  options.batch_wait = std::min(absl::Seconds(0.5 / fps), options_.service.deadline / 4);
  const InputFrame stills = inputs_.Stills();
  if (!stills.constants.empty()) options.constants = {stills.ConstantViews()};
  options.cancelled = AskedToFinish;
  return cluster_.client().OpenStream(std::move(options));
}

}  // namespace tilewire::cli
