// Streams that outlive their coordinator, and many streams at once.
#include <csignal>
#include <fstream>
#include <thread>

#include "client/cpp/service.h"
#include "core/transport/process.h"
#include "tests/cluster/harness.h"

namespace tilewire::test {
namespace {

using absl::StatusCode;
using ::testing::HasSubstr;

class RestartTest : public ClusterTest {
 protected:
  bool Start(std::vector<WorkerSetup> workers, Hosts hosts = Hosts::kOne,
             const std::vector<std::string>& server_flags = {}) {
    for (WorkerSetup& worker : workers) worker.flags.emplace_back("--no-calibration");
    return ClusterTest::Start(workers, hosts, server_flags, Security::kTls);
  }

  void KillServer() {
    cluster_->server().Signal(SIGKILL);
    ASSERT_TRUE(cluster_->server().Wait(kPatience));
  }

  bool Logged(const std::string& words) {
    return Eventually([&] { return cluster_->server().Errors().find(words) != std::string::npos; });
  }

  double Reserved(const std::string& worker) {
    return cluster_->Info(worker).value_or(v1::WorkerInfo()).load().reserved();
  }

  client::StreamOptions Guaranteed() const {
    client::StreamOptions options = workload_.Options();
    options.spec.set_frame_rate(10);
    options.spec.mutable_deadline()->set_seconds(10);
    options.spec.set_guarantee(client::kGuaranteed);
    return options;
  }

  static bool Becomes(Driver& driver, v1::GuaranteeState state) {
    return Eventually([&] { return driver.stream().guarantee().state() == state; });
  }

  const Workload workload_{Chain("a", "b", "a")};
};

TEST_F(RestartTest, AStreamStaysPutRegainsItsGuaranteeAndCanFailOverAgain) {
  if (!Start({{"a"}, {"b", 1, false}, {"spare"}})) return;
  Driver driver(client(), workload_, Guaranteed());
  for (const int signal : {SIGKILL, SIGTERM}) {
    ASSERT_TRUE(driver.Fill());
    cluster_->server().Signal(signal);
    ASSERT_TRUE(Becomes(driver, v1::GUARANTEE_STATE_LOST));
    ASSERT_TRUE(driver.Run(20));
    ASSERT_TRUE(cluster_->server().Wait(kPatience));
    ASSERT_OK(cluster_->StartServer());
    ASSERT_TRUE(Becomes(driver, v1::GUARANTEE_STATE_HELD));
    ASSERT_TRUE(driver.Run(20));
    EXPECT_EQ(driver.last().epoch, 1);
    EXPECT_GT(Reserved("b"), 0);
  }
  cluster_->Kill("b");
  ASSERT_TRUE(driver.Run(20));
  EXPECT_GT(driver.last().epoch, 1);
}

TEST_F(RestartTest, ReplicasAndBandsAreTakenOverToo) {
  if (!Start({{"a"}, {"b"}, {"c"}, {"d"}})) return;
  const Workload workload(Chain());
  client::StreamOptions options = workload.Options();
  options.spec.set_replicas(2);
  options.spec.set_bands(2);
  Driver driver(client(), workload, options);
  ASSERT_TRUE(driver.Run(8));
  KillServer();
  ASSERT_OK(cluster_->StartServer());
  ASSERT_TRUE(Logged("client is back"));
  ASSERT_TRUE(driver.Run(8));
  EXPECT_EQ(driver.last().epoch, 1);
  cluster_->Terminate("a");
  EXPECT_TRUE(Eventually([&] { return !driver.Run(4) || driver.last().epoch > 1; }));
  EXPECT_TRUE(driver.Run(8));
}

// The client is paused, so only the workers can tell the new coordinator of its stream.
TEST_F(RestartTest, NothingIsAdmittedIntoWhatARunningStreamHolds) {
  if (!ClusterTest::Start({{"a"}, {"b"}})) return;
  const auto other = Process::Start({std::filesystem::read_symlink("/proc/self/exe"), kEndlessClientFlag,
                                     cluster_->address()})
                         .value();
  ASSERT_OK(other->ReadLine(kPatience));
  other->Pause();
  KillServer();
  ASSERT_OK(cluster_->StartServer({"--client-streams", "1"}));
  ASSERT_TRUE(Eventually([&] { return cluster_->Info("a").has_value(); }));
  const Workload on_a(Chain("a", "a", "a"));
  EXPECT_TRUE(
      IsError(client().OpenStream(on_a.Options()).status(), StatusCode::kResourceExhausted, "1 open stream"));
  other->Signal(SIGKILL);
  EXPECT_TRUE(Eventually([&] { return client().OpenStream(on_a.Options()).ok(); }));
}

TEST_F(RestartTest, AStreamThatLostAWorkerMeanwhileIsPlacedAnewAndLosesNoFrame) {
  if (!Start({{"a"}, {"b"}})) return;
  Driver driver(client(), workload_, Guaranteed());
  ASSERT_TRUE(driver.Run(4));
  KillServer();
  cluster_->Pause("b");
  ASSERT_TRUE(driver.Fill());
  cluster_->Kill("b");
  ASSERT_OK(cluster_->StartServer());
  ASSERT_TRUE(driver.Run(20));
  EXPECT_EQ(driver.last().epoch, 2);
  EXPECT_TRUE(Becomes(driver, v1::GUARANTEE_STATE_HELD));
}

TEST_F(RestartTest, AStreamWhoseClientHasLostItsTokenIsEnded) {
  if (!Start({{"a"}, {"b"}})) return;
  Driver driver(client(), workload_, workload_.Options());
  ASSERT_TRUE(driver.Run(4));
  KillServer();
  std::ifstream worker_token(cluster_->secrets() / "worker/token");
  std::ofstream(cluster_->secrets() / "server/tokens") << "worker workers " << worker_token.rdbuf();
  ASSERT_OK(cluster_->StartServer());
  EXPECT_TRUE(IsError(driver.stream().Next(kPatience).status(), StatusCode::kUnauthenticated, "token"));
}

TEST_F(RestartTest, AStreamOutlastsACutBetweenTheCoordinatorAndEveryoneElse) {
  if (!Start({{"a"}, {"b"}}, Hosts::kSeparate)) return;
  Driver driver(client(), workload_, Guaranteed());
  ASSERT_OK(cluster_->Partition("server"));
  ASSERT_TRUE(Eventually([&] {
    absl::SleepFor(absl::Milliseconds(100));
    return !driver.Run(1) || driver.stream().guarantee().state() == v1::GUARANTEE_STATE_LOST;
  }));
  ASSERT_OK(cluster_->Heal("server"));
  ASSERT_TRUE(Becomes(driver, v1::GUARANTEE_STATE_HELD));
  EXPECT_TRUE(driver.Run(20));
}

TEST_F(RestartTest, FiveHundredStreamsAtOnceAreServedOrRefusedAndOutliveARestart) {
  constexpr int kStreams = 500;
  constexpr int kLimit = 400;
  const std::vector<std::string> limit = {"--client-streams", std::to_string(kLimit), "--heartbeat-timeout",
                                          "20s"};
  transport::PrepareProcess();  // For the descriptors.
  if (!Start({{"a"}, {"b"}}, Hosts::kOne, limit)) return;
  const Workload workload(Chain("", "", "", 32, 16));
  std::vector<absl::StatusOr<std::unique_ptr<client::Stream>>> streams(kStreams);
  {
    std::vector<std::jthread> openers;
    for (auto& stream : streams)
      openers.emplace_back([&] { stream = client().OpenStream(workload.Options()); });
  }
  std::erase_if(streams, [](const auto& stream) {
    EXPECT_TRUE(stream.ok() || IsError(stream.status(), StatusCode::kResourceExhausted, "400 open streams"))
        << stream.status();
    return !stream.ok();
  });
  ASSERT_EQ(streams.size(), kLimit);

  KillServer();
  ASSERT_OK(cluster_->StartServer());
  ASSERT_TRUE(Eventually([&] { return cluster_->Info("a") && cluster_->Info("b"); }));
  EXPECT_THAT(client().OpenStream(workload.Options()).status().ToString(), HasSubstr("400 open streams"));
  for (const auto& stream : streams) ASSERT_OK((*stream)->Push(workload.FrameAt(1)));
  for (const auto& stream : streams) {
    const client::FrameResult result = (*stream)->Next(kPatience).value();
    ASSERT_TRUE(workload.Matches(result));
    ASSERT_EQ(result.epoch, 1);
  }
  streams.clear();
  EXPECT_TRUE(BecomeIdle({"a", "b"}));
}

}  // namespace
}  // namespace tilewire::test
