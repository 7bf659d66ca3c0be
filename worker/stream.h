// One epoch of one stream on this worker: its memory, its links and its frames.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "core/transport/listener.h"
#include "kernels/device/accelerator.h"
#include "worker/frame_table.h"
#include "worker/gpu_stream.h"
#include "worker/plugins/plugin_host.h"
#include "worker/tickets.h"

namespace tilewire::inference {
class ModelHost;
}

namespace tilewire::worker {

// What all the streams of a worker share.
struct Resources {
  const std::string name;
  const bool shared_memory;
  const rpc::Credentials credentials;
  const std::unique_ptr<Backend> backend;
  const std::shared_ptr<const device::Accelerator> accelerator;  // Null for a CPU.
  cuda::CudaBackend* const gpu;                                  // The back end, if it is one,
  const std::shared_ptr<PoolPins> pins;                          // and what is pinned for it.
  const std::shared_ptr<plugins::PluginHost> plugins;
  const std::shared_ptr<inference::ModelHost> models;
  ComputePool pool;
  MemoryBudget budget;
  CostLog costs;
  const std::unique_ptr<Metrics> metrics;  // Null unless they are served.
  std::atomic<int64_t> frames_done = 0;
  std::atomic<bool> stopping = false;
};

// Thread-safe.
class Stream {
 public:
  // Reserves memory, compiles and warms.
  static absl::StatusOr<std::unique_ptr<Stream>> Open(const cluster::v1::Deploy& deploy,
                                                      Resources& resources);

  // Waits for its strips and its links' threads, so it must not run on one of them.
  ~Stream();

  // Welcomes or refuses. For the client it first links to the workers that this one sends to, which blocks.
  void Accept(transport::Caller caller);

  void SetGuaranteed(bool guaranteed) { frames_.SetGuaranteed(guaranteed); }

  // Drops its frames and closes its links, without waiting. `goodbye` is for the client.
  void End(const v1::Goodbye& goodbye);

  bool HasClient();

  // Returns once it has ended, and ends it if no client has called when its tickets expire.
  void AwaitEnd();

 private:
  class Connection;

  // Of GPU memory, over a link. Such a link outlasts the stream's end, until the memory has been returned.
  enum class Loan { kNone, kLent, kBorrowed };

  Stream(Deployment deployment, Resources& resources);
  absl::Status Compile();
  absl::StatusOr<std::unique_ptr<Executable>> Compile(const Part& part);

  absl::StatusOr<Party> Admit(const v1::Hello& hello);
  absl::Status PrepareImages(Party caller, v1::LinkKind kind);
  void DialPeers(v1::Welcome& welcome);
  void Adopt(Party party, std::unique_ptr<transport::Link> link, const v1::Welcome* welcome, Loan loan);
  void SettleLoans(const std::vector<std::unique_ptr<Connection>>& connections);

  absl::Status Handle(Party sender, transport::Link& link, const v1::LinkMessage& message,
                      const transport::Pixels& pixels);
  v1::Goodbye Unreachable(Party peer, const absl::Status& cause) const;

  Resources& resources_;
  Reservation reservation_;
  Deployment deployment_;  // Constant once `Open` has returned.
  Tickets tickets_;        // Likewise.
  ImageStore store_;
  std::unique_ptr<GpuStream> gpu_;  // Null without a GPU. Constant once `Open` has returned.
  ClientIntake intake_;
  Outbox outbox_;
  FrameTable frames_;
  std::vector<transport::Link*> outgoing_;  // By party. Complete before the client's link starts.

  absl::Mutex mu_;
  std::vector<bool> has_called_ ABSL_GUARDED_BY(mu_);  // By party.
  std::vector<std::unique_ptr<Connection>> connections_ ABSL_GUARDED_BY(mu_);
  bool ended_ ABSL_GUARDED_BY(mu_) = false;
  v1::Goodbye goodbye_ ABSL_GUARDED_BY(mu_);  // Why it ended.
};

}  // namespace tilewire::worker
