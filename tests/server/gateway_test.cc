// `Run` and `StreamFrames` as a plain gRPC client sees them, and the C++ stream over the gateway.
#include <atomic>
#include <thread>

#include "absl/strings/str_cat.h"
#include "client/cpp/client.h"
#include "core/base/limits.h"
#include "core/media/picture.h"
#include "core/rpc/convert.h"
#include "graph/verifier.h"
#include "server/gateway.h"
#include "tests/server/service_fixture.h"
#include "tests/testing/random_image.h"
#include "tests/testing/reference.h"

namespace tilewire::server {
namespace {

using test::SameImage;
using ::testing::ElementsAre;
using enum absl::StatusCode;

constexpr ImageSpec kSmall = {Format::kU8, 40, 24};

constexpr char kInvert[] = R"(
inputs: [{name: in, format: u8}]
nodes: [{op: not, inputs: [in], outputs: [out]}]
outputs: [out]
)";

constexpr char kMasked[] = R"(
inputs: [{name: in, format: u8}, {name: mask, format: u8, constant: true}]
nodes: [{op: and, inputs: [in, mask], outputs: [out]}]
outputs: [out]
)";

Image Picture(uint32_t seed) { return test::RandomImage(kSmall, seed); }

std::string BytesOf(const Image& image) { return rpc::ToProto(image.view()).data(); }

Image Expected(const std::string& yaml, const std::vector<Image>& inputs, std::optional<double> lower = {}) {
  graph::Graph written = graph::ParseGraph(yaml).value();
  for (graph::Input& input : written.inputs) {
    input.width = kSmall.width;
    input.height = kSmall.height;
  }
  if (lower) written.nodes[1].params["lower"] = {*lower};
  return test::RunReference(graph::Verify(written).value(), inputs)[0];
}

class FramesCall : public TestCall<v1::StreamFramesRequest, v1::StreamFramesResponse> {
 public:
  struct Reply {
    v1::StreamFramesResponse message;
    std::map<std::string, std::string> bytes;
  };

  FramesCall(v1::VisionGraph::Stub& stub, const v1::StreamSpec& spec)
      : TestCall(stub, &v1::VisionGraph::Stub::StreamFrames) {
    Write([&](auto& request) { *request.mutable_open()->mutable_spec() = spec; });
    window = Read().opened().window();
  }

  bool Send(const std::string& bytes, const std::string& value = "in",
            const v1::StreamFramesRequest::FrameBegin& begin = {}) {
    Write([&](auto& request) { *request.mutable_frame_begin() = begin; });
    constexpr size_t kChunkBytes = 700'001;  // Ends inside rows.
    for (size_t offset = 0; offset < bytes.size(); offset += kChunkBytes) {
      Write([&](auto& request) {
        request.mutable_chunk()->set_value(value);
        request.mutable_chunk()->set_data(bytes.substr(offset, kChunkBytes));
      });
    }
    return Write([](auto& request) { request.mutable_frame_end(); });
  }

  Reply Next() {
    Reply reply;
    while ((reply.message = Read()).has_chunk()) {
      EXPECT_LE(reply.message.chunk().data().size(), kMiB);
      reply.bytes[reply.message.chunk().value()] += reply.message.chunk().data();
    }
    return reply;
  }

  absl::Status NextError() { return rpc::FromProto(Next().message.frame_result().error()); }

  int window = 0;
};

class GatewayTest : public ServiceFixture {
 protected:
  void SetUp() override {
    Start();
    worker_ = StartWorker("a");
  }

  static v1::RunRequest RunOf(const std::string& yaml, const Image& input) {
    v1::RunRequest request;
    *request.mutable_graph() = SpecOf(yaml).graph();
    *(*request.mutable_inputs())["in"].mutable_image() = rpc::ToProto(input.view());
    return request;
  }

  static client::StreamOptions OptionsOf(const std::string& yaml) {
    return {.spec = SpecOf(yaml), .path = client::Path::kGateway};
  }

  std::unique_ptr<client::Stream> Open(client::StreamOptions options) {
    return client::Client(channel_).OpenStream(std::move(options)).value();
  }

  bool WorkerHolds(int streams) {
    return Eventually([&] { return Workers()[0].streams() == streams; });
  }

  std::unique_ptr<worker::Worker> worker_;
};

TEST_F(GatewayTest, RunTakesAndGivesRawAndEncodedImages) {
  v1::RunRequest request = RunOf(kMasked, Picture(1));
  (*request.mutable_inputs())["mask"].set_encoded(media::EncodePicture(Picture(2).view(), "png").value());
  const Image want = Expected(kMasked, {Picture(1), Picture(2)});
  const v1::RunResponse raw = Call(&Stub::Run, request).value();
  EXPECT_TRUE(SameImage(rpc::ViewOf(raw.outputs().at("out").image()).value(), want.view()));
  EXPECT_EQ(raw.timings(0).worker(), "a");

  (*request.mutable_output_encodings())["out"] = "png";
  const std::string png = Call(&Stub::Run, request).value().outputs().at("out").encoded();
  EXPECT_TRUE(SameImage(media::DecodePicture(png, Format::kU8).value().view(), want.view()));
  EXPECT_TRUE(WorkerHolds(0));
}

TEST_F(GatewayTest, RunRefusesEachBadRequestAndKeepsServing) {
  static const auto image = [](v1::RunRequest& run) { return (*run.mutable_inputs())["in"].mutable_image(); };
  const struct {
    void (*spoil)(v1::RunRequest&);
    absl::StatusCode code;
    std::string phrase;
  } cases[] = {
      {[](auto& run) { run.set_graph_id("absent"); }, kNotFound, "'absent'"},
      {[](auto& run) { run.mutable_graph()->mutable_nodes(0)->set_op("blurr"); }, kInvalidArgument, "blurr"},
      {[](auto& run) { run.clear_inputs(); }, kInvalidArgument, "input 'in' is missing"},
      {[](auto& run) { (*run.mutable_inputs())["inn"]; }, kInvalidArgument, "did you mean 'in'"},
      {[](auto& run) { (*run.mutable_inputs())["in"].mutable_scalar(); }, kInvalidArgument,
       "expected an image"},
      {[](auto& run) { (*run.mutable_inputs())["in"].set_encoded("\x89PNG\r\n"); }, kInvalidArgument,
       "input 'in'"},
      {[](auto& run) { image(run)->set_data("short"); }, kInvalidArgument, "960 bytes"},
      {[](auto& run) { image(run)->set_width(-4); }, kInvalidArgument, "input 'in'"},
      {[](auto& run) { *image(run) = rpc::ToProto(Image({Format::kS16, 2, 2}).view()); }, kInvalidArgument,
       "got s16"},
      {[](auto& run) { (*run.mutable_output_encodings())["out"] = "doc"; }, kInvalidArgument, "'doc'"},
      {[](auto& run) { (*run.mutable_output_encodings())["soft"] = "png"; }, kInvalidArgument,
       "no output 'soft'"},
      {[](auto& run) { run.set_target("fpga"); }, kFailedPrecondition, "'fpga'"},
  };
  for (const auto& [spoil, code, phrase] : cases) {
    v1::RunRequest request = RunOf(kBlurAndCut, Picture(1));
    spoil(request);
    EXPECT_THAT(Call(&Stub::Run, request).status(), FailsWith(code, phrase));
  }
  EXPECT_EQ(Call(&Stub::Run, RunOf(kBlurAndCut, Picture(1))).value().outputs().at("out").image().data(),
            BytesOf(Expected(kBlurAndCut, {Picture(1)})));
}

TEST_F(GatewayTest, RunRefusesTooLargeAResponseBeforeItLooksForAWorker) {
  v1::RunRequest request = RunOf(kInvert, Image({Format::kU8, 1024, 1024}));
  request.set_target("fpga");
  for (int i = 0; i < 256; ++i) {
    v1::Node& node = *request.mutable_graph()->add_nodes();
    node = request.graph().nodes(0);
    node.set_outputs(0, "copy" + std::to_string(i));
    request.mutable_graph()->add_outputs(node.outputs(0));
  }
  EXPECT_THAT(Call(&Stub::Run, request).status(), FailsWith(kResourceExhausted, "256 MiB"));
}

TEST_F(GatewayTest, Streams4kFramesWithinDefaultMessageLimits) {
  std::string frame(size_t{3840} * 2160, 0);
  std::string inverted = frame;
  for (size_t i = 0; i < frame.size(); ++i) inverted[i] = ~(frame[i] = static_cast<char>(i % 251));
  FramesCall call(*stub_, SpecOf(kInvert, 3840, 2160));
  for (int sequence = 1; sequence <= 2; ++sequence) {
    call.Send(frame);
    if (sequence == 2) call.WritesDone();
    FramesCall::Reply reply = call.Next();
    EXPECT_EQ(reply.message.frame_result().sequence(), sequence);
    EXPECT_TRUE(reply.bytes["out"] == inverted);
  }
  EXPECT_EQ(call.Finish(), absl::OkStatus());
}

TEST_F(GatewayTest, ABadFrameFailsAlone) {
  FramesCall call(*stub_, SpecOf(kBlurAndCut));
  const std::string good = BytesOf(Picture(1));
  call.Send(good.substr(1));
  EXPECT_THAT(call.NextError(), FailsWith(kInvalidArgument, "add up to 959"));
  call.Send(good + "x");
  EXPECT_THAT(call.NextError(), FailsWith(kInvalidArgument, "add up to 961"));
  call.Send(good, "inn");
  EXPECT_THAT(call.NextError(), FailsWith(kInvalidArgument, "did you mean 'in'"));
  call.Send("");
  EXPECT_THAT(call.NextError(), FailsWith(kInvalidArgument, "'in' is missing"));
  v1::StreamFramesRequest::FrameBegin begin;
  (*begin.mutable_specs())["in"] = rpc::ToProto(ImageSpec{Format::kU8, 24, 40});
  call.Send(good, "in", begin);
  EXPECT_THAT(call.NextError(), FailsWith(kInvalidArgument, "got 24x40"));
  begin.clear_specs();
  begin.set_camera(3);
  call.Send(good, "in", begin);
  EXPECT_THAT(call.NextError(), FailsWith(kInvalidArgument, "camera 3"));

  begin.set_camera(0);
  begin.set_timestamp(-77);
  call.Send(good, "in", begin);
  FramesCall::Reply reply = call.Next();
  EXPECT_EQ(reply.message.frame_result().status(), v1::FRAME_STATUS_OK);
  EXPECT_EQ(reply.message.frame_result().sequence(), 7);
  EXPECT_EQ(reply.message.frame_result().timestamp(), -77);
  EXPECT_EQ(reply.bytes["out"], BytesOf(Expected(kBlurAndCut, {Picture(1)})));
}

TEST_F(GatewayTest, AMessageOutOfPlaceEndsTheCallAfterTheEarlierResults) {
  const std::pair<void (*)(v1::StreamFramesRequest&), std::string> cases[] = {
      {[](auto& request) { request.mutable_chunk(); }, "expected `frame_begin`"},
      {[](auto& request) { request.mutable_open(); }, "expected `frame_begin`"},
      {[](auto& request) { request.mutable_frame_begin(); }, "ended inside a frame"},
      {[](auto& request) { request.mutable_frame_begin()->set_constants(true); }, "before any frame"},
      {[](auto& request) { request.mutable_verdict(); }, "`verdict`"},
      {[](auto& request) { request.mutable_tune()->mutable_tuning()->set_node("nobody"); }, "nobody"}};
  for (const auto& [fill, phrase] : cases) {
    FramesCall call(*stub_, SpecOf(kBlurAndCut));
    call.Send(BytesOf(Picture(1)));
    call.Write(fill);
    call.WritesDone();
    EXPECT_EQ(call.Next().message.frame_result().status(), v1::FRAME_STATUS_OK) << phrase;
    EXPECT_THAT(call.Finish(), FailsWith(kInvalidArgument, phrase));
  }
}

TEST_F(GatewayTest, RefusesAStreamThatItCouldNotHold) {
  v1::StreamSpec huge = SpecOf(kInvert, 32'000, 8'000);
  huge.set_cameras(2);
  EXPECT_THAT(FramesCall(*stub_, huge).Finish(),
              FailsWith(kResourceExhausted, absl::StrCat("its limit is ", MaxGatewayBytes() / kMiB, " MiB")));
}

TEST_F(GatewayTest, AClientThatReadsNothingIsHeldBackAndFreedWhenItGoes) {
  FramesCall call(*stub_, SpecOf(kInvert, 1024, 1024));
  constexpr int kFrames = 300;
  std::atomic<int> sent = 0;
  std::thread writer([&] {
    while (sent < kFrames && call.Send(std::string(kMiB, 'x'))) ++sent;
  });
  ASSERT_TRUE(Eventually([&] { return sent >= call.window; }));
  for (int before = 0; before != sent; absl::SleepFor(absl::Milliseconds(300))) before = sent;
  EXPECT_LT(sent, kFrames);
  EXPECT_TRUE(WorkerHolds(1));
  call.Cancel();
  writer.join();
  EXPECT_TRUE(WorkerHolds(0));
}

TEST_F(GatewayTest, VerdictsGetThroughAFullWindowAndOneFrameMoreIsRefused) {
  v1::StreamSpec spec = SpecOf(kBlurAndCut);
  spec.add_watched_nodes("blur");
  FramesCall call(*stub_, spec);
  for (int i = 0; i < call.window; ++i) call.Send(BytesOf(Picture(i)));
  for (int results = 0; results < call.window;) {
    FramesCall::Reply reply = call.Next();
    if (reply.message.has_node_result()) {
      EXPECT_EQ(reply.bytes["soft"].size(), kSmall.PackedBytes());
      const bool abandon = reply.message.node_result().sequence() % 2 == 0;
      call.Write([&](auto& request) { request.mutable_verdict()->set_abandon(abandon); });
      continue;
    }
    ASSERT_EQ(reply.message.frame_result().status(),
              ++results % 2 ? v1::FRAME_STATUS_OK : v1::FRAME_STATUS_SKIPPED);
  }
  for (int i = 0; i <= call.window; ++i) call.Send(BytesOf(Picture(i)));
  EXPECT_THAT(call.Finish(), FailsWith(kResourceExhausted, "without a result"));
}

TEST_F(GatewayTest, CppStreamKeepsOrderThroughBadFramesAndTunings) {
  const auto stream = Open(OptionsOf(kBlurAndCut));
  constexpr int kFrames = 30;
  std::thread pusher([&] {
    for (int i = 0; i < kFrames; ++i) {
      const Image image = i % 7 == 3 ? Image({Format::kU8, 2, 2}) : Picture(i);
      EXPECT_EQ(stream->Tune("cut", "lower", {i * 8.0}), absl::OkStatus());
      EXPECT_EQ(stream->Tune("cut", "upper", {1.0}).code(), kInvalidArgument);
      EXPECT_EQ(stream->Push({.inputs = {{"in", image.view()}}, .timestamp = i}).value(), i + 1);
    }
    stream->Finish();
  });
  for (int i = 0; i < kFrames; ++i) {
    const client::FrameResult result = stream->Next(kPatience).value();
    EXPECT_EQ(result.timestamp, i);
    EXPECT_EQ(result.status, i % 7 == 3 ? v1::FRAME_STATUS_FAILED : v1::FRAME_STATUS_OK) << result.error;
    if (result.status != v1::FRAME_STATUS_OK) continue;
    EXPECT_TRUE(
        SameImage(result.outputs.at("out").view(), Expected(kBlurAndCut, {Picture(i)}, i * 8.0).view()));
    EXPECT_GE(result.traffic.copied_bytes(), 2 * kSmall.PackedBytes());
  }
  pusher.join();
  EXPECT_EQ(stream->Next(kPatience).status().code(), kOutOfRange);
  EXPECT_TRUE(WorkerHolds(0));
}

TEST_F(GatewayTest, CppStreamGivesEachCameraItsConstants) {
  const std::vector<Image> masks = {Picture(10), Picture(11)};
  client::StreamOptions options = OptionsOf(kMasked);
  options.spec.set_cameras(2);
  EXPECT_THAT(client::Client(channel_).OpenStream(options).status(), FailsWith(kInvalidArgument, "'mask'"));
  options.constants = {{{"mask", masks[0].view()}}, {{"mask", masks[1].view()}}};
  const auto stream = Open(options);
  const Image image = Picture(1);
  for (int camera : {1, 0, 1})
    ASSERT_TRUE(stream->Push({.inputs = {{"in", image.view()}}, .camera = camera}).ok());
  for (int camera : {1, 0, 1}) {
    EXPECT_TRUE(SameImage(stream->Next(kPatience).value().outputs.at("out").view(),
                          Expected(kMasked, {image, masks[camera]}).view()));
  }
}

TEST_F(GatewayTest, CppStreamRunsCallbacksWithItsOwnSequenceNumbers) {
  std::vector<v1::FrameStatus> statuses;
  client::StreamOptions options = OptionsOf(kBlurAndCut);
  options.on_result = [&](const client::FrameResult& result) { statuses.push_back(result.status); };
  options.node_callbacks["blur"] = [](const client::NodeResult& result) {
    EXPECT_EQ(result.values.at("soft").spec, kSmall);
    return result.sequence == 3 ? client::Verdict::kAbandon : client::Verdict::kContinue;
  };
  const auto stream = Open(options);
  const Image image = Picture(1);
  ASSERT_TRUE(stream->Push({}).ok());
  for (int i = 0; i < 3; ++i) ASSERT_TRUE(stream->Push({.inputs = {{"in", image.view()}}}).ok());
  stream->Finish();
  ASSERT_EQ(stream->Next(kPatience).status().code(), kOutOfRange);
  EXPECT_THAT(statuses, ElementsAre(v1::FRAME_STATUS_FAILED, v1::FRAME_STATUS_OK, v1::FRAME_STATUS_SKIPPED,
                                    v1::FRAME_STATUS_OK));
}

TEST_F(GatewayTest, CppStreamThatIsNewestOnlyNeverBlocksAndReportsEveryDrop) {
  client::StreamOptions options = OptionsOf(kInvert);
  options.queue_mode = v1::QUEUE_MODE_NEWEST_ONLY;
  const auto stream = Open(options);
  const Image image = Picture(1);
  constexpr int kFrames = 100;
  for (int i = 0; i < kFrames; ++i) {
    ASSERT_TRUE(stream->Push({.inputs = {{"in", image.view()}}}, absl::ZeroDuration()).ok());
  }
  std::vector<v1::FrameStatus> statuses;
  for (int i = 0; i < kFrames; ++i) statuses.push_back(stream->Next(kPatience).value().status);
  EXPECT_THAT(statuses, ::testing::Contains(v1::FRAME_STATUS_DROPPED));
  EXPECT_EQ(statuses.back(), v1::FRAME_STATUS_OK);
}

TEST_F(GatewayTest, CppStreamFollowsAFailoverAndEndsWithTheCoordinator) {
  const auto stream = Open(OptionsOf(kInvert));
  const auto spare = StartWorker("b");
  const Image image = Picture(1);
  worker_.reset();
  ASSERT_TRUE(stream->Push({.inputs = {{"in", image.view()}}}).ok());
  EXPECT_TRUE(
      SameImage(stream->Next(kPatience).value().outputs.at("out").view(), Expected(kInvert, {image}).view()));
  EXPECT_EQ(stream->plan().workers(0).name(), "b");
  coordinator_.reset();
  EXPECT_EQ(stream->Next(kPatience).status().code(), kUnavailable);
}

}  // namespace
}  // namespace tilewire::server
