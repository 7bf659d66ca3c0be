#include "server/state_store.h"

#include <sqlite3.h>

#include <system_error>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "core/base/crypto.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "tilewire/v1/graph.pb.h"

namespace tilewire::server {
namespace {

constexpr int kApplicationId = 0x54'57'49'52;  // "TWIR", in the file's header.
constexpr uintmax_t kSmallestDatabaseBytes = 512;

// The steps to each version of the schema from the one before. Text is kept as blobs, which SQLite never
// reads meaning into.
constexpr std::pair<int, const char*> kSchema[] = {
    {1, "CREATE TABLE costs (name BLOB PRIMARY KEY, value REAL, samples INTEGER)"},
    {1, "CREATE TABLE graphs (id BLOB PRIMARY KEY, message BLOB)"},
    {1, "CREATE TABLE aliases (alias BLOB PRIMARY KEY, id BLOB)"},
    {2, "CREATE TABLE holders (id BLOB, client BLOB, PRIMARY KEY (id, client))"},
    {2, "INSERT INTO holders SELECT id, x'' FROM graphs"},
    {2, "ALTER TABLE aliases ADD COLUMN client BLOB"},
    {2, "ALTER TABLE graphs ADD COLUMN sha256 BLOB"},  // SQLite's own check does not see a changed byte of a
                                                       // blob.
};

std::string Text(sqlite3_stmt* row, int column) {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(row, column));
  return bytes == nullptr ? "" : std::string(bytes, sqlite3_column_bytes(row, column));
}

int Bind(sqlite3_stmt* statement, int index, std::string_view text) {
  return sqlite3_bind_blob64(statement, index, text.data(), text.size(), SQLITE_STATIC);
}
int Bind(sqlite3_stmt* statement, int index, double number) {
  return sqlite3_bind_double(statement, index, number);
}
int Bind(sqlite3_stmt* statement, int index, int64_t number) {
  return sqlite3_bind_int64(statement, index, number);
}

}  // namespace

absl::StatusOr<std::unique_ptr<StateStore>> StateStore::Open(const std::filesystem::path& folder,
                                                             SavedState& saved) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) {
    return absl::InvalidArgumentError(
        absl::StrFormat("cannot use %s as the state folder: %s", Quoted(folder.string()), error.message()));
  }
  // Absolute, since SQLite takes a name that starts with "file:" for a URI.
  std::unique_ptr<StateStore> store(new StateStore(std::filesystem::absolute(folder, error) / kFileName));
  TW_RETURN_IF_ERROR(store->Load(saved));
  return store;
}

StateStore::~StateStore() { sqlite3_close(db_); }

absl::Status StateStore::ReplaceCosts(const planner::SavedCosts& costs) {
  const absl::MutexLock lock(&mu_);
  return InTransaction([&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    TW_RETURN_IF_ERROR(Run("DELETE FROM costs"));
    for (const planner::SavedCosts::Entry& entry : costs.entries) {
      TW_RETURN_IF_ERROR(
          Run("INSERT OR REPLACE INTO costs VALUES (?, ?, ?)", {entry.name, entry.value, entry.samples}));
    }
    return absl::OkStatus();
  });
}

absl::Status StateStore::PutGraph(const std::string& id, const std::string& serialized,
                                  const std::string& alias, const std::string& client) {
  const absl::MutexLock lock(&mu_);
  return InTransaction([&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    TW_RETURN_IF_ERROR(
        Run("INSERT OR IGNORE INTO graphs VALUES (?, ?, ?)", {id, serialized, Sha256Hex(serialized)}));
    TW_RETURN_IF_ERROR(Run("INSERT OR IGNORE INTO holders VALUES (?, ?)", {id, client}));
    return alias.empty() ? absl::OkStatus()
                         : Run("INSERT OR REPLACE INTO aliases VALUES (?, ?, ?)", {alias, id, client});
  });
}

absl::Status StateStore::ReleaseGraph(const std::string& id, const std::vector<std::string>& holders,
                                      const std::vector<std::string>& aliases) {
  const absl::MutexLock lock(&mu_);
  return InTransaction([&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    for (const std::string& alias : aliases)
      TW_RETURN_IF_ERROR(Run("DELETE FROM aliases WHERE alias = ?", {alias}));
    for (const std::string& client : holders)
      TW_RETURN_IF_ERROR(Run("DELETE FROM holders WHERE id = ? AND client = ?", {id, client}));
    return Run("DELETE FROM graphs WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM holders WHERE id = ?1)", {id});
  });
}

absl::Status StateStore::Load(SavedState& saved) {
  // SQLite takes a file of one byte for an empty database.
  std::error_code missing;
  const uintmax_t bytes = std::filesystem::file_size(file_, missing);
  if (!missing && bytes > 0 && bytes < kSmallestDatabaseBytes)
    return Unusable("is damaged (it is cut short)");

  const absl::MutexLock lock(&mu_);
  if (sqlite3_open(file_.c_str(), &db_) != SQLITE_OK) return LastError();
  if (sqlite3_db_readonly(db_, "main") != 0) return Unusable("is read-only");
  TW_RETURN_IF_ERROR(Run("PRAGMA locking_mode = EXCLUSIVE"));  // The first transaction's lock is kept.
  return InTransaction([&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    TW_RETURN_IF_ERROR(CheckOrCreateSchema());
    return Read(saved);
  });
}

absl::Status StateStore::CheckOrCreateSchema() {
  TW_ASSIGN_OR_RETURN(const std::string application, Ask("PRAGMA application_id"));
  TW_ASSIGN_OR_RETURN(const std::string version, Ask("PRAGMA user_version"));
  TW_ASSIGN_OR_RETURN(const std::string tables, Ask("SELECT count(*) FROM sqlite_master"));
  if (application == "0" && version == "0" && tables == "0") {
    TW_RETURN_IF_ERROR(Run(absl::StrFormat("PRAGMA application_id = %d", kApplicationId)));
    return Upgrade(0);
  }
  if (application != std::to_string(kApplicationId)) return Unusable("belongs to another program");
  int number = 0;
  if (absl::SimpleAtoi(version, &number) && number > kSchemaVersion) {
    return Unusable(
        absl::StrFormat("is from a newer Tilewire (its schema is version %d, and this one reads %d)", number,
                        kSchemaVersion));
  }
  if (number < 1) return Unusable("is damaged (it has no schema version)");
  TW_ASSIGN_OR_RETURN(const std::string health, Ask("PRAGMA integrity_check(1)"));
  if (health != "ok") return Unusable("is damaged (" + Printable(health) + ")");
  return number == kSchemaVersion ? absl::OkStatus() : Upgrade(number);
}

absl::Status StateStore::Upgrade(int version) {
  for (const auto& [step, statement] : kSchema) {
    if (step > version) TW_RETURN_IF_ERROR(Run(statement));
  }
  return Run(absl::StrFormat("PRAGMA user_version = %d", kSchemaVersion));
}

absl::Status StateStore::Read(SavedState& saved) {
  TW_RETURN_IF_ERROR(Run("SELECT name, value, samples FROM costs", {}, [&](sqlite3_stmt* row) {
    saved.costs.entries.push_back({.name = Text(row, 0),
                                   .value = sqlite3_column_double(row, 1),
                                   .samples = sqlite3_column_int64(row, 2)});
  }));
  bool intact = true;
  TW_RETURN_IF_ERROR(Run("SELECT id, message, sha256 FROM graphs", {}, [&](sqlite3_stmt* row) {
    const std::string& message = saved.graphs[Text(row, 0)] = Text(row, 1);
    const std::string hash = Text(row, 2);
    intact &= (hash.empty() || hash == Sha256Hex(message)) && v1::Graph().ParseFromString(message);
  }));
  if (!intact) return Unusable("is damaged (a graph cannot be read)");
  TW_RETURN_IF_ERROR(Run("SELECT id, client FROM holders", {},
                         [&](sqlite3_stmt* row) { saved.holders[Text(row, 0)].insert(Text(row, 1)); }));
  TW_RETURN_IF_ERROR(Run("SELECT alias, id, client FROM aliases", {}, [&](sqlite3_stmt* row) {
    saved.aliases[Text(row, 0)] = {Text(row, 1), Text(row, 2)};
  }));
  for (const auto& [id, message] : saved.graphs) {
    if (!saved.holders.contains(id)) return Unusable("is damaged (a graph belongs to no client)");
  }
  for (const auto& [name, alias] : saved.aliases) {
    if (!saved.graphs.contains(alias.id)) return Unusable("is damaged (an alias names no graph)");
  }
  return absl::OkStatus();
}

absl::Status StateStore::InTransaction(const std::function<absl::Status()>& work) {
  TW_RETURN_IF_ERROR(Run("BEGIN EXCLUSIVE"));
  absl::Status status = work();
  if (status.ok()) status = Run("COMMIT");
  if (!status.ok()) Run("ROLLBACK").IgnoreError();  // Some errors have rolled back already.
  return status;
}

absl::StatusOr<std::string> StateStore::Ask(const std::string& sql) {
  std::string answer;
  TW_RETURN_IF_ERROR(Run(sql, {}, [&](sqlite3_stmt* row) { answer = Text(row, 0); }));
  return answer;
}

absl::Status StateStore::Run(const std::string& sql, std::initializer_list<Argument> arguments,
                             const std::function<void(sqlite3_stmt*)>& on_row) {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(db_, sql.c_str(), -1, &statement, nullptr) != SQLITE_OK) return LastError();
  const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> owner(statement, sqlite3_finalize);
  int index = 0;
  for (const Argument& argument : arguments) {
    const auto bind = [&](auto value) { return Bind(statement, ++index, value); };
    if (std::visit(bind, argument) != SQLITE_OK) return LastError();
  }
  int result = SQLITE_ROW;
  while ((result = sqlite3_step(statement)) == SQLITE_ROW) {
    if (on_row) on_row(statement);
  }
  return result == SQLITE_DONE ? absl::OkStatus() : LastError();
}

absl::Status StateStore::LastError() const {
  const std::string cause = Printable(sqlite3_errmsg(db_));
  switch (sqlite3_errcode(db_)) {
    case SQLITE_BUSY:
      return absl::FailedPreconditionError(
          absl::StrFormat("the state file %s is in use, probably by another coordinator; give each its own "
                          "--state-dir",
                          Printable(file_.string())));
    case SQLITE_FULL:
      return absl::ResourceExhaustedError(
          absl::StrFormat("the disk of the state file %s is full, so nothing was changed; free some space",
                          Printable(file_.string())));
    case SQLITE_ERROR:  // Our statements are sound, so a table or a column is missing.
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB: return Unusable("is damaged (" + cause + ")");
    default:
      return absl::FailedPreconditionError(
          absl::StrFormat("cannot use the state file %s: %s", Printable(file_.string()), cause));
  }
}

absl::Status StateStore::Unusable(const std::string& why) const {
  return absl::FailedPreconditionError(
      absl::StrFormat("the state file %s %s, and was left as it is; move it away to start afresh, or give "
                      "another --state-dir",
                      Printable(file_.string()), why));
}

}  // namespace tilewire::server
