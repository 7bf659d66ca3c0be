#include "cli/commands/commands.h"
#include "cli/console.h"
#include "core/media/modules.h"
#include "core/transport/process.h"

namespace tilewire::cli {
namespace {

enum ExitCode { kDone = 0, kFailed = 1, kBadRequest = 2, kRefused = 3 };

ExitCode ExitCodeOf(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kOk: return kDone;
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kNotFound:
    case absl::StatusCode::kAlreadyExists:
    case absl::StatusCode::kUnauthenticated:
    case absl::StatusCode::kPermissionDenied:
    case absl::StatusCode::kFailedPrecondition: return kBadRequest;
    case absl::StatusCode::kResourceExhausted: return kRefused;
    default: return kFailed;
  }
}

ExitCode Main(int argc, const char* const* argv) {
  transport::PrepareProcess();
  media::SilenceCodecLibraries();
  const Command commands[] = {RunCommand(),         VerifyCommand(), ExplainCommand(),  OpsCommand(),
                              BenchCommand(),       EmitCommand(),   SimulateCommand(), ServerCommand(),
                              WorkerCommand(),      StatusCommand(), UpCommand(),       PrivateCommand(),
                              CredentialsCommand(), HealthCommand()};
  const absl::Status status = Dispatch(commands, argc, argv);
  if (!status.ok()) Complain(status);
  return ExitCodeOf(status.code());
}

}  // namespace
}  // namespace tilewire::cli

int main(int argc, char** argv) { return tilewire::cli::Main(argc, argv); }
