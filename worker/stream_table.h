// The streams of a worker. Each has a thread that compiles it, waits for its end and frees it.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "absl/synchronization/mutex.h"
#include "core/base/thread_group.h"
#include "tilewire/cluster/v1/cluster.pb.h"
#include "worker/stream.h"

namespace tilewire::worker {

// Thread-safe.
class StreamTable {
 public:
  using Answer = std::function<void(const absl::Status&, absl::Duration compile_time)>;

  explicit StreamTable(Resources& resources);

  // Returns at once. `answer` is called once, maybe from another thread.
  void Deploy(const cluster::v1::Deploy& deploy, Answer answer);

  void Release(const std::string& stream_id, int epoch);

  // For a worker that joins again: the coordinator has given these up, so no client will come for them.
  void ReleaseUnlinked();

  // Tells a coordinator that it joins of the streams that have clients, and then which of those remain.
  void ListKept(cluster::v1::JoinRequest& first);
  void ListKept(cluster::v1::Heartbeat& beat) const;

  // An empty id means every stream.
  void SetGuaranteed(const std::string& stream_id, int epoch, bool guaranteed);

  void Accept(transport::Caller caller);

  // Refuses new streams from now on.
  void StartDraining();
  bool draining() const;
  void AwaitEmpty(absl::Duration timeout);

  // Refuses new streams, ends all it has, and waits for their threads.
  void Stop();

  int size() const;

 private:
  using Key = std::pair<std::string, int>;  // The stream's id and epoch.

  struct Entry {
    std::shared_ptr<Stream> stream;  // Null while it is compiled and while it is freed.
    absl::Status released;           // If it is not ok, why the stream is no longer wanted.
    bool guaranteed = false;         // The coordinator's last word, which may come before the stream is open.
    std::string record;
    bool kept = false;
  };

  absl::Status Claim(const cluster::v1::Deploy& deploy);
  void Serve(const cluster::v1::Deploy& deploy, const Answer& answer);
  absl::StatusOr<std::shared_ptr<Stream>> Open(const Key& key, const cluster::v1::Deploy& deploy);
  void End(const Key& key, const absl::Status& reason);
  void Remove(const Key& key);

  Resources& resources_;
  const size_t max_streams_;

  mutable absl::Mutex mu_;
  std::map<Key, Entry> entries_ ABSL_GUARDED_BY(mu_);
  bool draining_ ABSL_GUARDED_BY(mu_) = false;

  ThreadGroup threads_;
};

}  // namespace tilewire::worker
