#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/credentials/folder.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"

namespace tilewire::cli {
namespace {

constexpr char kNotes[] =
    R"(Makes a private authority, and the folders DIR/server, DIR/worker and DIR/client, each of which holds
what one role needs. Running it again keeps every key and token, and adds only what is missing. It lists
the files that it writes.

Examples:
  tilewire credentials secrets --host head.example.com --client camera
  tilewire server --listen 0.0.0.0:7470 --credentials secrets/server
  tilewire status --server head.example.com:7470 --credentials secrets/client-camera)";

struct CredentialsFlags {
  std::string folder;
  std::vector<std::string> hosts;
  std::vector<std::string> clients;
};

absl::Status Make(const CredentialsFlags& flags) {
  TW_ASSIGN_OR_RETURN(const auto written, CompleteCredentials(flags.folder, flags.hosts, flags.clients));
  if (written.empty()) Note("the credentials are complete; nothing was changed");
  std::string lines;
  for (const std::filesystem::path& file : written) lines += Printable(file.string()) + "\n";
  return Print(lines);
}

}  // namespace

Command CredentialsCommand() {
  auto flags = std::make_shared<CredentialsFlags>();
  return {"credentials",
          "Make certificates and tokens for a cluster",
          kNotes,
          {{"DIR", &flags->folder, "", "Where they go", true},
           {"--host", &flags->hosts, "NAME", "A name or IP address by which the coordinator is reached"},
           {"--client", &flags->clients, "NAME", "Another client, with its own token in DIR/client-NAME"}},
          [flags] { return Make(*flags); }};
}

}  // namespace tilewire::cli
