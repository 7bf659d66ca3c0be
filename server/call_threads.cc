#include "server/call_threads.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/cgroup.h"

namespace tilewire::server {
namespace {

constexpr int kMaxOpenCalls = 2048;
constexpr int kThreadsPerCall = 12;  // One of each kind, with those of the gateway's client and its links.

}  // namespace

int MaxOpenCalls() { return std::clamp(UsableThreads() / kThreadsPerCall, 4, kMaxOpenCalls); }

absl::Status CallThreads::Start(const std::shared_ptr<CallHandle>& call, std::function<void()> body) {
  const absl::MutexLock lock(&mu_);
  TW_RETURN_IF_ERROR(stopped_);
  if (calls_.size() >= max_calls_) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "the coordinator has %d streaming calls open, which is its limit; close some streams%s", max_calls_,
        max_calls_ < kMaxOpenCalls ? ", or raise its limits on tasks and memory" : ""));
  }
  calls_.insert(call);
  threads_.Spawn([this, call, body = std::move(body)] {
    body();
    const absl::MutexLock lock(&mu_);
    calls_.erase(call);
  });
  return absl::OkStatus();
}

void CallThreads::Stop(const absl::Status& why) {
  std::set<std::shared_ptr<CallHandle>> calls;
  {
    const absl::MutexLock lock(&mu_);
    stopped_.Update(why);
    calls = calls_;
  }
  for (const auto& call : calls) call->Interrupt(why);
}

}  // namespace tilewire::server
