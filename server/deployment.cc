#include "server/deployment.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/base/crypto.h"
#include "core/base/names.h"
#include "core/rpc/convert.h"
#include "graph/verifier.h"
#include "graph/wire/graph_proto.h"
#include "server/chart_proto.h"
#include "server/plan_proto.h"

namespace tilewire::server {
namespace {

// What every worker of the stream is told alike.
cluster::v1::Deploy CommonOrder(const CheckedSpec& spec, const planner::Plan& plan) {
  const planner::Request& request = spec.request;
  cluster::v1::Deploy order;
  order.set_frames_in_flight(request.frames_in_flight);
  order.set_cameras(request.cameras);
  order.set_strip_rows(spec.strip_rows);
  order.mutable_watched_values()->Add(plan.watched_values.begin(), plan.watched_values.end());
  if (request.frame_rate > 0) {
    *order.mutable_period() = rpc::ToProto(absl::Seconds(plan.replicas.size()) / request.frame_rate);
  }
  if (request.deadline_ns > 0)
    *order.mutable_deadline() = rpc::ToProto(absl::Nanoseconds(request.deadline_ns));
  order.set_guaranteed(plan.guaranteed);
  order.set_drop_late(spec.drop_late);
  order.set_quick_start(spec.quick_start);
  return order;
}

cluster::v1::CostKey ToProto(const planner::CostKey& key) {
  cluster::v1::CostKey proto;
  proto.set_group(key.group);
  proto.set_pixels(key.pixels);
  proto.set_prior_ns(key.prior_ns);
  return proto;
}

}  // namespace

Deployment::Deployment(const Registry& registry, EpochKey key, const CheckedSpec& spec,
                       const Staffed& staffed, const Terms& terms, const std::shared_ptr<CallHandle>& owner)
    : registry_(registry), key_(std::move(key)), guaranteed_(staffed.plan.guaranteed) {
  placement_.set_stream_id(key_.first);
  placement_.set_epoch(epoch());
  placement_.set_ticket(RandomToken());
  placement_.set_frames_in_flight(spec.request.frames_in_flight);
  *placement_.mutable_plan() = ToProto(staffed, spec.graph);

  cluster::v1::Deploy order = CommonOrder(spec, staffed.plan);
  order.set_stream_id(key_.first);
  order.set_epoch(epoch());
  order.set_ticket(placement_.ticket());
  order.set_peer_ticket(RandomToken());
  order.set_token_proof(rpc::TokenProof(terms.caller.token, placement_.ticket()));
  *order.mutable_ticket_lifetime() = rpc::ToProto(terms.ticket_lifetime);
  cluster::v1::StreamRecord record = terms.record;
  record.set_ticket_sha256(Sha256Hex(placement_.ticket()));
  *record.mutable_chart() = server::ToProto(staffed.plan.chart);
  order.set_record(record.SerializeAsString());
  for (int i = 0; i < staffed.plan.replicas.size(); ++i) {
    order.clear_cost_keys();
    for (const planner::Task& task : staffed.plan.replicas[i].tasks)
      *order.add_cost_keys() = ToProto(task.cost_key);
    DeployReplica(i, order, staffed, terms.caller.account, owner);
  }
}

Deployment::Deployment(const Registry& registry, EpochKey key, const CheckedSpec& spec,
                       const Staffed& staffed)
    : registry_(registry),
      key_(std::move(key)),
      guaranteed_(staffed.plan.guaranteed),
      workers_(staffed.members) {
  *placement_.mutable_plan() = server::ToProto(staffed, spec.graph);
}

Deployment::~Deployment() {
  if (registry_.closed()) return;
  for (const auto& worker : workers_) worker->Release(key_);
}

void Deployment::SetGuaranteed(bool guaranteed) {
  if (std::exchange(guaranteed_, guaranteed) == guaranteed) return;
  for (const auto& worker : workers_) worker->SetGuarantee(key_, guaranteed);
}

void Deployment::Disown() {
  SetGuaranteed(false);
  workers_.clear();
}

void Deployment::DeployReplica(int index, cluster::v1::Deploy order, const Staffed& staffed, Account& payer,
                               const std::shared_ptr<CallHandle>& owner) {
  const planner::Plan& plan = staffed.plan;
  const v1::Replica& replica = placement_.plan().replicas(index);
  std::map<std::string, std::vector<int>> parts_of_worker;
  for (const v1::Task& task : replica.tasks()) parts_of_worker[task.worker()].push_back(task.part());
  Members workers = staffed.members;
  std::erase_if(workers, [&](const auto& member) { return !parts_of_worker.contains(member->name()); });

  *order.mutable_replica() = replica;
  for (const auto& worker : workers) *order.add_workers() = worker->endpoint();
  for (const auto& worker : workers) {
    cluster::v1::Deploy own = order;
    for (int number : parts_of_worker.at(worker->name())) {
      const planner::Part& part = plan.parts[number];
      cluster::v1::Deploy::Part& added = (*own.mutable_parts())[number];
      *added.mutable_graph() = graph::ToProto(graph::ToGraph(part.graph));
      added.mutable_awaits()->Add(part.awaits.begin(), part.awaits.end());
    }
    worker->Deploy(std::move(own), owner, payer);
    workers_.push_back(worker);
  }
}

bool Deployment::AllAnswered() const {
  return std::ranges::all_of(workers_, [&](const auto& worker) { return worker->Answer(key_).has_value(); });
}

std::optional<Deployment::Refusal> Deployment::FirstRefusal() const {
  for (const auto& worker : workers_) {
    const absl::Status answer = worker->Answer(key_).value_or(absl::OkStatus());
    if (!answer.ok()) return Refusal{worker, WithContext(answer, "worker " + Quoted(worker->name()))};
  }
  return std::nullopt;
}

const Member* Deployment::FindWorker(bool (Member::*test)() const) const {
  const auto found = std::ranges::find_if(workers_, test);
  return found == workers_.end() ? nullptr : found->get();
}

}  // namespace tilewire::server
