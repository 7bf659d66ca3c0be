// Lets messages be ordered under a stream's lock and sent outside it.
#pragma once

#include <vector>

#include "absl/synchronization/mutex.h"
#include "core/transport/link.h"
#include "worker/deployment.h"
#include "worker/metrics.h"

namespace tilewire::worker {

struct Letter {
  Party to = kClient;
  int slot = 0;
  v1::LinkMessage message;
  transport::SharedImage image;  // If set, the message is a strip of it, to be shared or sent as pixels.
};

// Adds the traffic of a slot's letters to the `FrameDone` that follows them. Thread-safe.
class Outbox {
 public:
  // `metrics` may be null.
  Outbox(int slots, Metrics* metrics) : metrics_(metrics), traffic_(slots) {}

  // Before the first letter. `links` is by party, and those that routes lead to are set.
  void Connect(std::vector<transport::Link*> links) { links_ = std::move(links); }

  void Post(Letter letter);

  // True if letters wait and nobody is sending them. The caller must then call `Send`.
  bool Claim();
  void Send();

  // Waits until nobody holds the claim.
  void AwaitIdle();

 private:
  void Deliver(Letter& letter);

  Metrics* const metrics_;

  // The claim holder's.
  std::vector<transport::Link*> links_;
  std::vector<v1::Traffic> traffic_;  // By slot.
  std::vector<Letter> sending_;

  absl::Mutex mu_;
  std::vector<Letter> waiting_ ABSL_GUARDED_BY(mu_);
  bool idle_ ABSL_GUARDED_BY(mu_) = true;
};

}  // namespace tilewire::worker
