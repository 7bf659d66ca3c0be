// Keeps a worker in the cluster: joins, beats, passes orders on, and joins again when the call breaks.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <thread>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "core/rpc/credentials.h"
#include "tilewire/cluster/v1/cluster.pb.h"

namespace tilewire::worker {

// Thread-safe.
class Membership {
 public:
  // Called on the membership's threads, and must not block.
  class Member {
   public:
    virtual ~Member() = default;
    virtual cluster::v1::JoinRequest Introduce() = 0;
    virtual cluster::v1::Heartbeat Beat() = 0;  // Never on two threads at once.
    virtual void OnResponse(const cluster::v1::JoinResponse& response) = 0;
  };

  Membership(std::string server, rpc::Credentials credentials, Member& member)
      : server_(std::move(server)), credentials_(std::move(credentials)), member_(member) {}
  ~Membership() { Leave(); }

  void Start();

  // Ends the call, and waits until the member is called no more.
  void Leave();

  // Dropped if the worker is between calls.
  void Answer(const cluster::v1::JoinRequest& answer);

  // Waits briefly for the coordinator to have read it.
  void BeatNow();

  absl::Status WaitUntilJoined(absl::Duration timeout);
  absl::Status refusal() const;

 private:
  class Call;

  void Run();
  absl::Status JoinOnce();
  void Listen(Call& call);
  void Speak(Call& call);

  // Waits for the next thing to send, which is a heartbeat if it is empty. False once the call should end.
  bool AwaitTurn(cluster::v1::JoinRequest& request);

  const std::string server_;
  const rpc::Credentials credentials_;
  Member& member_;
  std::thread thread_;

  mutable absl::Mutex mu_;
  bool leaving_ ABSL_GUARDED_BY(mu_) = false;
  bool ever_joined_ ABSL_GUARDED_BY(mu_) = false;
  absl::Status refusal_ ABSL_GUARDED_BY(mu_);
  absl::Status last_error_ ABSL_GUARDED_BY(mu_);

  // Of the present call.
  struct Session {
    bool joined = false;
    bool over = false;
    int unanswered_beats = 0;
    absl::Duration period;
    absl::Duration timeout;
    absl::Time next_beat = absl::InfiniteFuture();
    absl::Time give_up;
    std::deque<cluster::v1::JoinRequest> outbox;
  };
  Session session_ ABSL_GUARDED_BY(mu_);
};

}  // namespace tilewire::worker
