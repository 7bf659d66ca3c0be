// Binds the gRPC services to their handlers, and starts and stops them in order.
#include "server/coordinator.h"

#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <array>
#include <optional>
#include <utility>

#include "absl/time/clock.h"
#include "core/rpc/endpoint.h"
#include "server/gateway.h"
#include "server/gateway_clients.h"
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

struct State {
  State(CoordinatorOptions settings, Accounts known, planner::PlannerOptions planner,
        std::unique_ptr<StateStore> opened, const SavedState& saved)
      : options(std::move(settings)),
        accounts(std::move(known)),
        disk(std::move(opened)),
        store(disk.get(), saved),
        planning(registry, std::move(planner), options.review_period, disk.get(), saved.costs) {}

  const CoordinatorOptions options;
  const Accounts accounts;
  const std::unique_ptr<StateStore> disk;  // May be null.
  Registry registry;
  GraphStore store;
  Planning planning;
  Activity activity;
  Roster roster;
  Inheritance inheritance{registry, planning, roster, accounts};
  GatewayClients gateway;
  CallThreads threads;
  CallThreads worker_threads;  // Apart, so that clients cannot keep a worker out.
};

class PublicService final : public v1::VisionGraph::WithCallbackMethod_OpenStream<
                                v1::VisionGraph::WithCallbackMethod_StreamFrames<v1::VisionGraph::Service>> {
 public:
  explicit PublicService(State& state) : state_(state) {}

  grpc::Status Run(grpc::ServerContext* context, const v1::RunRequest* request,
                   v1::RunResponse* response) override {
    return Answer(*context, *response, [&](const Caller& caller) -> absl::StatusOr<v1::RunResponse> {
      TW_RETURN_IF_ERROR(state_.activity.CountIfRefused(caller.account.CheckCompileTime(absl::Now())));
      const Account::Visit visit(caller.account, Account::Door::kGateway);
      TW_RETURN_IF_ERROR(state_.activity.CountIfRefused(visit.status()));
      const std::optional<client::Client> cluster = state_.gateway.Enter(caller.token);
      if (!cluster) return Stopping();
      auto result = ServeRun(*request, caller.account, *cluster, state_.store, state_.registry,
                             [context] { return context->IsCancelled(); });
      state_.gateway.Leave();
      return result;
    });
  }

  grpc::Status VerifyGraph(grpc::ServerContext* context, const v1::VerifyGraphRequest* request,
                           v1::VerifyGraphResponse* response) override {
    return AnswerMetered(*context, *response,
                         [&](const Caller&) { return Verify(*request, state_.registry); });
  }

  grpc::Status ExplainGraph(grpc::ServerContext* context, const v1::ExplainGraphRequest* request,
                            v1::ExplainGraphResponse* response) override {
    return AnswerMetered(*context, *response, [&](const Caller&) {
      return Explain(*request, state_.planning, state_.store, state_.registry);
    });
  }

  grpc::Status StoreGraph(grpc::ServerContext* context, const v1::StoreGraphRequest* request,
                          v1::StoreGraphResponse* response) override {
    return AnswerMetered(*context, *response, [&](const Caller& caller) {
      return Store(*request, state_.store, state_.registry, caller.account);
    });
  }

  grpc::Status GetGraph(grpc::ServerContext* context, const v1::GetGraphRequest* request,
                        v1::GetGraphResponse* response) override {
    return Answer(*context, *response, [&](const Caller&) { return state_.store.Get(request->graph_id()); });
  }

  grpc::Status ListGraphs(grpc::ServerContext* context, const v1::ListGraphsRequest* request,
                          v1::ListGraphsResponse* response) override {
    return Answer(*context, *response, [&](const Caller&) { return state_.store.List(*request); });
  }

  grpc::Status DeleteGraph(grpc::ServerContext* context, const v1::DeleteGraphRequest* request,
                           v1::DeleteGraphResponse* response) override {
    return Answer(*context, *response, [&](const Caller& caller) -> absl::StatusOr<v1::DeleteGraphResponse> {
      TW_RETURN_IF_ERROR(state_.store.Delete(request->graph_id(), &caller.account));
      return v1::DeleteGraphResponse();
    });
  }

  grpc::Status ListOps(grpc::ServerContext* context, const v1::ListOpsRequest*,
                       v1::ListOpsResponse* response) override {
    return Answer(*context, *response, [&](const Caller&) { return DescribeOps(state_.registry); });
  }

  grpc::Status ValidateNode(grpc::ServerContext* context, const v1::ValidateNodeRequest* request,
                            v1::ValidateNodeResponse* response) override {
    return AnswerMetered(*context, *response,
                         [&](const Caller&) { return server::ValidateNode(*request, state_.registry); });
  }

  grpc::Status ListWorkers(grpc::ServerContext* context, const v1::ListWorkersRequest*,
                           v1::ListWorkersResponse* response) override {
    return Answer(*context, *response, [&](const Caller&) {
      v1::ListWorkersResponse workers = DescribeWorkers(state_.planning);
      *workers.mutable_activity() = state_.activity.Describe();
      return workers;
    });
  }

  grpc::ServerBidiReactor<v1::OpenStreamRequest, v1::OpenStreamResponse>* OpenStream(
      grpc::CallbackServerContext* context) override {
    return GrpcCall<v1::OpenStreamRequest, v1::OpenStreamResponse>::Serve(
        context, state_.threads,
        [this, caller = CallerOf(*context)](const std::shared_ptr<OpenStreamCall>& call) {
          TW_RETURN_IF_ERROR(caller.status());
          const StreamServices services{state_.options,  state_.registry, state_.store,
                                        state_.planning, state_.roster,   state_.inheritance};
          Activity::StreamMeter meter(state_.activity);
          const Account::Visit visit(caller->account, Account::Door::kDirect);
          absl::Status status = visit.status();
          if (status.ok()) status = ServeOpenStream(call, *caller, services, meter);
          meter.OnEnd(status);
          return status;
        });
  }

  grpc::ServerBidiReactor<v1::StreamFramesRequest, v1::StreamFramesResponse>* StreamFrames(
      grpc::CallbackServerContext* context) override {
    return GrpcCall<v1::StreamFramesRequest, v1::StreamFramesResponse>::Serve(
        context, state_.threads,
        [this, caller = CallerOf(*context)](const std::shared_ptr<FramesCall>& call) {
          TW_RETURN_IF_ERROR(caller.status());
          const Account::Visit visit(caller->account, Account::Door::kGateway);
          TW_RETURN_IF_ERROR(state_.activity.CountIfRefused(visit.status()));
          const std::optional<client::Client> cluster = state_.gateway.Enter(caller->token);
          if (!cluster) return Stopping();
          state_.gateway.Leave();  // A stream has no end to wait for.
          return ServeStreamFrames(*call, *cluster);
        });
  }

 private:
  absl::StatusOr<Caller> CallerOf(const grpc::ServerContextBase& context) const {
    return state_.accounts.AdmitClient(rpc::TokenOf(context));
  }

  template <typename Response, typename Handler>
  grpc::Status Answer(const grpc::ServerContext& context, Response& response, const Handler& handler) const {
    const absl::StatusOr<Caller> caller = CallerOf(context);
    if (!caller.ok()) return rpc::ToGrpc(caller.status());
    absl::StatusOr<Response> result = handler(*caller);
    if (!result.ok()) return rpc::ToGrpc(result.status());
    response = *std::move(result);
    return grpc::Status::OK;
  }

  // For calls that count against the caller's compile time.
  template <typename Response, typename Handler>
  grpc::Status AnswerMetered(const grpc::ServerContext& context, Response& response,
                             const Handler& handler) const {
    return Answer(context, response, [&](const Caller& caller) -> absl::StatusOr<Response> {
      TW_RETURN_IF_ERROR(caller.account.CheckCompileTime(absl::Now()));
      const Account::Stopwatch stopwatch(caller.account);
      return handler(caller);
    });
  }

  State& state_;
};

class ClusterService final : public cluster::v1::Cluster::CallbackService {
 public:
  explicit ClusterService(State& state) : state_(state) {}

  grpc::ServerBidiReactor<cluster::v1::JoinRequest, cluster::v1::JoinResponse>* Join(
      grpc::CallbackServerContext* context) override {
    const absl::Status admitted =
        state_.accounts.AdmitWorker(rpc::TokenOf(*context), rpc::HasWorkerCertificate(*context));
    return GrpcCall<cluster::v1::JoinRequest, cluster::v1::JoinResponse>::Serve(
        context, state_.worker_threads, [this, admitted](const std::shared_ptr<JoinCall>& call) {
          TW_RETURN_IF_ERROR(admitted);
          return ServeJoin(call, state_.registry, state_.inheritance, state_.options);
        });
  }

 private:
  State& state_;
};

class GrpcCoordinator final : public Coordinator {
 public:
  GrpcCoordinator(CoordinatorOptions options, Accounts accounts, planner::PlannerOptions planner,
                  std::unique_ptr<StateStore> disk, const SavedState& saved)
      : state_(std::move(options), std::move(accounts), std::move(planner), std::move(disk), saved) {}

  ~GrpcCoordinator() override {
    if (!listening_.server) return;
    listening_.server->GetHealthCheckService()->Shutdown();
    state_.gateway.Close(kTimeForRuns);
    state_.registry.Close();
    const std::array groups = {&state_.threads, &state_.worker_threads};
    for (CallThreads* group : groups) group->Stop(Stopping());
    for (CallThreads* group : groups) group->Join();
    listening_.server->Shutdown(absl::ToChronoTime(absl::Now() + kTimeForReplies));
  }

  absl::Status Listen() {
    const CoordinatorOptions& options = state_.options;
    TW_ASSIGN_OR_RETURN(metrics_, ServeMetrics(state_.options, state_.activity, state_.planning));
    const auto add_services = [this](grpc::ServerBuilder& builder) {
      builder.RegisterService(&public_service_).RegisterService(&cluster_service_);
      builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(MaxOpenCalls()));
    };
    TW_ASSIGN_OR_RETURN(listening_,
                        rpc::Listen(options.listen, options.insecure, add_services, options.credentials,
                                    std::bind_front(&Accounts::CheckKnown, &state_.accounts)));
    listening_.server->GetHealthCheckService()->SetServingStatus(v1::VisionGraph::service_full_name(), true);
    state_.gateway.Open(*listening_.server, options.credentials.ca);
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
  TW_ASSIGN_OR_RETURN(Accounts accounts, Accounts::Create(options));
  std::unique_ptr<StateStore> disk;
  SavedState saved;
  if (!options.state_dir.empty()) {
    TW_ASSIGN_OR_RETURN(disk, StateStore::Open(options.state_dir, saved));
  }
  auto coordinator = std::make_unique<GrpcCoordinator>(std::move(options), std::move(accounts),
                                                       std::move(planner), std::move(disk), saved);
  TW_RETURN_IF_ERROR(coordinator->Listen());
  return coordinator;
}

}  // namespace tilewire::server
