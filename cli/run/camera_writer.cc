#include "cli/run/camera_writer.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "cli/console.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"

namespace tilewire::cli {
namespace {

constexpr char kCameraMark[] = "{camera}";

std::string NameOf(const FrameStamp& stamp) {
  return absl::StrFormat("frame %d of camera %s", stamp.frame, Quoted(stamp.camera));
}

}  // namespace

absl::StatusOr<std::unique_ptr<CameraWriter>> CameraWriter::Open(const std::vector<Binding>& bindings,
                                                                 const Inputs& inputs,
                                                                 const std::vector<std::string>& labels,
                                                                 double fps) {
  std::unique_ptr<CameraWriter> writer(new CameraWriter);
  writer->outputs_of_camera_.resize(labels.size());
  std::vector<Binding> expanded;
  for (const Binding& binding : bindings) {
    const std::string& path = binding.paths[0];
    const bool each = path.find(kCameraMark) != path.npos;
    const bool names_cameras = FrameTable::IsLinesPath(path) && path.find('%') == path.npos;
    if (!each && !names_cameras && labels.size() > 1) {
      return absl::InvalidArgumentError(
          absl::StrFormat("output %s: %s would mix %d cameras; put {camera} in the path, or write JSON Lines",
                          Quoted(binding.value->name), media::QuotedPath(path), labels.size()));
    }
    for (size_t camera = 0; camera < labels.size(); ++camera) {
      if (each || camera == 0)
        expanded.push_back({binding.value, {absl::StrReplaceAll(path, {{kCameraMark, labels[camera]}})}});
      writer->outputs_of_camera_[camera].push_back(static_cast<int>(expanded.size()) - 1);
    }
  }
  TW_ASSIGN_OR_RETURN(writer->outputs_, OpenOutputs(expanded, inputs, fps));
  writer->thread_ = std::thread(&CameraWriter::Run, writer.get());
  return writer;
}

CameraWriter::~CameraWriter() {
  mu_.Lock();
  stopping_ = true;
  mu_.Unlock();
  if (thread_.joinable()) thread_.join();
}

void CameraWriter::Add(Entry entry) {
  const absl::MutexLock lock(&mu_);
  entries_.push_back(std::move(entry));
}

void CameraWriter::Drain() {
  const auto idle = [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) { return entries_.empty(); };
  const absl::MutexLock lock(&mu_, absl::Condition(&idle));
}

absl::Status CameraWriter::health() {
  const absl::MutexLock lock(&mu_);
  return fatal_;
}

absl::StatusOr<RunTally> CameraWriter::Finish() {
  Drain();
  // What a camera showed cannot be read again, so the files are kept even after an error.
  absl::Status status = health();
  for (Output& output : outputs_) status.Update(output.Finish());
  TW_RETURN_IF_ERROR(status);
  return tally_;
}

void CameraWriter::Run() {
  const auto woken = [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) { return stopping_ || !entries_.empty(); };
  const absl::MutexLock lock(&mu_);
  for (mu_.Await(absl::Condition(&woken)); !stopping_; mu_.Await(absl::Condition(&woken))) {
    const Entry& entry = entries_.front();
    absl::Status status = fatal_;
    mu_.Unlock();
    if (entry.stream != nullptr) {
      const absl::StatusOr<client::FrameResult> result = entry.stream->Next();
      if (status.ok())
        status = result.ok() ? Write(entry, *result) : absl::AbortedError(result.status().message());
    } else if (status.ok()) {
      tally_.dropped += entry.gap == "dropped";
      status = Skip(entry, entry.gap, entry.reason);
    }
    mu_.Lock();
    fatal_.Update(status);
    entries_.pop_front();
  }
}

absl::Status CameraWriter::Write(const Entry& entry, const client::FrameResult& result) {
  const std::string reason(result.error.message());
  if (result.status == v1::FRAME_STATUS_FAILED) {
    ++tally_.failed;
    if (std::exchange(last_failure_, result.error) != result.error)
      Complain(WithContext(result.error, NameOf(entry.stamp)));
    return Skip(entry, "failed", reason);
  }
  tally_.Add(result);
  if (result.status == v1::FRAME_STATUS_DROPPED) return Skip(entry, "dropped", reason);
  if (result.state_reset)
    Note("warning: " + NameOf(entry.stamp) + ": the stream moved, so its delays start again");
  for (const int index : outputs_of_camera_[entry.camera]) {
    Output& output = outputs_[index];
    const auto buffer = result.outputs.find(output.name());
    const absl::Status status = buffer == result.outputs.end()
                                    ? output.Skip(entry.stamp, "skipped", reason)
                                    : output.Write(entry.stamp, buffer->second.typed());
    if (!status.ok()) return WithContext(status, NameOf(entry.stamp));
  }
  return absl::OkStatus();
}

absl::Status CameraWriter::Skip(const Entry& entry, std::string_view gap, std::string_view reason) {
  for (const int index : outputs_of_camera_[entry.camera])
    TW_RETURN_IF_ERROR(outputs_[index].Skip(entry.stamp, gap, reason));
  return absl::OkStatus();
}

}  // namespace tilewire::cli
