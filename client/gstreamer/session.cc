#include "client/gstreamer/session.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/gstreamer/bus.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/media/file.h"
#include "core/media/npy.h"
#include "core/media/picture.h"
#include "core/rpc/convert.h"
#include "core/rpc/credentials.h"
#include "graph/reader.h"
#include "graph/wire/graph_proto.h"

namespace tilewire::gst {
namespace {

constexpr size_t kMaxArrayBytes = 8 * kMaxImagePixels + kMiB;

std::vector<std::string> Items(const std::string& property) {
  std::vector<std::string> items = absl::StrSplit(property, ';', absl::SkipWhitespace());
  for (std::string& item : items) absl::StripAsciiWhitespace(&item);
  return items;
}

absl::StatusOr<std::vector<graph::Override>> ApplyOverrides(const std::vector<std::string>& items,
                                                            graph::Graph& graph) {
  std::vector<graph::Override> overrides;
  for (const std::string& item : items) {
    absl::StatusOr<graph::Override> applied = graph::ApplyOverride(item, graph);
    if (!applied.ok()) return WithContext(applied.status(), "set " + Quoted(item));
    overrides.push_back(*std::move(applied));
  }
  return overrides;
}

std::vector<std::string> PrivateFlags(const Settings& settings, const graph::Graph& graph) {
  std::set<std::string> flags;
  const auto add = [&](const char* flag, const std::string& value) {
    if (!value.empty()) flags.insert(absl::StrCat(flag, "=", value));
  };
  add("--model-dir", settings.model_dir);
  add("--plugin-dir", settings.plugin_dir);
  add("--threads", settings.threads > 0 ? std::to_string(settings.threads) : "");
  add("--device", settings.target);
  for (const graph::Node& node : graph.nodes) {
    add("--device", node.target);
    add("--label", node.worker);
  }
  return {flags.begin(), flags.end()};
}

// Elements that ask for the same cluster share one, and so one budget of threads.
absl::StatusOr<std::shared_ptr<client::PrivateCluster>> SharedCluster(const std::vector<std::string>& flags) {
  static absl::Mutex mu(absl::kConstInit);
  static auto& clusters = *new std::map<std::vector<std::string>, std::weak_ptr<client::PrivateCluster>>;
  const absl::MutexLock lock(&mu);
  std::shared_ptr<client::PrivateCluster> cluster = clusters[flags].lock();
  if (cluster != nullptr && client::Client::Connect(cluster->address(), rpc::Credentials{}).ok())
    return cluster;
  TW_ASSIGN_OR_RETURN(cluster, client::PrivateCluster::Start(flags));
  clusters[flags] = cluster;
  return cluster;
}

absl::StatusOr<TypedValue> ReadConstant(const std::string& text, const ValueSpec& declared) {
  if (double number = 0; declared.kind == Kind::kScalar && absl::SimpleAtod(text, &number))
    return MakeScalar(declared.format, number);
  if (!IsPicture(declared)) {
    TW_ASSIGN_OR_RETURN(const std::string bytes, media::ReadFile(text, kMaxArrayBytes));
    TW_ASSIGN_OR_RETURN(TypedValue value, media::DecodeNpyValue(bytes, declared));
    TW_RETURN_IF_ERROR(CheckSuits(value.view(), declared));
    return value;
  }
  TW_ASSIGN_OR_RETURN(Image picture, media::ReadPicture(text, declared));
  if (declared.kind == Kind::kImage) return TypedValue(std::move(picture));
  TW_ASSIGN_OR_RETURN(const TypedView pyramid, ViewAsPyramid(picture.view(), declared));
  return TypedValue::CopyOf(pyramid);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Session>> Session::Open(GstElement* element, const Settings& settings) {
  if (settings.graph.empty()) return absl::InvalidArgumentError("set the graph property to a graph file");
  if ((settings.guarantee || settings.drop_late) && settings.deadline_ms == 0)
    return absl::InvalidArgumentError("guarantee and drop-late need a deadline, such as deadline=33");
  std::unique_ptr<Session> session(new Session(element, settings));
  TW_ASSIGN_OR_RETURN(graph::Graph graph, graph::ReadGraphFile(settings.graph));
  TW_RETURN_IF_ERROR(ApplyOverrides(Items(settings.set), graph).status());
  const bool needs_plugins = graph::NeedsPlugins(graph);
  if (needs_plugins) {
    TW_RETURN_IF_ERROR(session->Connect(graph));
    TW_ASSIGN_OR_RETURN(session->plugins_, session->client_->Plugins());
  }
  TW_ASSIGN_OR_RETURN(session->unsized_, session->Verify(graph));
  TW_RETURN_IF_ERROR(session->ReadConstants());
  if (!needs_plugins) TW_RETURN_IF_ERROR(session->Connect(graph));
  {
    const absl::MutexLock lock(&session->mu_);
    session->graph_ = std::move(graph);
  }
  return session;
}

absl::Status Session::Connect(const graph::Graph& graph) {
  if (settings_.server.empty()) {
    if (!settings_.credentials.empty())
      return absl::InvalidArgumentError("credentials need a server; a private cluster takes none");
    TW_ASSIGN_OR_RETURN(private_cluster_, SharedCluster(PrivateFlags(settings_, graph)));
    TW_ASSIGN_OR_RETURN(client_, client::Client::Connect(private_cluster_->address(), rpc::Credentials{}));
    return absl::OkStatus();
  }
  if (!settings_.model_dir.empty() || !settings_.plugin_dir.empty() || settings_.threads > 0) {
    return absl::InvalidArgumentError(
        "model-dir, plugin-dir and threads cannot go with server, whose workers have their own; start a "
        "worker with them");
  }
  TW_ASSIGN_OR_RETURN(const rpc::Credentials credentials, rpc::LoadCredentials(settings_.credentials));
  TW_ASSIGN_OR_RETURN(client_, client::Client::Connect(settings_.server, credentials));
  return absl::OkStatus();
}

absl::Status Session::ReadConstants() {
  std::vector<std::string> names;
  for (const int input : unsized_.inputs) names.push_back(unsized_.values[input].name);
  for (const std::string& item : Items(settings_.constants)) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(item, absl::MaxSplits('=', 1));
    const auto name = std::ranges::find(names, parts.first);
    if (name == names.end() || parts.second.empty()) {
      return absl::InvalidArgumentError("constants: expected NAME=FILE for an input of the graph, got " +
                                        Quoted(item) + DidYouMean(parts.first, names));
    }
    const ValueSpec& declared = unsized_.values[unsized_.inputs[name - names.begin()]].spec;
    absl::StatusOr<TypedValue> value = ReadConstant(parts.second, declared);
    if (!value.ok()) return WithContext(value.status(), "constants: input " + Quoted(*name));
    constants_[*name] = *std::move(value);
  }
  for (const graph::VerifiedValue* input : PadInputs()) {
    if (!input->constant) continue;
    return absl::InvalidArgumentError(
        absl::StrCat("input ", Quoted(input->name), " is constant; add constants=", input->name, "=FILE"));
  }
  return absl::OkStatus();
}

absl::StatusOr<graph::VerifiedGraph> Session::Verify(const graph::Graph& graph,
                                                     const client::CameraStreams::Sizes& sizes) const {
  return graph::Verify(graph, {.sizes = sizes, .file = settings_.graph}, plugins_);
}

std::vector<const graph::VerifiedValue*> Session::PadInputs() const {
  std::vector<const graph::VerifiedValue*> inputs;
  for (const int input : unsized_.inputs) {
    if (!constants_.contains(unsized_.values[input].name)) inputs.push_back(&unsized_.values[input]);
  }
  return inputs;
}

absl::StatusOr<graph::VerifiedGraph> Session::Sized(client::CameraStreams::Sizes sizes) {
  for (const auto& [name, value] : constants_) {
    if (const auto size = BoundSize(value.view().holds)) sizes[name] = {size->width, size->height};
  }
  const absl::MutexLock lock(&mu_);
  return Verify(graph_, sizes);
}

v1::StreamSpec Session::SpecFor(const graph::VerifiedGraph& sized, int cameras, double rate) const {
  v1::StreamSpec spec;
  *spec.mutable_graph() = graph::ToProto(graph::ToGraph(sized));
  spec.set_cameras(cameras);
  spec.set_target(settings_.target);
  spec.set_frames_in_flight(settings_.in_flight);
  spec.set_frame_rate(settings_.frame_rate > 0 ? settings_.frame_rate : rate);
  if (settings_.deadline_ms > 0)
    *spec.mutable_deadline() = rpc::ToProto(absl::Milliseconds(settings_.deadline_ms));
  spec.set_drop_late(settings_.drop_late);
  if (settings_.guarantee) spec.set_guarantee(client::kGuaranteed);
  return spec;
}

absl::StatusOr<std::unique_ptr<client::Stream>> Session::OpenStream(const v1::StreamSpec& spec,
                                                                    std::function<bool()> cancelled) const {
  client::StreamOptions options{.spec = spec};
  std::map<std::string, TypedView> constants;
  for (const int input : unsized_.inputs) {
    const graph::VerifiedValue& value = unsized_.values[input];
    if (value.constant) constants[value.name] = constants_.at(value.name).view();
  }
  if (!constants.empty()) options.constants = {constants};
  if (settings_.guarantee) {
    if (spec.frame_rate() == 0)
      return absl::InvalidArgumentError("a guarantee needs a rate, and the caps have none; set frame-rate");
    options.on_guarantee = [element = element_](const v1::GuaranteeNotice& notice) {
      const bool held = notice.state() == v1::GUARANTEE_STATE_HELD;
      PostReport(element, gst_structure_new("tilewire-guarantee", "held", G_TYPE_BOOLEAN, held, "reason",
                                            G_TYPE_STRING, notice.reason().c_str(), nullptr));
      if (!held) PostWarning(element, "the guarantee is lost: " + notice.reason());
    };
  }
  if (settings_.queue_mode == kNewest) options.queue_mode = v1::QUEUE_MODE_NEWEST_ONLY;
  options.cancelled = std::move(cancelled);
  return client_->OpenStream(std::move(options));
}

absl::Status Session::AddFixedInputs(client::Stream& stream, client::Frame& frame) {
  const absl::MutexLock lock(&mu_);
  for (const int input : unsized_.inputs) {
    const graph::VerifiedValue& value = unsized_.values[input];
    if (value.constant || !constants_.contains(value.name)) continue;
    client::Buffer& buffer = fixed_[value.name];
    if (!buffer) {
      TW_ASSIGN_OR_RETURN(buffer, stream.AcquireInput(value.name));
      CopyValue(constants_.at(value.name).view(), buffer.view());
    }
    frame.inputs[value.name] = buffer;
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<graph::Override>> Session::Override(const std::string& set) {
  const absl::MutexLock lock(&mu_);
  TW_ASSIGN_OR_RETURN(graph::VerifiedGraph tuned, Verify(graph_));
  std::vector<std::string> items = Items(set);
  for (const std::string& unchanged : Items(set_)) std::erase(items, unchanged);
  graph::Graph changed = graph_;
  TW_ASSIGN_OR_RETURN(std::vector<graph::Override> overrides, ApplyOverrides(items, changed));
  for (const graph::Override& change : overrides)
    TW_RETURN_IF_ERROR(graph::Tune(tuned, change.node, change.param, change.value));
  graph_ = std::move(changed);
  set_ = set;
  return overrides;
}

}  // namespace tilewire::gst
