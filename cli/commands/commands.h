// The subcommands. Each has a file of its own.
#pragma once

#include "cli/command_line.h"

namespace tilewire::cli {

Command RunCommand();
Command VerifyCommand();
Command ExplainCommand();
Command OpsCommand();
Command BenchCommand();
Command EmitCommand();
Command SimulateCommand();
Command ServerCommand();
Command WorkerCommand();
Command StatusCommand();
Command UpCommand();
Command CredentialsCommand();
Command HealthCommand();
Command PrivateCommand();

}  // namespace tilewire::cli
