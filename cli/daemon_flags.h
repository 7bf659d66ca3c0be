// What the coordinator's and the worker's subcommands share.
#pragma once

#include <string>

#include "cli/command_line.h"
#include "core/base/names.h"
#include "core/telemetry/log.h"
#include "graph/fault_list.h"
#include "server/coordinator.h"
#include "server/planner/policy.h"

namespace tilewire::cli {

inline Flags ListenFlags(std::string* listen, bool* insecure) {
  return {{"--listen", listen, "ADDR", "HOST:PORT; port 0 takes a free one (default: " + *listen + ")"},
          {"--insecure", insecure, "", "Allow an address other than loopback without --credentials"}};
}

inline Flags MetricsFlags(std::string* listen) {
  return {{"--metrics-listen", listen, "ADDR", "Serve Prometheus metrics at this HOST:PORT (default: none)"}};
}

inline std::string PolicyHelp() { return graph::OneOf(planner::PolicyNames()); }

inline Flags PlanningFlags(server::CoordinatorOptions& options) {
  return {
      {"--policy", &options.policy, "NAME", PolicyHelp() + " (default: latency)"},
      {"--require-protected", &options.require_protected, "",
       "Give guarantees only on workers that other programs cannot hold up"},
      {.names = "--margin",
       .target = &options.margin,
       .value_name = "FACTOR",
       .help = "Reserve this multiple of a guaranteed frame's mean cost (default: 1.15)",
       .max = 10},
      {"--no-admission", Off{&options.admission}, "", "Refuse no guarantee, however full; for experiments"},
      {"--state-dir", &options.state_dir, "DIR",
       "Keep learnt costs and stored graphs here, across restarts"}};
}

struct LogFlags {
  Flags Declare() {
    return {{"-q,--quiet", &quiet, "", "Log only warnings and errors"},
            {"-v,--verbose", &verbose, "", "Log details too"},
            {"--log-format", &format, "FORMAT", "text (the default), or json for an object a line"}};
  }
  absl::Status Apply() const {
    const bool json = SameName(format, "json");
    if (!json && !SameName(format, "text"))
      return absl::InvalidArgumentError("--log-format: expected text or json, got " + Quoted(format));
    SetLogFormat(json ? LogFormat::kJson : LogFormat::kText);
    SetLogLevel(verbose ? LogLevel::kDebug : quiet ? LogLevel::kWarning : LogLevel::kInfo);
    return absl::OkStatus();
  }

  bool quiet = false;
  bool verbose = false;
  std::string format = "text";
};

}  // namespace tilewire::cli
