// What a user of the C++ client sees, on a direct stream and through the gateway.
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <future>
#include <thread>

#include "client/cpp/graph_builder.h"
#include "graph/fault.h"
#include "graph/wire/graph_proto.h"
#include "tests/cluster/harness.h"
#include "tests/testing/random_image.h"
#include "tests/testing/reference.h"

namespace tilewire::test {
namespace {

using absl::StatusCode;
using client::FrameResult;
using client::GraphBuilder;
using client::NodeResult;
using client::Path;
using client::Verdict;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::SizeIs;

Image Inverted(Image image) {
  for (std::byte& byte : image.bytes()) byte = ~byte;
  return image;
}

class StreamTest : public ClusterTest, public ::testing::WithParamInterface<Path> {
 protected:
  void SetUp() override { Start({{"a"}, {"b"}}); }

  client::StreamOptions Options(const Workload& workload) const {
    client::StreamOptions options = workload.Options();
    options.path = GetParam();
    return options;
  }

  const Workload chain_{Chain("a", "b", "a")};
};

TEST_P(StreamTest, OneThreadCanFillEverySlotBeforeItReads) {
  const Workload workload(Chain());
  client::StreamOptions options = Options(workload);
  options.spec.set_frames_in_flight(3);
  options.spec.set_replicas(2);
  options.spec.set_cameras(2);
  const auto stream = Open(options);
  for (int i = 0; i < 12; ++i) ASSERT_EQ(stream->Push(workload.FrameAt(i, i % 2), kPatience).value(), i + 1);
  stream->Finish();
  EXPECT_FALSE(stream->Push(workload.FrameAt(0)).ok());
  for (int i = 0; i < 12; ++i) EXPECT_TRUE(workload.Matches(stream->Next(kPatience).value()));
  EXPECT_EQ(stream->Next(kPatience).status().code(), StatusCode::kOutOfRange);
  EXPECT_TRUE(BecomeIdle({"a", "b"}));
}

TEST_P(StreamTest, ABadFrameFailsAloneWithItsReason) {
  const auto stream = Open(Options(chain_));
  const Image small({Format::kU8, 8, 8});
  const Image colour({Format::kRgb, 96, 64});
  const ConstImageView good = chain_.InputsAt(0)[0].view();
  ConstImageView narrow = good;
  narrow.planes[0].stride = 3;
  const std::pair<client::Frame, std::string> cases[] = {
      {{.inputs = {{"in", small.view()}}}, "is 8x8 u8, but the stream takes 96x64 u8"},
      {{.inputs = {{"in", colour.view()}}}, "is 96x64 rgb"},
      {{.inputs = {{"in", narrow}}}, "stride"},
      {{.inputs = {{"in", client::Buffer()}}}, "'in' is empty"},
      {{}, "'in' is missing"},
      {{.inputs = {{"in", good}, {"extra", good}}}, "'extra' is not one of the graph's"},
      {{.inputs = {{"in", good}}, .camera = 1}, "camera 1"},
      {{.inputs = {{"in", good}}, .camera = -1}, "camera -1"},
  };
  for (const auto& [frame, reason] : cases) {
    const uint64_t sequence = stream->Push(frame).value();
    ASSERT_OK(stream->Push(chain_.FrameAt(1)));
    const FrameResult bad = stream->Next(kPatience).value();
    EXPECT_EQ(bad.sequence, sequence);
    EXPECT_EQ(bad.status, v1::FRAME_STATUS_FAILED);
    EXPECT_TRUE(IsError(bad.error, StatusCode::kInvalidArgument, reason));
    EXPECT_TRUE(chain_.Matches(stream->Next(kPatience).value()));
  }
  EXPECT_TRUE(IsError(stream->AcquireInput("inn").status(), StatusCode::kInvalidArgument, "'in'"));
}

TEST_P(StreamTest, TuningAppliesFromTheNextFrameAndToTheChosenCamera) {
  graph::Graph tuned_graph = chain_.graph();
  tuned_graph.nodes.back().params["value"] = {200.0};
  const Workload tuned(tuned_graph);
  client::StreamOptions options = Options(chain_);
  ASSERT_OK(client().StoreGraph(chain_.graph(), "chain"));
  options.spec.set_graph_id("chain");
  options.spec.set_cameras(2);
  const auto stream = Open(options);
  const auto push_batch = [&] {
    for (const int camera : {0, 1}) stream->Push(chain_.FrameAt(0, camera)).value();
  };

  push_batch();
  ASSERT_OK(stream->Tune("cut", "value", {200.0}, 1));
  push_batch();
  ASSERT_OK(stream->Tune("cut", "value", {200.0}));
  EXPECT_TRUE(IsError(stream->Tune("cut", "value", {1e9}), StatusCode::kInvalidArgument, "value"));
  EXPECT_TRUE(IsError(stream->Tune("cut", "lower", {1.0}), StatusCode::kInvalidArgument, "tunable"));
  EXPECT_TRUE(IsError(stream->Tune("cut", "value", {1.0}, 2), StatusCode::kInvalidArgument, "camera 2"));
  EXPECT_FALSE(stream->Tune("nowhere", "value", {1.0}).ok());
  push_batch();
  for (const bool is_tuned : {false, false, false, true, true, true}) {
    const FrameResult result = stream->Next(kPatience).value();
    EXPECT_TRUE((is_tuned ? tuned : chain_).Matches(result));
    EXPECT_FALSE((is_tuned ? chain_ : tuned).Matches(result));
  }
}

TEST_P(StreamTest, EachCameraHasItsOwnConstants) {
  GraphBuilder b;
  b.Output("out",
           b.Add("xor", {b.Input("in", Format::kU8, 40, 30), b.Constant("key", Format::kU8)}).Output());
  client::StreamOptions options{.path = GetParam()};
  *options.spec.mutable_graph() = graph::ToProto(b.Build().value());
  (*options.spec.mutable_input_sizes())["key"].set_width(40);
  (*options.spec.mutable_input_sizes())["key"].set_height(30);
  options.spec.set_cameras(2);
  EXPECT_TRUE(
      IsError(client().OpenStream(options).status(), StatusCode::kInvalidArgument, "'key' is missing"));

  const Image zeros({Format::kU8, 40, 30});
  const Image ones = Inverted(zeros);
  options.constants = {{{"key", zeros.view()}}, {{"key", ones.view()}}};
  const auto stream = Open(options);
  const Image in = RandomImage(zeros.spec(), 1);
  for (const int camera : {0, 1}) ASSERT_OK(stream->Push({.inputs = {{"in", in.view()}}, .camera = camera}));
  for (const Image& expected : {in, Inverted(in)}) {
    EXPECT_TRUE(SameImage(stream->Next(kPatience).value().outputs.at("out").view(), expected.view()));
  }
}

TEST_P(StreamTest, ANodeCallbackSeesItsResultAndMayAbandonTheFrame) {
  std::vector<Image> blurred;
  for (int i = 0; i < 6; ++i) {
    blurred.push_back(client().RunOp("gaussian_3x3", {chain_.InputsAt(i)[0].view()}).value().at(0));
  }
  client::StreamOptions options = Options(chain_);
  options.spec.set_cameras(2);
  std::set<int64_t> reached_sobel;
  options.node_callbacks["blur"] = [&](const NodeResult& result) {
    EXPECT_EQ(result.sequence, result.timestamp + 1);
    EXPECT_TRUE(SameImage(result.values.at("blur"), blurred[result.timestamp].view()));
    return result.timestamp == 1 ? Verdict::kAbandon : Verdict::kContinue;
  };
  options.node_callbacks["sobel"] = [&](const NodeResult& result) {
    EXPECT_THAT(result.values, SizeIs(2));
    reached_sobel.insert(result.timestamp);
    return Verdict::kContinue;
  };
  options.node_callbacks["cut"] = [&](const NodeResult& result) {
    return result.timestamp == 4 ? Verdict::kAbandon : Verdict::kContinue;
  };
  const auto stream = Open(options);
  for (int i = 0; i < 6; ++i) ASSERT_OK(stream->Push(chain_.FrameAt(i, i % 2)));
  for (int i = 0; i < 6; ++i) {
    const FrameResult result = stream->Next(kPatience).value();
    EXPECT_EQ(result.status, i == 1 || i == 4 ? v1::FRAME_STATUS_SKIPPED : v1::FRAME_STATUS_OK) << i;
    EXPECT_TRUE(result.status == v1::FRAME_STATUS_SKIPPED ? result.outputs.empty()
                                                          : !!chain_.Matches(result));
  }
  EXPECT_THAT(reached_sobel, ElementsAre(0, 2, 3, 4, 5));

  options.node_callbacks["blurr"] = options.node_callbacks["cut"];
  EXPECT_TRUE(IsError(client().OpenStream(options).status(), StatusCode::kInvalidArgument, "'blurr'"));
}

TEST_P(StreamTest, ManyThreadsPushWhileACallbackTakesTheResults) {
  constexpr int kCameras = 3;
  constexpr int kFrames = 60;
  client::StreamOptions options = Options(chain_);
  options.spec.set_cameras(kCameras);
  uint64_t delivered = 0;
  std::array<int64_t, kCameras> next{};
  options.on_result = [&](const FrameResult& result) {
    EXPECT_EQ(result.sequence, ++delivered);
    EXPECT_EQ(result.timestamp, next[result.camera]++);
    EXPECT_TRUE(chain_.Matches(result));
  };
  const auto stream = Open(options);
  std::vector<std::jthread> cameras;
  for (int camera = 0; camera < kCameras; ++camera) {
    cameras.emplace_back([&, camera] {
      for (int i = 0; i < kFrames; ++i) ASSERT_OK(stream->Push(chain_.FrameAt(i, camera), kPatience));
    });
  }
  cameras.clear();
  stream->Finish();
  EXPECT_EQ(stream->Next(kPatience).status().code(), StatusCode::kOutOfRange);
  EXPECT_EQ(delivered, kCameras * kFrames);
}

TEST_P(StreamTest, NewestOnlyReportsEveryDropAndRunsTheLastFrame) {
  client::StreamOptions options = Options(chain_);
  options.queue_mode = v1::QUEUE_MODE_NEWEST_ONLY;
  options.spec.set_frames_in_flight(1);
  const auto stream = Open(options);
  cluster_->Pause("b");
  constexpr int kFrames = 50;
  for (int i = 0; i < kFrames; ++i) ASSERT_OK(stream->Push(chain_.FrameAt(i), kPatience));
  cluster_->Resume("b");
  int dropped = 0;
  FrameResult result;
  for (int i = 0; i < kFrames; ++i) {
    result = stream->Next(kPatience).value();
    ASSERT_EQ(result.timestamp, i);
    if (result.status == v1::FRAME_STATUS_DROPPED) {
      ++dropped;
    } else {
      EXPECT_TRUE(chain_.Matches(result));
    }
  }
  EXPECT_GT(dropped, 0);
  EXPECT_EQ(result.status, v1::FRAME_STATUS_OK);
}

TEST_P(StreamTest, ADeadCameraHoldsNobodyUpAndLateFramesSaySo) {
  client::StreamOptions options = Options(chain_);
  options.spec.set_cameras(3);
  options.spec.mutable_deadline()->set_nanos(1);
  const auto stream = Open(options);
  for (int i = 0; i < 8; ++i) {
    const int alive = i < 6 ? 2 : 3;
    for (int camera = 0; camera < alive; ++camera) ASSERT_OK(stream->Push(chain_.FrameAt(i, camera)));
    for (int camera = 0; camera < alive; ++camera) {
      const FrameResult result = stream->Next(kPatience).value();
      EXPECT_EQ(result.camera, camera);
      EXPECT_EQ(result.status, v1::FRAME_STATUS_LATE);
      EXPECT_TRUE(chain_.Matches(result));
    }
  }
}

TEST_P(StreamTest, CancelFailsWhatIsUnfinishedAndFreesTheWorkers) {
  client::StreamOptions options = Options(chain_);
  options.spec.set_frames_in_flight(1);
  const auto stream = Open(options);
  cluster_->Pause("b");
  ASSERT_OK(stream->Push(chain_.FrameAt(0)));
  EXPECT_EQ(stream->Next(absl::Milliseconds(20)).status().code(), StatusCode::kDeadlineExceeded);
  auto blocked = std::async(std::launch::async, [&] { return stream->Next(); });
  stream->Cancel();
  const FrameResult result = blocked.get().value();
  EXPECT_EQ(result.status, v1::FRAME_STATUS_FAILED);
  EXPECT_EQ(result.error.code(), StatusCode::kCancelled);
  EXPECT_EQ(stream->Next().status().code(), StatusCode::kCancelled);
  EXPECT_EQ(stream->Push(chain_.FrameAt(0)).status().code(), StatusCode::kCancelled);
  cluster_->Resume("b");
  EXPECT_TRUE(BecomeIdle({"a", "b"}));
}

TEST_P(StreamTest, AStalledReaderKeepsMemoryFlat) {
  const Workload workload(Chain("a", "b", "a", 512, 256), 1, 1);
  for (const v1::QueueMode mode : {v1::QUEUE_MODE_LOSSLESS, v1::QUEUE_MODE_NEWEST_ONLY}) {
    client::StreamOptions options = Options(workload);
    options.queue_mode = mode;
    const auto stream = Open(options);
    const auto resident = [&] {
      int64_t bytes = 0;
      for (const pid_t pid : {::getpid(), cluster_->server().pid(), cluster_->worker("a").pid()}) {
        bytes += UsageOf(pid).resident_bytes;
      }
      return bytes;
    };
    const int64_t before = resident();
    constexpr int kOffered = 2000;  // 250 MiB of inputs.
    int taken = 0;
    while (taken < kOffered && stream->Push(workload.FrameAt(taken), absl::Milliseconds(300)).ok()) ++taken;
    if (!kSanitized) EXPECT_LT(resident() - before, 64 << 20);
    if (mode == v1::QUEUE_MODE_LOSSLESS) EXPECT_LT(taken, 100);
    for (int i = 0; i < taken; ++i) ASSERT_EQ(stream->Next(kPatience).value().timestamp, i);
  }
}

TEST_P(StreamTest, AnOutputFeedsAnotherStreamAndOutlivesItsOwn) {
  GraphBuilder b;
  b.Output("out", b.Add("not", {b.Input("in", Format::kU8, 40, 30)}).Output());
  const Workload invert(b.Build().value());
  client::InputImage image = invert.InputsAt(0)[0].view();
  for (int pass = 0; pass < 2; ++pass) {
    const auto stream = Open(Options(invert));
    ASSERT_OK(stream->Push({.inputs = {{"in", image}}}));
    image = stream->Next(kPatience).value().outputs.at("out");
  }
  EXPECT_TRUE(SameImage(std::get<client::Buffer>(image).view(), invert.InputsAt(0)[0].view()));
}

INSTANTIATE_TEST_SUITE_P(Paths, StreamTest, ::testing::Values(Path::kDirect, Path::kGateway),
                         [](const auto& info) { return info.param == Path::kDirect ? "Direct" : "Gateway"; });

using ClientTest = ClusterTest;

TEST_F(ClientTest, RunsOneOpOrOneGraph) {
  if (!Start({{"a"}})) return;
  const Image large = RandomImage({Format::kU8, 3001, 2001}, 1);
  EXPECT_TRUE(client().RunOp("not", {large.view()}).value().at(0) == Inverted(large));

  const Workload chain(Chain());
  const ConstImageView in = chain.InputsAt(0)[0].view();
  const Image blurred = client().RunOp("Gaussian3x3", {in}).value().at(0);
  const std::vector<TypedValue> gradients = client().RunOp("sobel_3x3", {blurred.view()}).value();
  const Image strength =
      client().RunOp("magnitude", {gradients[0].view(), gradients[1].view()}).value().at(0);
  const Image edges = client().RunOp("threshold", {strength.view()}, {{"value", {60.0}}}).value().at(0);
  EXPECT_TRUE(SameImage(client().Run(chain.graph(), {{"in", in}}).value().at("out").view(), edges.view()));

  constexpr StatusCode kInvalid = StatusCode::kInvalidArgument;
  EXPECT_TRUE(IsError(client().RunOp("sobol_3x3", {in}).status(), kInvalid, "sobel_3x3"));
  EXPECT_TRUE(IsError(client().RunOp("magnitude", {in, in}).status(), kInvalid, "s16"));
  EXPECT_EQ(client().RunOp("not", {ConstImageView()}).status().code(), kInvalid);
  EXPECT_TRUE(IsError(client().Run(chain.graph(), {}).status(), kInvalid, "'in' is missing"));
  EXPECT_TRUE(IsError(client().Run(chain.graph(), {{"inn", in}}).status(), kInvalid, "did you mean 'in'"));
  EXPECT_TRUE(IsError(client().Run(chain.graph(), {{"in", large.view()}}).status(), kInvalid, "3001"));
}

TEST_F(ClientTest, StoresVerifiesAndExplainsGraphs) {
  if (!Start({{"a"}})) return;
  graph::Graph graph = Chain();
  const std::string id = client().StoreGraph(graph, "chain").value().graph_id();
  EXPECT_EQ(client().Verify(graph).value().graph_id(), id);
  EXPECT_EQ(graph::GraphId(client().GetGraph("chain").value()), id);
  v1::StreamSpec spec;
  spec.set_graph_id(id);
  EXPECT_THAT(LinkKinds(client().Explain(spec).value()), ElementsAre(v1::LINK_KIND_SHARED_MEMORY));
  ASSERT_OK(client().DeleteGraph(id));
  EXPECT_EQ(client().OpenStream({.spec = spec}).status().code(), StatusCode::kNotFound);

  constexpr int kMoreThanAPage = 130;
  for (int i = 0; i < kMoreThanAPage; ++i) ASSERT_OK(client().StoreGraph(Chain("", "", "", 8 + i)));
  EXPECT_THAT(client().ListGraphs().value(), SizeIs(kMoreThanAPage));
  graph.nodes[0].op = "blurr";
  EXPECT_EQ(graph::FaultsOf(client().Verify(graph).status()).at(0).node, "blur");
}

TEST_F(ClientTest, ADeadCoordinatorIsAnErrorAndNotAHang) {
  if (!Start({})) return;
  cluster_->server().Signal(SIGKILL);
  cluster_->server().Wait(kPatience);
  EXPECT_EQ(client().ListWorkers().status().code(), StatusCode::kUnavailable);
  EXPECT_EQ(client().OpenStream(Workload(Chain()).Options()).status().code(), StatusCode::kUnavailable);
  EXPECT_TRUE(IsError(client::Client::Connect(cluster_->address()).status(), StatusCode::kUnavailable,
                      cluster_->address()));
}

TEST_F(ClientTest, OpeningCanBeCancelled) {
  if (!Start({{"a"}})) return;
  cluster_->Pause("a");
  client::StreamOptions options = Workload(Chain()).Options();
  options.cancelled = [] { return true; };
  EXPECT_EQ(client().OpenStream(options).status().code(), StatusCode::kCancelled);
}

TEST_F(ClientTest, TheExampleProgramRuns) {
  if (!Start({{"a"}})) return;
  const std::filesystem::path build =
      std::filesystem::path(LocalCluster::Program()).parent_path().parent_path();
  const auto example = Process::Start({build / "examples/edges", cluster_->address()}).value();
  ASSERT_EQ(example->Wait(kPatience), 0) << example->Errors();
  std::vector<std::string> lines;
  for (absl::StatusOr<std::string> line; (line = example->ReadLine(kPatience)).ok();) lines.push_back(*line);
  ASSERT_THAT(lines, SizeIs(10));
  EXPECT_THAT(lines.front(), HasSubstr("frame 0: 800 edge pixels"));
  EXPECT_THAT(lines.back(), HasSubstr("frame 9: 0 edge pixels"));
}

}  // namespace
}  // namespace tilewire::test
