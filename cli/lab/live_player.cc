#include "cli/lab/live_player.h"

#include <algorithm>
#include <utility>

#include "absl/time/clock.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/rpc/convert.h"
#include "server/sim/refused.h"

namespace tilewire::cli {
namespace {

constexpr int64_t kPrimingTimestamp = -1;
constexpr absl::Duration kPrimingPatience = absl::Seconds(30);

}  // namespace

void Diary::StartClock() {
  const absl::MutexLock lock(&mu_);
  start_ = absl::Now();
}

int64_t Diary::NowNs() const {
  const absl::MutexLock lock(&mu_);
  return NowNsLocked();
}

absl::Time Diary::TimeAt(int64_t ns) const {
  const absl::MutexLock lock(&mu_);
  return start_ + absl::Nanoseconds(ns);
}

void Diary::Add(std::string kind, std::string subject, std::string detail) {
  const absl::MutexLock lock(&mu_);
  events_.push_back({NowNsLocked(), std::move(kind), std::move(subject), std::move(detail)});
}

std::vector<sim::EventRow> Diary::events() const {
  const absl::MutexLock lock(&mu_);
  return events_;
}

int64_t Diary::NowNsLocked() const {
  return std::max<int64_t>(0, absl::ToInt64Nanoseconds(absl::Now() - start_));
}

Player::~Player() {
  if (!stream_) return;
  cancelled_.Notify();
  stream_->Cancel();
  if (sender_.joinable()) sender_.join();
  stream_->Next().IgnoreError();  // Waits for the last callback.
  stream_.reset();
  MarkGuaranteedFrames();
}

absl::Status Player::Open(const planner::Request& request) {
  client::StreamOptions options = source_.OptionsFor(request);
  options.on_result = [this](const client::FrameResult& result) { OnResult(result); };
  options.on_guarantee = [this](const v1::GuaranteeNotice& notice) { OnGuarantee(notice); };
  absl::StatusOr<std::unique_ptr<client::Stream>> opened = source_.Open(std::move(options));
  if (sim::IsRefusal(opened.status())) {
    row_.refusal = std::string(opened.status().message());
    diary_.Add("refused", row_.name, row_.refusal);
    return absl::OkStatus();
  }
  if (!opened.ok()) return WithContext(opened.status(), "stream " + Quoted(row_.name));
  stream_ = *std::move(opened);
  const v1::Plan plan = stream_->plan();
  opened_ns_ = diary_.NowNs();
  opened_guaranteed_ = plan.guaranteed();
  row_.placement = plan.summary();
  row_.predicted_ns = absl::ToInt64Nanoseconds(rpc::FromProto(plan.prediction().latency()));
  for (sim::FrameRow& frame : frames_) frame.status = sim::FrameStatus::kFailed;  // Until its result comes.
  return absl::OkStatus();
}

absl::Status Player::Prime(int frames) {
  if (!stream_) return absl::OkStatus();
  {
    const absl::MutexLock lock(&priming_mu_);
    priming_frames_ = frames;
  }
  client::Frame frame = source_.frame();
  frame.timestamp = kPrimingTimestamp;
  for (int i = 0; i < frames; ++i) TW_RETURN_IF_ERROR(stream_->Push(frame).status());
  const auto done = [this]() ABSL_SHARED_LOCKS_REQUIRED(priming_mu_) { return priming_frames_ == 0; };
  const absl::MutexLock lock(&priming_mu_);
  priming_mu_.AwaitWithTimeout(absl::Condition(&done), kPrimingPatience);
  return absl::OkStatus();
}

void Player::Play(int64_t stop_ns) {
  if (stream_) sender_ = std::thread([this, stop_ns] { Send(stop_ns); });
}

void Player::AwaitEnd(absl::Time deadline) {
  if (sender_.joinable()) ended_.WaitForNotificationWithDeadline(deadline);
}

void Player::Send(int64_t stop_ns) {
  for (const sim::FrameRow& row : frames_) {
    client::Frame frame = source_.frame();
    frame.timestamp = row.index;
    frame.due = diary_.TimeAt(row.arrival_ns);
    if (!SleepUntil(row.arrival_ns) || !stream_->Push(std::move(frame)).ok()) break;
  }
  // With a callback for results, `Next` only waits for the stream's end.
  absl::Status end = stream_->Next(diary_.TimeAt(stop_ns) - absl::Now()).status();
  if (absl::IsDeadlineExceeded(end)) {
    stream_->Finish();
    end = stream_->Next().status();
  }
  if (!absl::IsOutOfRange(end)) diary_.Add("broken", row_.name, std::string(end.message()));
  ended_.Notify();
}

void Player::OnResult(const client::FrameResult& result) {
  if (result.timestamp == kPrimingTimestamp) {
    const absl::MutexLock lock(&priming_mu_);
    --priming_frames_;
    return;
  }
  sim::FrameRow& row = frames_[result.timestamp];
  if (result.status == v1::FRAME_STATUS_DROPPED) row.status = sim::FrameStatus::kDropped;
  if (result.status != v1::FRAME_STATUS_OK && result.status != v1::FRAME_STATUS_LATE) return;
  row.status = result.status == v1::FRAME_STATUS_OK ? sim::FrameStatus::kOnTime : sim::FrameStatus::kLate;
  row.latency_ns = absl::ToInt64Nanoseconds(result.latency);
  if (epoch_ != 0 && result.epoch > epoch_) diary_.Add("moved", row_.name, stream_->plan().summary());
  epoch_ = std::max(epoch_, result.epoch);
}

void Player::OnGuarantee(const v1::GuaranteeNotice& notice) {
  const bool held = notice.state() == v1::GUARANTEE_STATE_HELD;
  promises_.push_back({diary_.NowNs(), held});
  diary_.Add(held ? "guarantee_restored" : "guarantee_lost", row_.name, notice.reason());
}

// By what the client had been told when each frame was due.
void Player::MarkGuaranteedFrames() {
  bool held = opened_guaranteed_;
  auto next = promises_.begin();
  for (sim::FrameRow& frame : frames_) {
    for (; next != promises_.end() && next->from_ns <= frame.arrival_ns; ++next) held = next->held;
    frame.guaranteed = held && frame.arrival_ns >= opened_ns_;
  }
}

}  // namespace tilewire::cli
