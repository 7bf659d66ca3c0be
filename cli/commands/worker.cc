#include "worker/worker.h"

#include "absl/strings/str_format.h"
#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/credentials_flag.h"
#include "cli/daemon_flags.h"
#include "cli/model_flags.h"
#include "cli/plugin_flags.h"
#include "cli/signals.h"
#include "core/base/status_macros.h"

namespace tilewire::cli {
namespace {

constexpr char kNotes[] =
    R"(Tries until the coordinator answers, then prints "worker NAME joined ADDR". On SIGTERM or Ctrl-C it
finishes or hands over its frames and stops; a second signal stops it at once.

Examples:
  tilewire worker --server 127.0.0.1:7470
  tilewire worker --server 127.0.0.1:7470 --name left --label camera --threads 2
  tilewire worker --server 127.0.0.1:7470 --cores 2-3 --priority -10
  tilewire worker --server 127.0.0.1:7470 --target cuda --device 1
  tilewire worker --server 127.0.0.1:7470 --target fpga --profile wildforce
  tilewire worker --server head:7470 --listen 0.0.0.0:7471 --advertise rack2 --credentials secrets/worker)";

constexpr absl::Duration kJoinPollPeriod = absl::Milliseconds(100);
constexpr absl::Duration kHealthPollPeriod = absl::Milliseconds(500);

struct WorkerFlags {
  worker::WorkerOptions options{.server = "127.0.0.1:7470"};
  absl::Duration drain_timeout = absl::Seconds(10);
  std::string credentials;
  LogFlags log;
};

absl::Status Work(const WorkerFlags& flags) {
  StopSignal stop;
  TW_RETURN_IF_ERROR(flags.log.Apply());
  worker::WorkerOptions options = flags.options;
  TW_ASSIGN_OR_RETURN(options.credentials, rpc::LoadCredentials(flags.credentials));
  TW_ASSIGN_OR_RETURN(const auto worker, worker::Worker::Start(options));
  absl::Status joined;
  do {
    if (stop.Wait(absl::ZeroDuration())) return absl::OkStatus();
    joined = worker->WaitUntilJoined(kJoinPollPeriod);
  } while (absl::IsDeadlineExceeded(joined));
  TW_RETURN_IF_ERROR(joined);
  Print(absl::StrFormat("worker %s joined %s\n", worker->name(), flags.options.server)).IgnoreError();

  while (!stop.Wait(kHealthPollPeriod)) TW_RETURN_IF_ERROR(worker->health());
  worker->Drain(flags.drain_timeout);
  return absl::OkStatus();
}

}  // namespace

Command WorkerCommand() {
  auto flags = std::make_shared<WorkerFlags>();
  worker::WorkerOptions& options = flags->options;
  return {
      "worker", "Start a worker and join a coordinator", kNotes,
      Join({{{"--server", &options.server, "ADDR",
              "The coordinator's HOST:PORT (default: " + options.server + ")"},
             {"--name", &options.name, "NAME", "Unique in the cluster (default: the host's, with a suffix)"},
             {"--label", &options.labels, "LABEL", "Another name that a node's `worker` can pin to"},
             {"--target", &options.target, "KIND", "cpu (the default), cuda, or a simulated dsp or fpga"},
             {"--device", &options.device, "N", "For cuda: which GPU (default: 0)", false, 0, 1023},
             {"--profile", &options.profile, "PROFILE",
              "Of its device: the name of a shipped profile, or a YAML file"},
             {"--simulation", &options.simulation, "MODE",
              "For dsp and fpga: exact or paced (default: paced)"},
             {"--threads", &options.threads, "N", "Compute threads (default: all cores)", false, 1, 1024}},
            ListenFlags(&options.listen, &options.insecure),
            MetricsFlags(&options.metrics_listen),
            {CredentialsFlag(&flags->credentials),
             {"--advertise", &options.advertise, "ADDR", "The HOST or HOST:PORT at which others reach it"},
             {"--no-shm", Off{&options.shared_memory}, "", "Send pixels over gRPC, even on one host"},
             {"--socket-dir", &options.socket_dir, "DIR",
              "A folder shared with other containers, for shared memory"},
             {"--memory-budget", ByteSize{&options.memory_budget_bytes}, "SIZE",
              "Refuse streams past this, such as 2GiB (default: half the memory)"},
             {"--vector-unit", &options.vector_unit, "UNIT", "Such as sse4 or avx2 (default: the widest)"},
             {"--cores", &options.cores, "LIST", "Run only on these cores, such as 0,2-5"},
             {"--priority", &options.priority, "NICE", "Its nice value; -10 or less protects guarantees",
              false, -20, 19},
             {"--watts", &options.watts, "W", "What one busy thread draws, for the energy objective", false,
              0, 1e6},
             {"--queue-order", &options.queue_order, "ORDER", "edf (the default), or fifo for experiments"},
             {"--no-calibration", Off{&options.calibrate}, "", "Join without measuring its speed first"},
             {"--drain-timeout", &flags->drain_timeout, "TIME",
              "How long a stop waits for frames (default: 10s)"}},
            PluginFlags(options.plugins),
            ModelFlags(options.models),
            flags->log.Declare()}),
      [flags] { return Work(*flags); }};
}

}  // namespace tilewire::cli
