#include "server/membership.h"

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "core/base/names.h"
#include "core/rpc/convert.h"
#include "core/rpc/endpoint.h"
#include "core/rpc/status.h"
#include "core/telemetry/log.h"
#include "graph/wire/op_proto.h"
#include "tilewire/v1/link.grpc.pb.h"

namespace tilewire::server {
namespace {

using cluster::v1::JoinRequest;
using cluster::v1::JoinResponse;

constexpr absl::Duration kProbeTimeout = absl::Seconds(3);

// Silence is counted in waits that came up empty, not read off a clock. However long the coordinator itself
// is paused, that is then one wait.
constexpr int kWaitsPerTimeout = 8;

absl::Status Probe(const v1::WorkerEndpoint& worker, const rpc::Credentials& credentials) {
  TW_ASSIGN_OR_RETURN(const auto channel,
                      rpc::Dial(worker.address(), kProbeTimeout, credentials, rpc::Daemon::kWorker));
  grpc::ClientContext context;
  context.set_deadline(absl::ToChronoTime(absl::Now() + kProbeTimeout));
  v1::ProbeResponse response;
  const absl::Status status = rpc::FromGrpc(v1::WorkerLink::NewStub(channel)->Probe(&context, {}, &response));
  if (!status.ok()) {
    return absl::UnavailableError(absl::StrFormat("what listens there did not answer as a worker (%s)",
                                                  absl::StatusCodeToString(status.code())));
  }
  if (response.instance() != worker.instance()) return absl::UnavailableError("another worker answers there");
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<Member>> Admit(const JoinRequest& first, const std::shared_ptr<JoinCall>& call,
                                              Registry& registry, Inheritance& inheritance,
                                              const CoordinatorOptions& options) {
  const v1::WorkerEndpoint& worker = first.register_().endpoint();
  if (worker.name().empty() || worker.instance().empty() || worker.target().empty()) {
    return absl::InvalidArgumentError("the first message must register a name, an instance and a target");
  }
  for (const v1::OpInfo& op : first.plugin_ops()) TW_RETURN_IF_ERROR(graph::FromProto(op).status());
  TW_RETURN_IF_ERROR(AcceleratorOf(first).status());
  if (const absl::Status status = Probe(worker, options.credentials); !status.ok()) {
    return absl::FailedPreconditionError(
        absl::StrFormat("worker %s advertises %s, where the coordinator cannot reach it: %s; set --advertise "
                        "to an address that "
                        "the coordinator, the other workers and clients can reach",
                        Quoted(worker.name()), Quoted(worker.address()), status.message()));
  }
  // A restarted worker can arrive before the silence of its predecessor has been noticed.
  const std::shared_ptr<Member> holder = registry.Find(worker.name());
  if (holder && holder->endpoint().instance() != worker.instance()) {
    holder->WaitForHeartbeat(2 * options.heartbeat_timeout);
  }

  // Queued now so that no order overtakes it, and sent later so that whoever sees it finds the worker listed.
  JoinResponse welcome;
  *welcome.mutable_registered()->mutable_heartbeat_period() = rpc::ToProto(options.heartbeat_period);
  *welcome.mutable_registered()->mutable_timeout() = rpc::ToProto(options.heartbeat_timeout);
  call->Queue(std::move(welcome));
  // Streams from before it was lost are in no books here, and must not take time from those that are.
  if (first.register_().streams() > 0 && (!holder || holder->lost()) && !inheritance.Receive(first)) {
    JoinResponse demotion;
    demotion.mutable_set_guarantee()->set_guaranteed(false);
    call->Queue(std::move(demotion));
  }
  TW_ASSIGN_OR_RETURN(std::shared_ptr<Member> member, registry.Admit(first, call));
  call->Flush();
  return member;
}

void Handle(const JoinRequest& message, JoinCall& call, Member& member, Registry& registry) {
  if (message.has_deployed()) member.OnDeployed(message.deployed());
  if (message.has_validated()) member.OnAnswer(message.validated().id(), message);
  if (message.has_tried()) member.OnAnswer(message.tried().id(), message);
  if (!message.has_heartbeat()) return;
  if (member.OnHeartbeat(message.heartbeat())) {
    Log(LogLevel::kInfo, absl::StrFormat("worker %s is draining", Quoted(member.name())),
        {.worker = member.name()});
    registry.AnnounceChange();
  }
  JoinResponse reply;
  reply.mutable_acknowledge();
  call.Send(std::move(reply));
}

// Returns why the membership ended.
absl::Status Listen(JoinCall& call, Member& member, Registry& registry, absl::Duration timeout) {
  absl::Time paused = absl::InfinitePast();
  absl::Time last = absl::Now();
  for (int empty_waits = 0; empty_waits < kWaitsPerTimeout;) {
    const absl::StatusOr<std::optional<JoinRequest>> message = call.Receive(timeout / kWaitsPerTimeout);
    const absl::Time now = absl::Now();
    if (now - std::exchange(last, now) > timeout / 2) paused = now;
    if (!message.ok()) {
      // A worker that hangs up just after the coordinator was paused has missed its acknowledgements, and is
      // about to call again.
      if (now - paused < timeout && !registry.closed()) member.WaitForReconnection(call, timeout);
      return registry.closed() ? message.status() : absl::UnavailableError("its call ended");
    }
    empty_waits = *message ? 0 : empty_waits + 1;
    if (*message) Handle(**message, call, member, registry);
  }
  return absl::UnavailableError("it sent no heartbeat for " + absl::FormatDuration(timeout));
}

}  // namespace

absl::Status ServeJoin(const std::shared_ptr<JoinCall>& call, Registry& registry, Inheritance& inheritance,
                       const CoordinatorOptions& options) {
  TW_ASSIGN_OR_RETURN(const JoinRequest first, call->ReceiveFirst());
  const absl::StatusOr<std::shared_ptr<Member>> admitted = Admit(first, call, registry, inheritance, options);
  if (!admitted.ok()) {
    Log(LogLevel::kWarning, absl::StrFormat("refused a worker: %s", admitted.status().message()));
    return admitted.status();
  }
  Member& member = **admitted;
  const std::string name = Quoted(member.name());
  Log(LogLevel::kInfo,
      absl::StrFormat("worker %s joined: target %s at %s", name, member.endpoint().target(),
                      member.endpoint().address()),
      {.worker = member.name()});
  absl::Status ended = Listen(*call, member, registry, options.heartbeat_timeout);
  if (!registry.Remove(member, *call)) return ended;
  if (member.draining()) {
    Log(LogLevel::kInfo, absl::StrFormat("worker %s left", name), {.worker = member.name()});
  } else {
    Log(LogLevel::kWarning, absl::StrFormat("worker %s is lost: %s", name, ended.message()),
        {.worker = member.name()});
  }
  return ended;
}

}  // namespace tilewire::server
