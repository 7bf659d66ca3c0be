#include <poll.h>
#include <unistd.h>

#include "absl/strings/str_replace.h"
#include "cli/cluster.h"
#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/signals.h"

namespace tilewire::cli {
namespace {

constexpr char kNotes[] =
    R"(The client libraries start this when they are given no server. It is one process, with the embedded
coordinator and workers of 'tilewire run'. It prints one line on stdout: "listening on ADDR", or why
it cannot start. It ends when its stdin closes or its parent process ends.

Examples:
  tilewire private
  tilewire private --threads 2 --label left --device dsp)";

constexpr int kParentPollMs = 200;
constexpr unsigned kStopPatienceSeconds = 3;

struct PrivateFlags {
  ClusterFlags cluster;
  std::vector<std::string> labels;
  std::vector<std::string> devices;
};

bool StdinClosed() {
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  char ignored[256];
  return ::poll(&input, 1, kParentPollMs) > 0 && ::read(STDIN_FILENO, ignored, sizeof ignored) <= 0;
}

absl::Status Serve(const PrivateFlags& flags) {
  StopSignal stop;
  const pid_t parent = ::getppid();
  const auto cluster = Cluster::Embed(flags.cluster, flags.labels, flags.devices);
  if (!cluster.ok()) {
    Print(absl::StrReplaceAll(cluster.status().message(), {{"\n", " "}}) + "\n").IgnoreError();
    return cluster.status();
  }
  Print("listening on " + (*cluster)->address() + "\n").IgnoreError();
  // A fork of the parent may keep stdin open. PR_SET_PDEATHSIG would follow the parent's thread instead.
  while (!StdinClosed() && ::getppid() == parent && !stop.Wait(absl::ZeroDuration())) {
  }
  ::alarm(kStopPatienceSeconds);  // Nobody may be left to end it if a node hangs.
  return absl::OkStatus();
}

}  // namespace

Command PrivateCommand() {
  auto flags = std::make_shared<PrivateFlags>();
  Flags shared = Join({flags->cluster.DeclareTarget(), flags->cluster.DeclareEmbedded()});
  std::erase_if(shared,
                [](const Flag& flag) { return flag.names == "--server" || flag.names == "--target"; });
  return {"private", "Start a cluster that lives as long as its parent process", kNotes,
          Join({{{"--label", &flags->labels, "LABEL", "A name that a node's `worker` can pin to"},
                 {"--device", &flags->devices, "KIND", "Add a worker for cuda, dsp or fpga"}},
                shared}),
          [flags] { return Serve(*flags); }};
}

}  // namespace tilewire::cli
