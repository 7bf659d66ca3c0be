#include "client/cpp/client.h"

#include <grpcpp/channel.h>

#include <utility>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "client/cpp/call_status.h"
#include "client/cpp/direct_stream.h"
#include "client/cpp/gateway_stream.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/rpc/endpoint.h"
#include "core/telemetry/log.h"
#include "core/transport/link.h"
#include "graph/wire/graph_proto.h"
#include "graph/wire/plugin_proto.h"
#include "tilewire/v1/vision_graph.grpc.pb.h"

namespace tilewire::client {
namespace {

using Stub = v1::VisionGraph::Stub;

// Keepalive pings find a dead coordinator sooner; this covers one that is alive but stuck.
constexpr absl::Duration kCallTimeout = absl::Seconds(60);

template <typename Request, typename Response>
absl::StatusOr<Response> Call(const std::shared_ptr<grpc::Channel>& channel,
                              grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                              const Request& request) {
  Stub stub(channel);
  grpc::ClientContext context;
  context.set_deadline(absl::ToChronoTime(absl::Now() + kCallTimeout));
  Response response;
  const absl::Status status = StatusOfCall((stub.*method)(&context, request, &response));
  if (absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status)) {
    return WithContext(status, "the coordinator does not answer");
  }
  TW_RETURN_IF_ERROR(status);
  return response;
}

absl::StatusOr<v1::Graph> FetchGraph(const std::shared_ptr<grpc::Channel>& channel, const std::string& id) {
  v1::GetGraphRequest request;
  request.set_graph_id(id);
  TW_ASSIGN_OR_RETURN(v1::GetGraphResponse response, Call(channel, &Stub::GetGraph, request));
  return std::move(*response.mutable_graph());
}

absl::Status CheckOptions(const StreamOptions& options) {
  if (!v1::QueueMode_IsValid(options.queue_mode)) {
    return absl::InvalidArgumentError("queue_mode must be lossless or newest-only");
  }
  if (options.stall_timeout <= absl::ZeroDuration()) {
    return absl::InvalidArgumentError("stall_timeout must be positive; for none, use infinity");
  }
  if (options.coordinator_wait < absl::ZeroDuration()) {
    return absl::InvalidArgumentError("coordinator_wait must not be negative");
  }
  if (options.batch_wait < absl::ZeroDuration()) {
    return absl::InvalidArgumentError("batch_wait must not be negative");
  }
  for (const auto& [node, callback] : options.node_callbacks) {
    if (!callback) return absl::InvalidArgumentError("the callback of node " + Quoted(node) + " is empty");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Client> Client::Connect(const std::string& address, absl::Duration timeout) {
  TW_ASSIGN_OR_RETURN(const rpc::Credentials credentials, rpc::LoadCredentials());
  return Connect(address, credentials, timeout);
}

absl::StatusOr<Client> Client::Connect(const std::string& address, const rpc::Credentials& credentials,
                                       absl::Duration timeout) {
  TW_ASSIGN_OR_RETURN(auto channel, rpc::Dial(address, timeout, credentials));
  return Client(std::move(channel), credentials);
}

absl::StatusOr<std::unique_ptr<Stream>> Client::OpenStream(StreamOptions options) const {
  TW_RETURN_IF_ERROR(CheckOptions(options));
  options.spec.clear_watched_nodes();
  for (const auto& [node, callback] : options.node_callbacks) options.spec.add_watched_nodes(node);
  if (options.spec.has_graph_id()) {
    // `Tune` needs the graph, and an alias could move between two calls.
    TW_ASSIGN_OR_RETURN(v1::Graph graph, FetchGraph(channel_, options.spec.graph_id()));
    *options.spec.mutable_graph() = std::move(graph);
  }
  if (options.path != Path::kGateway) {
    bool unreachable = false;
    auto stream = OpenDirectStream(channel_, *credentials_, options, unreachable);
    if (!unreachable || options.path == Path::kDirect) return stream;
    Log(LogLevel::kInfo, absl::StrFormat("using the gateway: %s", stream.status().message()));
  }
  return OpenGatewayStream(channel_, options);
}

absl::StatusOr<v1::VerifyGraphResponse> Client::Verify(const graph::Graph& graph) const {
  v1::VerifyGraphRequest request;
  *request.mutable_graph() = graph::ToProto(graph);
  return Call(channel_, &Stub::VerifyGraph, request);
}

absl::StatusOr<v1::Plan> Client::Explain(const v1::StreamSpec& spec) const {
  v1::ExplainGraphRequest request;
  *request.mutable_spec() = spec;
  request.set_client_host(transport::HostIdentity());
  TW_ASSIGN_OR_RETURN(v1::ExplainGraphResponse response, Call(channel_, &Stub::ExplainGraph, request));
  return std::move(*response.mutable_plan());
}

absl::StatusOr<std::vector<v1::WorkerInfo>> Client::ListWorkers() const {
  TW_ASSIGN_OR_RETURN(const auto response, Call(channel_, &Stub::ListWorkers, v1::ListWorkersRequest()));
  return std::vector(response.workers().begin(), response.workers().end());
}

absl::StatusOr<std::shared_ptr<const graph::PluginOps>> Client::Plugins() const {
  TW_ASSIGN_OR_RETURN(const auto listed, Call(channel_, &Stub::ListOps, v1::ListOpsRequest()));
  return graph::RemotePluginOps(listed.ops(), [channel = channel_](const v1::ValidateNodeRequest& request) {
    return Call(channel, &Stub::ValidateNode, request);
  });
}

absl::StatusOr<v1::StoredGraph> Client::StoreGraph(const graph::Graph& graph,
                                                   const std::string& alias) const {
  v1::StoreGraphRequest request;
  *request.mutable_graph() = graph::ToProto(graph);
  request.set_alias(alias);
  TW_ASSIGN_OR_RETURN(const auto response, Call(channel_, &Stub::StoreGraph, request));
  return response.stored();
}

absl::StatusOr<graph::Graph> Client::GetGraph(const std::string& id) const {
  TW_ASSIGN_OR_RETURN(const v1::Graph graph, FetchGraph(channel_, id));
  return graph::FromProto(graph);
}

absl::StatusOr<std::vector<v1::StoredGraph>> Client::ListGraphs() const {
  std::vector<v1::StoredGraph> graphs;
  v1::ListGraphsRequest request;
  do {
    TW_ASSIGN_OR_RETURN(const auto page, Call(channel_, &Stub::ListGraphs, request));
    graphs.insert(graphs.end(), page.graphs().begin(), page.graphs().end());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return graphs;
}

absl::Status Client::DeleteGraph(const std::string& id) const {
  v1::DeleteGraphRequest request;
  request.set_graph_id(id);
  return Call(channel_, &Stub::DeleteGraph, request).status();
}

}  // namespace tilewire::client
