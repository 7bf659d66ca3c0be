#include "core/transport/process.h"

#include <grpc/support/log.h>
#include <malloc.h>
#include <sys/resource.h>

#include <string>
#include <string_view>

#include "absl/synchronization/mutex.h"
#include "core/base/limits.h"
#include "core/telemetry/log.h"

namespace tilewire::transport {
namespace {

// Anyone who can reach a port can fail a handshake. Our own side's failures come back as a status.
void LogForGrpc(gpr_log_func_args* line) {
  const bool of_handshake = std::string_view(line->file).find("/tsi/") != std::string_view::npos;
  Log(of_handshake ? LogLevel::kDebug : LogLevel::kError, std::string("gRPC: ") + line->message);
}

}  // namespace

void PrepareProcess() {
  gpr_set_log_function(LogForGrpc);
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  mallopt(M_MMAP_THRESHOLD, 32 * kMiB);
  mallopt(M_TRIM_THRESHOLD, 256 * kMiB);
  rlimit descriptors{};
  if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
    descriptors.rlim_cur = descriptors.rlim_max;
    setrlimit(RLIMIT_NOFILE, &descriptors);
  }
}

void TrimHeap() { malloc_trim(0); }

}  // namespace tilewire::transport
