// Workers, clients and the coordinator die, hang, drain and are cut off.
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <deque>
#include <filesystem>
#include <thread>

#include "absl/time/clock.h"
#include "client/cpp/graph_builder.h"
#include "tests/cluster/harness.h"
#include "tests/testing/random.h"

namespace tilewire::test {
namespace {

using absl::StatusCode;
using client::FrameResult;
using ::testing::HasSubstr;

graph::Graph WithConstant(const std::string& worker) {
  client::GraphBuilder b;
  const auto in = b.Input("in", Format::kU8, 40, 30);
  b.Output("out", b.Add("xor", {in, b.Input("key", Format::kU8, 40, 30)}).Worker(worker).Output());
  graph::Graph graph = b.Build().value();
  graph.inputs[1].constant = true;
  return graph;
}

// The worker "victim" has a different role in each of several streams, so one fault tries them all.
class FailoverTest : public ClusterTest {
 protected:
  bool StartStreams(bool shared_memory, Hosts hosts = Hosts::kOne) {
    if (!Start({{"a", 1, shared_memory}, {"b", 1, shared_memory}, {"victim", 1, shared_memory}}, hosts)) {
      return false;
    }
    const auto as_is = [](client::StreamOptions&) {};
    AddStream("first", Chain("victim", "a", "b"), as_is);
    AddStream("middle", Chain("a", "victim", "b"), as_is);
    AddStream("last", Chain("a", "b", "victim"), as_is);
    AddStream("first and last", Chain("victim", "a", "victim"), as_is);
    AddStream("alone, with a constant", WithConstant("victim"), as_is);
    AddStream("replica", Chain(), [](auto& options) { options.spec.set_replicas(3); });
    AddStream("band", Chain(), [](auto& options) { options.spec.set_bands(3); });
    AddStream("batch", Chain("a", "victim", "a"), [](auto& options) { options.spec.set_cameras(3); });
    AddStream("watched", Chain("a", "victim", "b"), [](auto& options) {
      options.node_callbacks["sobel"] = [](const client::NodeResult&) { return client::Verdict::kContinue; };
    });
    AddStream("gateway", Chain("a", "victim", "b"),
              [](auto& options) { options.path = client::Path::kGateway; });
    EXPECT_EQ(cluster_->AddWorkers({{"spare", 1, shared_memory}}), absl::OkStatus());
    for (auto& [role, driver] : streams_) {
      EXPECT_TRUE(driver.Run(12)) << role;
      EXPECT_TRUE(driver.workers().contains("victim")) << role;
    }
    return !HasFailure();
  }

  void FillAll() {
    for (auto& [role, driver] : streams_) EXPECT_TRUE(driver.Fill()) << role;
  }

  void ExpectFlowWithoutVictim() {
    for (auto& stream : streams_) {
      Driver& driver = stream.second;
      const auto moved_or_broken = [&] {
        EXPECT_TRUE(driver.Run(24)) << stream.first;
        return HasFailure() || driver.last().epoch > 1;
      };
      ASSERT_TRUE(Eventually(moved_or_broken)) << stream.first;
      ASSERT_FALSE(HasFailure());
      const v1::Plan plan = driver.stream().plan();
      for (const v1::WorkerEndpoint& worker : plan.workers())
        EXPECT_NE(worker.name(), "victim") << stream.first;
    }
  }

  void ExpectEverythingFreed(const std::vector<std::string>& workers) {
    streams_.clear();
    EXPECT_TRUE(BecomeIdle(workers));
  }

 private:
  void AddStream(const std::string& role, graph::Graph graph,
                 const std::function<void(client::StreamOptions&)>& adjust) {
    const Workload& workload = workloads_.emplace_back(std::move(graph));
    client::StreamOptions options = workload.Options();
    adjust(options);
    streams_.try_emplace(role, client(), workload, options);
  }

  std::deque<Workload> workloads_;
  std::map<std::string, Driver> streams_;
};

class FailoverOnEachLinkTest : public FailoverTest, public ::testing::WithParamInterface<bool> {};

TEST_P(FailoverOnEachLinkTest, AKilledWorkerLosesNoFrame) {
  if (!StartStreams(GetParam())) return;
  cluster_->Pause("victim");  // So that it surely dies with frames.
  FillAll();
  cluster_->Kill("victim");
  ExpectFlowWithoutVictim();
  ExpectEverythingFreed({"a", "b", "spare"});
}

TEST_P(FailoverOnEachLinkTest, AHungWorkerLosesNoFrameAndSpoilsNoneWhenItWakes) {
  if (!StartStreams(GetParam())) return;
  cluster_->Pause("victim");
  FillAll();
  ExpectFlowWithoutVictim();
  FillAll();
  cluster_->Resume("victim");
  EXPECT_TRUE(BecomeIdle({"victim"}));
  ExpectFlowWithoutVictim();
  ExpectEverythingFreed({"a", "b", "spare"});
}

TEST_P(FailoverOnEachLinkTest, AStoppingWorkerDrains) {
  if (!StartStreams(GetParam())) return;
  FillAll();
  cluster_->Terminate("victim");
  ExpectFlowWithoutVictim();
  EXPECT_EQ(cluster_->worker("victim").Wait(kPatience), 0);
  ExpectEverythingFreed({"a", "b", "spare"});
}

INSTANTIATE_TEST_SUITE_P(Links, FailoverOnEachLinkTest, ::testing::Bool(),
                         [](const auto& info) { return info.param ? "SharedMemory" : "Grpc"; });

TEST_F(FailoverTest, APartitionedWorkerLosesNoFrameAndJoinsAgain) {
  if (!StartStreams(true, Hosts::kSeparate)) return;
  ASSERT_OK(cluster_->Partition("victim"));
  FillAll();
  ExpectFlowWithoutVictim();
  ASSERT_OK(cluster_->Heal("victim"));
  ExpectEverythingFreed({"a", "b", "spare", "victim"});
}

using FaultTest = ClusterTest;

// Nothing is paused here, so faults fall at any point of a frame, and of the recovery from the one before.
TEST_F(FaultTest, BusyStreamsSurviveRandomKillsAndDrains) {
  std::vector<WorkerSetup> workers = {{"a"}, {"b", 2}, {"c", 1, false}, {"d"}};
  if (!Start(workers)) return;
  const Workload pinned(Chain("a", "c", "b"));
  const Workload unpinned(Chain());
  std::array options = {pinned.Options(), unpinned.Options(), unpinned.Options()};
  options[0].spec.set_strip_rows(8);
  options[1].spec.set_replicas(4);
  options[2].spec.set_bands(2);
  options[2].spec.set_cameras(2);
  std::array drivers = {Driver(client(), pinned, options[0]), Driver(client(), unpinned, options[1]),
                        Driver(client(), unpinned, options[2])};
  std::array<std::atomic<int>, drivers.size()> rounds{};
  std::vector<std::jthread> pumps;
  for (size_t i = 0; i < drivers.size(); ++i) {
    pumps.emplace_back([&, i](const std::stop_token& stop) {
      for (; !stop.stop_requested(); ++rounds[i]) ASSERT_TRUE(drivers[i].Run(16)) << "stream " << i;
    });
  }

  Random random(1);
  for (int round = 0; round < SeedCount() && !HasFailure(); ++round) {
    std::swap(workers[0], workers[random.Between(0, 3)]);
    std::swap(workers[1], workers[random.Between(1, 3)]);
    const std::vector<WorkerSetup> victims(workers.begin(), workers.begin() + random.Between(1, 2));
    for (const WorkerSetup& victim : victims) {
      absl::SleepFor(absl::Microseconds(random.Between(0, 8000)));
      cluster_->worker(victim.name).Signal(random.OneIn(3) ? SIGTERM : SIGKILL);
    }
    for (const WorkerSetup& victim : victims) ASSERT_TRUE(cluster_->worker(victim.name).Wait(kPatience));
    ASSERT_OK(cluster_->AddWorkers(victims));
    for (const std::atomic<int>& count : rounds) {
      const int before = count;
      ASSERT_TRUE(Eventually([&] { return count > before || HasFailure(); }));
    }
  }
}

TEST_F(FaultTest, ADrainLetsFramesFinishWhereTheyAre) {
  if (!Start({{"a"}, {"b"}})) return;
  const Workload workload(Chain("a", "a", "a"));
  client::StreamOptions options = workload.Options();
  std::atomic<bool> go = false;
  options.node_callbacks["blur"] = [&](const client::NodeResult&) {
    Eventually([&] { return go.load(); });
    return client::Verdict::kContinue;
  };
  const auto stream = Open(options);
  ASSERT_OK(stream->Push(workload.FrameAt(0)));
  cluster_->Terminate("a");
  EXPECT_TRUE(Eventually([&] { return stream->plan().workers(0).name() == "b"; }));
  ASSERT_OK(stream->Push(workload.FrameAt(1)));
  go = true;
  for (const std::string worker : {"a", "b"}) {
    const FrameResult result = stream->Next(kPatience).value();
    EXPECT_TRUE(workload.Matches(result));
    EXPECT_EQ(result.timings.at(0).worker(), worker);
  }
  EXPECT_EQ(cluster_->worker("a").Wait(kPatience), 0);
}

TEST_F(FaultTest, NewestOnlyReportsWhatDiedWithAWorkerAndKeepsItsTuning) {
  if (!Start({{"a"}, {"b"}})) return;
  graph::Graph graph = Chain("a", "a", "a");
  client::StreamOptions options = Workload(graph).Options();
  options.queue_mode = v1::QUEUE_MODE_NEWEST_ONLY;
  const auto stream = Open(options);
  graph.nodes.back().params["value"] = {200.0};
  const Workload tuned(graph);
  ASSERT_OK(stream->Tune("cut", "value", {200.0}));
  cluster_->Pause("a");
  ASSERT_OK(stream->Push(tuned.FrameAt(0)));
  cluster_->Kill("a");
  EXPECT_EQ(stream->Next(kPatience).value().status, v1::FRAME_STATUS_DROPPED);
  ASSERT_OK(stream->Push(tuned.FrameAt(1)));
  EXPECT_TRUE(tuned.Matches(stream->Next(kPatience).value()));
}

TEST_F(FaultTest, AStreamWithNowhereToGoWaitsForANewWorker) {
  if (!Start({{"a"}})) return;
  const Workload workload(Chain());
  Driver driver(client(), workload, workload.Options());
  ASSERT_TRUE(driver.Run(4));
  cluster_->Kill("a");
  ASSERT_TRUE(driver.Fill());
  ASSERT_OK(cluster_->AddWorkers({{"a"}}));
  EXPECT_TRUE(driver.Run(8));
}

TEST_F(FaultTest, FramesFlowWithoutTheCoordinatorUntilAWorkerIsLostToo) {
  for (const bool hang : {false, true}) {
    if (!Start({{"a"}, {"b"}})) return;
    const Workload workload(Chain("a", "b", "a"));
    client::StreamOptions options = workload.Options();
    options.coordinator_wait = absl::Milliseconds(300);
    if (hang) options.stall_timeout = absl::Seconds(2);
    Driver driver(client(), workload, options);
    ASSERT_TRUE(driver.Run(4));
    cluster_->server().Signal(hang ? SIGKILL : SIGTERM);
    ASSERT_TRUE(cluster_->server().Wait(kPatience));
    ASSERT_TRUE(driver.Run(200));

    cluster_->Pause("b");
    ASSERT_OK(driver.stream().Push(workload.FrameAt(0)));
    if (!hang) cluster_->Kill("b");
    EXPECT_EQ(driver.stream().Next(kPatience).value().status, v1::FRAME_STATUS_FAILED);
    EXPECT_TRUE(IsError(driver.stream().Next(kPatience).status(), StatusCode::kUnavailable,
                        "the coordinator cannot place the stream again"));
  }
}

TEST_F(FaultTest, AStreamMovesAroundACutThatTheCoordinatorCannotSee) {
  if (!Start({{"a"}, {"b"}, {"c"}}, Hosts::kSeparate)) return;
  const Workload between_workers(Chain("a", "b", "b"));
  const Workload to_client(Chain("c", "c", "c"));
  Driver first(client(), between_workers, between_workers.Options());
  Driver second(client(), to_client, to_client.Options());
  ASSERT_TRUE(first.Run(4));
  ASSERT_TRUE(second.Run(4));
  ASSERT_OK(cluster_->network().Cut("a", "b"));
  ASSERT_OK(cluster_->network().Cut(Network::kClient, "c"));
  EXPECT_TRUE(first.Run(20));
  EXPECT_TRUE(second.Run(20));
  EXPECT_GT(first.last().epoch, 1);
  EXPECT_GT(second.last().epoch, 1);
}

TEST_F(FaultTest, AClientThatCannotReachTheWorkersUsesTheGateway) {
  if (!Start({{"a"}}, Hosts::kSeparate)) return;
  ASSERT_OK(cluster_->network().Cut(Network::kClient, "a"));
  const Workload workload(Chain());
  client::StreamOptions options = workload.Options();
  EXPECT_TRUE(IsError(client().OpenStream(options).status(), StatusCode::kUnavailable, "worker 'a'"));
  options.path = client::Path::kAutomatic;
  EXPECT_TRUE(Driver(client(), workload, options).Run(8));
}

TEST_F(FaultTest, AWorkerWithAnUnreachableAddressIsRefusedByName) {
  if (!Start({{"gone"}})) return;
  const std::string closed_port = cluster_->Info("gone").value().endpoint().address();
  cluster_->Kill("gone");
  const absl::Status refusal =
      cluster_->AddWorkers({{.name = "astray", .flags = {"--advertise", closed_port}}});
  EXPECT_THAT(refusal.ToString(), HasSubstr("'astray'"));
  EXPECT_THAT(refusal.ToString(), HasSubstr(closed_port));
  EXPECT_GT(cluster_->worker("astray").Wait(kPatience).value_or(0), 0);
}

class LeakTest : public ClusterTest {
 protected:
  void KillAClient() {
    const auto process = Process::Start({std::filesystem::read_symlink("/proc/self/exe"), kEndlessClientFlag,
                                         cluster_->address()})
                             .value();
    ASSERT_OK(process->ReadLine(kPatience));
  }

  void KillAWorker(bool shared_memory) {
    ASSERT_OK(cluster_->AddWorkers({{"victim", 1, shared_memory}}));
    Driver driver(client(), workload_, workload_.Options());
    ASSERT_TRUE(driver.Run(4));
    ASSERT_TRUE(driver.Fill());
    cluster_->Kill("victim");
    ASSERT_TRUE(driver.Run(8));
  }

  void KillPairs(int pairs) {
    for (int i = 0; i < pairs && !HasFailure(); ++i) {
      KillAClient();
      KillAWorker(/*shared_memory=*/i % 2 == 0);
    }
    EXPECT_TRUE(BecomeIdle({"a", "b"}));
  }

 private:
  const Workload workload_{Chain("a", "victim", "b")};
};

TEST_F(LeakTest, AHundredKillsLeaveTheSurvivorsAsTheyWere) {
  if (!Start({{"a"}, {"b", 1, false}})) return;
  KillPairs(4);  // Fills the compile caches and starts gRPC's threads.
  const std::map<std::string, pid_t> survivors = {{"client", ::getpid()},
                                                  {"server", cluster_->server().pid()},
                                                  {"a", cluster_->worker("a").pid()},
                                                  {"b", cluster_->worker("b").pid()}};
  std::map<std::string, Usage> baseline;
  for (const auto& [name, pid] : survivors) baseline[name] = UsageOf(pid);

  KillPairs(50);
  for (const auto& [name, pid] : survivors) {
    const Usage before = baseline[name];
    Usage after;
    Eventually([&] { return (after = UsageOf(pid)).descriptors <= before.descriptors; });
    EXPECT_LE(after.descriptors, before.descriptors) << name;
    EXPECT_LE(after.pools, before.pools) << name;
    EXPECT_LE(after.threads, before.threads + 8) << name;  // gRPC keeps a few spare.
    if (!kSanitized) EXPECT_LE(after.resident_bytes, before.resident_bytes + (16 << 20)) << name;
  }
}

TEST_F(LeakTest, AnIdleStreamCostsNextToNothing) {
  if (!Start({{"a"}, {"b"}})) return;
  const Workload workload(Chain("a", "b", "a"));
  Driver driver(client(), workload, workload.Options());
  ASSERT_TRUE(driver.Run(4));
  const auto cpu_time = [&] {
    return UsageOf(::getpid()).cpu_time + UsageOf(cluster_->server().pid()).cpu_time +
           UsageOf(cluster_->worker("a").pid()).cpu_time + UsageOf(cluster_->worker("b").pid()).cpu_time;
  };
  const absl::Duration before = cpu_time();
  absl::SleepFor(absl::Seconds(1));
  // Time on the processor does not grow with the machine's load. The bound is loose: it looks for spinning.
  EXPECT_LT(cpu_time() - before, absl::Milliseconds(100));
}

}  // namespace
}  // namespace tilewire::test
