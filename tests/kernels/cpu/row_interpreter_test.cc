#include "kernels/cpu/row_interpreter.h"

#include <atomic>
#include <thread>

#include "graph/expand.h"
#include "graph/verifier.h"
#include "kernels/cpu/lazy_executable.h"
#include "tests/kernels/kernel_harness.h"
#include "tests/testing/random.h"
#include "tests/testing/random_graph.h"
#include "tests/testing/random_image.h"

namespace tilewire::test {
namespace {

class Interpreting : public Backend {
  absl::StatusOr<std::unique_ptr<Executable>> Compile(const FusedKernel& kernel) override {
    return cpu::MakeRowInterpreter(kernel);
  }
};

::testing::AssertionResult Matches(const graph::VerifiedGraph& graph, int band_steps) {
  Interpreting backend;
  return MatchesReference(graph::Lower(graph), graph::BuildProgram(graph).kernel, backend,
                          RandomInputs(graph, band_steps), band_steps);
}

TEST(RowInterpreter, GivesTheReferencesBitsForRandomGraphs) {
  for (int seed = 80'000; seed < 80'000 + Seeds(200); ++seed) {
    Random random(seed);
    const auto graph = graph::Verify(RandomGraph(seed, {.width = random.Pick<int>({1, 2, 9, 18, 33}),
                                                        .height = random.Pick<int>({1, 2, 9, 12, 70}),
                                                        .max_nodes = 5,
                                                        .large_windows = false}));
    ASSERT_TRUE(Matches(graph.value(), random.Pick<int>({4, 100}))) << "seed " << seed;
  }
}

TEST(RowInterpreter, GivesTheReferencesBitsForTheExamples) {
  for (const char* name : {"pseudo_canny", "unsharp_mask", "morphology", "prewitt_window"}) {
    EXPECT_TRUE(Matches(graph::Expand(Example(name, 66, 80)).value(), 100)) << name;
  }
}

TEST(LazyExecutable, OnlyASmallFrameThatIsNotInTheCacheGoesUncompiled) {
  const auto backend = cpu::MakeCpuBackend().value();
  const auto kernel = [](int side) { return graph::BuildProgram(Example("morphology", side, side)).kernel; };
  ASSERT_TRUE(backend->CompileLazily(kernel(192)).ok());
  EXPECT_EQ(backend->cache_stats().misses, 0);
  ASSERT_TRUE(backend->CompileLazily(kernel(16'000)).ok());
  const cpu::CacheStats large = backend->cache_stats();
  EXPECT_GT(large.misses, 0);
  ASSERT_TRUE(backend->CompileLazily(kernel(192)).ok());
  EXPECT_GT(backend->cache_stats().hits, large.hits);
}

class Counting : public Executable {
 public:
  Counting(std::atomic<int>& runs, size_t scratch_bytes) : runs_(runs), scratch_bytes_(scratch_bytes) {}
  size_t ScratchBytes() const override { return scratch_bytes_; }
  void Run(const FrameArgs& /*frame*/, RowRange /*steps*/, std::span<std::byte> scratch) const override {
    EXPECT_EQ(scratch.size(), scratch_bytes_);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(scratch.data()) % kScratchAlignment, 0);
    ++runs_;
  }

 private:
  std::atomic<int>& runs_;
  const size_t scratch_bytes_;
};

TEST(LazyExecutable, CompiledCodeTakesOverOnceAndForAll) {
  std::atomic<int> slow = 0;
  std::atomic<int> fast = 0;
  std::atomic<int> compiles = 0;
  const auto lazy =
      cpu::MakeLazyExecutable(std::make_unique<Counting>(slow, 0), std::chrono::microseconds(100), [&] {
        ++compiles;
        return std::make_unique<Counting>(fast, 1000);
      });
  while (fast == 0) {
    lazy->Run({}, {0, 1}, {});
    std::this_thread::yield();
  }
  const int slow_runs = slow;
  lazy->Run({}, {0, 1}, {});
  EXPECT_GT(slow_runs, 0);
  EXPECT_EQ(slow, slow_runs);
  EXPECT_EQ(compiles, 1);
}

}  // namespace
}  // namespace tilewire::test
