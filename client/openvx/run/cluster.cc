#include "client/openvx/run/cluster.h"

#include <sys/resource.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "absl/strings/match.h"
#include "absl/synchronization/mutex.h"
#include "client/cpp/private_cluster.h"
#include "core/base/status_macros.h"
#include "graph/wire/graph_proto.h"

namespace tilewire::openvx {
namespace {

constexpr size_t kMaxIdleStreams = 8;

// Contexts come and go, and share this.
struct Connection {
  absl::Mutex mutex;
  std::string server ABSL_GUARDED_BY(mutex);  // Empty for the private cluster.
  std::optional<client::Client> client ABSL_GUARDED_BY(mutex);
  std::unique_ptr<client::PrivateCluster> own ABSL_GUARDED_BY(mutex);
};

// Each open stream and each stored image takes descriptors, so the usual 1024 last for only 250 graphs.
void RaiseDescriptorLimit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

absl::StatusOr<client::Client> ConnectPrivately(Connection& connection)
    ABSL_EXCLUSIVE_LOCKS_REQUIRED(connection.mutex) {
  if (connection.own) {
    if (auto client = client::Client::Connect(connection.own->address()); client.ok()) return client;
  }
  TW_ASSIGN_OR_RETURN(connection.own, client::PrivateCluster::Start({}));
  return client::Client::Connect(connection.own->address());
}

}  // namespace

absl::StatusOr<uint64_t> OpenStream::Push(client::Frame frame) {
  const Unlocked unlocked;
  absl::StatusOr<uint64_t> sequence = stream_->Push(std::move(frame));
  broken_ |= !sequence.ok();
  return sequence;
}

absl::StatusOr<client::FrameResult> OpenStream::Await(uint64_t sequence) {
  const Unlocked unlocked;
  while (!arrived_.contains(sequence)) {
    absl::StatusOr<client::FrameResult> result = stream_->Next();
    broken_ |= !result.ok() || !result->error.ok();
    TW_RETURN_IF_ERROR(result.status());
    const uint64_t number = result->sequence;
    arrived_[number] = *std::move(result);
  }
  client::FrameResult result = std::move(arrived_.extract(sequence).mapped());
  TW_RETURN_IF_ERROR(result.error);
  return result;
}

bool OpenStream::Serves(const Program& program) const {
  if (broken_ || key_ != program.key) return false;
  for (size_t i = 0; i < values_.size(); ++i) {
    if (!tunable_[i] && values_[i] != program.tunables[i].value) return false;
  }
  return true;
}

// Twice, since a lower limit cannot rise past an upper one that has yet to.
absl::Status OpenStream::Tune(const Program& program) {
  absl::Status status;
  for (int pass = 0; pass < 2; ++pass) {
    status = absl::OkStatus();
    for (size_t i = 0; i < values_.size(); ++i) {
      const Program::Tunable& tunable = program.tunables[i];
      if (values_[i] == tunable.value) continue;
      const absl::Status tuned =
          stream_->Tune(program.graph.nodes[tunable.node].name, tunable.param, {tunable.value});
      if (tuned.ok()) values_[i] = tunable.value;
      status.Update(tuned);
    }
  }
  return status;
}

absl::StatusOr<std::shared_ptr<Cluster>> Cluster::Connect() {
  static Connection& connection = *new Connection;
  RaiseDescriptorLimit();
  const char* variable = std::getenv("TILEWIRE_SERVER");
  const std::string server = variable ? variable : "";
  const absl::MutexLock lock(&connection.mutex);
  if (!connection.client || connection.server != server || !connection.client->ListWorkers().ok()) {
    connection.client.reset();
    absl::StatusOr<client::Client> client =
        server.empty() ? ConnectPrivately(connection) : client::Client::Connect(server);
    // A refused token shows only in a call.
    const absl::Status status = client.ok() ? client->ListWorkers().status() : client.status();
    if (!status.ok())
      return WithContext(status,
                         server.empty() ? "cannot start a private cluster" : "cannot use TILEWIRE_SERVER");
    connection.client = *std::move(client);
    connection.server = server;
  }
  return std::make_shared<Cluster>(*connection.client);
}

absl::Status Cluster::Provide(const Program& program, std::shared_ptr<OpenStream>& stream) {
  if (!stream || !stream->Serves(program)) {
    std::unique_ptr<OpenStream> found;
    if (const auto idle =
            std::ranges::find_if(idle_, [&](const auto& open) { return open->Serves(program); });
        idle != idle_.end()) {
      found = std::move(*idle);
      idle_.erase(idle);
    } else {
      TW_ASSIGN_OR_RETURN(found, Open(program, stream.get()));
    }
    stream.reset(found.release(), [self = shared_from_this()](OpenStream* released) {
      std::unique_ptr<OpenStream> owned(released);
      if (!owned->broken_) self->idle_.push_front(std::move(owned));
      if (self->idle_.size() > kMaxIdleStreams) self->idle_.pop_back();
    });
  }
  return stream->Tune(program);
}

absl::StatusOr<std::unique_ptr<OpenStream>> Cluster::Open(const Program& program, const OpenStream* held) {
  std::vector<const OpenStream*> earlier = {held};
  for (const auto& idle : idle_) earlier.push_back(idle.get());
  std::erase_if(earlier, [&](const OpenStream* other) { return !other || other->key_ != program.key; });

  auto open = std::make_unique<OpenStream>();
  open->key_ = program.key;
  graph::Graph graph = program.graph;
  for (size_t i = 0; i < program.tunables.size(); ++i) {
    const auto& [node, param, value] = program.tunables[i];
    const bool changes = std::ranges::any_of(earlier, [&](const OpenStream* other) {
      return other->tunable_[i] || other->values_[i] != program.tunables[i].value;
    });
    graph.nodes[node].params[param] = {value};
    if (changes) graph.nodes[node].tunable.push_back(param);
    open->values_.push_back(value);
    open->tunable_.push_back(changes);
  }

  client::StreamOptions options{.constants = {{}}};
  *options.spec.mutable_graph() = graph::ToProto(graph);
  options.spec.set_frames_in_flight(program.frames_in_flight);
  options.spec.set_quick_start(program.quick_start);
  std::list<TypedValue> constants;
  for (const auto& [name, make] : program.constants)
    options.constants[0][name] = std::as_const(constants.emplace_back(make())).view();
  const Unlocked unlocked;
  TW_ASSIGN_OR_RETURN(open->stream_, client_.OpenStream(std::move(options)));
  return open;
}

std::optional<Target> Cluster::FindTarget(const std::string& name) const {
  const std::string kind = absl::EqualsIgnoreCase(name, "gpu") ? "cuda" : name;
  const Unlocked unlocked;
  for (const v1::WorkerInfo& worker : client_.ListWorkers().value_or(std::vector<v1::WorkerInfo>())) {
    if (absl::EqualsIgnoreCase(kind, worker.endpoint().target()))
      return Target{.kind = worker.endpoint().target()};
    if (absl::EqualsIgnoreCase(name, worker.endpoint().name()))
      return Target{.worker = worker.endpoint().name()};
    for (const std::string& label : worker.labels()) {
      if (absl::EqualsIgnoreCase(name, label)) return Target{.worker = label};
    }
  }
  return std::nullopt;
}

}  // namespace tilewire::openvx
