// The workers and links as the planner knows them: what they can do, and what is asked of them.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include "server/planner/admission.h"
#include "server/planner/cost_model.h"
#include "server/planner/plan.h"
#include "server/planner/workload.h"

namespace tilewire::planner {

// The time that some streams ask of a resource.
struct Tally {
  int streams = 0;
  int unrated = 0;        // Those that state no rate, and so add nothing below.
  double threads = 0;     // That they keep busy on average.
  double threads_ns = 0;  // The same, with each stream weighted by the time of one of its frames.
};

// A worker's cores, or a link.
struct Resource {
  ResourceId id = 0;
  std::string name;  // For messages.
  int threads = 1;
  double speed = 1;  // What each thread can count on while those that share its core are busy.
  double step_ns = sched::kStripBoundNs;
  bool gone = false;
  bool changed = false;  // Its costs or its capacity, since the last review.

  std::set<StreamId> streams;
  Tally all;
  Tally guaranteed;
  std::multiset<double> long_steps_ns;  // Of best-effort streams, where longer than `step_ns`.
  double memory_bytes = 0;
  double area = 0;

  double capacity() const { return threads * speed; }
  double load() const { return all.threads / capacity(); }
};

// One end of a link: a worker or a client.
struct End {
  End(std::string host, bool shared_memory);
  static End OfClient(const Request& request) { return {request.client_host, !request.client_host.empty()}; }

  std::string host;
  uint64_t host_id;
  bool shared_memory;
};

struct Member : Resource {
  explicit Member(Worker described);

  Worker worker;  // Only its models change.
  const CostModel::Ids ids;
  const End end;
  bool draining = false;
  double foreign_cores = 0;
  int64_t last_turn = -1;

  uint64_t pool = 0;      // Equal for workers with the same cores.
  double pool_cores = 1;  // What foreign load leaves of those.
  double peak_speed = 1;  // Of a thread, while the pool's other workers are idle.

  // Of its accelerator.
  std::map<uint64_t, int> design_users;  // Streams with the same design share it.
  std::set<uint64_t> loaded_designs;     // Those, and the ones that are left from earlier streams.
  double device_bytes = 0;
};

// The ids are those of the cost model's factors.
struct Hop {
  LinkKind kind = LinkKind::kLocal;
  LinkCost cost;
  uint64_t latency_id = 0;
  uint64_t byte_id = 0;
};

class Cluster {
 public:
  explicit Cluster(LinkCosts links) : link_costs_(std::move(links)) {}

  void Add(Worker worker);
  void Remove(const std::string& name);
  void SetForeignLoad(Member& member, double cores);

  const std::map<std::string, std::shared_ptr<Member>>& members() const { return members_; }
  std::shared_ptr<Member> Find(const std::string& name) const;  // Null if there is none.

  Hop Between(const End& from, const End& to) const;

  // What carries bytes from one host to another. It is made when first asked for.
  std::shared_ptr<Resource> Link(const End& from, const End& to);
  const std::map<std::pair<uint64_t, uint64_t>, std::shared_ptr<Resource>>& links() const { return links_; }
  void ForgetIdleLinks();

  // Tells the ledger what the resource can do, with its speed multiplied by `allowance`.
  void Publish(const Resource& resource, double allowance = 1);

  CostKey KeyOf(const Member& member, const Job& job, bool urgent = false) const;
  double ComputeNs(const Member& member, const Job& job) const;  // Mean thread time.

  Admission ledger;
  CostModel costs;

 private:
  void Refresh(Member& member);
  void RefreshNeighbours(const Member& member);

  const LinkCosts link_costs_;
  ResourceId last_id_ = 0;
  std::map<std::string, std::shared_ptr<Member>> members_;
  std::multimap<uint64_t, Member*> sharers_;  // By host: the members that name their cores.
  std::map<std::pair<uint64_t, uint64_t>, std::shared_ptr<Resource>> links_;
};

}  // namespace tilewire::planner
