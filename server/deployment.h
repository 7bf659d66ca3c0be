#pragma once

#include <memory>
#include <optional>

#include "server/accounts.h"
#include "server/planning.h"
#include "server/registry.h"
#include "server/stream_spec.h"

namespace tilewire::server {

// What stays the same for all the epochs that one call places.
struct Terms {
  const Caller& caller;
  absl::Duration ticket_lifetime;
  const cluster::v1::StreamRecord& record;
};

// One epoch of a stream on its workers. Making it sends every worker its order, and destroying it frees them,
// unless the coordinator is stopping.
class Deployment {
 public:
  struct Refusal {
    std::shared_ptr<Member> worker;
    absl::Status status;
  };

  // `owner` is woken by each answer.
  Deployment(const Registry& registry, EpochKey key, const CheckedSpec& spec, const Staffed& staffed,
             const Terms& terms, const std::shared_ptr<CallHandle>& owner);

  // For one that its workers already run. Its placement has only the plan.
  Deployment(const Registry& registry, EpochKey key, const CheckedSpec& spec, const Staffed& staffed);
  Deployment(const Deployment&) = delete;
  Deployment& operator=(const Deployment&) = delete;
  ~Deployment();

  int epoch() const { return key_.second; }
  bool guaranteed() const { return guaranteed_; }
  const v1::Placement& placement() const { return placement_; }
  const Members& workers() const { return workers_; }

  // Tells the workers, if that is a change.
  void SetGuaranteed(bool guaranteed);

  // Leaves it running as best effort, until its client closes its links.
  void Disown();

  bool AllAnswered() const;
  std::optional<Refusal> FirstRefusal() const;

  // The first of its workers that passes `test`, such as `&Member::lost`, or null.
  const Member* FindWorker(bool (Member::*test)() const) const;

 private:
  void DeployReplica(int index, cluster::v1::Deploy order, const Staffed& staffed, Account& payer,
                     const std::shared_ptr<CallHandle>& owner);

  const Registry& registry_;
  const EpochKey key_;
  bool guaranteed_;
  v1::Placement placement_;
  Members workers_;
};

}  // namespace tilewire::server
