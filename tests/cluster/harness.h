// What the tests of real clusters share.
#pragma once

#include <gmock/gmock.h>

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "client/cpp/client.h"
#include "graph/verified_graph.h"
#include "tests/testing/cluster/local_cluster.h"

#define ASSERT_OK(expression) ASSERT_EQ(::tilewire::test::StatusOf(expression), absl::OkStatus())

namespace tilewire::test {

inline constexpr absl::Duration kPatience = absl::Seconds(30);

// A sanitizer holds freed memory back and keeps books of its own, so resident sizes then prove nothing.
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
inline constexpr bool kSanitized = true;
#else
inline constexpr bool kSanitized = false;
#endif

// With this flag and a server's address, the test program streams through workers "a" and "b" until killed.
inline constexpr char kEndlessClientFlag[] = "--endless-client";

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

::testing::AssertionResult IsError(const absl::Status& status, absl::StatusCode code,
                                   const std::string& text);

// Blur, Sobel with magnitude, and a threshold called "cut", pinned to the three workers; "" is no pin. Its
// input is "in" and its output "out".
graph::Graph Chain(const std::string& first = "", const std::string& middle = "",
                   const std::string& last = "", int width = 96, int height = 64);

// A sized graph, with some frames for it and what the reference makes of them.
class Workload {
 public:
  explicit Workload(graph::Graph graph, uint32_t seed = 1, int variants = 5);

  const graph::Graph& graph() const { return graph_; }
  client::StreamOptions Options() const;  // For a direct stream.

  // The timestamp chooses the pixels, which the frame borrows from the workload.
  client::Frame FrameAt(int64_t timestamp, int camera = 0) const;
  const std::vector<Image>& InputsAt(int64_t timestamp) const { return inputs_[timestamp % inputs_.size()]; }
  ::testing::AssertionResult Matches(const client::FrameResult& result) const;

 private:
  graph::Graph graph_;
  std::vector<std::vector<Image>> inputs_;
  std::vector<std::vector<Image>> outputs_;
};

// Feeds a lossless stream from one thread, camera after camera. It expects each frame back once, in order,
// and with the reference's pixels.
class Driver {
 public:
  Driver(const client::Client& client, const Workload& workload, const client::StreamOptions& options);

  client::Stream& stream() { return *stream_; }
  const client::FrameResult& last() const { return last_; }          // Without its outputs.
  const v1::Traffic& traffic() const { return traffic_; }            // Of every result so far.
  const std::set<std::string>& workers() const { return workers_; }  // That had a part in one.

  ::testing::AssertionResult Fill();           // Pushes until the stream is full.
  ::testing::AssertionResult Run(int frames);  // Pushes that many more, and reads everything.

 private:
  absl::Status TryPush();
  ::testing::AssertionResult Read();

  const Workload& workload_;
  const int cameras_;
  absl::Status opened_;
  std::unique_ptr<client::Stream> stream_;
  int64_t pushed_ = 0;
  int64_t read_ = 0;
  client::FrameResult last_;
  v1::Traffic traffic_;
  std::set<std::string> workers_;
};

// Shows the daemons' logs when a test fails.
class ClusterTest : public ::testing::Test {
 protected:
  void TearDown() override;

  // Skips the test if it needs namespaces and may not make them. False if the test cannot go on.
  bool Start(const std::vector<WorkerSetup>& workers, Hosts hosts = Hosts::kOne,
             const std::vector<std::string>& server_flags = {}, Security security = Security::kNone);

  const client::Client& client() const { return cluster_->client(); }
  std::unique_ptr<client::Stream> Open(const client::StreamOptions& options) const;  // Throws if it cannot.

  // Waits until the workers report no streams and no memory.
  bool BecomeIdle(const std::vector<std::string>& workers) const;

  std::unique_ptr<LocalCluster> cluster_;
};

// How many cases a random test tries. For a longer search, set TILEWIRE_TEST_SEEDS.
int SeedCount();

std::set<v1::LinkKind> LinkKinds(const v1::Plan& plan);  // Other than local.

}  // namespace tilewire::test
