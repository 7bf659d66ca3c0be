#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/credentials_flag.h"
#include "cli/daemon_flags.h"
#include "cli/signals.h"
#include "core/base/status_macros.h"
#include "server/coordinator.h"

namespace tilewire::cli {
namespace {

constexpr char kNotes[] =
    R"(Prints "listening on ADDR" once it serves, and stops on SIGTERM or Ctrl-C. It computes nothing
itself: start workers with 'tilewire worker', or both at once with 'tilewire up'.

Examples:
  tilewire server
  tilewire server --state-dir /var/lib/tilewire --require-protected
  tilewire server --listen 0.0.0.0:7470 --credentials secrets/server --client-streams 16)";

struct ServerFlags {
  server::CoordinatorOptions options;
  std::string credentials;
  LogFlags log;
};

absl::Status Serve(const ServerFlags& flags) {
  if (flags.options.heartbeat_timeout <= flags.options.heartbeat_period) {
    return absl::InvalidArgumentError(
        "--heartbeat-timeout must be longer than --heartbeat-period, which is " +
        absl::FormatDuration(flags.options.heartbeat_period));
  }
  StopSignal stop;
  TW_RETURN_IF_ERROR(flags.log.Apply());
  server::CoordinatorOptions options = flags.options;
  TW_ASSIGN_OR_RETURN(options.credentials, rpc::LoadCredentials(flags.credentials));
  TW_ASSIGN_OR_RETURN(const auto coordinator, server::Coordinator::Start(options));
  Print("listening on " + coordinator->address() + "\n").IgnoreError();
  stop.Wait();
  return absl::OkStatus();
}

Flag TimeFlag(const std::string& name, absl::Duration* target, const std::string& help) {
  return {name, target, "TIME", help + " (default: " + absl::FormatDuration(*target) + ")"};
}

Flags LimitFlags(server::ClientLimits& limits) {
  return {
      {"--client-streams", &limits.streams, "N", "The streams that a client may have open"},
      {"--client-graphs", &limits.graphs, "N", "The graphs that it may store"},
      {"--client-compile-time", &limits.compile_time, "TIME", "The compiling that it may cause in a minute"},
      {"--client-memory", ByteSize{&limits.memory_bytes}, "SIZE", "What its streams may reserve on workers"}};
}

}  // namespace

Command ServerCommand() {
  auto flags = std::make_shared<ServerFlags>();
  server::CoordinatorOptions& options = flags->options;
  return {
      "server", "Start a coordinator", kNotes,
      Join({ListenFlags(&options.listen, &options.insecure),
            MetricsFlags(&options.metrics_listen),
            {CredentialsFlag(&flags->credentials), TimeFlag("--ticket-lifetime", &options.ticket_lifetime,
                                                            "How long a client has to link to its workers")},
            LimitFlags(options.client_limits),
            PlanningFlags(options),
            {TimeFlag("--heartbeat-period", &options.heartbeat_period, "How often workers report"),
             TimeFlag("--heartbeat-timeout", &options.heartbeat_timeout,
                      "A worker that is silent this long is lost"),
             TimeFlag("--failover-wait", &options.failover_wait, "How long a stream waits for a new worker")},
            flags->log.Declare()}),
      [flags] { return Serve(*flags); }};
}

}  // namespace tilewire::cli
