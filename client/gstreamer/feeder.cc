#include "client/gstreamer/feeder.h"

#include <algorithm>

#include "client/gstreamer/frames.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"

namespace tilewire::gst {

using Sizes = client::CameraStreams::Sizes;

absl::Status Feeder::Feed(Work& work) {
  std::map<int, Sizes> sizes;
  for (Share& share : work.shares) {
    if (!share.has_frame()) continue;
    TW_ASSIGN_OR_RETURN(sizes[share.camera()], ReadCaps(share));
  }
  if (sizes.empty()) return absl::OkStatus();
  TW_RETURN_IF_ERROR(Arrange(work, sizes));

  // All copying comes first, so that the batch does not leave while it waits for the last camera's.
  std::vector<std::pair<Share*, client::Frame>> loaded;
  for (Share& share : work.shares) {
    if (!share.has_frame()) continue;
    const client::CameraStreams::Seat seat = streams_->Find(share.camera(), sizes.at(share.camera()));
    share.graph = graphs_.at(seat.stream.get());
    absl::StatusOr<client::Frame> frame = Load(share, *seat.stream);
    if (!frame.ok()) {
      share.result = {.status = v1::FRAME_STATUS_FAILED, .error = frame.status()};
      stats_.Add(share.result, *seat.stream);
      continue;
    }
    frame->camera = seat.camera;
    share.stream = seat.stream;
    loaded.emplace_back(&share, *std::move(frame));
  }
  for (auto& [share, frame] : loaded) TW_RETURN_IF_ERROR(share->stream->Push(std::move(frame)).status());
  return absl::OkStatus();
}

absl::StatusOr<Sizes> Feeder::ReadCaps(Share& share) const {
  Sizes sizes;
  for (size_t pad = 0; pad < inputs_.size(); ++pad) {
    const std::string name = "input " + Quoted(inputs_[pad]);
    if (!share.inputs[pad].caps)
      return absl::InvalidArgumentError(name + " got a buffer without caps; add a parser or a capsfilter");
    const absl::StatusOr<Layout> layout = Layout::Of(share.inputs[pad].caps.get());
    if (!layout.ok()) return WithContext(layout.status(), name);
    if (layout->size) sizes[inputs_[pad]] = *layout->size;
    share.layouts.push_back(*layout);
  }
  return sizes;
}

absl::Status Feeder::Arrange(const Work& work, const std::map<int, Sizes>& sizes) {
  const int cameras = std::max(work.cameras, 1);
  // What a delay remembers belongs to the time before the flush.
  const bool forget = std::exchange(epoch_, work.epoch) != work.epoch && stateful_;
  const bool afresh = !streams_ || streams_->cameras() != cameras || forget;
  const auto seated = [&](const auto& camera) {
    return streams_->Find(camera.first, camera.second).stream != nullptr;
  };
  if (!afresh && std::ranges::all_of(sizes, seated)) return absl::OkStatus();

  drain_();
  rate_ = 0;
  for (const Share& share : work.shares) {
    if (share.has_frame()) rate_ = std::max(rate_, 1.0 * share.layouts[0].rate_n / share.layouts[0].rate_d);
  }
  if (afresh) streams_.emplace(cameras, [this](const Sizes& size, int count) { return Open(size, count); });
  TW_RETURN_IF_ERROR(streams_->Arrange(sizes));
  const auto open = streams_->streams();
  std::erase_if(graphs_, [&](const auto& entry) {
    return std::ranges::none_of(open, [&](const auto& stream) { return stream.get() == entry.first; });
  });
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<client::Stream>> Feeder::Open(const Sizes& sizes, int cameras) {
  TW_ASSIGN_OR_RETURN(graph::VerifiedGraph sized, session_.Sized(sizes));
  const v1::StreamSpec spec = session_.SpecFor(sized, cameras, rate_);
  TW_ASSIGN_OR_RETURN(std::unique_ptr<client::Stream> stream, session_.OpenStream(spec, cancelled_));
  const v1::Plan plan = stream->plan();
  stateful_ = plan.stateful();
  room_ = client::FramesInFlight(spec) * std::max(plan.replicas_size(), 1);
  graphs_[stream.get()] = std::make_shared<graph::VerifiedGraph>(std::move(sized));
  return stream;
}

absl::StatusOr<client::Frame> Feeder::Load(const Share& share, client::Stream& stream) {
  client::Frame frame;
  TW_RETURN_IF_ERROR(session_.AddFixedInputs(stream, frame));
  int64_t copied_bytes = 0;
  for (size_t pad = 0; pad < inputs_.size(); ++pad) {
    absl::StatusOr<client::Buffer> buffer =
        ToInput(share.inputs[pad].buffer.get(), share.layouts[pad], stream, inputs_[pad], copied_bytes);
    if (!buffer.ok()) return WithContext(buffer.status(), "input " + Quoted(inputs_[pad]));
    frame.inputs[inputs_[pad]] = *std::move(buffer);
  }
  stats_.Add("copied-bytes", copied_bytes);
  return frame;
}

absl::Status Feeder::Tune(const std::vector<graph::Override>& overrides) {
  if (!streams_) return absl::OkStatus();
  for (const graph::Override& change : overrides) {
    for (const auto& stream : streams_->streams())
      TW_RETURN_IF_ERROR(stream->Tune(change.node, change.param, change.value));
  }
  return absl::OkStatus();
}

}  // namespace tilewire::gst
