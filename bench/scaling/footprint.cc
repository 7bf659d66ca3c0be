// What the least use costs: one photo from the command line, and a worker with nothing to do.
#include <filesystem>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "bench/common/timing.h"
#include "bench/common/workload.h"
#include "bench/scaling/sections.h"
#include "core/base/crypto.h"
#include "core/base/status_macros.h"
#include "tests/testing/cluster/local_cluster.h"

namespace tilewire::bench {
namespace {

constexpr int kRuns = 7;
constexpr double kMostRunSeconds = 0.5;
constexpr double kMostIdleMegabytes = 150;
constexpr absl::Duration kSettling = absl::Seconds(2);

// The first run warms the page cache.
absl::StatusOr<double> RunSeconds(const std::string& photo, const std::string& extension) {
  const auto output = std::filesystem::temp_directory_path() / ("tilewire-" + RandomToken() + extension);
  const absl::Cleanup remove = [&] { std::filesystem::remove(output); };
  std::vector<double> seconds;
  for (int run = 0; run <= kRuns; ++run) {
    const Stopwatch watch;
    TW_ASSIGN_OR_RETURN(const auto process,
                        test::Process::Start({test::LocalCluster::Program(), "run",
                                              "examples/pseudo_canny.yaml", "-i", photo, "-o", output}));
    if (process->Wait(absl::Minutes(1)) != 0) return absl::InternalError(process->Errors());
    if (run > 0) seconds.push_back(watch.Ms() / 1000);
  }
  return Median(seconds);
}

void PrintIdle(const char* when, test::LocalCluster& cluster) {
  absl::SleepFor(kSettling);
  const double megabytes = static_cast<double>(test::UsageOf(cluster.worker("a").pid()).resident_bytes) / 1e6;
  absl::PrintF("| An idle worker's resident memory, %s | %s | %g MB |\n", when,
               Judged(megabytes, " MB", kMostIdleMegabytes), kMostIdleMegabytes);
}

}  // namespace

absl::Status MeasureFootprint(const std::string& photo) {
  absl::PrintF("| What | Result | At most |\n|---|---|---|\n");
  for (const char* extension : {".png", ".jpg"}) {
    TW_ASSIGN_OR_RETURN(const double seconds, RunSeconds(photo, extension));
    absl::PrintF("| `tilewire run` of `pseudo_canny`, from the photo to a `%s` | %s | %g s |\n", extension,
                 Judged(seconds, " s", kMostRunSeconds), kMostRunSeconds);
  }
  TW_ASSIGN_OR_RETURN(const auto cluster, test::LocalCluster::Start({{.name = "a", .threads = 2}}));
  PrintIdle("once it has joined", *cluster);
  TW_ASSIGN_OR_RETURN(const Workload work, LoadWorkload("pseudo_canny", photo, 3840, 2160));
  TW_RETURN_IF_ERROR(cluster->client().Run(work.graph, {{"rgb", work.inputs[0].view()}}).status());
  PrintIdle("after a stream of 4K", *cluster);
  return absl::OkStatus();
}

}  // namespace tilewire::bench
