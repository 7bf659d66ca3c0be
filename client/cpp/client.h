// The C++ client of a Tilewire cluster.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/cpp/service.h"
#include "client/cpp/stream.h"
#include "core/rpc/credentials.h"
#include "graph/graph.h"
#include "graph/plugin_ops.h"
#include "tilewire/v1/vision_graph.pb.h"

namespace grpc {
class Channel;
}

namespace tilewire::client {

inline constexpr char kDefaultServer[] = "127.0.0.1:7470";

// Thread-safe and cheap to copy. Streams may outlive it.
class Client {
 public:
  // UNAVAILABLE at once if the connection is refused, and after `timeout` if nothing answers. Takes its
  // credentials from the environment, as `rpc::LoadCredentials` does.
  static absl::StatusOr<Client> Connect(const std::string& address = kDefaultServer,
                                        absl::Duration timeout = absl::Seconds(3));
  static absl::StatusOr<Client> Connect(const std::string& address, const rpc::Credentials& credentials,
                                        absl::Duration timeout = absl::Seconds(3));

  // `channel` has its own credentials. These are for links to workers.
  explicit Client(std::shared_ptr<grpc::Channel> channel, const rpc::Credentials& credentials = {})
      : channel_(std::move(channel)), credentials_(std::make_shared<rpc::Credentials>(credentials)) {}

  // Verifies, places, compiles and warms. A guarantee that is refused has a `RefusalOf`.
  absl::StatusOr<std::unique_ptr<Stream>> OpenStream(StreamOptions options) const;

  // Runs a graph on one frame, and returns its outputs by name. Those behind a closed gate are left out.
  absl::StatusOr<std::map<std::string, TypedValue>> Run(const graph::Graph& graph,
                                                        const std::map<std::string, TypedView>& inputs) const;

  // Immediate mode: one op, one call. Returns a value for each of the op's outputs.
  absl::StatusOr<std::vector<TypedValue>> RunOp(
      const std::string& op, const std::vector<TypedView>& inputs,
      const std::map<std::string, graph::Literal>& params = {}) const;

  absl::StatusOr<v1::VerifyGraphResponse> Verify(const graph::Graph& graph) const;
  absl::StatusOr<v1::Plan> Explain(const v1::StreamSpec& spec) const;
  absl::StatusOr<std::vector<v1::WorkerInfo>> ListWorkers() const;

  // The ops of the live workers' plugins, for `GraphBuilder::Build` and `graph::Verify`.
  absl::StatusOr<std::shared_ptr<const graph::PluginOps>> Plugins() const;

  absl::StatusOr<v1::StoredGraph> StoreGraph(const graph::Graph& graph, const std::string& alias = "") const;
  absl::StatusOr<graph::Graph> GetGraph(const std::string& id) const;
  absl::StatusOr<std::vector<v1::StoredGraph>> ListGraphs() const;
  absl::Status DeleteGraph(const std::string& id) const;

 private:
  std::shared_ptr<grpc::Channel> channel_;
  std::shared_ptr<const rpc::Credentials> credentials_;
};

}  // namespace tilewire::client
