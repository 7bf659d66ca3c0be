#include <unistd.h>

#include <map>
#include <optional>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "cli/activity_view.h"
#include "cli/cluster.h"
#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/credentials_flag.h"
#include "cli/json.h"
#include "cli/signals.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/rpc/convert.h"
#include "core/rpc/endpoint.h"
#include "core/rpc/status.h"
#include "tilewire/v1/vision_graph.grpc.pb.h"

namespace tilewire::cli {
namespace {

constexpr char kNotes[] =
    R"(--watch adds the streams' frame rates and latencies, and goes on until Ctrl-C, also while the
coordinator is down. A terminal is redrawn; anything else gets one report after another.

Examples:
  tilewire status
  tilewire status --watch
  tilewire status --server 127.0.0.1:7470 --json)";

constexpr double kHugeShare = 9.99;
constexpr absl::Duration kPatience = absl::Seconds(3);
constexpr char kClearScreen[] = "\x1b[H\x1b[J";

struct StatusFlags {
  std::string server = client::kDefaultServer;
  std::string credentials;
  bool json = false;
  bool watch = false;
  absl::Duration interval = absl::Seconds(1);
};

const char* Boolean(bool value) { return value ? "true" : "false"; }

std::string JsonList(const google::protobuf::RepeatedPtrField<std::string>& texts) {
  return absl::StrJoin(texts, ", ",
                       [](std::string* out, const std::string& text) { *out += DoubleQuoted(text); });
}

// JSON has no word for infinity, which is the load of a worker that has no capacity left.
double Finite(double share) { return share < kHugeShare ? share : kHugeShare; }

std::string Percent(double share) { return absl::StrFormat("%.0f%%", 100 * Finite(share)); }

std::string AsJson(const v1::WorkerLoad& load) {
  return absl::StrFormat(R"({"busy": %.4f, "planned": %.4f, "reserved": %.4f, "capacity_cores": %.3f, )"
                         R"("foreign_cores": %.3f, "slowdown": %.3f, "modelled_ms": %.3f})",
                         load.busy(), Finite(load.planned()), Finite(load.reserved()), load.capacity_cores(),
                         load.foreign_cores(), load.slowdown(),
                         absl::ToDoubleMilliseconds(rpc::FromProto(load.modelled_time())));
}

std::string AsJson(const v1::WorkerInfo& worker) {
  return absl::StrFormat(
      R"({"name": %s, "target": %s, "simulated": %s, "device": %s, "threads": %d, "labels": [%s], "address": %s, )"
      R"("shared_memory": %s, "draining": %s, "streams": %d, "frames": %d, "memory_used_bytes": %d, )"
      R"("memory_budget_bytes": %d, "cores": [%s], "protected": %s, "load": %s, "warnings": [%s], )"
      R"("runtimes": [%s], "models": [%s]})",
      DoubleQuoted(worker.endpoint().name()), DoubleQuoted(worker.endpoint().target()),
      Boolean(worker.simulated()), DoubleQuoted(worker.device()), worker.threads(), JsonList(worker.labels()),
      DoubleQuoted(worker.endpoint().address()), Boolean(!worker.endpoint().socket().empty()),
      Boolean(worker.draining()), worker.streams(), worker.frames(), worker.memory_used_bytes(),
      worker.memory_budget_bytes(), absl::StrJoin(worker.cores(), ", "), Boolean(worker.is_protected()),
      AsJson(worker.load()), JsonList(worker.warnings()), JsonList(worker.runtimes()),
      JsonList(worker.models()));
}

std::vector<std::string> AsRow(const v1::WorkerInfo& worker) {
  return {Printable(worker.endpoint().name()),
          Printable(worker.endpoint().target()) + (worker.simulated() ? " (simulated)" : ""),
          Printable(worker.device()),
          std::to_string(worker.threads()),
          worker.draining() ? "draining" : "ready",
          std::to_string(worker.streams()),
          std::to_string(worker.frames()),
          Percent(worker.load().busy()),
          Percent(worker.load().planned()),
          Percent(worker.load().reserved()),
          ByteCount(worker.memory_used_bytes()) + " of " + ByteCount(worker.memory_budget_bytes()),
          Printable(worker.endpoint().address()),
          Printable(absl::StrJoin(worker.labels(), ", "))};
}

// Each is given once, with the workers that it is true of.
std::vector<std::string> Warnings(const v1::ListWorkersResponse& cluster) {
  std::map<std::string, std::vector<std::string>> names_by_warning;
  for (const v1::WorkerInfo& worker : cluster.workers()) {
    for (const std::string& warning : worker.warnings())
      names_by_warning[warning].push_back(worker.endpoint().name());
  }
  std::vector<std::string> lines;
  for (const auto& [warning, names] : names_by_warning) {
    lines.push_back(
        absl::StrFormat("warning: %s: %s", Printable(absl::StrJoin(names, ", ")), Printable(warning)));
  }
  return lines;
}

std::string AsJson(const std::string& server, const v1::ListWorkersResponse& cluster) {
  std::vector<std::string> objects;
  for (const v1::WorkerInfo& worker : cluster.workers()) objects.push_back("\n  " + AsJson(worker));
  return absl::StrFormat("{\"server\": %s, \"activity\": %s, \"workers\": [%s\n]}\n", DoubleQuoted(server),
                         cli::AsJson(cluster.activity()), absl::StrJoin(objects, ","));
}

// Empty if no worker has a model folder.
std::string ModelTable(const v1::ListWorkersResponse& cluster) {
  std::vector<std::vector<std::string>> rows = {{"WORKER", "RUNTIMES", "MODELS"}};
  for (const v1::WorkerInfo& worker : cluster.workers()) {
    if (worker.runtimes().empty()) continue;
    rows.push_back({Printable(worker.endpoint().name()), Printable(absl::StrJoin(worker.runtimes(), ", ")),
                    Printable(absl::StrJoin(worker.models(), ", "))});
  }
  return rows.size() == 1 ? "" : "\n" + Table(rows);
}

std::string AsTable(const std::string& server, const v1::ListWorkersResponse& cluster) {
  if (cluster.workers().empty())
    return absl::StrFormat("%1$s has no workers; start one with 'tilewire worker --server %1$s'\n", server);
  std::vector<std::vector<std::string>> rows = {{"WORKER", "TARGET", "DEVICE", "THREADS", "STATE", "STREAMS",
                                                 "FRAMES", "BUSY", "PLANNED", "RESERVED", "MEMORY", "ADDRESS",
                                                 "LABELS"}};
  for (const v1::WorkerInfo& worker : cluster.workers()) rows.push_back(AsRow(worker));
  return Table(rows) + ModelTable(cluster);
}

absl::StatusOr<v1::ListWorkersResponse> Ask(v1::VisionGraph::Stub& coordinator) {
  grpc::ClientContext context;
  context.set_deadline(absl::ToChronoTime(absl::Now() + kPatience));
  v1::ListWorkersResponse cluster;
  TW_RETURN_IF_ERROR(rpc::FromGrpc(coordinator.ListWorkers(&context, {}, &cluster)));
  return cluster;
}

absl::Status Watch(const StatusFlags& flags, v1::VisionGraph::Stub& coordinator, StopSignal& stop) {
  const bool terminal = ::isatty(STDOUT_FILENO) != 0;
  ActivityView view;
  do {
    const absl::StatusOr<v1::ListWorkersResponse> cluster = Ask(coordinator);
    const bool down = absl::IsUnavailable(cluster.status()) || absl::IsDeadlineExceeded(cluster.status());
    if (!down) TW_RETURN_IF_ERROR(cluster.status());
    if (flags.json) {
      if (down) Note("the coordinator does not answer");
      if (!down) TW_RETURN_IF_ERROR(Print(AsJson(flags.server, *cluster)));
      continue;
    }
    std::string text =
        absl::StrFormat("%s%s at %s\n\n", terminal ? kClearScreen : "", Printable(flags.server),
                        absl::FormatTime("%T", absl::Now(), absl::LocalTimeZone()));
    if (down) {
      text += "the coordinator does not answer\n";
    } else {
      view.Add(cluster->activity(), absl::Now());
      text += view.Text() + "\n" + AsTable(flags.server, *cluster);
      for (const std::string& warning : Warnings(*cluster)) text += warning + "\n";
    }
    TW_RETURN_IF_ERROR(Print(text + "\n"));
  } while (!stop.Wait(flags.interval));
  return absl::OkStatus();
}

absl::Status Status(const StatusFlags& flags) {
  std::optional<StopSignal> stop;
  if (flags.watch) stop.emplace();
  // For its errors; a `Client` hides the activity.
  TW_RETURN_IF_ERROR(ConnectTo(flags.server, flags.credentials).status());
  TW_ASSIGN_OR_RETURN(const rpc::Credentials credentials, rpc::LoadCredentials(flags.credentials));
  TW_ASSIGN_OR_RETURN(const auto channel, rpc::Dial(flags.server, kPatience, credentials));
  v1::VisionGraph::Stub coordinator(channel);
  if (flags.watch) return Watch(flags, coordinator, *stop);
  TW_ASSIGN_OR_RETURN(const v1::ListWorkersResponse cluster, Ask(coordinator));
  if (flags.json) return Print(AsJson(flags.server, cluster));
  TW_RETURN_IF_ERROR(Print(AsTable(flags.server, cluster)));
  for (const std::string& warning : Warnings(cluster)) Note(warning);
  return absl::OkStatus();
}

}  // namespace

Command StatusCommand() {
  auto flags = std::make_shared<StatusFlags>();
  return {
      "status",
      "List a cluster's workers and their load",
      kNotes,
      {{"--server", &flags->server, "ADDR", "The coordinator's HOST:PORT (default: " + flags->server + ")"},
       CredentialsFlag(&flags->credentials),
       {"--json", &flags->json, "", "Print one JSON object"},
       {"-w,--watch", &flags->watch, "", "Keep reporting, with the streams' rates and latencies"},
       {"--interval", &flags->interval, "TIME", "Between reports of --watch (default: 1s)"}},
      [flags] { return Status(*flags); }};
}

}  // namespace tilewire::cli
