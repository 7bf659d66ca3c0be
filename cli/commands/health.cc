#include <grpcpp/channel.h>
#include <grpcpp/generic/generic_stub.h>

#include "absl/time/clock.h"
#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/credentials_flag.h"
#include "client/cpp/client.h"
#include "core/base/status_macros.h"
#include "core/rpc/endpoint.h"
#include "core/rpc/status.h"

namespace tilewire::cli {
namespace {

constexpr char kNotes[] =
    R"(Asks grpc.health.v1.Health, over TLS if there are credentials; those of any role will do. Prints
"serving" and exits with 0, or exits with 1. A worker serves even while its coordinator is away.

Examples:
  tilewire health
  tilewire health --worker 127.0.0.1:7471 --credentials secrets/worker)";

// gRPC's library serves health, but does not export the messages. This is a response with status SERVING.
constexpr std::string_view kServing = "\x08\x01";

struct HealthFlags {
  std::string server;
  std::string worker;
  std::string credentials;
  absl::Duration timeout = absl::Seconds(3);
};

absl::Status Ask(const std::shared_ptr<grpc::Channel>& channel, absl::Time deadline) {
  grpc::ClientContext context;
  context.set_deadline(absl::ToChronoTime(deadline));
  grpc::CompletionQueue events;
  const grpc::Slice nothing;
  const auto call = grpc::GenericStub(channel).PrepareUnaryCall(&context, "/grpc.health.v1.Health/Check",
                                                                grpc::ByteBuffer(&nothing, 1), &events);
  grpc::ByteBuffer response;
  grpc::Status status;
  void* tag = &status;
  bool ok = false;
  call->StartCall();
  call->Finish(&response, &status, tag);
  events.Next(&tag, &ok);
  TW_RETURN_IF_ERROR(rpc::FromGrpc(status));
  grpc::Slice bytes;
  const bool serving =
      response.DumpToSingleSlice(&bytes).ok() && std::string(bytes.begin(), bytes.end()) == kServing;
  return serving ? absl::OkStatus() : absl::UnavailableError("it is stopping");
}

absl::Status Check(const HealthFlags& flags) {
  if (!flags.server.empty() && !flags.worker.empty())
    return absl::InvalidArgumentError("give --server or --worker, not both");
  const rpc::Daemon daemon = flags.worker.empty() ? rpc::Daemon::kCoordinator : rpc::Daemon::kWorker;
  std::string address = flags.server + flags.worker;
  if (address.empty()) address = client::kDefaultServer;
  TW_RETURN_IF_ERROR(rpc::CheckAddress(address));
  TW_ASSIGN_OR_RETURN(const rpc::Credentials credentials, rpc::LoadCredentials(flags.credentials));

  const absl::Time deadline = absl::Now() + flags.timeout;
  const auto channel = rpc::Dial(address, flags.timeout, credentials, daemon);
  const absl::Status status = channel.ok() ? Ask(*channel, deadline) : channel.status();
  return status.ok() ? Print("serving\n") : absl::UnavailableError(status.message());
}

}  // namespace

Command HealthCommand() {
  auto flags = std::make_shared<HealthFlags>();
  return {"health",
          "Check that a coordinator or a worker answers",
          kNotes,
          {{"--server", &flags->server, "ADDR",
            std::string("A coordinator's HOST:PORT (default: ") + client::kDefaultServer + ")"},
           {"--worker", &flags->worker, "ADDR", "A worker's HOST:PORT instead"},
           CredentialsFlag(&flags->credentials),
           {"--timeout", &flags->timeout, "TIME", "How long it may take (default: 3s)"}},
          [flags] { return Check(*flags); }};
}

}  // namespace tilewire::cli
