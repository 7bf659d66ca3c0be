// How the compute pool runs the jobs of a model.
#include <functional>

#include "absl/synchronization/notification.h"
#include "gtest/gtest.h"
#include "kernels/passes/batch_executable.h"
#include "worker/compute_pool.h"

namespace tilewire::worker {
namespace {

constexpr double kNeverOverdueNs = 1e12;

struct Network final : BatchExecutable {
  void RunBatch(std::span<const FrameArgs> frames, std::span<absl::Status> statuses) const override {
    sizes.push_back(frames.size());
    statuses.back() = absl::InternalError("the last camera fails");
    if (during) during();
  }

  std::function<void()> during;
  mutable std::vector<size_t> sizes;
};

struct Kernel final : Executable {
  size_t ScratchBytes() const override { return 0; }
  void Run(const FrameArgs& /*frame*/, RowRange /*steps*/, std::span<std::byte> /*scratch*/) const override {
    during();
  }

  std::function<void()> during = [] {};
};

struct Outcome final : JobObserver {
  void OnStrip(const StripReport& given) override { report = given; }
  void OnEnd() override { ended.Notify(); }

  StripReport report;
  absl::Notification ended;
};

sched::JobId Hold(ComputePool& pool, const Network& network, Outcome& outcome, double ns = kNeverOverdueNs) {
  return pool.Submit({.executable = &network, .steps = {0, 1}, .cut = {.step_ns = ns}, .observer = &outcome},
                     0);
}

void Start(ComputePool& pool, const Kernel& kernel, Outcome& outcome) {
  pool.Submit({.executable = &kernel, .steps = {0, 1}, .observer = &outcome}, 1);
}

TEST(Batches, RunInOneCallWithoutTheCancelledAndAreChargedForAllThreads) {
  Network network;
  Outcome first;
  Outcome cancelled;
  Outcome last;
  ComputePool pool(3);
  const sched::JobId jobs[] = {Hold(pool, network, first), Hold(pool, network, cancelled),
                               Hold(pool, network, last)};
  EXPECT_TRUE(pool.Cancel(jobs[1]));
  pool.StartBatch(jobs);
  first.ended.WaitForNotification();
  last.ended.WaitForNotification();
  EXPECT_EQ(network.sizes, std::vector<size_t>{2});
  EXPECT_TRUE(first.report.failure.ok());
  EXPECT_FALSE(last.report.failure.ok());
  EXPECT_EQ(first.report.busy, 3 * (first.report.end - first.report.start));
}

TEST(Batches, KeepTheOtherThreadsIdle) {
  Network network;
  Kernel kernel;
  Outcome of_network;
  Outcome of_kernel;
  ComputePool pool(2);
  network.during = [&] {
    Start(pool, kernel, of_kernel);
    EXPECT_FALSE(of_kernel.ended.WaitForNotificationWithTimeout(absl::Milliseconds(50)));
  };
  pool.StartBatch({{Hold(pool, network, of_network)}});
  of_network.ended.WaitForNotification();
  of_kernel.ended.WaitForNotification();
}

TEST(Batches, OneThatHangsGivesUpEvenTheOnlyThread) {
  Network network;
  Kernel kernel;
  Outcome of_network;
  Outcome of_kernel;
  ComputePool pool(1);
  network.during = [&] {
    Start(pool, kernel, of_kernel);
    EXPECT_TRUE(of_kernel.ended.WaitForNotificationWithTimeout(absl::Minutes(1)));
  };
  pool.StartBatch({{Hold(pool, network, of_network, 1)}});
  of_network.ended.WaitForNotification();
}

TEST(Batches, DoNotWaitForEverForAStripThatHangs) {
  const Network network;
  Kernel kernel;
  Outcome of_network;
  Outcome of_kernel;
  ComputePool pool(2);
  kernel.during = [&] {
    pool.StartBatch({{Hold(pool, network, of_network)}});
    EXPECT_TRUE(of_network.ended.WaitForNotificationWithTimeout(absl::Minutes(1)));
  };
  Start(pool, kernel, of_kernel);
  of_kernel.ended.WaitForNotification();
}

}  // namespace
}  // namespace tilewire::worker
