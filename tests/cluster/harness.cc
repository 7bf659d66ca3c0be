#include "tests/cluster/harness.h"

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "client/cpp/graph_builder.h"
#include "graph/verifier.h"
#include "graph/wire/graph_proto.h"
#include "tests/testing/random_image.h"
#include "tests/testing/reference.h"

namespace tilewire::test {

using ::testing::AssertionFailure;
using ::testing::AssertionResult;
using ::testing::AssertionSuccess;

AssertionResult IsError(const absl::Status& status, absl::StatusCode code, const std::string& text) {
  if (status.code() == code && status.message().find(text) != std::string::npos) return AssertionSuccess();
  return AssertionFailure() << "expected " << code << " with \"" << text << "\", got " << status;
}

graph::Graph Chain(const std::string& first, const std::string& middle, const std::string& last, int width,
                   int height) {
  client::GraphBuilder b("chain");
  const auto in = b.Input("in", Format::kU8, width, height);
  const auto blurred = b.Add("gaussian_3x3", {in}).Name("blur").Worker(first).Output();
  const auto [gx, gy] = b.Add("sobel_3x3", {blurred}).Name("sobel").Worker(middle).Outputs<2>();
  const auto strength = b.Add("magnitude", {gx, gy}).Worker(middle).Output();
  b.Output(
      "out",
      b.Add("threshold", {strength}).Name("cut").Param("value", 60).Tunable("value").Worker(last).Output());
  return b.Build().value();
}

Workload::Workload(graph::Graph graph, uint32_t seed, int variants) : graph_(std::move(graph)) {
  const graph::VerifiedGraph verified = graph::Verify(graph_).value();
  for (int variant = 0; variant < variants; ++variant) {
    std::vector<Image>& inputs = inputs_.emplace_back(RandomInputs(verified, seed * 100 + variant));
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (graph_.inputs[i].constant) inputs[i] = inputs_[0][i];
    }
    outputs_.push_back(RunReference(verified, inputs));
  }
}

client::StreamOptions Workload::Options() const {
  client::StreamOptions options{.constants = {{}}, .path = client::Path::kDirect};
  *options.spec.mutable_graph() = graph::ToProto(graph_);
  for (size_t i = 0; i < graph_.inputs.size(); ++i) {
    if (graph_.inputs[i].constant) options.constants[0][graph_.inputs[i].name] = inputs_[0][i].view();
  }
  return options;
}

client::Frame Workload::FrameAt(int64_t timestamp, int camera) const {
  client::Frame frame{.camera = camera, .timestamp = timestamp};
  for (size_t i = 0; i < graph_.inputs.size(); ++i) {
    if (!graph_.inputs[i].constant) frame.inputs[graph_.inputs[i].name] = InputsAt(timestamp)[i].view();
  }
  return frame;
}

AssertionResult Workload::Matches(const client::FrameResult& result) const {
  if (!result.error.ok() || result.outputs.size() != graph_.outputs.size()) {
    return AssertionFailure() << "frame " << result.sequence << " is " << v1::FrameStatus_Name(result.status)
                              << " with " << result.outputs.size() << " outputs: " << result.error;
  }
  const std::vector<Image>& expected = outputs_[result.timestamp % outputs_.size()];
  for (size_t i = 0; i < expected.size(); ++i) {
    AssertionResult same = SameImage(result.outputs.at(graph_.outputs[i]).view(), expected[i].view());
    if (!same) return same << " in " << graph_.outputs[i] << " of frame " << result.sequence;
  }
  return AssertionSuccess();
}

Driver::Driver(const client::Client& client, const Workload& workload, const client::StreamOptions& options)
    : workload_(workload), cameras_(std::max(1, options.spec.cameras())) {
  auto stream = client.OpenStream(options);
  opened_ = stream.status();
  if (stream.ok()) stream_ = *std::move(stream);
}

AssertionResult Driver::Fill() {
  absl::Status status;
  while (status.ok()) status = TryPush();
  return IsError(status, absl::StatusCode::kDeadlineExceeded, "");
}

AssertionResult Driver::Run(int frames) {
  for (const int64_t end = pushed_ + frames; read_ < end;) {
    if (pushed_ < end) {
      const absl::Status status = TryPush();
      if (status.ok()) continue;
      if (!absl::IsDeadlineExceeded(status)) return AssertionFailure() << status;
    }
    if (AssertionResult read = Read(); !read) return read;
  }
  return AssertionSuccess();
}

absl::Status Driver::TryPush() {
  if (!opened_.ok()) return opened_;
  const auto sequence = stream_->Push(workload_.FrameAt(pushed_, pushed_ % cameras_), absl::ZeroDuration());
  if (sequence.ok() && *sequence != ++pushed_) return absl::InternalError("Push skipped a number");
  return sequence.status();
}

AssertionResult Driver::Read() {
  absl::StatusOr<client::FrameResult> result = stream_->Next(kPatience);
  if (!result.ok()) return AssertionFailure() << "waiting for frame " << read_ + 1 << ": " << result.status();
  if (result->sequence != read_ + 1 || result->timestamp != read_ || result->camera != read_ % cameras_) {
    return AssertionFailure() << "expected frame " << read_ + 1 << ", got " << result->sequence;
  }
  ++read_;
  const AssertionResult matches = workload_.Matches(*result);
  last_ = *std::move(result);
  last_.outputs.clear();
  traffic_.set_messages(traffic_.messages() + last_.traffic.messages());
  traffic_.set_copied_bytes(traffic_.copied_bytes() + last_.traffic.copied_bytes());
  for (const v1::TaskTiming& timing : last_.timings) workers_.insert(timing.worker());
  return matches;
}

void ClusterTest::TearDown() {
  if (HasFailure() && cluster_) std::cerr << cluster_->Logs();
}

bool ClusterTest::Start(const std::vector<WorkerSetup>& workers, Hosts hosts,
                        const std::vector<std::string>& server_flags, Security security) {
  auto cluster = LocalCluster::Start(workers, hosts, server_flags, security);
  if (cluster.ok()) {
    cluster_ = *std::move(cluster);
  } else if (hosts == Hosts::kSeparate && absl::IsFailedPrecondition(cluster.status())) {
    [&] { GTEST_SKIP() << cluster.status(); }();
  } else {
    [&] { FAIL() << cluster.status(); }();  // Fatal, so that no test runs after a failed `SetUp`.
  }
  return cluster_ != nullptr;
}

std::unique_ptr<client::Stream> ClusterTest::Open(const client::StreamOptions& options) const {
  return client().OpenStream(options).value();
}

bool ClusterTest::BecomeIdle(const std::vector<std::string>& workers) const {
  const auto idle = [&](const std::string& name) {
    const std::optional<v1::WorkerInfo> info = cluster_->Info(name);
    return info && info->streams() == 0 && info->memory_used_bytes() == 0 &&
           UsageOf(cluster_->worker(name).pid()).pools == 0;
  };
  return Eventually([&] { return std::ranges::all_of(workers, idle); });
}

int SeedCount() {
  const char* count = std::getenv("TILEWIRE_TEST_SEEDS");
  return count ? std::atoi(count) : 16;
}

std::set<v1::LinkKind> LinkKinds(const v1::Plan& plan) {
  std::set<v1::LinkKind> kinds;
  for (const v1::Replica& replica : plan.replicas()) {
    for (const v1::Route& route : replica.routes()) kinds.insert(route.link());
  }
  kinds.erase(v1::LINK_KIND_LOCAL);
  return kinds;
}

namespace {

int RunEndlessClient(const std::string& server) {
  const Workload workload(Chain("a", "b", "a"));
  Driver driver(client::Client::Connect(server).value(), workload, workload.Options());
  if (!driver.Run(4)) return 1;
  std::cout << "streaming" << std::endl;
  while (driver.Run(100)) continue;
  return 1;
}

}  // namespace
}  // namespace tilewire::test

int main(int argc, char** argv) {
  if (argc == 3 && std::string(argv[1]) == tilewire::test::kEndlessClientFlag) {
    return tilewire::test::RunEndlessClient(argv[2]);
  }
  if (const absl::Status status = tilewire::test::EnterPrivateNetwork(); !status.ok()) {
    std::cerr << "Tests that need several hosts will be skipped: " << status << "\n";
  }
  ::testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
