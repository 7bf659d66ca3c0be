#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "core/base/limits.h"
#include "server/account.h"
#include "server/state_store.h"
#include "tilewire/v1/vision_graph.pb.h"

namespace tilewire::server {

struct StoreLimits {
  size_t graphs = 4096;
  size_t aliases = 4096;
  size_t bytes = 64 * kMiB;  // Of the graphs as messages.
};

// Keeps graphs in memory, by content hash and by alias. When it is full it refuses, since an id that was
// handed out must keep working. Thread-safe. A `key` is an id or an alias; an unknown one is NOT_FOUND.
//
// Any client may read any graph. Each client that stores one holds it until it deletes it, and an alias is
// the client's that set it. A null `client`, like the nameless one, stands for everyone.
class GraphStore {
 public:
  GraphStore() = default;
  explicit GraphStore(StoreLimits limits) : limits_(limits) {}

  // Starts with what `disk` had, and writes each change to it first. `disk` may be null.
  GraphStore(StateStore* disk, const SavedState& saved);

  // `graph` has been verified and `id` is its hash. An alias, if there is one, moves to it.
  absl::StatusOr<v1::StoredGraph> Put(const std::string& id, const v1::Graph& graph, const std::string& alias,
                                      const Account* client = nullptr);

  absl::StatusOr<v1::GetGraphResponse> Get(const std::string& key) const;
  absl::StatusOr<v1::ListGraphsResponse> List(const v1::ListGraphsRequest& request) const;
  absl::Status Delete(const std::string& key, const Account* client = nullptr);

 private:
  struct Entry {
    v1::StoredGraph summary;  // Its aliases are sorted.
    std::string serialized;   // Several times smaller than the message.
    std::set<std::string> holders;
  };

  Entry& Insert(const std::string& id, const v1::Graph& graph, std::string serialized)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  absl::StatusOr<std::string> IdOf(const std::string& key) const ABSL_SHARED_LOCKS_REQUIRED(mu_);
  absl::Status CheckRoom(const std::string& id, size_t bytes, const std::string& alias) const
      ABSL_SHARED_LOCKS_REQUIRED(mu_);
  absl::Status CheckRights(const std::string& id, const std::string& alias, const Account& client) const
      ABSL_SHARED_LOCKS_REQUIRED(mu_);
  void MoveAlias(const std::string& name, const Alias& alias) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  void RemoveAlias(const std::string& name) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);

  const StoreLimits limits_;
  StateStore* const disk_ = nullptr;

  mutable absl::Mutex mu_;
  std::map<std::string, Entry> entries_ ABSL_GUARDED_BY(mu_);
  std::map<std::string, Alias> aliases_ ABSL_GUARDED_BY(mu_);
  size_t bytes_ ABSL_GUARDED_BY(mu_) = 0;
};

}  // namespace tilewire::server
