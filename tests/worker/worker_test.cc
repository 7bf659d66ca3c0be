// The daemon: its options, its membership, and how streams begin and end.
#include "worker/worker.h"

#include <fstream>
#include <future>

#include "core/base/cgroup.h"
#include "core/base/crypto.h"
#include "core/rpc/convert.h"
#include "tests/worker/worker_fixture.h"
#include "worker/host.h"

namespace tilewire::test {
namespace {

using absl::StatusCode;
using worker::Worker;
using worker::WorkerOptions;

class Daemon : public WorkerFixture {
 protected:
  bool BecomesIdle(const std::string& name) {
    return BecomesTrue([&] {
      const cluster::v1::Heartbeat beat = coordinator_->member(name).heartbeat;
      return beat.streams() == 0 && beat.memory_used_bytes() == 0;
    });
  }

  bool BecomesBusy(const std::string& name) {
    return BecomesTrue([&] { return coordinator_->member(name).heartbeat.memory_used_bytes() > 0; });
  }
};

TEST_F(Daemon, RefusesBadOptionsByName) {
  const std::pair<WorkerOptions, const char*> cases[] = {
      {{.target = "npu"}, "there is no target 'npu'"},
      {{.name = "two\nlines"}, "printable"},
      {{.labels = {""}}, "label"},
      {{.threads = -1}, "threads"},
      {{.listen = coordinator_->address()}, "in use"},
      {{.advertise = "two words"}, "two words"},
      {{.socket_dir = ::testing::TempDir() + RandomToken()}, "socket"},
      {{.memory_budget_bytes = -1}, "budget"},
      {{.vector_unit = "abacus"}, "abacus"},
      {{.watts = -1}, "watts"},
      {{.queue_order = "lifo"}, "use edf or fifo"},
      {{.cores = "1-0"}, "not a list of cores"},
      {{.cores = "0-1023"}, "cannot run on all"},
      {{.priority = 20}, "from -20 to 19"},
  };
  for (auto [options, reason] : cases) {
    options.server = coordinator_->address();
    EXPECT_THAT(Worker::Start(options).status(), FailsWith(StatusCode::kInvalidArgument, reason));
  }
}

TEST_F(Daemon, WaitsForItsCoordinatorAndKeepsItsStreamsWhileItIsAway) {
  const std::string address = "unix-abstract:" + RandomToken();
  const std::unique_ptr<Worker> early =
      Worker::Start({.server = address, .listen = address + "-early"}).value();
  EXPECT_EQ(early->WaitUntilJoined(absl::Milliseconds(50)).code(), StatusCode::kDeadlineExceeded);
  coordinator_ = std::make_unique<FakeCoordinator>(address);
  EXPECT_EQ(early->WaitUntilJoined(kLinkPatience), absl::OkStatus());

  PlanChain("a", "a");
  Open();
  const std::string instance = coordinator_->member("a").info.endpoint().instance();
  coordinator_.reset();
  RunGoodFrame();
  coordinator_ = std::make_unique<FakeCoordinator>(address);
  EXPECT_TRUE(BecomesBusy("a"));
  EXPECT_EQ(coordinator_->member("a").info.endpoint().instance(), instance);
}

TEST_F(Daemon, JoinsAgainWhenTheCoordinatorFallsSilent) {
  coordinator_->FallSilent();
  AddWorker("a");
  EXPECT_TRUE(BecomesTrue([&] { return coordinator_->member("a").joins > 1; }));
}

TEST_F(Daemon, OutwaitsANameClashButNotARefusal) {
  coordinator_->Refuse(absl::AlreadyExistsError("taken"), 2);
  EXPECT_EQ(AddWorker("a").health(), absl::OkStatus());
  coordinator_->Refuse(absl::FailedPreconditionError("nothing answers there"), 1);
  const std::unique_ptr<Worker> refused = Worker::Start({.server = coordinator_->address()}).value();
  EXPECT_THAT(refused->WaitUntilJoined(kLinkPatience),
              FailsWith(StatusCode::kFailedPrecondition, "nothing answers"));
  EXPECT_FALSE(refused->health().ok());
}

TEST_F(Daemon, RefusesAPlanPastItsBudget) {
  AddWorker("a", {.memory_budget_bytes = 1 << 20});
  PlanChain("a", "a");
  deploy_.set_frames_in_flight(64);
  EXPECT_THAT(coordinator_->Deploy("a", deploy_),
              FailsWith(StatusCode::kResourceExhausted, "budget of 1.0 MiB"));
  deploy_.set_frames_in_flight(2);
  deploy_.set_epoch(2);
  Open();
  RunGoodFrame();
}

TEST_F(Daemon, RefusesAPlanThatDoesNotHoldTogether) {
  using Plan = cluster::v1::Deploy;
  const std::pair<std::function<void(Plan&)>, const char*> cases[] = {
      {[](Plan& p) { p.set_cameras(0); }, "out of range"},
      {[](Plan& p) { p.mutable_parts()->erase(1); }, "part is missing"},
      {[](Plan& p) { p.mutable_replica()->mutable_tasks(0)->mutable_steps()->set_end(97); }, "steps"},
      {[](Plan& p) { p.mutable_replica()->mutable_tasks(0)->mutable_steps()->set_end(50); },
       "does not write"},
      {[](Plan& p) { p.mutable_replica()->mutable_routes(0)->mutable_rows()->set_end(95); },
       "no route brings"},
      {[](Plan& p) { p.mutable_replica()->mutable_routes(1)->set_to_task(2); }, "unknown task"},
      {[](Plan& p) { p.mutable_replica()->mutable_routes(2)->set_value("in"); }, "no value 'in'"},
  };
  PlanChain("a", "a");
  for (const auto& [spoil, reason] : cases) {
    deploy_.set_epoch(deploy_.epoch() + 1);
    Plan plan = deploy_;
    spoil(plan);
    EXPECT_THAT(coordinator_->Deploy("a", plan), FailsWith(StatusCode::kInvalidArgument, reason));
  }
}

TEST_F(Daemon, AdmitsOnlyTheTicketHolderAndOnlyOnce) {
  PlanChain("a", "a");
  EXPECT_EQ(Dial("a").status().code(), StatusCode::kNotFound);
  DeployAll();
  EXPECT_EQ(Dial("a", "forged").status().code(), StatusCode::kPermissionDenied);
  EXPECT_EQ(Dial("a", "peer ticket", "stranger").status().code(), StatusCode::kInvalidArgument);
  Link("a");
  EXPECT_EQ(Dial("a").status().code(), StatusCode::kAlreadyExists);
  RunGoodFrame();
}

TEST_F(Daemon, NamesThePeerThatItCannotReach) {
  PlanChain("a", "b");
  DeployAll();
  nodes_["b"].worker.reset();
  v1::Goodbye refusal;
  EXPECT_EQ(Dial("a", "ticket", "", &refusal).status().code(), StatusCode::kUnavailable);
  EXPECT_EQ(refusal.unreachable_worker(), "b");
}

TEST_F(Daemon, NamesThePeerWhoseLinkFails) {
  PlanChain("a", "b");
  DeployAll();
  Link("b");
  Dial("b", "peer ticket", "a").value().link->Close(transport::GoodbyeFor(absl::UnavailableError("broken")));
  EXPECT_EQ(nodes_["b"].inbox.AwaitEnd().goodbye.unreachable_worker(), "a");
}

TEST_F(Daemon, FreesEverythingWhenTheClientLeavesMidFrame) {
  PlanChain("a", "b");
  const int pools = OpenPools();
  Open();
  RunGoodFrame();
  ASSERT_TRUE(BecomesBusy("a") && BecomesBusy("b"));
  NextFrame();
  Send("b", FrameStart("b"));
  nodes_["a"].link.reset();
  EXPECT_TRUE(BecomesIdle("a"));

  // Its peer has closed normally, so b carries on.
  SendVerdict("b", "", /*abandon=*/true);
  Done("b");
  NextFrame();
  Send("b", FrameStart("b"));
  nodes_["b"].link.reset();
  EXPECT_TRUE(BecomesIdle("b"));
  for (auto& images : images_) images.clear();
  EXPECT_TRUE(BecomesTrue([&] { return OpenPools() <= pools; }));
}

TEST_F(Daemon, FreesAStreamThatIsReleased) {
  PlanChain("a", "a");
  Open();
  ASSERT_TRUE(BecomesBusy("a"));
  coordinator_->Release("a", deploy_);
  EXPECT_EQ(nodes_["a"].inbox.AwaitEnd().status.code(), StatusCode::kAborted);
  EXPECT_TRUE(BecomesIdle("a"));
}

TEST_F(Daemon, FreesAStreamThatNoClientLinksTo) {
  AddWorker("a");
  *deploy_.mutable_ticket_lifetime() = rpc::ToProto(absl::Milliseconds(10));
  PlanChain("a", "a");
  DeployAll();
  EXPECT_TRUE(BecomesTrue([&] { return absl::IsNotFound(Dial("a", "forged").status()); }));
}

TEST_F(Daemon, FreesUnlinkedStreamsWhenItJoinsAgain) {
  AddWorker("a");
  PlanChain("a", "a");
  DeployAll();
  cluster::v1::JoinResponse welcome;
  welcome.mutable_registered()->mutable_timeout()->set_seconds(3600);
  coordinator_->Order("a", welcome);
  EXPECT_TRUE(BecomesTrue([&] { return absl::IsNotFound(Dial("a", "forged").status()); }));
}

TEST_F(Daemon, DrainsByFinishingItsStreamsAndTakingNoMore) {
  PlanChain("a", "a");
  Open();
  auto drained =
      std::async(std::launch::async, [&worker = *nodes_["a"].worker] { worker.Drain(kLinkPatience); });
  EXPECT_TRUE(BecomesTrue([&] { return coordinator_->member("a").heartbeat.draining(); }));
  deploy_.set_epoch(2);
  EXPECT_EQ(coordinator_->Deploy("a", deploy_).code(), StatusCode::kUnavailable);
  RunGoodFrame();
  EXPECT_EQ(drained.wait_for(std::chrono::seconds(0)), std::future_status::timeout);
  nodes_["a"].link.reset();
  EXPECT_EQ(drained.wait_for(absl::ToChronoSeconds(kLinkPatience / 2)), std::future_status::ready);
}

TEST_F(Daemon, TellsItsClientsWhenItStops) {
  PlanChain("a", "a");
  Open();
  nodes_["a"].worker.reset();
  EXPECT_THAT(nodes_["a"].inbox.AwaitEnd().status, FailsWith(StatusCode::kUnavailable, "stopped"));
}

TEST(Host, AdvertisesAnAddressThatOthersCanDial) {
  using worker::AdvertisedAddress;
  EXPECT_EQ(AdvertisedAddress("", "127.0.0.1:5"), "127.0.0.1:5");
  EXPECT_EQ(AdvertisedAddress("", "0.0.0.0:5"), worker::HostName() + ":5");
  EXPECT_EQ(AdvertisedAddress("", "[::]:5"), worker::HostName() + ":5");
  EXPECT_EQ(AdvertisedAddress("box", "0.0.0.0:5"), "box:5");
  EXPECT_EQ(AdvertisedAddress("box:9", "0.0.0.0:5"), "box:9");
  EXPECT_EQ(AdvertisedAddress("fd00::1", "[::]:5"), "[fd00::1]:5");
  EXPECT_EQ(AdvertisedAddress("[fd00::1]", "[::]:5"), "[fd00::1]:5");
  EXPECT_EQ(AdvertisedAddress("[fd00::1]:9", "[::]:5"), "[fd00::1]:9");
}

TEST(Host, RespectsTheLimitsOfBothCgroupVersions) {
  const std::map<std::string, std::string> hosts[] = {
      {{"proc/self/cgroup", "0::/pod/box\n"},
       {"sys/fs/cgroup/pod/cpu.max", "50000 100000"},
       {"sys/fs/cgroup/pod/memory.max", "4096"},
       {"sys/fs/cgroup/pod/pids.max", "20"},
       {"sys/fs/cgroup/pod/box/cpu.max", "max 100000"},
       {"sys/fs/cgroup/pod/box/memory.max", "max"}},
      {{"proc/self/cgroup", "3:cpu,cpuacct:/box\n2:memory:/box\n1:pids:/box\n"},
       {"sys/fs/cgroup/pids/box/pids.max", "20"},
       {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "100000"},
       {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"},
       {"sys/fs/cgroup/memory/box/memory.limit_in_bytes", "4096"}},
  };
  for (const auto& files : hosts) {
    const std::filesystem::path root = ::testing::TempDir() + RandomToken();
    for (const auto& [name, text] : files) {
      std::filesystem::create_directories((root / name).parent_path());
      std::ofstream(root / name) << text;
    }
    EXPECT_EQ(worker::UsableCores(root), 1);
    EXPECT_EQ(UsableMemoryBytes(root), 4096);
    EXPECT_EQ(UsableThreads(root), 20);
    std::filesystem::remove_all(root);
  }
}

}  // namespace
}  // namespace tilewire::test
