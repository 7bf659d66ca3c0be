// Streams a moving square through an edge detector, and raises the threshold halfway.
//
//   scripts/build tilewire example_edges
//   build/bin/tilewire up &
//   build/examples/edges [SERVER]
#include <algorithm>
#include <iostream>
#include <string>

#include "client/cpp/client.h"
#include "client/cpp/graph_builder.h"
#include "core/base/status_macros.h"
#include "graph/wire/graph_proto.h"

namespace {

namespace tw = tilewire;

constexpr int kFrames = 10;
constexpr int kSide = 100;

absl::StatusOr<tw::graph::Graph> EdgeGraph() {
  tw::client::GraphBuilder b("edges");
  const auto y = b.Input("y", tw::Format::kU8, 640, 480);
  const auto [gx, gy] = b.Add("sobel_3x3", {y}).Outputs<2>();
  const auto strength = b.Add("magnitude", {gx, gy}).Output();
  b.Output("edges", b.Add("threshold", {strength}).Name("cut").Param("value", 100).Tunable("value").Output());
  return b.Build();
}

void DrawSquare(const tw::client::Buffer& picture, int left) {
  std::ranges::fill(picture.bytes(), std::byte{0});
  for (int row = kSide; row < 2 * kSide; ++row) {
    std::fill_n(picture.view().Row(0, row) + left, kSide, std::byte{100});
  }
}

void Report(const tw::client::FrameResult& result) {
  std::cout << "frame " << result.timestamp << ": ";
  if (!result.error.ok()) {
    std::cout << result.error << "\n";
    return;
  }
  std::cout << std::ranges::count(result.outputs.at("edges").bytes(), std::byte{255}) << " edge pixels in "
            << result.latency << "\n";
}

absl::Status Run(const std::string& server) {
  TW_ASSIGN_OR_RETURN(const auto client, tw::client::Client::Connect(server));
  TW_ASSIGN_OR_RETURN(const auto graph, EdgeGraph());
  tw::client::StreamOptions options{.on_result = Report};
  *options.spec.mutable_graph() = tw::graph::ToProto(graph);
  TW_ASSIGN_OR_RETURN(const auto stream, client.OpenStream(options));

  for (int i = 0; i < kFrames; ++i) {
    if (i == kFrames / 2) TW_RETURN_IF_ERROR(stream->Tune("cut", "value", {1000.0}));
    // A worker on this host reads these very pages.
    TW_ASSIGN_OR_RETURN(const auto picture, stream->AcquireInput("y"));
    DrawSquare(picture, 20 + 10 * i);
    TW_RETURN_IF_ERROR(stream->Push({.inputs = {{"y", picture}}, .timestamp = i}).status());
  }
  stream->Finish();
  const absl::Status end = stream->Next().status();  // With `on_result`, this only waits.
  return absl::IsOutOfRange(end) ? absl::OkStatus() : end;
}

}  // namespace

int main(int argc, char** argv) {
  const absl::Status status = Run(argc > 1 ? argv[1] : tw::client::kDefaultServer);
  if (!status.ok()) std::cerr << status << "\n";
  return status.ok() ? 0 : 1;
}
