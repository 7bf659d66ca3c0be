#include "tests/worker/worker_fixture.h"

#include "absl/strings/str_format.h"
#include "core/rpc/status.h"
#include "graph/reader.h"
#include "graph/verifier.h"
#include "graph/wire/graph_proto.h"
#include "tests/testing/random_image.h"
#include "tests/testing/reference.h"

namespace tilewire::test {
namespace {

constexpr char kBlur[] = "{name: blur, op: gaussian_3x3, inputs: [in], outputs: [blurred]}";

std::string Cut(int threshold) {
  return absl::StrFormat(
      "{op: box_3x3, inputs: [blurred], outputs: [smooth]}, "
      "{name: cut, op: threshold, inputs: [smooth], outputs: [out], params: {value: %d}, tunable: [value]}",
      threshold);
}

graph::Graph GraphOf(const ImageSpec& spec, const std::string& input, const std::string& nodes,
                     const std::string& output) {
  return graph::ParseGraph(
             absl::StrFormat(
                 "{inputs: [{name: %s, format: u8, width: %d, height: %d}], nodes: [%s], outputs: [%s]}",
                 input, spec.width, spec.height, nodes, output))
      .value();
}

void SetRows(v1::Rows& proto, RowRange rows) {
  proto.set_begin(rows.begin);
  proto.set_end(rows.end);
}

}  // namespace

WorkerFixture::WorkerFixture() {
  deploy_.set_stream_id("stream");
  deploy_.set_epoch(1);
  deploy_.set_ticket("ticket");
  deploy_.set_peer_ticket("peer ticket");
  deploy_.mutable_ticket_lifetime()->set_seconds(3600);
  deploy_.set_frames_in_flight(2);
  deploy_.set_cameras(kCameras);
  deploy_.set_strip_rows(16);
  *(*deploy_.mutable_parts())[0].mutable_graph() = graph::ToProto(GraphOf(kSpec, "in", kBlur, "blurred"));
  *(*deploy_.mutable_parts())[1].mutable_graph() = graph::ToProto(GraphOf(kSpec, "blurred", Cut(127), "out"));
}

worker::Worker& WorkerFixture::AddWorker(const std::string& name, worker::WorkerOptions options) {
  options.server = coordinator_->address();
  options.name = name;
  if (options.threads == 0) options.threads = 2;
  options.calibrate = false;
  options.shared_memory &= shared_memory_;
  worker::Worker& worker = *(nodes_[name].worker = worker::Worker::Start(options).value());
  EXPECT_EQ(worker.WaitUntilJoined(kLinkPatience), absl::OkStatus());
  *deploy_.add_workers() = coordinator_->member(name).info.endpoint();
  return worker;
}

int WorkerFixture::AddTask(int part, const std::string& worker, RowRange steps) {
  if (!nodes_.contains(worker)) AddWorker(worker);
  v1::Task& task = *deploy_.mutable_replica()->add_tasks();
  task.set_part(part);
  task.set_worker(worker);
  SetRows(*task.mutable_steps(), steps);
  return deploy_.replica().tasks_size() - 1;
}

int WorkerFixture::AddRoute(const std::string& value, std::optional<int> from, std::optional<int> to,
                            RowRange rows) {
  v1::Route& route = *deploy_.mutable_replica()->add_routes();
  route.set_value(value);
  if (from) route.set_from_task(*from);
  if (to) route.set_to_task(*to);
  SetRows(*route.mutable_rows(), rows);
  return deploy_.replica().routes_size() - 1;
}

void WorkerFixture::PlanChain(const std::string& first, const std::string& second) {
  const int blur = AddTask(0, first);
  const int cut = AddTask(1, second);
  AddRoute("in", kTheClient, blur);
  AddRoute("blurred", blur, cut);
  AddRoute("out", cut, kTheClient);
}

void WorkerFixture::DeployAll() {
  for (const auto& [name, node] : nodes_) ASSERT_EQ(coordinator_->Deploy(name, deploy_), absl::OkStatus());
}

absl::StatusOr<transport::Dialled> WorkerFixture::Dial(const std::string& worker, const std::string& ticket,
                                                       const std::string& from, v1::Goodbye* refusal) {
  const v1::WorkerEndpoint endpoint = coordinator_->member(worker).info.endpoint();
  v1::Hello hello;
  hello.set_stream_id(deploy_.stream_id());
  hello.set_epoch(deploy_.epoch());
  hello.set_ticket(ticket);
  hello.set_instance(endpoint.instance());
  hello.set_from_worker(from);
  return transport::DialWorker(endpoint, hello, {.timeout = kLinkPatience}, refusal);
}

void WorkerFixture::Link(const std::string& worker) {
  Node& node = nodes_.at(worker);
  node.inbox.on_pixels = [this](const v1::Strip& strip, const transport::Pixels& pixels) {
    const ImageView image = images_[strip.camera()].at(deploy_.replica().routes(strip.route()).value()).view;
    EXPECT_TRUE(pixels.CopyTo(CropRows(image, {strip.rows().begin(), strip.rows().end()})).ok());
  };
  transport::Dialled dialled = Dial(worker).value();
  node.welcome = dialled.welcome;
  node.link = std::move(dialled.link);
  node.link->Start(&node.inbox);
}

void WorkerFixture::Open() {
  DeployAll();
  for (const auto& [name, node] : nodes_) Link(name);
}

void WorkerFixture::NextFrame() {
  ++sequence_;
  for (int camera = 0; camera < kCameras; ++camera) {
    images_[camera] = {{"in", SharedCopyOf(RandomImage(kSpec, sequence_ * kCameras + camera))},
                       {"blurred", SharedCopyOf(Image(kSpec))},
                       {"out", SharedCopyOf(Image(kSpec))}};
  }
}

v1::LinkMessage WorkerFixture::FrameStart(const std::string& worker, int cameras) {
  v1::LinkMessage message;
  v1::FrameStart& start = *message.mutable_frame_start();
  start.set_sequence(sequence_);
  start.set_slot(static_cast<int>(sequence_ % deploy_.frames_in_flight()));
  start.set_trace(true);
  transport::Link& link = *nodes_.at(worker).link;
  for (int camera = 0; camera < cameras; ++camera) {
    v1::FrameStart::Camera& share = *start.add_cameras();
    share.set_camera(camera);
    if (link.kind() != v1::LINK_KIND_SHARED_MEMORY) continue;
    for (const v1::Route& route : deploy_.replica().routes()) {
      if (route.has_from_task() && route.has_to_task()) continue;
      const int task = route.has_from_task() ? route.from_task() : route.to_task();
      if (deploy_.replica().tasks(task).worker() != worker) continue;
      (*share.mutable_buffers())[route.value()] = link.Share(images_[camera].at(route.value()));
    }
  }
  return message;
}

v1::Strip WorkerFixture::StripOf(int route, RowRange rows, int camera) const {
  v1::Strip strip;
  strip.set_sequence(sequence_);
  strip.set_slot(static_cast<int>(sequence_ % deploy_.frames_in_flight()));
  strip.set_camera(camera);
  strip.set_route(route);
  SetRows(*strip.mutable_rows(), rows);
  return strip;
}

void WorkerFixture::Send(const std::string& worker, const v1::LinkMessage& start) {
  transport::Link& link = *nodes_.at(worker).link;
  link.Send(start);
  if (link.kind() == v1::LINK_KIND_SHARED_MEMORY) return;
  for (const v1::FrameStart::Camera& share : start.frame_start().cameras()) {
    for (int index = 0; index < deploy_.replica().routes_size(); ++index) {
      const v1::Route& route = deploy_.replica().routes(index);
      if (route.has_from_task() || deploy_.replica().tasks(route.to_task()).worker() != worker) continue;
      link.SendPixels(StripOf(index, {route.rows().begin(), route.rows().end()}, share.camera()),
                      images_[share.camera()].at(route.value()));
    }
  }
}

void WorkerFixture::SendVerdict(const std::string& worker, const std::string& node, bool abandon) {
  v1::LinkMessage message;
  message.mutable_verdict()->set_sequence(sequence_);
  message.mutable_verdict()->set_node(node);
  message.mutable_verdict()->set_abandon(abandon);
  nodes_.at(worker).link->Send(message);
}

v1::FrameDone WorkerFixture::Done(const std::string& worker) {
  v1::FrameDone done = nodes_.at(worker).inbox.Next(v1::LinkMessage::kFrameDone).frame_done();
  EXPECT_EQ(done.sequence(), sequence_);
  return done;
}

std::map<std::string, v1::FrameDone> WorkerFixture::RunGoodFrame(int cameras) {
  NextFrame();
  for (const auto& [name, node] : nodes_) Send(name, FrameStart(name, cameras));
  std::map<std::string, v1::FrameDone> done;
  for (const auto& [name, node] : nodes_) {
    done[name] = Done(name);
    EXPECT_EQ(done[name].failures_size(), 0) << done[name].DebugString();
  }
  for (int camera = 0; camera < cameras; ++camera) EXPECT_TRUE(IsRight("out", camera));
  return done;
}

::testing::AssertionResult WorkerFixture::IsRight(const std::string& value, int camera, int threshold) {
  const std::string nodes = absl::StrFormat("%s, %s", kBlur, Cut(threshold));
  const graph::VerifiedGraph whole = graph::Verify(GraphOf(kSpec, "in", nodes, "blurred, out")).value();
  const Image input = Image::CopyOf(images_[camera].at("in").view);
  const std::vector<Image> want = RunReference(whole, {&input, 1});
  return SameImage(images_[camera].at(value).view, want[value == "out"].view());
}

absl::Status WorkerFixture::FailureOf(const v1::FrameDone& done, int camera) {
  for (const v1::FrameDone::Failure& failure : done.failures()) {
    if (failure.camera() == camera) return rpc::FromProto(failure.status());
  }
  return absl::OkStatus();
}

}  // namespace tilewire::test
