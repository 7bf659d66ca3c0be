#include "server/stream_admission.h"

#include <utility>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "core/base/crypto.h"
#include "server/plugins.h"

namespace tilewire::server {
namespace {

constexpr int kMaxResumedEpoch = 1 << 30;
constexpr absl::Duration kSettlingPoll = absl::Milliseconds(20);

struct Reclaimed {
  bool known = false;                // The stream is this client's, and was running.
  std::unique_ptr<Tenancy> tenancy;  // Null if it has to be placed anew.
};

absl::StatusOr<Reclaimed> Reclaim(const v1::OpenStreamRequest::Resume& resume, const Account& client,
                                  const std::shared_ptr<CallHandle>& call, const StreamServices& services) {
  if (resume.epoch() < 1 || resume.epoch() > kMaxResumedEpoch) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "resume.epoch is %d; it must be that of the stream's newest placement", resume.epoch()));
  }
  while (!services.inheritance.Settled(resume.stream_id())) {
    if (call->interrupted()) return absl::UnavailableError("the call ended before the workers had come back");
    absl::SleepFor(kSettlingPoll);
  }
  TW_ASSIGN_OR_RETURN(const std::shared_ptr<CallHandle> holder,
                      services.roster.Holder(resume.stream_id(), client.name(), resume.ticket()));
  if (!holder) return Reclaimed();
  std::unique_ptr<Tenancy> tenancy = services.inheritance.Claim({resume.stream_id(), resume.epoch()}, call);
  // Its earlier call is dead, although that has not been noticed here.
  if (!tenancy) holder->Interrupt(absl::AbortedError("the stream was resumed on another call"));
  return Reclaimed{true, std::move(tenancy)};
}

absl::StatusOr<std::unique_ptr<Tenancy>> Prepare(const v1::OpenStreamRequest::Open& open, Account& client,
                                                 const std::shared_ptr<CallHandle>& call,
                                                 const StreamServices& services) {
  services.inheritance.AwaitReports();  // Those streams count against their clients' limits.
  const Account::Stopwatch stopwatch(client);
  v1::StreamSpec spec = open.spec();
  if (spec.has_graph_id()) {
    TW_ASSIGN_OR_RETURN(*spec.mutable_graph(), GraphOf(open.spec(), services.store));
  }
  TW_ASSIGN_OR_RETURN(const Plugins plugins, PluginOpsOf(services.registry));
  TW_ASSIGN_OR_RETURN(CheckedSpec checked, CheckSpec(spec, open.client_host(), services.store, plugins));
  auto tenancy = std::make_unique<Tenancy>(RandomToken(), std::move(checked), client, services.roster,
                                           services.planning, call);
  TW_RETURN_IF_ERROR(tenancy->lease.CheckStreams());
  tenancy->record.set_client(client.name());
  tenancy->record.set_client_host(open.client_host());
  *tenancy->record.mutable_spec() = std::move(spec);
  tenancy->record.DiscardUnknownFields();  // No limit has counted them, and every worker would get them.
  return tenancy;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Tenancy>> AdmitStream(const v1::OpenStreamRequest::Open& open,
                                                     const Caller& caller,
                                                     const std::shared_ptr<CallHandle>& call,
                                                     const StreamServices& services) {
  if (open.client_host().size() > kKiB)
    return absl::InvalidArgumentError("client_host is past the limit of 1 KiB");
  Reclaimed reclaimed;
  if (open.has_resume()) {
    TW_ASSIGN_OR_RETURN(reclaimed, Reclaim(open.resume(), caller.account, call, services));
  }
  if (!reclaimed.known) TW_RETURN_IF_ERROR(caller.account.CheckCompileTime(absl::Now()));
  std::unique_ptr<Tenancy> tenancy = std::move(reclaimed.tenancy);
  if (!tenancy) {
    TW_ASSIGN_OR_RETURN(tenancy, Prepare(open, caller.account, call, services));
  }
  tenancy->record.set_token_sha256(Sha256Hex(caller.token));
  tenancy->record.set_coordinator(services.inheritance.run());
  return tenancy;
}

}  // namespace tilewire::server
