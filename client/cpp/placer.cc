#include "client/cpp/placer.h"

#include <grpcpp/channel.h>

#include <utility>

#include "absl/strings/str_format.h"
#include "absl/synchronization/mutex.h"
#include "client/cpp/call_status.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/rpc/convert.h"
#include "core/telemetry/log.h"
#include "tilewire/v1/vision_graph.grpc.pb.h"

namespace tilewire::client {
namespace {

v1::GuaranteeNotice Restored() {
  v1::GuaranteeNotice notice;
  notice.set_state(v1::GUARANTEE_STATE_HELD);
  notice.set_reason("the coordinator is back, and has booked it again");
  return notice;
}

}  // namespace

class Placer::Call {
 public:
  explicit Call(const std::shared_ptr<grpc::Channel>& channel) : stub_(channel) {}

  ~Call() {
    Cancel();
    while (stream_ && Read().ok()) continue;
  }

  // Waits for the connection, but `Cancel` ends that. Until then, writes are dropped.
  void Start(const v1::OpenStreamRequest& first) {
    stream_ = stub_.OpenStream(&context_);
    stream_->Write(first);
    absl::MutexLock lock(&mu_);
    end_ = absl::OkStatus();
  }

  void Write(const v1::OpenStreamRequest& request) {
    absl::MutexLock lock(&mu_);
    if (end_.ok() && !closed_) stream_->Write(request);
  }

  absl::StatusOr<v1::OpenStreamResponse> Read() {
    if (v1::OpenStreamResponse response; stream_->Read(&response)) return response;
    absl::MutexLock lock(&mu_);
    if (end_.ok()) end_ = StatusOfCall(stream_->Finish());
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
  std::unique_ptr<grpc::ClientReaderWriter<v1::OpenStreamRequest, v1::OpenStreamResponse>> stream_;

  absl::Mutex mu_;  // gRPC allows one write at a time, and none after `Finish`.
  absl::Status end_ ABSL_GUARDED_BY(mu_) = absl::UnavailableError("the call has not started");
  bool closed_ ABSL_GUARDED_BY(mu_) = false;
};

Placer::Placer(const std::shared_ptr<grpc::Channel>& channel, v1::StreamSpec spec,
               transport::DialOptions dialling)
    : channel_(channel), dialling_(std::move(dialling)), call_(std::make_shared<Call>(channel)) {
  *opening_.mutable_open()->mutable_spec() = std::move(spec);
  if (dialling_.shared_memory) opening_.mutable_open()->set_client_host(transport::HostIdentity());
  call_->Start(opening_);
}

Placer::~Placer() = default;

absl::StatusOr<Placer::Placed> Placer::Next(bool persist, const OnNotice& on_notice) {
  cause_ = Cause::kRefused;
  bool graceful = true;
  LinkFault fault;
  for (int attempt = 1;; ++attempt) {
    const absl::StatusOr<v1::Placement> placement = AwaitPlacement(on_notice);
    if (!placement.ok()) {
      return attempt == 1 ? placement.status()
                          : WithContext(placement.status(), std::string(fault.status.message()));
    }
    TW_ASSIGN_OR_RETURN(Wiring wiring, Wiring::From(*placement, opening_.open().spec()));
    graceful &= placement->graceful();
    auto links = Links::Dial(*placement, std::make_shared<Wiring>(std::move(wiring)), dialling_, fault);
    if (links) return Placed{std::move(links), graceful};

    if (attempt == kMaxLinkAttempts || (!persist && !fault.answered)) {
      cause_ = Cause::kWorkersUnreachable;
      return absl::UnavailableError(fault.status.message());
    }
    Report(fault);
  }
}

void Placer::Resume() {
  const auto next = std::make_shared<Call>(channel_);
  const std::shared_ptr<Call> last = call();  // Destroyed without the lock.
  {
    absl::MutexLock lock(&mu_);
    if (cancelled_) return;
    call_ = next;
  }
  next->Start(opening_);
  v1::OpenStreamRequest unanswered;
  {
    absl::MutexLock lock(&mu_);
    if (last_report_.link_lost().epoch() != opening_.open().resume().epoch()) return;
    unanswered = last_report_;
  }
  next->Write(unanswered);
}

void Placer::Report(const LinkFault& fault) {
  const std::string reason = Printable(std::string(fault.status.message()));
  Log(LogLevel::kInfo, absl::StrFormat("asking for a new placement: %s", reason));
  v1::OpenStreamRequest request;
  request.mutable_link_lost()->set_epoch(fault.epoch);
  request.mutable_link_lost()->set_worker(fault.worker);
  request.mutable_link_lost()->set_reason(reason);
  {
    absl::MutexLock lock(&mu_);
    last_report_ = request;
  }
  call()->Write(request);
}

void Placer::Retire(int epoch) {
  v1::OpenStreamRequest request;
  request.mutable_retired()->set_epoch(epoch);
  call()->Write(request);
}

void Placer::ReportLatency(int epoch, absl::Duration latency) {
  v1::OpenStreamRequest request;
  request.mutable_measured()->set_epoch(epoch);
  *request.mutable_measured()->mutable_latency() = rpc::ToProto(latency);
  call()->Write(request);
}

void Placer::ReportResults(v1::OpenStreamRequest::Results results, bool last) {
  v1::OpenStreamRequest request;
  *request.mutable_results() = std::move(results);
  call()->Write(request);
  if (last) call()->Close(absl::Milliseconds(200));
}

void Placer::Cancel() {
  {
    absl::MutexLock lock(&mu_);
    cancelled_ = true;
  }
  call()->Cancel();
}

std::shared_ptr<Placer::Call> Placer::call() const {
  absl::MutexLock lock(&mu_);
  return call_;
}

absl::StatusOr<v1::Placement> Placer::AwaitPlacement(const OnNotice& on_notice) {
  Cause if_gone = Cause::kCoordinatorGone;
  while (true) {
    absl::StatusOr<v1::OpenStreamResponse> response = call()->Read();
    if (!response.ok()) {
      if (absl::IsUnavailable(response.status())) cause_ = if_gone;
      return response.status();
    }
    if (response->has_abandoned()) if_gone = Cause::kAbandoned;
    if (response->has_guarantee()) on_notice(response->guarantee());
    if (response->resumed().guaranteed()) on_notice(Restored());
    if (const v1::Placement& placement = response->placement();
        placement.epoch() > opening_.open().resume().epoch()) {
      v1::OpenStreamRequest::Resume& resume = *opening_.mutable_open()->mutable_resume();
      resume.set_stream_id(placement.stream_id());
      resume.set_epoch(placement.epoch());
      resume.set_ticket(placement.ticket());
      return std::move(*response->mutable_placement());
    }
  }
}

}  // namespace tilewire::client
