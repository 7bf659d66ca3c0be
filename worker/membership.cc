#include "worker/membership.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/rpc/convert.h"
#include "core/rpc/endpoint.h"
#include "core/rpc/status.h"
#include "core/telemetry/log.h"
#include "grpcpp/channel.h"
#include "tilewire/cluster/v1/cluster.grpc.pb.h"

namespace tilewire::worker {
namespace {

using cluster::v1::JoinRequest;
using cluster::v1::JoinResponse;

constexpr absl::Duration kDialTimeout = absl::Seconds(2);
constexpr absl::Duration kRegisterTimeout = absl::Seconds(15);  // The coordinator probes the worker first.
constexpr absl::Duration kFirstRetry = absl::Milliseconds(20);
constexpr absl::Duration kLongestRetry = absl::Milliseconds(500);
constexpr absl::Duration kShortestPeriod = absl::Milliseconds(10);
constexpr absl::Duration kBeatPatience = absl::Milliseconds(500);

// Longer than the coordinator takes to give up a dead worker that had the same name.
constexpr absl::Duration kGrace = absl::Seconds(5);

// Whether it is final once it has lasted. The worker then ends, and whatever starts it again gives it today's
// credentials.
bool IsFinalInTime(const absl::Status& status) {
  return absl::IsAlreadyExists(status) || absl::IsUnauthenticated(status) || absl::IsPermissionDenied(status);
}

// Whether trying again cannot help. A worker that has joined before may fail a probe while a partition heals.
bool IsFinal(const absl::Status& status, bool ever_joined) {
  return !ever_joined && (absl::IsFailedPrecondition(status) || absl::IsInvalidArgument(status) ||
                          absl::IsUnimplemented(status) || absl::IsPermissionDenied(status) ||
                          absl::IsUnauthenticated(status));
}

}  // namespace

class Membership::Call {
 public:
  explicit Call(const std::shared_ptr<grpc::Channel>& channel)
      : stub(cluster::v1::Cluster::NewStub(channel)), stream(stub->Join(&context)) {}

  grpc::ClientContext context;
  const std::unique_ptr<cluster::v1::Cluster::Stub> stub;
  const std::unique_ptr<grpc::ClientReaderWriter<JoinRequest, JoinResponse>> stream;
};

void Membership::Start() {
  thread_ = std::thread([this] { Run(); });
}

void Membership::Leave() {
  {
    absl::MutexLock lock(&mu_);
    leaving_ = true;
  }
  if (thread_.joinable()) thread_.join();
}

void Membership::Answer(const JoinRequest& answer) {
  absl::MutexLock lock(&mu_);
  if (session_.joined) session_.outbox.push_back(answer);
}

void Membership::BeatNow() {
  const auto read = [this]() ABSL_SHARED_LOCKS_REQUIRED(mu_) {
    return !session_.joined || (session_.outbox.empty() && session_.unanswered_beats <= 0);
  };
  absl::MutexLock lock(&mu_);
  if (session_.joined) session_.outbox.emplace_back();
  mu_.AwaitWithTimeout(absl::Condition(&read), kBeatPatience);
}

absl::Status Membership::WaitUntilJoined(absl::Duration timeout) {
  const auto settled = [this]() ABSL_SHARED_LOCKS_REQUIRED(mu_) { return session_.joined || !refusal_.ok(); };
  absl::MutexLock lock(&mu_);
  if (mu_.AwaitWithTimeout(absl::Condition(&settled), timeout)) return refusal_;
  return absl::DeadlineExceededError(absl::StrFormat(
      "the worker has not joined %s within %s: %s", Quoted(server_), absl::FormatDuration(timeout),
      last_error_.ok() ? "no answer yet" : last_error_.message()));
}

absl::Status Membership::refusal() const {
  absl::MutexLock lock(&mu_);
  return refusal_;
}

void Membership::Run() {
  absl::Duration retry = kFirstRetry;
  absl::Time refused_since = absl::InfiniteFuture();
  while (true) {
    const absl::Status status = JoinOnce();
    absl::MutexLock lock(&mu_);
    if (std::exchange(session_, {}).joined) retry = kFirstRetry;
    if (leaving_) return;
    refused_since = IsFinalInTime(status) ? std::min(refused_since, absl::Now()) : absl::InfiniteFuture();
    if (IsFinal(status, ever_joined_) || absl::Now() - refused_since > kGrace) {
      refusal_ = WithContext(status, absl::StrFormat("%s refused this worker", Quoted(server_)));
      return;
    }
    if (std::exchange(last_error_, status).code() != status.code()) {
      Log(ever_joined_ ? LogLevel::kWarning : LogLevel::kInfo,
          absl::StrFormat("waiting for the coordinator at %s: %s", Quoted(server_), status.message()));
    }
    if (mu_.AwaitWithTimeout(absl::Condition(&leaving_), retry)) return;
    retry = std::min(2 * retry, kLongestRetry);
  }
}

// Returns why the call ended.
absl::Status Membership::JoinOnce() {
  TW_ASSIGN_OR_RETURN(const std::shared_ptr<grpc::Channel> channel,
                      rpc::Dial(server_, kDialTimeout, credentials_));
  Call call(channel);
  const JoinRequest first = member_.Introduce();
  {
    absl::MutexLock lock(&mu_);
    session_ = {.give_up = absl::Now() + kRegisterTimeout, .outbox = {first}};
  }
  std::thread speaker([&] { Speak(call); });
  Listen(call);
  speaker.join();
  const absl::Status status = rpc::FromGrpc(call.stream->Finish());
  return status.ok() || absl::IsCancelled(status) ? absl::UnavailableError("it stopped answering") : status;
}

void Membership::Listen(Call& call) {
  for (JoinResponse response; call.stream->Read(&response);) {
    member_.OnResponse(response);
    absl::MutexLock lock(&mu_);
    if (response.has_acknowledge()) --session_.unanswered_beats;
    if (response.has_registered()) {
      session_.joined = ever_joined_ = true;
      session_.period = std::max(rpc::FromProto(response.registered().heartbeat_period()), kShortestPeriod);
      session_.timeout = rpc::FromProto(response.registered().timeout());
      session_.outbox.emplace_back();
      last_error_ = absl::OkStatus();
      Log(LogLevel::kInfo, "joined the coordinator at " + Quoted(server_));
    }
    session_.give_up = absl::Now() + session_.timeout;
  }
  absl::MutexLock lock(&mu_);
  session_.over = true;
}

void Membership::Speak(Call& call) {
  for (JoinRequest request; AwaitTurn(request); request.Clear()) {
    if (request.kind_case() == JoinRequest::KIND_NOT_SET) *request.mutable_heartbeat() = member_.Beat();
    if (!call.stream->Write(request)) return;  // The reader learns why.
  }
  absl::MutexLock lock(&mu_);
  if (!session_.over) call.context.TryCancel();
}

bool Membership::AwaitTurn(JoinRequest& request) {
  const auto called = [this]() ABSL_SHARED_LOCKS_REQUIRED(mu_) {
    return leaving_ || session_.over || !session_.outbox.empty();
  };
  absl::MutexLock lock(&mu_);
  mu_.AwaitWithDeadline(absl::Condition(&called), std::min(session_.next_beat, session_.give_up));
  if (leaving_ || session_.over || absl::Now() >= session_.give_up) return false;
  if (!session_.outbox.empty()) {
    request = std::move(session_.outbox.front());
    session_.outbox.pop_front();
  }
  if (request.kind_case() == JoinRequest::KIND_NOT_SET) {
    session_.next_beat = absl::Now() + session_.period;
    ++session_.unanswered_beats;
  }
  return true;
}

}  // namespace tilewire::worker
