#include "cli/run/runner.h"

#include "absl/time/clock.h"
#include "core/base/status_macros.h"

namespace tilewire::cli {
namespace {

// Whatever its code, what breaks a stream that was open is a failure while running.
absl::Status Broken(const absl::Status& error) { return absl::AbortedError(error.message()); }

std::vector<ImageSpec> SpecsOf(const InputFrame& frame) {
  std::vector<ImageSpec> specs;
  for (const auto& [name, value] : frame.varying) {
    if (const std::optional<ImageSpec> size = BoundSize(value->view().holds)) specs.push_back(*size);
  }
  return specs;
}

// The video's file, or else the first input's name.
std::string CameraOf(const Inputs& inputs, const InputFrame& frame) {
  for (const std::filesystem::path& file : inputs.AllFiles()) {
    if (media::IsVideoPath(file)) return file;
  }
  return frame.varying.empty() ? "" : frame.varying.begin()->first;
}

}  // namespace

absl::StatusOr<RunTally> Runner::Run() {
  for (int64_t index = 0; !stopped() && (options_.frames == 0 || index < options_.frames); ++index) {
    const std::optional<absl::StatusOr<InputFrame>> frame = inputs_.Next();
    if (!frame) break;
    const absl::Status status = frame->ok() ? Push(index, **frame) : frame->status();
    if (!status.ok()) Fail(status);
  }
  CloseStream();
  absl::MutexLock lock(&mu_);
  TW_RETURN_IF_ERROR(fatal_);
  return tally_;
}

absl::Status Runner::Push(int64_t index, const InputFrame& frame) {
  if (stream_ == nullptr || SpecsOf(frame) != stream_specs_) {
    const bool had_state = stream_ != nullptr && stream_->plan().stateful();
    const absl::Status status = OpenStream(frame);
    if (!status.ok()) return inputs_.is_sequence() ? WithContext(status, inputs_.FrameName(index)) : status;
    if (had_state) NoteReset(index, "the size changed");
  }
  TW_ASSIGN_OR_RETURN(client::Frame pushed, frame.InBuffersOf(*stream_));
  pushed.timestamp = index;
  if (options_.paced()) {
    absl::SleepFor(next_due_ - absl::Now());
    // Slow reading moves the schedule, so that it causes no burst.
    next_due_ = std::max(next_due_ + absl::Seconds(1 / options_.Fps(inputs_.fps())), absl::Now());
  }
  const absl::Status status = stream_->Push(std::move(pushed)).status();
  return status.ok() ? status : Broken(status);
}

absl::Status Runner::OpenStream(const InputFrame& frame) {
  TW_ASSIGN_OR_RETURN(const graph::VerifiedGraph sized, graph_.Verify(frame.sizes()));
  CloseStream();
  client::StreamOptions options = cluster_.OptionsFor(sized);
  if (!inputs_.is_sequence()) options.spec.set_frames_in_flight(1);
  if (!frame.constants.empty()) options.constants = {frame.ConstantViews()};
  options_.ApplyTo(options, options_.paced() ? options_.Fps(inputs_.fps()) : 0);
  options.trace = trace_ != nullptr;
  absl::StatusOr<std::unique_ptr<client::Stream>> stream = cluster_.client().OpenStream(std::move(options));
  if (!stream.ok()) {
    Stop(stream.status());  // The graph and its sizes are good, so the next frame would fare no better.
    return stream.status();
  }
  stream_ = *std::move(stream);
  stream_specs_ = SpecsOf(frame);
  next_due_ = absl::Now();
  if (camera_.empty()) camera_ = CameraOf(inputs_, frame);
  writer_ = std::thread([this] { WriteResults(); });
  return absl::OkStatus();
}

void Runner::CloseStream() {
  if (stream_ == nullptr) return;
  stream_->Finish();
  writer_.join();
  stream_.reset();
}

void Runner::WriteResults() {
  while (!stopped()) {
    const absl::StatusOr<client::FrameResult> result = stream_->Next();
    if (absl::IsOutOfRange(result.status())) return;
    const absl::Status status = result.ok() ? Write(*result) : Broken(result.status());
    if (!status.ok()) Fail(status);
  }
  stream_->Cancel();  // Frees a `Push` that waits for room.
}

absl::Status Runner::Write(const client::FrameResult& result) {
  const int64_t index = result.timestamp;
  const char* gap = result.status == v1::FRAME_STATUS_DROPPED ? "dropped" : "skipped";
  if (result.status == v1::FRAME_STATUS_FAILED)
    return WithContext(Broken(result.error), inputs_.FrameName(index));
  if (result.state_reset) NoteReset(index, "the stream moved to other workers");
  if (trace_ != nullptr) trace_->Add(result, index);
  FrameStamp stamp = {index, camera_};
  if (inputs_.fps() > 0) stamp.timestamp_s = static_cast<double>(index) / inputs_.fps();
  for (Output& output : outputs_) {
    const auto buffer = result.outputs.find(output.name());
    const absl::Status status = buffer == result.outputs.end()
                                    ? output.Skip(stamp, gap, std::string(result.error.message()))
                                    : output.Write(stamp, buffer->second.typed());
    if (!status.ok()) return inputs_.is_sequence() ? WithContext(status, inputs_.FrameName(index)) : status;
  }
  progress_.Advance();
  absl::MutexLock lock(&mu_);
  tally_.Add(result);
  return absl::OkStatus();
}

void Runner::NoteReset(int64_t index, const std::string& cause) {
  progress_.Remark("warning: " + inputs_.FrameName(index) + ": " + cause +
                   ", so its delays start again from their initial values");
}

void Runner::Fail(const absl::Status& error) {
  // What is wrong with one frame of a video is wrong with them all.
  const bool alone = absl::IsInvalidArgument(error) && inputs_.is_sequence() && !inputs_.has_video();
  if (!alone || stopped()) return Stop(error);
  progress_.Report(error);
  progress_.Advance();
  absl::MutexLock lock(&mu_);
  ++tally_.failed;
}

void Runner::Stop(const absl::Status& error) {
  absl::MutexLock lock(&mu_);
  fatal_.Update(error);
}

bool Runner::stopped() {
  absl::MutexLock lock(&mu_);
  return !fatal_.ok();
}

}  // namespace tilewire::cli
