#include "worker/stream_table.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/base/cgroup.h"
#include "core/base/cpu_time.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/transport/process.h"
#include "worker/protection.h"

namespace tilewire::worker {
namespace {

// Its own, one for each link, and a share of those that are dialling or shaking hands.
constexpr int kThreadsPerStream = 12;

}  // namespace

StreamTable::StreamTable(Resources& resources)
    : resources_(resources), max_streams_(std::max(2, UsableThreads() / kThreadsPerStream)) {}

void StreamTable::Deploy(const cluster::v1::Deploy& deploy, Answer answer) {
  if (const absl::Status claimed = Claim(deploy); !claimed.ok()) return answer(claimed, absl::ZeroDuration());
  threads_.Spawn([this, deploy, answer = std::move(answer)] { Serve(deploy, answer); });
}

absl::Status StreamTable::Claim(const cluster::v1::Deploy& deploy) {
  absl::MutexLock lock(&mu_);
  if (draining_) return absl::UnavailableError("the worker is stopping, and takes no new streams");
  if (entries_.size() >= max_streams_) {
    return absl::ResourceExhaustedError(
        absl::StrFormat("the worker has %d streams, which is all that it has threads for; close some, add "
                        "workers, or raise its limits on tasks and memory",
                        max_streams_));
  }
  Entry entry{.guaranteed = deploy.guaranteed(), .record = deploy.record()};
  if (!entries_.try_emplace({deploy.stream_id(), deploy.epoch()}, std::move(entry)).second)
    return absl::AlreadyExistsError("the stream was deployed twice");
  return absl::OkStatus();
}

void StreamTable::Serve(const cluster::v1::Deploy& deploy, const Answer& answer) {
  // Compiling takes far longer than the slack that admission leaves.
  if (resources_.pool.HasGuarantees()) LowerThreadPriority();
  const Key key{deploy.stream_id(), deploy.epoch()};
  const auto spent = [begun = ThreadTime()] { return absl::FromChrono(ThreadTime() - begun); };
  if (const absl::StatusOr<std::shared_ptr<Stream>> stream = Open(key, deploy); stream.ok()) {
    answer(absl::OkStatus(), spent());
    (*stream)->AwaitEnd();
    absl::MutexLock lock(&mu_);
    entries_.at(key).stream = nullptr;
  } else {
    answer(stream.status(), spent());
  }
  Remove(key);
}

absl::StatusOr<std::shared_ptr<Stream>> StreamTable::Open(const Key& key, const cluster::v1::Deploy& deploy) {
  TW_ASSIGN_OR_RETURN(const std::shared_ptr<Stream> stream, Stream::Open(deploy, resources_));
  absl::MutexLock lock(&mu_);
  Entry& entry = entries_.at(key);
  TW_RETURN_IF_ERROR(entry.released);
  stream->SetGuaranteed(entry.guaranteed);
  return entry.stream = stream;
}

void StreamTable::Remove(const Key& key) {
  {
    absl::MutexLock lock(&mu_);
    entries_.erase(key);
    if (!entries_.empty()) return;
  }
  resources_.pool.ReleaseScratch();
  transport::TrimHeap();
}

void StreamTable::Release(const std::string& stream_id, int epoch) {
  End({stream_id, epoch}, absl::AbortedError("the coordinator released the stream"));
}

void StreamTable::ReleaseUnlinked() {
  std::vector<Key> keys;
  {
    absl::MutexLock lock(&mu_);
    for (const auto& [key, entry] : entries_) {
      if (entry.stream == nullptr || !entry.stream->HasClient()) keys.push_back(key);
    }
  }
  for (const auto& [stream_id, epoch] : keys) Release(stream_id, epoch);
}

void StreamTable::ListKept(cluster::v1::JoinRequest& first) {
  size_t room = kMaxMessageBytes / 2;
  absl::MutexLock lock(&mu_);
  for (auto& [key, entry] : entries_) {
    entry.kept = entry.stream != nullptr && entry.stream->HasClient();
    if (!entry.kept) continue;
    cluster::v1::KeptStream& kept = *first.add_kept_streams();
    kept.set_stream_id(key.first);
    kept.set_epoch(key.second);
    kept.set_guaranteed(entry.guaranteed);
    if (entry.record.size() > room) continue;
    kept.set_record(entry.record);
    room -= entry.record.size();
  }
}

void StreamTable::ListKept(cluster::v1::Heartbeat& beat) const {
  absl::MutexLock lock(&mu_);
  for (const auto& [key, entry] : entries_) {
    if (entry.kept) beat.add_kept_streams(key.first);
  }
}

void StreamTable::SetGuaranteed(const std::string& stream_id, int epoch, bool guaranteed) {
  absl::MutexLock lock(&mu_);
  for (auto& [key, entry] : entries_) {
    if (!stream_id.empty() && key != Key{stream_id, epoch}) continue;
    entry.guaranteed = guaranteed;
    if (entry.stream != nullptr) entry.stream->SetGuaranteed(guaranteed);
  }
}

// Under the lock, so that the stream's own thread is the one to free it. Ending a stream does not block.
void StreamTable::End(const Key& key, const absl::Status& reason) {
  absl::MutexLock lock(&mu_);
  const auto entry = entries_.find(key);
  if (entry == entries_.end()) return;
  entry->second.released = reason;
  if (entry->second.stream != nullptr) entry->second.stream->End(transport::GoodbyeFor(reason));
}

void StreamTable::Accept(transport::Caller caller) {
  std::shared_ptr<Stream> stream;
  {
    absl::MutexLock lock(&mu_);
    const auto entry = entries_.find({caller.hello.stream_id(), caller.hello.epoch()});
    if (entry != entries_.end()) stream = entry->second.stream;
  }
  if (stream != nullptr) return stream->Accept(std::move(caller));
  caller.link->Close(transport::GoodbyeFor(
      absl::NotFoundError("the worker has no such stream: it was closed, or its ticket expired")));
}

void StreamTable::StartDraining() {
  absl::MutexLock lock(&mu_);
  draining_ = true;
}

bool StreamTable::draining() const {
  absl::MutexLock lock(&mu_);
  return draining_;
}

void StreamTable::AwaitEmpty(absl::Duration timeout) {
  const auto empty = [this]() ABSL_SHARED_LOCKS_REQUIRED(mu_) { return entries_.empty(); };
  absl::MutexLock lock(&mu_);
  mu_.AwaitWithTimeout(absl::Condition(&empty), timeout);
}

void StreamTable::Stop() {
  std::vector<Key> keys;
  {
    absl::MutexLock lock(&mu_);
    draining_ = true;
    for (const auto& [key, entry] : entries_) keys.push_back(key);
  }
  for (const Key& key : keys) End(key, absl::UnavailableError("the worker stopped"));
  threads_.Join();
}

int StreamTable::size() const {
  absl::MutexLock lock(&mu_);
  return static_cast<int>(entries_.size());
}

}  // namespace tilewire::worker
