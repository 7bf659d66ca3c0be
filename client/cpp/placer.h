// A direct stream's dealings with the coordinator: its `OpenStream` call, and linking to each placement.
#pragma once

#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "client/cpp/links.h"
#include "tilewire/v1/vision_graph.pb.h"

namespace grpc {
class Channel;
}

namespace tilewire::client {

// One thread calls `Next` and `Resume`. Any thread may call the rest, and what cannot be sent is dropped.
class Placer {
 public:
  static constexpr int kMaxLinkAttempts = 5;

  struct Placed {
    std::unique_ptr<Links> links;
    bool graceful = false;  // The placement that `Next` returned before this one still works.
  };

  using OnNotice = std::function<void(const v1::GuaranteeNotice&)>;

  // Why `Next` failed.
  enum class Cause { kRefused, kCoordinatorGone, kAbandoned, kWorkersUnreachable };

  Placer(const std::shared_ptr<grpc::Channel>& channel, v1::StreamSpec spec, transport::DialOptions dialling);
  ~Placer();

  // Waits for a placement and links to its workers. One that cannot be linked is reported and replaced, up to
  // `kMaxLinkAttempts`; but unless `persist` is set, a worker that does not answer ends the attempts. Notices
  // that come meanwhile go to `on_notice`.
  absl::StatusOr<Placed> Next(bool persist, const OnNotice& on_notice);
  Cause cause() const { return cause_; }

  // After `Next` has failed: calls the coordinator again, for the stream that it had placed.
  void Resume();

  void Report(const LinkFault& fault);
  void Retire(int epoch);
  void ReportLatency(int epoch, absl::Duration latency);

  // With the `last`, it waits briefly for the coordinator to end the call, since `Cancel` could overtake it.
  void ReportResults(v1::OpenStreamRequest::Results results, bool last);

  // Ends the call, which frees the stream in the coordinator and makes `Next` return.
  void Cancel();

 private:
  class Call;

  std::shared_ptr<Call> call() const ABSL_LOCKS_EXCLUDED(mu_);
  absl::StatusOr<v1::Placement> AwaitPlacement(const OnNotice& on_notice);

  const std::shared_ptr<grpc::Channel> channel_;
  const transport::DialOptions dialling_;
  v1::OpenStreamRequest opening_;  // Its `resume` names the newest placement.
  Cause cause_ = Cause::kRefused;

  mutable absl::Mutex mu_;
  std::shared_ptr<Call> call_ ABSL_GUARDED_BY(mu_);
  v1::OpenStreamRequest last_report_ ABSL_GUARDED_BY(mu_);
  bool cancelled_ ABSL_GUARDED_BY(mu_) = false;
};

}  // namespace tilewire::client
