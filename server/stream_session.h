#pragma once

#include <memory>

#include "absl/status/status.h"
#include "server/activity.h"
#include "server/call.h"
#include "server/stream_admission.h"

namespace tilewire::server {

using OpenStreamCall = Call<v1::OpenStreamRequest, v1::OpenStreamResponse>;

// Serves one `OpenStream` call: places or resumes the stream, moves it when a worker drains or is lost or the
// planner asks, says when its guarantee changes, and frees it when the call ends. A stream with nowhere to go
// waits `failover_wait` for a worker.
absl::Status ServeOpenStream(const std::shared_ptr<OpenStreamCall>& call, const Caller& caller,
                             const StreamServices& services, Activity::StreamMeter& meter);

}  // namespace tilewire::server
