#include "client/cpp/gateway_stream_call.h"

#include <grpcpp/channel.h>

#include <atomic>
#include <utility>

#include "absl/synchronization/mutex.h"
#include "client/cpp/call_status.h"
#include "client/cpp/tuning_table.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/rpc/convert.h"
#include "core/rpc/status.h"
#include "core/rpc/value_convert.h"
#include "tilewire/v1/vision_graph.grpc.pb.h"

namespace tilewire::client {
namespace {

template <typename Message>
void Count(const Message& message, v1::Traffic& traffic) {
  traffic.set_messages(traffic.messages() + 1);
  traffic.set_message_bytes(traffic.message_bytes() + message.ByteSizeLong());
  traffic.set_copied_bytes(traffic.copied_bytes() + message.chunk().data().size());
}

}  // namespace

struct GatewayCall::Rpc {
  explicit Rpc(const std::shared_ptr<grpc::Channel>& channel)
      : stub(channel), stream(stub.StreamFrames(&context)) {}

  v1::VisionGraph::Stub stub;
  grpc::ClientContext context;
  const std::unique_ptr<grpc::ClientReaderWriter<v1::StreamFramesRequest, v1::StreamFramesResponse>> stream;

  std::atomic<bool> cancelled = false;

  absl::Mutex mu;  // Keeps writes and `Finish` apart.
  absl::Status end ABSL_GUARDED_BY(mu);
};

GatewayCall::GatewayCall(const std::shared_ptr<grpc::Channel>& channel)
    : rpc_(std::make_unique<Rpc>(channel)),
      chunks_([this](const std::string& value) -> absl::StatusOr<Buffer> {
        const auto found = outputs_.find(value);
        if (found == outputs_.end())
          return absl::InternalError("the gateway sent an unknown value " + Quoted(value));
        return found->second.Acquire();
      }) {}

GatewayCall::~GatewayCall() {
  Cancel();
  Finish().IgnoreError();
}

absl::Status GatewayCall::Open(const StreamOptions& options) {
  v1::StreamFramesRequest request;
  v1::StreamFramesRequest::Open& open = *request.mutable_open();
  *open.mutable_spec() = options.spec;
  open.set_queue_mode(options.queue_mode);
  *open.mutable_batch_wait() = rpc::ToProto(options.batch_wait);
  open.set_trace(options.trace);
  open.set_carriers(true);
  Write(request);

  TW_ASSIGN_OR_RETURN(const Event first, Read());
  opened_ = first.message.opened();
  if (opened_.window() <= 0) return absl::InternalError("the gateway did not answer with `opened`");
  TW_ASSIGN_OR_RETURN(inputs_, InputTable::Create(opened_.plan(), opened_.window()));
  TW_RETURN_IF_ERROR(PrepareOutputs(opened_.plan()));
  return SendConstants(options);
}

absl::Status GatewayCall::SendConstants(const StreamOptions& options) {
  TW_ASSIGN_OR_RETURN(const std::vector<Buffers> constants,
                      inputs_.AdmitConstants(options.constants, CameraCount(options.spec)));
  if (constants.front().empty()) return absl::OkStatus();
  v1::StreamFramesRequest::FrameBegin begin;
  begin.set_constants(true);
  for (int camera = 0; camera < constants.size(); ++camera) {
    begin.set_camera(camera);
    WriteFrame(begin, constants[camera]);
  }
  TW_ASSIGN_OR_RETURN(const Event placed, Read());
  *opened_.mutable_plan() = placed.message.placed();
  return absl::OkStatus();
}

absl::Status GatewayCall::PrepareOutputs(const v1::Plan& plan) {
  for (const v1::Part& part : plan.parts()) {
    for (const v1::ValueInfo& value : part.outputs()) {
      TW_ASSIGN_OR_RETURN(const ValueSpec spec, rpc::SpecOf(value));
      outputs_.try_emplace(value.name(), spec, 2 * opened_.window());
    }
  }
  return absl::OkStatus();
}

void GatewayCall::Write(const v1::StreamFramesRequest& request) {
  const absl::MutexLock lock(&rpc_->mu);
  if (rpc_->end.ok()) rpc_->stream->Write(request);
}

v1::Traffic GatewayCall::WriteFrame(const v1::StreamFramesRequest::FrameBegin& begin, const Buffers& inputs) {
  v1::Traffic traffic;
  v1::StreamFramesRequest request;
  const auto write = [&] {
    Count(request, traffic);
    Write(request);
  };
  *request.mutable_frame_begin() = begin;
  write();
  for (const auto& [name, buffer] : inputs) {
    const auto write_chunk = [&](v1::Chunk chunk) {
      *request.mutable_chunk() = std::move(chunk);
      write();
      return absl::OkStatus();
    };
    SendInChunks(name, buffer.view(), write_chunk).IgnoreError();  // The reader learns of a failure.
  }
  request.mutable_frame_end();
  write();
  return traffic;
}

void GatewayCall::WritesDone() {
  const absl::MutexLock lock(&rpc_->mu);
  if (rpc_->end.ok()) rpc_->stream->WritesDone();
}

absl::StatusOr<GatewayCall::Event> GatewayCall::Read() {
  Event event;
  while (rpc_->stream->Read(&event.message)) {
    Count(event.message, event.traffic);
    if (!event.message.has_chunk()) {
      TW_ASSIGN_OR_RETURN(event.images, chunks_.Take());
      return event;
    }
    chunks_.Add(event.message.chunk());
  }
  return Finish();
}

void GatewayCall::Cancel() {
  rpc_->cancelled = true;
  rpc_->context.TryCancel();
}

absl::Status GatewayCall::Finish() {
  const absl::MutexLock lock(&rpc_->mu);
  if (rpc_->end.ok()) {
    const grpc::Status status = rpc_->stream->Finish();
    rpc_->end = rpc_->cancelled ? rpc::FromGrpc(status) : StatusOfCall(status);
  }
  if (rpc_->end.ok()) rpc_->end = absl::UnavailableError("the gateway ended the stream");
  return rpc_->end;
}

}  // namespace tilewire::client
