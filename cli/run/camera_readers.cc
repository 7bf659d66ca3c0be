#include "cli/run/camera_readers.h"

#include <algorithm>

#include "absl/time/clock.h"

namespace tilewire::cli {
namespace {

constexpr absl::Duration kPollPeriod = absl::Milliseconds(50);
constexpr absl::Duration kFirstRetry = absl::Milliseconds(250);
constexpr absl::Duration kSlowestRetry = absl::Seconds(5);

// The first picture waits for a key frame, and cameras send those seconds apart.
constexpr absl::Duration kFirstFramePatience = absl::Seconds(10);

// Of each source. Networks deliver frames in small bursts.
constexpr int kMaxWaitingFrames = 3;

CameraEvent Outage(CameraEvent::Kind kind, int source, std::string reason) {
  return {kind, source, {.seconds = media::MonotonicSeconds()}, absl::Now(), std::move(reason)};
}

}  // namespace

CameraReaders::CameraReaders(const media::CameraModule& module, std::vector<CameraSource> sources,
                             RunOptions options)
    : module_(module), sources_(std::move(sources)), options_(std::move(options)) {
  for (int source = 0; source < sources_.size(); ++source)
    threads_.emplace_back([this, source] { Keep(source); });
}

CameraReaders::~CameraReaders() {
  mu_.Lock();
  stopping_ = true;
  mu_.Unlock();
  for (std::thread& thread : threads_) thread.join();
}

std::optional<CameraEvent> CameraReaders::Next(absl::Duration timeout) {
  const auto any = [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) { return !events_.empty(); };
  const absl::MutexLock lock(&mu_);
  if (!mu_.AwaitWithTimeout(absl::Condition(&any), timeout)) return std::nullopt;
  CameraEvent event = std::move(events_.front());
  events_.pop_front();
  return event;
}

std::vector<CameraEvent> CameraReaders::Firsts() {
  const absl::MutexLock lock(&mu_);
  std::vector<CameraEvent> firsts;
  for (int source = 0; source < sources_.size(); ++source) {
    const auto first = std::ranges::find(events_, source, &CameraEvent::source);
    if (first != events_.end()) firsts.push_back(*first);
  }
  return firsts;
}

void CameraReaders::Keep(int source) {
  bool in_outage = false;
  absl::Duration pause;
  while (Rest(pause)) {
    const auto connection = module_.Connect(sources_[source].address, sources_[source].spec);
    bool any_frame = false;
    CameraEvent outage = connection.ok()
                             ? ReadUntilOutage(source, **connection, any_frame)
                             : Outage(CameraEvent::kLost, source, std::string(connection.status().message()));
    if (any_frame || !in_outage) Post(std::move(outage));
    in_outage = true;
    pause = any_frame ? kFirstRetry : std::clamp(2 * pause, kFirstRetry, kSlowestRetry);
  }
}

CameraEvent CameraReaders::ReadUntilOutage(int source, media::CameraModule::Connection& connection,
                                           bool& any_frame) {
  const double period = options_.service.fps > 0 ? 1 / options_.service.fps : 0;
  double due = 0;
  absl::Duration patience = std::max(options_.stall_timeout, kFirstFramePatience);
  // Polls are counted in place of time, so that neither a full queue nor Ctrl-Z looks like a stall.
  for (absl::Duration silence; silence < patience && Rest(absl::ZeroDuration());) {
    absl::StatusOr<std::optional<media::CameraFrame>> frame = connection.Read(kPollPeriod);
    if (!frame.ok()) return Outage(CameraEvent::kLost, source, std::string(frame.status().message()));
    silence = *frame ? absl::ZeroDuration() : silence + kPollPeriod;
    if (!*frame) continue;
    any_frame = true;
    patience = options_.stall_timeout;
    // The margin lets every frame of a camera at that very rate pass, despite jitter.
    if (period > 0 && (*frame)->seconds + period / 4 < due) continue;
    due = std::max(due, (*frame)->seconds - period / 4) + period;
    Post({CameraEvent::kFrame, source, **std::move(frame), absl::Now()});
  }
  return Outage(CameraEvent::kStalled, source, "no frame for " + absl::FormatDuration(patience));
}

void CameraReaders::Post(CameraEvent event) {
  const auto is_rival = [&](const CameraEvent& other) {
    return other.source == event.source && other.kind == CameraEvent::kFrame;
  };
  const auto has_room = [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    return stopping_ || event.kind != CameraEvent::kFrame ||
           std::ranges::count_if(events_, is_rival) < kMaxWaitingFrames;
  };
  const absl::MutexLock lock(&mu_);
  if (options_.newest_only() && !has_room()) {
    CameraEvent& oldest = *std::ranges::find_if(events_, is_rival);
    oldest.kind = CameraEvent::kDropped;
    oldest.frame.owner = nullptr;
    oldest.reason = "a newer frame replaced it";
  }
  mu_.Await(absl::Condition(&has_room));
  events_.push_back(std::move(event));
}

bool CameraReaders::Rest(absl::Duration time) {
  const absl::MutexLock lock(&mu_);
  return !mu_.AwaitWithTimeout(absl::Condition(&stopping_), time);
}

}  // namespace tilewire::cli
