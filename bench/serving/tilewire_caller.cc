#include "bench/serving/tilewire_caller.h"

#include <vector>

#include "bench/serving/turns.h"
#include "client/cpp/client.h"
#include "core/base/status_macros.h"
#include "graph/reader.h"
#include "graph/wire/graph_proto.h"

namespace tilewire::bench {
namespace {

class TilewireCaller final : public Caller {
 public:
  TilewireCaller(client::Stream& stream, const graph::Input& input, bool in_place)
      : stream_(stream),
        input_(input.name),
        spec_{*ParseFormat(input.format), kWidth, kHeight},
        in_place_(in_place) {}

  absl::Status Keep(std::string pixels) override {
    const ConstImageView view = PackedView(spec_, std::as_bytes(std::span(pixels)).data());
    if (!in_place_) {
      frames_.emplace_back(own_.emplace_back(Image::CopyOf(view)).view());
      return absl::OkStatus();
    }
    TW_ASSIGN_OR_RETURN(const client::Buffer buffer, stream_.AcquireInput(input_));
    CopyPixels(view, buffer.view());
    frames_.emplace_back(buffer);
    return absl::OkStatus();
  }

  absl::Status Send(int index) override {
    return stream_.Push({.inputs = {{input_, frames_[index]}}}).status();
  }

  absl::StatusOr<std::span<const std::byte>> Receive() override {
    TW_ASSIGN_OR_RETURN(client::FrameResult result, stream_.Next());
    TW_RETURN_IF_ERROR(result.error);
    output_ = std::move(result.outputs.begin()->second);
    return output_.bytes();
  }

 private:
  client::Stream& stream_;
  const std::string input_;
  const ImageSpec spec_;
  const bool in_place_;
  std::vector<Image> own_;
  std::vector<client::InputImage> frames_;
  client::Buffer output_;
};

}  // namespace

absl::Status CallTilewire(const std::string& example, const std::string& server, bool in_place) {
  TW_ASSIGN_OR_RETURN(graph::Graph graph, graph::ReadGraphFile("examples/" + example + ".yaml"));
  graph.inputs[0].width = kWidth;
  graph.inputs[0].height = kHeight;
  client::StreamOptions options{.path = client::Path::kDirect};
  *options.spec.mutable_graph() = graph::ToProto(graph);
  TW_ASSIGN_OR_RETURN(const client::Client client, client::Client::Connect(server));
  TW_ASSIGN_OR_RETURN(const auto stream, client.OpenStream(std::move(options)));
  TilewireCaller caller(*stream, graph.inputs[0], in_place);
  return TakeTurns(caller);
}

}  // namespace tilewire::bench
