// The client's links to every worker of one placement.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cpp/flight.h"
#include "client/cpp/wiring.h"
#include "core/transport/link.h"

namespace tilewire::client {

// Why a placement does not work.
struct LinkFault {
  int epoch = 0;
  std::string worker;  // The one that could not be reached, by the client or by another worker.
  absl::Status status;
  bool answered = false;  // The worker that the client linked to said so itself.
};

// Thread-safe. The destructor closes the links, so it must not run inside a call to the listener.
class Links {
 public:
  // Called on each link's own thread.
  class Listener {
   public:
    virtual void OnStrip(const Peer& peer, const v1::Strip& strip, const transport::Pixels& pixels) = 0;
    virtual void OnDone(const Peer& peer, const v1::FrameDone& done) = 0;
    virtual void OnFault(const LinkFault& fault) = 0;

   protected:
    ~Listener() = default;
  };

  // Links to all the workers at once. Returns null, and fills in `fault`, unless every one accepts.
  static std::unique_ptr<Links> Dial(const v1::Placement& placement, std::shared_ptr<const Wiring> wiring,
                                     const transport::DialOptions& options, LinkFault& fault);
  ~Links();

  const std::shared_ptr<const Wiring>& wiring() const { return wiring_; }
  const v1::Plan& plan() const { return plan_; }  // With the links that the handshakes chose.

  // Calls nothing itself. `listener` outlives the links.
  void Start(Listener& listener);

  void SendConstants(const std::vector<Buffers>& cameras);
  v1::Traffic Send(const Order& order, bool trace);

 private:
  class Connection;

  Links(v1::Plan plan, std::shared_ptr<const Wiring> wiring);
  void RecordLinkKinds();

  v1::Plan plan_;
  const std::shared_ptr<const Wiring> wiring_;
  std::vector<std::vector<std::unique_ptr<Connection>>> replicas_;  // As in the wiring.
};

}  // namespace tilewire::client
