// Binds the gRPC services to their handlers, and starts and stops them in order.
#include "server/coordinator.h"

#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <optional>
#include <utility>

#include "absl/time/clock.h"
#include "core/rpc/endpoint.h"
#include "server/gateway.h"
#include "server/grpc_call.h"
#include "server/membership.h"
#include "server/metrics_pages.h"
#include "server/plugins.h"
#include "server/queries.h"
#include "server/stream_session.h"
#include "tilewire/cluster/v1/cluster.grpc.pb.h"
#include "tilewire/v1/vision_graph.grpc.pb.h"

namespace tilewire::server {
namespace {

constexpr absl::Duration kTimeForRuns = absl::Seconds(2);
constexpr absl::Duration kTimeForReplies = absl::Milliseconds(300);

absl::Status Stopping() { return absl::UnavailableError("the coordinator is stopping"); }

// Counts the `Run` calls in progress, which need the workers' calls to stay open while the coordinator stops.
class RunGate {
 public:
  // Returns the gateway's client, or nothing after `Close`. `Leave` must follow a success.
  std::optional<client::Client> Enter() {
    const auto decided = [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) { return cluster_ || closed_; };
    const absl::MutexLock lock(&mu_, absl::Condition(&decided));
    if (closed_) return std::nullopt;
    ++inside_;
    return cluster_;
  }

  void Leave() {
    const absl::MutexLock lock(&mu_);
    --inside_;
  }

  // Calls can arrive before the server has handed out its in-process channel.
  void Open(client::Client cluster) {
    const absl::MutexLock lock(&mu_);
    cluster_ = std::move(cluster);
  }

  void Close(absl::Duration patience) {
    const auto empty = [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) { return inside_ == 0; };
    const absl::MutexLock lock(&mu_);
    closed_ = true;
    mu_.AwaitWithTimeout(absl::Condition(&empty), patience);
    cluster_.reset();
  }

 private:
  absl::Mutex mu_;
  std::optional<client::Client> cluster_ ABSL_GUARDED_BY(mu_);
  int inside_ ABSL_GUARDED_BY(mu_) = 0;
  bool closed_ ABSL_GUARDED_BY(mu_) = false;
};

struct State {
  State(CoordinatorOptions settings, planner::PlannerOptions planner, std::unique_ptr<StateStore> opened,
        const SavedState& saved)
      : options(std::move(settings)),
        disk(std::move(opened)),
        store(disk.get(), saved),
        planning(registry, std::move(planner), options.review_period, disk.get(), saved.costs) {}

  const CoordinatorOptions options;
  const std::unique_ptr<StateStore> disk;  // May be null.
  Registry registry;
  GraphStore store;
  Planning planning;
  Activity activity;
  RunGate gate;
  CallThreads threads;
};

template <typename Response>
grpc::Status Reply(absl::StatusOr<Response> result, Response* response) {
  if (!result.ok()) return rpc::ToGrpc(result.status());
  *response = *std::move(result);
  return grpc::Status::OK;
}

class PublicService final : public v1::VisionGraph::WithCallbackMethod_OpenStream<
                                v1::VisionGraph::WithCallbackMethod_StreamFrames<v1::VisionGraph::Service>> {
 public:
  explicit PublicService(State& state) : state_(state) {}

  grpc::Status Run(grpc::ServerContext* context, const v1::RunRequest* request,
                   v1::RunResponse* response) override {
    const std::optional<client::Client> cluster = state_.gate.Enter();
    if (!cluster) return rpc::ToGrpc(Stopping());
    auto result = ServeRun(*request, *cluster, state_.store, state_.registry,
                           [context] { return context->IsCancelled(); });
    state_.gate.Leave();
    return Reply(std::move(result), response);
  }

  grpc::Status VerifyGraph(grpc::ServerContext*, const v1::VerifyGraphRequest* request,
                           v1::VerifyGraphResponse* response) override {
    return Reply(Verify(*request, state_.registry), response);
  }

  grpc::Status ExplainGraph(grpc::ServerContext*, const v1::ExplainGraphRequest* request,
                            v1::ExplainGraphResponse* response) override {
    return Reply(Explain(*request, state_.planning, state_.store, state_.registry), response);
  }

  grpc::Status StoreGraph(grpc::ServerContext*, const v1::StoreGraphRequest* request,
                          v1::StoreGraphResponse* response) override {
    return Reply(Store(*request, state_.store, state_.registry), response);
  }

  grpc::Status GetGraph(grpc::ServerContext*, const v1::GetGraphRequest* request,
                        v1::GetGraphResponse* response) override {
    return Reply(state_.store.Get(request->graph_id()), response);
  }

  grpc::Status ListGraphs(grpc::ServerContext*, const v1::ListGraphsRequest* request,
                          v1::ListGraphsResponse* response) override {
    return Reply(state_.store.List(*request), response);
  }

  grpc::Status DeleteGraph(grpc::ServerContext*, const v1::DeleteGraphRequest* request,
                           v1::DeleteGraphResponse*) override {
    return rpc::ToGrpc(state_.store.Delete(request->graph_id()));
  }

  grpc::Status ListOps(grpc::ServerContext*, const v1::ListOpsRequest*,
                       v1::ListOpsResponse* response) override {
    *response = DescribeOps(state_.registry);
    return grpc::Status::OK;
  }

  grpc::Status ValidateNode(grpc::ServerContext*, const v1::ValidateNodeRequest* request,
                            v1::ValidateNodeResponse* response) override {
    return Reply(server::ValidateNode(*request, state_.registry), response);
  }

  grpc::Status ListWorkers(grpc::ServerContext*, const v1::ListWorkersRequest*,
                           v1::ListWorkersResponse* response) override {
    *response = DescribeWorkers(state_.planning);
    *response->mutable_activity() = state_.activity.Describe();
    return grpc::Status::OK;
  }

  grpc::ServerBidiReactor<v1::OpenStreamRequest, v1::OpenStreamResponse>* OpenStream(
      grpc::CallbackServerContext* context) override {
    return GrpcCall<v1::OpenStreamRequest, v1::OpenStreamResponse>::Serve(
        context, state_.threads, [this](const std::shared_ptr<OpenStreamCall>& call) {
          Activity::StreamMeter meter(state_.activity);
          absl::Status status = ServeOpenStream(call, state_.registry, state_.planning, state_.store,
                                                state_.options.failover_wait, meter);
          meter.OnEnd(status);
          return status;
        });
  }

  grpc::ServerBidiReactor<v1::StreamFramesRequest, v1::StreamFramesResponse>* StreamFrames(
      grpc::CallbackServerContext* context) override {
    return GrpcCall<v1::StreamFramesRequest, v1::StreamFramesResponse>::Serve(
        context, state_.threads, [this](const std::shared_ptr<FramesCall>& call) {
          const std::optional<client::Client> cluster = state_.gate.Enter();
          if (!cluster) return Stopping();
          state_.gate.Leave();  // A stream has no end to wait for.
          return ServeStreamFrames(*call, *cluster);
        });
  }

 private:
  State& state_;
};

class ClusterService final : public cluster::v1::Cluster::CallbackService {
 public:
  explicit ClusterService(State& state) : state_(state) {}

  grpc::ServerBidiReactor<cluster::v1::JoinRequest, cluster::v1::JoinResponse>* Join(
      grpc::CallbackServerContext* context) override {
    return GrpcCall<cluster::v1::JoinRequest, cluster::v1::JoinResponse>::Serve(
        context, state_.threads, [this](const std::shared_ptr<JoinCall>& call) {
          return ServeJoin(call, state_.registry, state_.options);
        });
  }

 private:
  State& state_;
};

class GrpcCoordinator final : public Coordinator {
 public:
  GrpcCoordinator(CoordinatorOptions options, planner::PlannerOptions planner,
                  std::unique_ptr<StateStore> disk, const SavedState& saved)
      : state_(std::move(options), std::move(planner), std::move(disk), saved) {}

  ~GrpcCoordinator() override {
    if (!listening_.server) return;
    listening_.server->GetHealthCheckService()->Shutdown();
    state_.gate.Close(kTimeForRuns);
    state_.registry.Close();
    state_.threads.Stop(Stopping());
    listening_.server->Shutdown(absl::ToChronoTime(absl::Now() + kTimeForReplies));
  }

  absl::Status Listen() {
    TW_ASSIGN_OR_RETURN(metrics_, ServeMetrics(state_.options, state_.activity, state_.planning));
    const auto add_services = [this](grpc::ServerBuilder& builder) {
      builder.RegisterService(&public_service_).RegisterService(&cluster_service_);
    };
    TW_ASSIGN_OR_RETURN(listening_,
                        rpc::Listen(state_.options.listen, state_.options.insecure, add_services));
    listening_.server->GetHealthCheckService()->SetServingStatus(v1::VisionGraph::service_full_name(), true);
    grpc::ChannelArguments arguments;
    arguments.SetMaxReceiveMessageSize(kMaxMessageBytes);
    state_.gate.Open(client::Client(listening_.server->InProcessChannel(arguments)));
    return absl::OkStatus();
  }

  std::string address() const override { return listening_.address; }

 private:
  State state_;
  PublicService public_service_{state_};
  ClusterService cluster_service_{state_};
  rpc::Listening listening_;
  std::unique_ptr<metrics::HttpServer> metrics_;  // May be null.
};

}  // namespace

absl::StatusOr<std::unique_ptr<Coordinator>> Coordinator::Start(CoordinatorOptions options) {
  if (options.heartbeat_period <= absl::ZeroDuration() ||
      options.heartbeat_timeout < 2 * options.heartbeat_period) {
    return absl::InvalidArgumentError("the heartbeat period must be positive, and at most half the timeout");
  }
  planner::PlannerOptions planner{.admission = options.admission,
                                  .require_protected = options.require_protected,
                                  .margin = options.margin};
  if (!options.policy.empty()) {
    TW_ASSIGN_OR_RETURN(const std::string name, CheckPolicy(options.policy));
    TW_ASSIGN_OR_RETURN(planner.policy, planner::FindPolicy(name));
  }
  std::unique_ptr<StateStore> disk;
  SavedState saved;
  if (!options.state_dir.empty()) {
    TW_ASSIGN_OR_RETURN(disk, StateStore::Open(options.state_dir, saved));
  }
  auto coordinator =
      std::make_unique<GrpcCoordinator>(std::move(options), std::move(planner), std::move(disk), saved);
  TW_RETURN_IF_ERROR(coordinator->Listen());
  return coordinator;
}

}  // namespace tilewire::server
