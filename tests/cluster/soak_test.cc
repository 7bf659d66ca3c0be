// Good and bad clients on a secured cluster whose daemons are killed, paused and cut off. The seed fixes the
// order of the faults and of the requests, but not how they interleave. scripts/soak runs it for longer.
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <map>
#include <thread>

#include "absl/strings/str_split.h"
#include "core/base/crypto.h"
#include "tests/cluster/soak_clients.h"
#include "tests/testing/random.h"

namespace tilewire::test {
namespace {

constexpr char kSteady[] = "steady";  // The worker that no fault touches.
constexpr char kServer[] = "server";

int Setting(const char* variable, int usual) {
  const char* text = std::getenv(variable);
  return text ? std::atoi(text) : usual;
}

struct Footprint {
  Usage usage;
  int64_t series = 0;
};

class SoakTest : public ClusterTest {
 protected:
  void SetUp() override {
    std::filesystem::create_directory(folder_);
    separate_ = Network::Create().ok();
    const std::string metrics = separate_ ? "--metrics-listen=0.0.0.0:0" : "--metrics-listen=127.0.0.1:0";
    const std::vector<std::string> flags = {"--no-calibration", "--socket-dir", folder_, metrics};
    victims_ = {{"a", 1, true, flags}, {"b", 1, false, flags}, {"c", 1, true, flags}};
    std::vector<WorkerSetup> workers = victims_;
    workers.push_back({kSteady, 1, true, flags});
    ASSERT_TRUE(Start(workers, separate_ ? Hosts::kSeparate : Hosts::kOne, {"--state-dir", folder_, metrics},
                      Security::kTls));
  }

  void TearDown() override {
    ClusterTest::TearDown();
    cluster_.reset();
    std::filesystem::remove_all(folder_);
  }

  // Until the time is up and that many short streams have come and gone.
  void Soak(absl::Duration time, int64_t streams, bool harm_the_server) {
    ASSERT_TRUE(AllJoined());
    const rpc::Credentials mine = rpc::LoadCredentials(cluster_->secrets() / "client").value();
    const client::Client stranger =
        client::Client::Connect(cluster_->address(), {.ca = mine.ca, .token = RandomToken()}, kPatience)
            .value();
    const SoakTarget target{client(), stranger, cluster_->Info(kSteady).value().endpoint(), mine};
    client::StreamOptions replicated = unpinned_.Options();
    replicated.spec.set_replicas(2);
    client::StreamOptions newest = spread_.Options();
    newest.queue_mode = v1::QUEUE_MODE_NEWEST_ONLY;
    const std::array lasting = {Open(spread_.Options()), Open(replicated), Open(newest)};

    const auto seed = [&] { return static_cast<uint32_t>(random_.Between(0, 1 << 30)); };
    const auto counts = std::ref(counts_);
    std::vector<std::jthread> clients;
    clients.emplace_back(KeepStreaming, std::ref(*lasting[0]), std::cref(spread_), true, counts);
    clients.emplace_back(KeepStreaming, std::ref(*lasting[1]), std::cref(unpinned_), true, counts);
    clients.emplace_back(KeepStreaming, std::ref(*lasting[2]), std::cref(spread_), false, counts);
    clients.emplace_back(ComeAndGo, client(), std::cref(spread_), true, seed(), counts);
    for (int i = 0; i < 2; ++i)
      clients.emplace_back(ComeAndGo, client(), std::cref(on_steady_), harm_the_server, seed(), counts);
    clients.emplace_back(SendBadRequests, std::cref(target), seed(), counts);

    Random faults(seed());
    const absl::Time end = absl::Now() + time;
    streams += counts_.short_streams;
    while ((absl::Now() < end || counts_.short_streams < streams) && !HasFailure()) {
      absl::SleepFor(absl::Milliseconds(faults.Between(0, 700)));
      Harm(faults, harm_the_server && faults.OneIn(2));
    }
    for (std::jthread& thread : clients) thread.request_stop();
    std::cout << counts_.short_streams << " short streams so far" << std::endl;
  }

  // Outages fall on both sides of the heartbeat timeout.
  void Harm(Random& random, bool the_server) {
    const WorkerSetup victim = random.Pick(victims_);
    const std::string name = the_server ? kServer : victim.name;
    const absl::Duration outage = absl::Milliseconds(random.Between(0, random.OneIn(3) ? 3000 : 500));
    const std::string fault =
        random.Pick<std::string>({"kill", "kill", "stop", "pause", separate_ ? "cut" : "pause"});
    ++faults_[fault + (the_server ? " the coordinator" : " a worker")];
    Process& process = the_server ? cluster_->server() : cluster_->worker(name);
    ASSERT_FALSE(process.Wait(absl::ZeroDuration())) << name << " ended by itself";
    if (fault == "pause") {
      process.Pause();
      absl::SleepFor(outage);
      process.Signal(SIGCONT);
    } else if (fault == "cut") {
      ASSERT_OK(cluster_->Partition(name));
      absl::SleepFor(outage);
      ASSERT_OK(cluster_->Heal(name));
    } else {
      process.Signal(fault == "kill" ? SIGKILL : SIGTERM);
      ASSERT_EQ(process.Wait(kPatience), fault == "kill" ? 128 + SIGKILL : 0) << name;
      absl::SleepFor(outage / 4);
      ASSERT_OK(the_server ? cluster_->StartServer() : cluster_->AddWorkers({victim}));
    }
  }

  bool AllJoined() const {
    return Eventually([&] {
      return client().ListWorkers().value_or(std::vector<v1::WorkerInfo>()).size() > victims_.size();
    });
  }

  static int64_t CountSeries(const Process& daemon, const std::string& address) {
    const std::string log = daemon.Errors();
    const size_t end = log.find("/metrics");
    const size_t colon = log.rfind(':', end);
    const std::string page = Exchange(address.substr(0, address.rfind(':')) + log.substr(colon, end - colon),
                                      "GET /metrics HTTP/1.0\r\n\r\n");
    const std::vector<std::string> lines = absl::StrSplit(page, '\n');
    return std::ranges::count_if(lines,
                                 [](const std::string& line) { return line.starts_with("tilewire_"); });
  }

  std::map<std::string, Footprint> Measure() {
    EXPECT_TRUE(AllJoined() && BecomeIdle({"a", "b", "c", kSteady}));
    const Process& server = cluster_->server();
    const Process& worker = cluster_->worker(kSteady);
    const std::string worker_address = cluster_->Info(kSteady).value().endpoint().address();
    return {{"client", {UsageOf(::getpid())}},
            {"coordinator", {UsageOf(server.pid()), CountSeries(server, cluster_->address())}},
            {"worker", {UsageOf(worker.pid()), CountSeries(worker, worker_address)}}};
  }

  const std::filesystem::path folder_ = ::testing::TempDir() + "tilewire-" + RandomToken().substr(0, 8);
  const Workload spread_{Chain("a", "b", "c")};
  const Workload unpinned_{Chain()};
  const Workload on_steady_{Chain(kSteady, kSteady, kSteady, 32, 16)};
  Random random_{static_cast<uint32_t>(Setting("TILEWIRE_SOAK_SEED", 1))};
  bool separate_ = false;
  std::vector<WorkerSetup> victims_;
  SoakCounts counts_;
  std::map<std::string, int> faults_;
};

TEST_F(SoakTest, FaultsCostNoFrameAndStreamsLeaveNothingBehind) {
  const absl::Duration time = absl::Seconds(Setting("TILEWIRE_SOAK_SECONDS", 40));
  const int streams = Setting("TILEWIRE_SOAK_STREAMS", 1000);
  Soak(0.4 * time, 0, /*harm_the_server=*/true);
  // From here on the coordinator stays up, so that it can be measured.
  if (!HasFailure()) Soak(0.1 * time, streams / 10, /*harm_the_server=*/false);
  if (HasFailure()) return;
  const std::map<std::string, Footprint> before = Measure();
  const int64_t streams_before = counts_.short_streams;
  Soak(0.5 * time, streams, /*harm_the_server=*/false);
  if (HasFailure()) return;

  for (const auto& [fault, count] : faults_) std::cout << fault << ": " << count << " times\n";
  std::cout << counts_.frames << " frames right, " << counts_.frames_given_up << " dropped or failed, "
            << counts_.failed_opens << " opens refused, " << counts_.bad_requests
            << " bad requests\nOver the last " << counts_.short_streams - streams_before
            << " short streams:\n";
  for (const auto& [name, then] : before) {
    Footprint now;
    Eventually([&] { return (now = Measure().at(name)).usage.descriptors <= then.usage.descriptors; },
               absl::Seconds(10));
    std::cout << absl::StrFormat(
        "%s: %d to %d KiB, %d to %d descriptors, %d to %d threads, %d to %d series\n", name,
        then.usage.resident_bytes >> 10, now.usage.resident_bytes >> 10, then.usage.descriptors,
        now.usage.descriptors, then.usage.threads, now.usage.threads, then.series, now.series);
    // gRPC keeps spare threads and pollers. Over 10,000 streams, a leak of 2 KiB in each would
    // show.
    EXPECT_LE(now.usage.descriptors, then.usage.descriptors + 8) << name;
    EXPECT_LE(now.usage.threads, then.usage.threads + 8) << name;
    if (!kSanitized) EXPECT_LE(now.usage.resident_bytes, then.usage.resident_bytes + (16 << 20)) << name;
    EXPECT_EQ(now.series, then.series) << name;
    EXPECT_TRUE(name == "client" || now.series > 0) << name;
  }
}

}  // namespace
}  // namespace tilewire::test
