#include "client/cpp/placer.h"

#include <grpcpp/channel.h>

#include <utility>

#include "absl/strings/str_format.h"
#include "absl/synchronization/mutex.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/rpc/convert.h"
#include "core/rpc/status.h"
#include "core/telemetry/log.h"
#include "tilewire/v1/vision_graph.grpc.pb.h"

namespace tilewire::client {

class Placer::Call {
 public:
  explicit Call(const std::shared_ptr<grpc::Channel>& channel)
      : stub_(channel), stream_(stub_.OpenStream(&context_)) {}

  ~Call() {
    Cancel();
    while (Read().ok()) continue;
  }

  void Write(const v1::OpenStreamRequest& request) {
    absl::MutexLock lock(&mu_);
    if (end_.ok() && !closed_) stream_->Write(request);
  }

  absl::StatusOr<v1::OpenStreamResponse> Read() {
    if (v1::OpenStreamResponse response; stream_->Read(&response)) return response;
    absl::MutexLock lock(&mu_);
    if (end_.ok()) end_ = rpc::FromGrpc(stream_->Finish());
    if (end_.ok()) end_ = absl::UnavailableError("the coordinator ended the stream");
    return end_;
  }

  // Another thread must be in `Read`.
  void Close(absl::Duration patience) {
    const auto ended = [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) { return !end_.ok(); };
    absl::MutexLock lock(&mu_);
    if (end_.ok()) stream_->WritesDone();
    closed_ = true;
    mu_.AwaitWithTimeout(absl::Condition(&ended), patience);
  }

  void Cancel() { context_.TryCancel(); }

 private:
  v1::VisionGraph::Stub stub_;
  grpc::ClientContext context_;
  const std::unique_ptr<grpc::ClientReaderWriter<v1::OpenStreamRequest, v1::OpenStreamResponse>> stream_;

  absl::Mutex mu_;  // gRPC allows one write at a time, and none after `Finish`.
  absl::Status end_ ABSL_GUARDED_BY(mu_);
  bool closed_ ABSL_GUARDED_BY(mu_) = false;
};

Placer::Placer(const std::shared_ptr<grpc::Channel>& channel, v1::StreamSpec spec, bool shared_memory)
    : spec_(std::move(spec)), shared_memory_(shared_memory), call_(std::make_unique<Call>(channel)) {
  v1::OpenStreamRequest request;
  *request.mutable_open()->mutable_spec() = spec_;
  if (shared_memory) request.mutable_open()->set_client_host(transport::HostIdentity());
  call_->Write(request);
}

Placer::~Placer() = default;

absl::StatusOr<Placer::Placed> Placer::Next(bool persist, const OnNotice& on_notice) {
  bool graceful = true;
  LinkFault fault;
  for (int attempt = 1;; ++attempt) {
    const absl::StatusOr<v1::Placement> placement = AwaitPlacement(on_notice);
    if (!placement.ok()) {
      return attempt == 1 ? placement.status()
                          : WithContext(placement.status(), std::string(fault.status.message()));
    }
    TW_ASSIGN_OR_RETURN(Wiring wiring, Wiring::From(*placement, spec_));
    graceful &= placement->graceful();
    auto links = Links::Dial(*placement, std::make_shared<Wiring>(std::move(wiring)), shared_memory_, fault);
    if (links) return Placed{std::move(links), graceful};

    if (attempt == kMaxLinkAttempts || (!persist && !fault.answered)) {
      cause_ = Cause::kWorkersUnreachable;
      return absl::UnavailableError(fault.status.message());
    }
    Report(fault);
  }
}

void Placer::Report(const LinkFault& fault) {
  const std::string reason = Printable(std::string(fault.status.message()));
  Log(LogLevel::kInfo, absl::StrFormat("asking for a new placement: %s", reason));
  v1::OpenStreamRequest request;
  request.mutable_link_lost()->set_epoch(fault.epoch);
  request.mutable_link_lost()->set_worker(fault.worker);
  request.mutable_link_lost()->set_reason(reason);
  call_->Write(request);
}

void Placer::Retire(int epoch) {
  v1::OpenStreamRequest request;
  request.mutable_retired()->set_epoch(epoch);
  call_->Write(request);
}

void Placer::ReportLatency(int epoch, absl::Duration latency) {
  v1::OpenStreamRequest request;
  request.mutable_measured()->set_epoch(epoch);
  *request.mutable_measured()->mutable_latency() = rpc::ToProto(latency);
  call_->Write(request);
}

void Placer::ReportResults(v1::OpenStreamRequest::Results results, bool last) {
  v1::OpenStreamRequest request;
  *request.mutable_results() = std::move(results);
  call_->Write(request);
  if (last) call_->Close(absl::Milliseconds(200));
}

void Placer::Cancel() { call_->Cancel(); }

absl::StatusOr<v1::Placement> Placer::AwaitPlacement(const OnNotice& on_notice) {
  while (true) {
    absl::StatusOr<v1::OpenStreamResponse> response = call_->Read();
    if (!response.ok()) {
      const bool gone = absl::IsUnavailable(response.status()) || absl::IsCancelled(response.status());
      if (gone) cause_ = Cause::kCoordinatorGone;
      return response.status();
    }
    if (response->has_guarantee()) on_notice(response->guarantee());
    if (response->placement().epoch() > epoch_) {
      epoch_ = response->placement().epoch();
      return std::move(*response->mutable_placement());
    }
  }
}

}  // namespace tilewire::client
