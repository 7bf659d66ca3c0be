// `Run`: a stream that lives for one frame. All that can be checked is checked before a worker is involved.
#include <algorithm>
#include <deque>
#include <map>
#include <string>
#include <thread>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/names.h"
#include "core/media/npy.h"
#include "core/media/picture.h"
#include "core/rpc/convert.h"
#include "core/rpc/value_convert.h"
#include "server/colour_tags.h"
#include "server/decoded_pictures.h"
#include "server/gateway.h"
#include "server/plugins.h"
#include "server/stream_spec.h"

namespace tilewire::server {
namespace {

constexpr absl::Duration kCancellationPoll = absl::Milliseconds(50);

// Memory is the process's, and so is this.
DecodeBudget& SharedDecodeBudget() {
  static auto& budget =
      *new DecodeBudget(MaxGatewayBytes(), std::max<int>(1, std::thread::hardware_concurrency()));
  return budget;
}

struct Inputs {
  std::map<std::string, TypedView> views;  // Of the request, or of the next two.
  DecodedPictures decoded{SharedDecodeBudget()};
  std::deque<TypedValue> converted;
};

// The keys of `given` must be names of `values`.
template <typename Map>
absl::Status CheckKeys(std::string_view field, const Map& given, const graph::VerifiedGraph& graph,
                       std::string_view kind, std::span<const int> values) {
  std::vector<std::string> names;
  for (int value : values) names.push_back(graph.values[value].name);
  std::ranges::sort(names);
  for (const auto& [name, unused] : given) {
    if (std::ranges::binary_search(names, name)) continue;
    return absl::InvalidArgumentError(
        absl::StrFormat("%s: the graph has no %s %s%s", field, kind, Quoted(name), DidYouMean(name, names)));
  }
  return absl::OkStatus();
}

absl::Status CheckEncoding(const std::string& encoding, const ValueSpec& spec) {
  if (IsPicture(spec)) return media::CheckEncoding(encoding, spec.format);
  if (SameName(encoding, "npy")) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrFormat("%s cannot hold %s; use npy, or no encoding", Quoted(encoding), ToString(spec)));
}

absl::Status CheckRequest(const v1::RunRequest& request, const graph::VerifiedGraph& graph) {
  TW_RETURN_IF_ERROR(CheckKeys("inputs", request.inputs(), graph, "input", graph.inputs));
  TW_RETURN_IF_ERROR(
      CheckKeys("output_encodings", request.output_encodings(), graph, "output", graph.outputs));
  for (int input : graph.inputs) {
    const graph::VerifiedValue& value = graph.values[input];
    if (request.inputs().contains(value.name)) continue;
    return absl::InvalidArgumentError(absl::StrFormat("input %s is missing; add its %s (%s) under that name",
                                                      Quoted(value.name), Name(value.spec.kind),
                                                      ToString(value.spec)));
  }
  for (int output : graph.outputs) {
    const graph::VerifiedValue& value = graph.values[output];
    const auto encoding = request.output_encodings().find(value.name);
    if (encoding == request.output_encodings().end()) continue;
    const absl::Status status = CheckEncoding(encoding->second, value.spec);
    if (!status.ok()) return WithContext(status, "output " + Quoted(value.name));
  }
  return absl::OkStatus();
}

absl::StatusOr<ConstImageView> ReadImage(const v1::Value& value, const ImageSpec& declared,
                                         DecodedPictures& decoded) {
  const Format format = declared.format;
  if (value.has_encoded()) return decoded.Add(value.encoded(), declared);
  if (!value.has_image()) return absl::InvalidArgumentError("expected an image; set `image` or `encoded`");
  TW_ASSIGN_OR_RETURN(ConstImageView view, rpc::ViewOf(value.image()));
  view.spec.colour = TagsOr(declared, view.spec, value.image());
  if (view.spec.format == format) return view;
  return absl::InvalidArgumentError(
      absl::StrFormat("expected format %s, got %s; convert the image, or declare the input as %s",
                      Name(format), Name(view.spec.format), Name(view.spec.format)));
}

absl::StatusOr<TypedView> ReadInput(const v1::Value& value, const ValueSpec& declared, Inputs& inputs) {
  if (declared.kind == Kind::kImage || (declared.kind == Kind::kPyramid && value.has_encoded())) {
    TW_ASSIGN_OR_RETURN(const ConstImageView image, ReadImage(value, declared, inputs.decoded));
    return declared.kind == Kind::kImage ? TypedView(image) : ViewAsPyramid(image, declared);
  }
  TW_ASSIGN_OR_RETURN(inputs.converted.emplace_back(), value.has_encoded()
                                                           ? media::DecodeNpyValue(value.encoded(), declared)
                                                           : rpc::FromValue(value, declared));
  TW_RETURN_IF_ERROR(CheckSuits(inputs.converted.back().view(), declared));
  return inputs.converted.back().view();
}

absl::Status ReadInputs(const v1::RunRequest& request, const graph::VerifiedGraph& graph, Inputs& inputs) {
  for (int input : graph.inputs) {
    const graph::VerifiedValue& value = graph.values[input];
    const absl::StatusOr<TypedView> view = ReadInput(request.inputs().at(value.name), value.spec, inputs);
    if (!view.ok()) return WithContext(view.status(), "input " + Quoted(value.name));
    inputs.views[value.name] = *view;
  }
  return absl::OkStatus();
}

absl::Status CheckResponseBytes(uint64_t bytes) {
  if (bytes < kMaxMessageBytes) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrFormat("the outputs take %d MiB, and a response must stay under %d MiB; use StreamFrames",
                      bytes / kMiB, kMaxMessageBytes / kMiB));
}

// How large an encoded output will be is known only afterwards.
absl::Status CheckOutputBytes(const v1::RunRequest& request, const graph::VerifiedGraph& sized) {
  uint64_t raw = 0;
  uint64_t all = 0;
  for (int output : sized.outputs) {
    const graph::VerifiedValue& value = sized.values[output];
    all += value.spec.PackedBytes();
    if (!request.output_encodings().contains(value.name)) raw += value.spec.PackedBytes();
  }
  return CheckResponseBytes(all > MaxGatewayBytes() ? all : raw);
}

absl::StatusOr<client::FrameResult> RunFrame(const client::Client& cluster, client::StreamOptions options,
                                             const graph::VerifiedGraph& graph, const Inputs& inputs) {
  client::Frame frame;
  for (int input : graph.inputs) {
    const graph::VerifiedValue& value = graph.values[input];
    if (value.constant) {
      options.constants.resize(1);
      options.constants[0][value.name] = inputs.views.at(value.name);
    } else {
      frame.inputs[value.name] = inputs.views.at(value.name);
    }
  }
  const std::function<bool()> cancelled = options.cancelled;
  TW_ASSIGN_OR_RETURN(const std::unique_ptr<client::Stream> stream, cluster.OpenStream(std::move(options)));
  TW_RETURN_IF_ERROR(stream->Push(std::move(frame)).status());
  while (!cancelled()) {
    absl::StatusOr<client::FrameResult> result = stream->Next(kCancellationPoll);
    if (absl::IsDeadlineExceeded(result.status())) continue;
    if (result.ok() && result->status != v1::FRAME_STATUS_OK && result->skipped_outputs.empty())
      return result->error;
    return result;
  }
  return absl::CancelledError("the caller gave up");
}

absl::StatusOr<v1::RunResponse> Respond(const v1::RunRequest& request, const client::FrameResult& result) {
  v1::RunResponse response;
  for (const auto& [name, buffer] : result.outputs) {
    v1::Value& value = (*response.mutable_outputs())[name];
    const auto encoding = request.output_encodings().find(name);
    if (encoding == request.output_encodings().end()) {
      value = rpc::ToValue(buffer.typed());
    } else if (!IsPicture(buffer.typed().holds)) {
      value.set_encoded(media::EncodeNpy(buffer.typed()));
    } else {
      TW_ASSIGN_OR_RETURN(*value.mutable_encoded(), media::EncodePicture(buffer.view(), encoding->second));
    }
  }
  response.mutable_skipped_outputs()->Add(result.skipped_outputs.begin(), result.skipped_outputs.end());
  *response.mutable_frame_time() = rpc::ToProto(result.latency);
  response.mutable_timings()->Add(result.timings.begin(), result.timings.end());
  TW_RETURN_IF_ERROR(CheckResponseBytes(response.ByteSizeLong()));
  return response;
}

}  // namespace

absl::StatusOr<v1::RunResponse> ServeRun(const v1::RunRequest& request, Account& account,
                                         const client::Client& cluster, const GraphStore& store,
                                         const Registry& registry, const std::function<bool()>& cancelled) {
  client::StreamOptions options;
  options.path = client::Path::kDirect;
  options.cancelled = cancelled;
  v1::StreamSpec& spec = options.spec;
  spec.set_target(request.target());
  spec.set_frames_in_flight(1);
  TW_ASSIGN_OR_RETURN(*spec.mutable_graph(), GraphOf(request, store));

  TW_ASSIGN_OR_RETURN(const Plugins plugins, PluginOpsOf(registry));

  // Decoding needs the formats, and the sizes need decoding, so the graph is verified twice.
  const auto verify = [&] {
    const Account::Stopwatch stopwatch(account);
    return VerifyProto(spec.graph(), plugins, spec.input_sizes());
  };
  TW_ASSIGN_OR_RETURN(const graph::VerifiedGraph unsized, verify());
  TW_RETURN_IF_ERROR(CheckRequest(request, unsized));
  Inputs inputs;
  TW_RETURN_IF_ERROR(ReadInputs(request, unsized, inputs));
  for (const auto& [name, view] : inputs.views) {
    const std::optional<ImageSpec> bound = BoundSize(view.holds);
    if (bound) rpc::WriteSize(*bound, (*spec.mutable_input_sizes())[name]);
  }
  TW_ASSIGN_OR_RETURN(const graph::VerifiedGraph sized, verify());
  TW_RETURN_IF_ERROR(CheckOutputBytes(request, sized));

  TW_ASSIGN_OR_RETURN(const client::FrameResult result, RunFrame(cluster, std::move(options), sized, inputs));
  return Respond(request, result);
}

}  // namespace tilewire::server
