// `StreamFrames`: reads the client's messages, no faster than results leave.
#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"
#include "client/cpp/tuning_table.h"
#include "core/rpc/convert.h"
#include "server/frame_relay.h"
#include "server/gateway.h"

namespace tilewire::server {
namespace {

using Request = v1::StreamFramesRequest;
using Constants = std::vector<std::map<std::string, client::Buffer>>;

// Tunings and dropped frames hold no pixels, but they must not pile up either.
constexpr size_t kMostSmallItems = 4096;

absl::StatusOr<absl::Duration> Span(std::string_view field, const google::protobuf::Duration& proto) {
  const absl::Duration span = rpc::FromProto(proto);
  if (span >= absl::ZeroDuration()) return span;
  return absl::InvalidArgumentError(
      absl::StrFormat("%s is %s; it cannot be negative", field, absl::FormatDuration(span)));
}

absl::StatusOr<client::StreamOptions> OptionsOf(const Request::Open& open, FramesCall& call) {
  if (!v1::QueueMode_IsValid(open.queue_mode())) {
    return absl::InvalidArgumentError(absl::StrFormat("queue_mode %d is not known", open.queue_mode()));
  }
  client::StreamOptions options;
  options.spec = open.spec();
  if (open.queue_mode() != v1::QUEUE_MODE_UNSPECIFIED) options.queue_mode = open.queue_mode();
  options.path = client::Path::kDirect;
  options.trace = open.trace();
  options.cancelled = [&call] { return call.interrupted(); };
  if (open.has_batch_wait()) {
    TW_ASSIGN_OR_RETURN(options.batch_wait, Span("batch_wait", open.batch_wait()));
  }
  return options;
}

class FrameReader {
 public:
  // `plan` is what the spec in `open` is expected to get, so that spec is valid.
  FrameReader(FramesCall& call, const Request::Open& open, v1::Plan plan)
      : call_(call),
        expected_(std::move(plan)),
        cameras_(client::CameraCount(open.spec())),
        window_(Window(open.spec())),
        most_owed_(open.queue_mode() == v1::QUEUE_MODE_NEWEST_ONLY ? window_ + kMostSmallItems : window_),
        watched_(!open.spec().watched_nodes().empty()),
        frames_(expected_, /*constants=*/false, cameras_, window_),
        relay_(call, open.carriers()) {}

  absl::Status Serve(const client::Client& cluster, client::StreamOptions options) {
    TW_RETURN_IF_ERROR(CheckMemory());
    TW_RETURN_IF_ERROR(Open(cluster, std::move(options)));
    relay_.CloseInput(ReadFrames());
    while (!relay_.outcome()) TW_RETURN_IF_ERROR(call_.Sleep());
    return *relay_.outcome();
  }

 private:
  // Every slot, and a frame each on its way in and out.
  int Window(const v1::StreamSpec& spec) const {
    return (client::FramesInFlight(spec) * expected_.replicas_size() + 2) * cameras_;
  }

  absl::Status CheckMemory() const {
    uint64_t bytes = 0;
    for (const auto* values : {&expected_.inputs(), &expected_.outputs()}) {
      for (const v1::ValueInfo& value : *values) {
        TW_ASSIGN_OR_RETURN(const ImageSpec spec, rpc::FromProto(value.image()));
        bytes += spec.PackedBytes() * (value.constant() ? cameras_ : window_);
      }
    }
    if (bytes <= MaxGatewayBytes()) return absl::OkStatus();
    return absl::ResourceExhaustedError(
        absl::StrFormat("the gateway would hold %d MiB for this stream, and its limit is %d MiB; lower "
                        "frames_in_flight or cameras, or use OpenStream",
                        bytes / kMiB, MaxGatewayBytes() / kMiB));
  }

  absl::Status Open(const client::Client& cluster, client::StreamOptions options) {
    v1::StreamFramesResponse response;
    response.mutable_opened()->set_window(window_);
    FrameAssembler assembler(expected_, /*constants=*/true, cameras_, /*max_idle=*/0);
    Constants constants;
    // A stream opens with its constants, and a client may wait for `Opened` before it sends them.
    if (assembler.has_inputs()) {
      *response.mutable_opened()->mutable_plan() = expected_;
      call_.Send(response);
      TW_ASSIGN_OR_RETURN(constants, ReadConstants(assembler));
    }
    for (const auto& buffers : constants) {
      auto& views = options.constants.emplace_back();
      for (const auto& [name, buffer] : buffers) views[name] = buffer.typed();
    }
    v1::Plan& plan =
        constants.empty() ? *response.mutable_opened()->mutable_plan() : *response.mutable_placed();
    TW_ASSIGN_OR_RETURN(plan, relay_.Open(cluster, std::move(options)));
    relay_.Begin(std::move(response));
    return absl::OkStatus();
  }

  absl::StatusOr<Constants> ReadConstants(FrameAssembler& assembler) {
    Constants constants(cameras_);
    while (std::ranges::any_of(constants, [](const auto& buffers) { return buffers.empty(); })) {
      const absl::StatusOr<std::optional<Request>> message = call_.Receive();
      if (absl::IsOutOfRange(message.status())) {
        return absl::InvalidArgumentError("the call ended before every camera had sent its constant inputs");
      }
      TW_RETURN_IF_ERROR(message.status());
      if (!*message) continue;
      TW_ASSIGN_OR_RETURN(std::optional<AssembledFrame> frame, assembler.Add(**message));
      if (!frame) continue;
      if (!frame->inputs.ok()) return WithContext(frame->inputs.status(), "constants");
      constants[frame->camera] = *std::move(frame->inputs);
    }
    return constants;
  }

  bool Reading() const { return !relay_.input_closed() && !relay_.outcome(); }

  absl::Status ReadFrames() {
    while (Reading()) {
      const absl::StatusOr<std::optional<Request>> message = call_.Receive();
      if (absl::IsOutOfRange(message.status())) {
        if (!frames_.in_frame()) return absl::OkStatus();
        return absl::InvalidArgumentError("the call ended inside a frame; end each frame with `frame_end`");
      }
      TW_RETURN_IF_ERROR(message.status());
      if (*message) TW_RETURN_IF_ERROR(Handle(**message));
    }
    return absl::OkStatus();
  }

  absl::Status Handle(const Request& message) {
    if (message.has_verdict()) {
      return relay_.Answer(message.verdict().abandon() ? client::Verdict::kAbandon
                                                       : client::Verdict::kContinue);
    }
    TW_RETURN_IF_ERROR(WaitForRoom(message));
    if (message.has_tune()) {
      relay_.Tune(message.tune());
      return absl::OkStatus();
    }
    TW_ASSIGN_OR_RETURN(std::optional<AssembledFrame> frame, frames_.Add(message));
    if (frame) relay_.Push(*std::move(frame));
    return absl::OkStatus();
  }

  absl::Status WaitForRoom(const Request& message) {
    const auto full = [&] {
      return (message.has_frame_begin() && relay_.frames_owed() >= most_owed_) ||
             (message.has_tune() && relay_.queued() >= most_owed_ + kMostSmallItems);
    };
    while (full() && Reading()) {
      if (watched_) {
        return absl::ResourceExhaustedError(absl::StrFormat(
            "a stream with watched nodes may have %d frames without a result, or its verdicts could not get "
            "through; wait for a result before you send more",
            most_owed_));
      }
      TW_RETURN_IF_ERROR(call_.Sleep());
    }
    return absl::OkStatus();
  }

  FramesCall& call_;
  const v1::Plan expected_;
  const int cameras_;
  const int window_;
  const size_t most_owed_;
  const bool watched_;
  FrameAssembler frames_;
  FrameRelay relay_;
};

}  // namespace

absl::Status ServeStreamFrames(FramesCall& call, const client::Client& cluster) {
  TW_ASSIGN_OR_RETURN(const Request first, call.ReceiveFirst());
  if (!first.has_open()) return absl::InvalidArgumentError("the first message must be `open`");
  TW_ASSIGN_OR_RETURN(client::StreamOptions options, OptionsOf(first.open(), call));
  TW_ASSIGN_OR_RETURN(v1::Plan plan, cluster.Explain(options.spec));
  return FrameReader(call, first.open(), std::move(plan)).Serve(cluster, std::move(options));
}

}  // namespace tilewire::server
