#pragma once

#include <filesystem>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "server/planner/cost_model.h"

struct sqlite3;
struct sqlite3_stmt;

namespace tilewire::server {

struct Alias {
  std::string id;
  std::string client;  // That set it. Empty for anyone.
};

struct SavedState {
  planner::SavedCosts costs;
  std::map<std::string, std::string> graphs;             // Serialized, by id.
  std::map<std::string, std::set<std::string>> holders;  // The clients that stored each.
  std::map<std::string, Alias> aliases;
};

// What outlives a coordinator, in one SQLite file. Each change is whole and on disk when its call returns.
// Thread-safe.
class StateStore {
 public:
  static constexpr char kFileName[] = "tilewire.db";
  static constexpr int kSchemaVersion = 2;

  // Makes the folder and the file if they are missing, locks and upgrades the file, and reads it into
  // `saved`. A file that is damaged, newer, not ours or in use is FAILED_PRECONDITION, and is left as it is.
  static absl::StatusOr<std::unique_ptr<StateStore>> Open(const std::filesystem::path& folder,
                                                          SavedState& saved);
  ~StateStore();

  absl::Status ReplaceCosts(const planner::SavedCosts& costs);

  // An alias, if there is one, moves to the graph.
  absl::Status PutGraph(const std::string& id, const std::string& serialized, const std::string& alias,
                        const std::string& client);

  // The graph goes with its last holder.
  absl::Status ReleaseGraph(const std::string& id, const std::vector<std::string>& holders,
                            const std::vector<std::string>& aliases);

 private:
  using Argument = std::variant<std::string_view, double, int64_t>;

  explicit StateStore(std::filesystem::path file) : file_(std::move(file)) {}

  absl::Status Load(SavedState& saved) ABSL_LOCKS_EXCLUDED(mu_);
  absl::Status CheckOrCreateSchema() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  absl::Status Upgrade(int version) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  absl::Status Read(SavedState& saved) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  absl::Status InTransaction(const std::function<absl::Status()>& work) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  absl::StatusOr<std::string> Ask(const std::string& sql) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  absl::Status Run(const std::string& sql, std::initializer_list<Argument> arguments = {},
                   const std::function<void(sqlite3_stmt*)>& on_row = nullptr)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  absl::Status LastError() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  absl::Status Unusable(const std::string& why) const;

  const std::filesystem::path file_;

  absl::Mutex mu_;
  sqlite3* db_ ABSL_GUARDED_BY(mu_) = nullptr;
};

}  // namespace tilewire::server
