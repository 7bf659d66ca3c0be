#include "server/state_store.h"

#include <sqlite3.h>

#include <fstream>
#include <iterator>

#include "core/base/crypto.h"
#include "gmock/gmock.h"
#include "server/graph_store.h"

namespace tilewire::server {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

class StateStoreTest : public ::testing::Test {
 protected:
  ~StateStoreTest() override { fs::remove_all(folder_); }

  absl::StatusOr<std::unique_ptr<StateStore>> Open() { return StateStore::Open(folder_, saved_ = {}); }

  std::string Bytes() const {
    std::ifstream in(file_, std::ios::binary);
    return {std::istreambuf_iterator<char>(in), {}};
  }

  void Execute(const char* sql) const {
    sqlite3* db = nullptr;
    sqlite3_open(file_.c_str(), &db);
    EXPECT_EQ(sqlite3_exec(db, sql, nullptr, nullptr, nullptr), SQLITE_OK);
    sqlite3_close(db);
  }

  const fs::path folder_ = fs::path(::testing::TempDir()) / ("tilewire-" + RandomToken());
  const fs::path file_ = folder_ / StateStore::kFileName;
  SavedState saved_;
};

TEST_F(StateStoreTest, KeepsTheLastCosts) {
  const std::string name("a'\0\xff", 4);
  ASSERT_TRUE(Open().value()->ReplaceCosts({{{.name = "old"}}}).ok());
  ASSERT_TRUE(Open().value()->ReplaceCosts({{{.name = name, .value = 1.0 / 3, .samples = 7}}}).ok());
  ASSERT_TRUE(Open().ok());
  ASSERT_EQ(saved_.costs.entries.size(), 1);
  const planner::SavedCosts::Entry& entry = saved_.costs.entries[0];
  EXPECT_EQ(std::tuple(entry.name, entry.value, entry.samples), std::tuple(name, 1.0 / 3, 7));
}

TEST_F(StateStoreTest, KeepsGraphsAndTheirAliases) {
  v1::Graph graph;
  graph.set_name("kept");
  {
    const auto disk = Open().value();
    GraphStore store(disk.get(), saved_);
    ASSERT_TRUE(store.Put("01", {}, "latest").ok() && store.Put("01", {}, "gone").ok());
    ASSERT_TRUE(store.Put("02", graph, "latest").ok() && store.Delete("01").ok());
  }
  const auto disk = Open().value();
  const GraphStore store(disk.get(), saved_);
  EXPECT_EQ(store.Get("latest").value().graph().name(), "kept");
  EXPECT_TRUE(absl::IsNotFound(store.Get("gone").status()));
  EXPECT_EQ(store.List({}).value().graphs_size(), 1);
}

TEST_F(StateStoreTest, ServesOneCoordinatorAtATime) {
  ASSERT_TRUE(Open().ok());
  const auto first = Open().value();
  EXPECT_THAT(Open().status().ToString(), HasSubstr("in use"));
  SavedState unused;
  EXPECT_THAT(StateStore::Open(file_, unused).status().ToString(), HasSubstr("as the state folder"));
}

TEST_F(StateStoreTest, RefusesAFileThatItCannotTrustAndLeavesItAlone) {
  const auto scribble = [this](int offset) {
    std::fstream(file_, std::ios::binary | std::ios::in | std::ios::out).seekp(offset)
        << std::string(64, 'x');
  };
  const std::pair<std::function<void()>, std::string> cases[] = {
      {[&] { scribble(0); }, "damaged"},
      {[&] { scribble(4096); }, "damaged"},
      {[&] { fs::resize_file(file_, 1); }, "damaged"},
      {[&] { fs::resize_file(file_, 5000); }, "damaged"},
      {[&] { Execute("DROP TABLE costs"); }, "damaged"},
      {[&] { Execute("INSERT INTO graphs VALUES ('01', x'ff', NULL)"); }, "a graph cannot be read"},
      {[&] { Execute("INSERT INTO aliases VALUES ('a', '01', x'')"); }, "an alias names no graph"},
      {[&] { Execute("PRAGMA user_version = 1000"); }, "newer Tilewire"},
      {[&] { Execute("PRAGMA application_id = 0"); }, "another program"},
  };
  for (const auto& [spoil, phrase] : cases) {
    fs::remove_all(folder_);
    ASSERT_TRUE(Open().value()->ReplaceCosts({{{.name = "name"}}}).ok());
    spoil();
    const std::string before = Bytes();
    const absl::Status status = Open().status();
    EXPECT_TRUE(absl::IsFailedPrecondition(status)) << phrase;
    EXPECT_THAT(status.ToString(), ::testing::AllOf(HasSubstr(phrase), HasSubstr(file_.string())));
    EXPECT_TRUE(Bytes() == before) << status;
  }
}

}  // namespace
}  // namespace tilewire::server
