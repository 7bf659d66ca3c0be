// What a worker finds out about its host: speed, load and protection.
#include <fstream>

#include "absl/strings/str_cat.h"
#include "core/base/crypto.h"
#include "tests/testing/link_inbox.h"
#include "tests/testing/random.h"
#include "tests/worker/fake_coordinator.h"
#include "worker/calibration.h"
#include "worker/foreign_load.h"
#include "worker/host.h"
#include "worker/protection.h"
#include "worker/worker.h"

namespace tilewire::worker {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// With /proc and /sys folders of its own.
class MadeUpHost : public ::testing::Test {
 protected:
  ~MadeUpHost() override { std::filesystem::remove_all(root_); }

  void Write(const std::string& name, const std::string& text) {
    std::filesystem::create_directories((root_ / name).parent_path());
    std::ofstream(root_ / name) << text;
  }

  const std::filesystem::path root_ = ::testing::TempDir() + RandomToken();
};

TEST_F(MadeUpHost, ForeignLoadIsWhatOthersTakeOfItsOwnCores) {
  Write("proc/stat", "cpu 0 0 0 0\ncpu0 0 0 0 0 0 0 0 0\ncpu1 0 0 0 0 0 0 0 0\ncpu2 0 0 0 0 0 0 0 0\n");
  ForeignLoadMeter meter({0, 2}, 5s, root_);
  Write("proc/stat",
        "cpu 9 9 9 9\ncpu0 100 0 50 40 10 0 0 0\ncpu1 200 0 0 0 0 0 0 0\ncpu2 50 0 0 100 0 0 0 50\n");
  EXPECT_DOUBLE_EQ(meter.Read(6s), 0.75);
  EXPECT_DOUBLE_EQ(meter.Read(7s), 0.75) << "too soon to tell";
}

TEST_F(MadeUpHost, AffinityAloneProtectsNothing) {
  Write("proc/self/cgroup", "0::/vision\n");
  EXPECT_THAT(AssessProtection({2, 3}, 2, 0, root_).lacks, ElementsAre(HasSubstr("--priority -10")));
  EXPECT_THAT(AssessProtection({2, 3}, 2, -10, root_).lacks, IsEmpty());

  Write("sys/devices/system/cpu/isolated", "2-3\n");
  EXPECT_TRUE(AssessProtection({3}, 1, 0, root_).reserved_cores);
  EXPECT_FALSE(AssessProtection({1}, 1, 0, root_).reserved_cores);
  EXPECT_FALSE(AssessProtection({2, 3}, 2, 0, root_).reserved_cores);
  Write("sys/fs/cgroup/vision/cpuset.cpus.partition", "root\n");
  EXPECT_THAT(AssessProtection({2, 3}, 2, 0, root_).lacks, IsEmpty());

  Write("sys/fs/cgroup/vision/cpu.max", "150000 100000\n");
  EXPECT_THAT(AssessProtection({2, 3}, 2, 0, root_).lacks, ElementsAre(HasSubstr("quota of 1.5 cores")));
  EXPECT_THAT(AssessProtection({2, 3}, 1, 0, root_).lacks, IsEmpty());
}

TEST(CoreList, HasNumbersAndRanges) {
  EXPECT_THAT(ParseCoreList("5,0,2-3,3").value(), ElementsAre(0, 2, 3, 5));
  for (const char* text : {"", "a", "1,", "-1", "1-", "3-2", "1--2", "0-99999", "0-4294967296"}) {
    EXPECT_EQ(ParseCoreList(text).status().code(), absl::StatusCode::kInvalidArgument) << text;
  }
}

// Returns whether every thread is placed, and the coordinator has been told.
bool StartsPlaced(int core) {
  test::FakeCoordinator coordinator;
  const auto worker = Worker::Start({.server = coordinator.address(),
                                     .name = "a",
                                     .calibrate = false,
                                     .watts = 3,
                                     .cores = absl::StrCat(core),
                                     .priority = 19})
                          .value();
  bool placed = worker->WaitUntilJoined(test::kLinkPatience).ok();
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task")) {
    const int thread = std::stoi(entry.path().filename());
    cpu_set_t set;
    if (sched_getaffinity(thread, sizeof set, &set) == 0) placed &= CPU_COUNT(&set) == 1;
  }
  const v1::WorkerInfo info = coordinator.member("a").info;
  return placed && Nice() == 19 && info.cores_size() == 1 && info.cores(0) == core && info.threads() == 1 &&
         info.watts() == 3;
}

TEST(Placement, PinsTheWholeProcess) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(_exit(StartsPlaced(AllowedCores().back()) ? 0 : 1), ::testing::ExitedWithCode(0), "");
}

TEST(Calibration, FindsTheRatesBehindItsSamples) {
  test::Random random(1);
  const WorkCounts truth = {0.02, 0.004, 0.9, 0.012, 10, 0.1};
  std::vector<WorkSample> samples(24);
  for (size_t i = 0; i < samples.size(); ++i) {
    for (int kind = 0; kind < kWorkKinds; ++kind) {
      samples[i].counts[kind] =
          static_cast<double>(random.Between(0, 1000) + (i % kWorkKinds == kind ? 5000 : 0)) / truth[kind];
    }
    samples[i].time_ns = Dot(samples[i].counts, truth);
  }
  const WorkCounts rates = FitRates(samples);
  for (int kind = 0; kind < kWorkKinds; ++kind) EXPECT_NEAR(rates[kind] / truth[kind], 1, 0.1) << kind;
}

TEST(Calibration, NoWorkIsFreeAndAnUnseenOneStaysTypical) {
  const WorkSample samples[] = {{{1000}, 50}, {{1000, 1000}, 5}};  // More work, in less time.
  const WorkCounts rates = FitRates(samples);
  EXPECT_DOUBLE_EQ(rates[kMemoryWork] / rates[kRowWork],
                   0.2 * kTypicalWorkRates[kMemoryWork] / kTypicalWorkRates[kRowWork]);
  EXPECT_DOUBLE_EQ(rates[kSlowWork] / rates[kRowWork],
                   kTypicalWorkRates[kSlowWork] / kTypicalWorkRates[kRowWork]);
}

TEST(Calibration, ReachesTheCoordinatorUnlessItIsSkipped) {
  test::FakeCoordinator coordinator;
  for (const bool calibrate : {false, true}) {
    const auto worker = Worker::Start({.server = coordinator.address(), .calibrate = calibrate}).value();
    ASSERT_EQ(worker->WaitUntilJoined(test::kLinkPatience), absl::OkStatus());
    const cluster::v1::Calibration calibration = coordinator.member(worker->name()).calibration;
    EXPECT_EQ(calibration.work_ns_size(), calibrate ? kWorkKinds : 0);
    EXPECT_EQ(calibration.task_overhead().nanos() > 0, calibrate);
  }
}

}  // namespace
}  // namespace tilewire::worker
