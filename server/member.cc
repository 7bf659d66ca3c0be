#include "server/member.h"

#include <algorithm>
#include <cmath>

#include "absl/time/clock.h"
#include "core/base/names.h"
#include "core/rpc/convert.h"
#include "core/rpc/status.h"
#include "graph/targets/targets.h"

namespace tilewire::server {
namespace {

constexpr size_t kMostReadings = 5;
constexpr size_t kMostSamples = 1 << 16;  // Between two reviews.
constexpr absl::Duration kStopCheckPeriod = absl::Milliseconds(100);

bool IsMeasure(double number) { return std::isfinite(number) && number >= 0; }

// What makes no sense is left at the planner's default.
planner::CostRates RatesOf(const cluster::v1::Calibration& calibration) {
  planner::CostRates rates;
  if (calibration.work_ns_size() == kWorkKinds && std::ranges::all_of(calibration.work_ns(), IsMeasure)) {
    std::ranges::copy(calibration.work_ns(), rates.work_ns.begin());
  }
  const absl::Duration overhead = rpc::FromProto(calibration.task_overhead());
  if (overhead > absl::ZeroDuration() && overhead < absl::Seconds(1)) {
    rates.task_ns = absl::ToInt64Nanoseconds(overhead);
  }
  return rates;
}

planner::Worker AbilitiesOf(const cluster::v1::JoinRequest& first) {
  const v1::WorkerInfo& info = first.register_();
  planner::Worker worker{.name = info.endpoint().name(),
                         .target = info.endpoint().target(),
                         .labels = {info.labels().begin(), info.labels().end()},
                         .host = info.endpoint().host(),
                         .shared_memory = !info.endpoint().socket().empty(),
                         .threads = std::max(1, info.threads()),
                         .cores = {info.cores().begin(), info.cores().end()},
                         .quota = IsMeasure(info.cpu_quota()) ? info.cpu_quota() : 0,
                         .is_protected = info.is_protected(),
                         .simulated = info.simulated(),
                         .memory_bytes = std::max<int64_t>(info.memory_budget_bytes(), 0),
                         .rates = RatesOf(first.calibration())};
  for (const v1::OpInfo& op : first.plugin_ops()) worker.plugin_ops[op.name()] = op.plugin_version();
  worker.runtimes.assign(info.runtimes().begin(), info.runtimes().end());
  std::ranges::sort(worker.cores);
  if (IsMeasure(info.watts()) && info.watts() > 0) worker.watts = info.watts();
  worker.accelerator = AcceleratorOf(first).value_or(nullptr);
  if (worker.accelerator) {
    // It computes on its device, whatever the host's cores do.
    worker.cores.clear();
    worker.quota = 0;
    worker.variant = info.device();
  }
  return worker;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const device::Accelerator>> AcceleratorOf(
    const cluster::v1::JoinRequest& first) {
  if (!first.has_profile()) return nullptr;
  const cluster::v1::DeviceProfile& profile = first.profile();
  return targets::MakeAccelerator({.target = first.register_().endpoint().target(),
                                   .name = profile.name(),
                                   .values = {profile.values().begin(), profile.values().end()}});
}

Member::Member(const cluster::v1::JoinRequest& first, std::shared_ptr<JoinCall> call)
    : endpoint_(first.register_().endpoint()),
      abilities_(AbilitiesOf(first)),
      plugin_ops_(first.plugin_ops().begin(), first.plugin_ops().end()),
      info_(first.register_()),
      call_(std::move(call)) {
  for (const cluster::v1::KeptStream& kept : first.kept_streams()) kept_streams_.insert(kept.stream_id());
}

const v1::OpInfo* Member::FindPluginOp(const std::string& name) const {
  const auto found =
      std::ranges::find_if(plugin_ops_, [&](const v1::OpInfo& op) { return SameName(op.name(), name); });
  return found == plugin_ops_.end() ? nullptr : &*found;
}

v1::WorkerInfo Member::info() const {
  const absl::MutexLock lock(&mu_);
  v1::WorkerInfo info = info_;
  info.mutable_warnings()->Add(passing_warnings_.begin(), passing_warnings_.end());
  return info;
}

std::vector<std::string> Member::models() const {
  const absl::MutexLock lock(&mu_);
  return {info_.models().begin(), info_.models().end()};
}

std::vector<uint64_t> Member::designs() const {
  const absl::MutexLock lock(&mu_);
  return designs_;
}

// Its neighbours measure over other spans than it does, so its own use is given as the recent peak. Otherwise
// a stream that starts or stops here would look to them like another program.
CoreUse Member::core_use() const {
  const absl::MutexLock lock(&mu_);
  CoreUse use{.host = abilities_.host, .cores = abilities_.cores, .other_cores = other_cores_};
  for (size_t i = 1; i < readings_.size(); ++i) {
    use.own_cores = std::max(use.own_cores, readings_[i].BusyCoresSince(readings_[i - 1]));
  }
  return use;
}

bool Member::draining() const {
  const absl::MutexLock lock(&mu_);
  return info_.draining();
}

bool Member::lost() const {
  const absl::MutexLock lock(&mu_);
  return call_ == nullptr;
}

bool Member::Keeps(const std::string& stream_id) const {
  const absl::MutexLock lock(&mu_);
  return kept_streams_.contains(stream_id);
}

void Member::Deploy(cluster::v1::Deploy order, std::shared_ptr<CallHandle> owner, Account& payer) {
  {
    const absl::MutexLock lock(&mu_);
    orders_[{order.stream_id(), order.epoch()}] = {std::move(owner)};
    payers_[{order.stream_id(), order.epoch()}] = &payer;
  }
  cluster::v1::JoinResponse message;
  *message.mutable_deploy() = std::move(order);
  Send(std::move(message));
}

std::optional<absl::Status> Member::Answer(const EpochKey& key) const {
  const absl::MutexLock lock(&mu_);
  if (!call_) return absl::UnavailableError("it was lost while the stream opened");
  return orders_.at(key).answer;
}

void Member::SetGuarantee(const EpochKey& key, bool guaranteed) {
  cluster::v1::JoinResponse message;
  message.mutable_set_guarantee()->set_stream_id(key.first);
  message.mutable_set_guarantee()->set_epoch(key.second);
  message.mutable_set_guarantee()->set_guaranteed(guaranteed);
  Send(std::move(message));
}

void Member::Release(const EpochKey& key) {
  {
    const absl::MutexLock lock(&mu_);
    orders_.erase(key);
  }
  cluster::v1::JoinResponse message;
  message.mutable_release()->set_stream_id(key.first);
  message.mutable_release()->set_epoch(key.second);
  Send(std::move(message));
}

bool Member::OnHeartbeat(const cluster::v1::Heartbeat& heartbeat) {
  const absl::MutexLock lock(&mu_);
  ++heartbeats_;
  const bool began_to_drain = heartbeat.draining() && !info_.draining();
  if (began_to_drain) info_.set_draining(true);
  info_.set_streams(heartbeat.streams());
  info_.set_frames(heartbeat.frames());
  info_.set_memory_used_bytes(heartbeat.memory_used_bytes());
  *info_.mutable_models() = heartbeat.models();
  designs_.assign(heartbeat.designs().begin(), heartbeat.designs().end());
  passing_warnings_.assign(heartbeat.warnings().begin(), heartbeat.warnings().end());
  kept_streams_ = {heartbeat.kept_streams().begin(), heartbeat.kept_streams().end()};
  RecordLoad(heartbeat);
  if (!samples_) samples_.emplace();
  for (const cluster::v1::CostSamples& task : heartbeat.samples()) {
    const planner::CostKey key{task.key().group(), task.key().pixels(), task.key().prior_ns()};
    for (int64_t busy_ns : task.busy_ns()) {
      if (samples_->size() < kMostSamples) samples_->push_back({name(), key, busy_ns});
    }
  }
  return began_to_drain;
}

void Member::RecordLoad(const cluster::v1::Heartbeat& heartbeat) {
  other_cores_ = IsMeasure(heartbeat.foreign_cores()) ? heartbeat.foreign_cores() : 0;
  *info_.mutable_load()->mutable_busy_time() = heartbeat.busy_time();
  if (heartbeat.has_modelled_time())
    *info_.mutable_load()->mutable_modelled_time() = heartbeat.modelled_time();
  const Reading now{absl::Now(), rpc::FromProto(heartbeat.busy_time())};
  // Heartbeats that were held up arrive together, and say nothing about a rate.
  if (!readings_.empty() && now.when - readings_.back().when < absl::Milliseconds(5)) readings_.pop_back();
  readings_.push_back(now);
  if (readings_.size() > kMostReadings) readings_.pop_front();
  if (readings_.size() < 2) return;
  info_.mutable_load()->set_busy(
      std::clamp(now.BusyCoresSince(readings_.front()) / abilities_.threads, 0.0, 1.0));
}

std::optional<std::vector<planner::CostSample>> Member::TakeSamples() {
  const absl::MutexLock lock(&mu_);
  return std::exchange(samples_, std::nullopt);
}

void Member::OnDeployed(const cluster::v1::Deployed& deployed) {
  std::shared_ptr<CallHandle> owner;
  {
    const absl::MutexLock lock(&mu_);
    if (const auto payer = payers_.extract({deployed.stream_id(), deployed.epoch()}))
      payer.mapped()->SpendCompileTime(rpc::FromProto(deployed.compile_time()), absl::Now());
    const auto order = orders_.find({deployed.stream_id(), deployed.epoch()});
    if (order == orders_.end()) return;  // Released while it compiled.
    order->second.answer = rpc::FromProto(deployed.status());
    owner = order->second.owner;
  }
  owner->Wake();
}

void Member::OnAnswer(uint64_t id, const cluster::v1::JoinRequest& answer) {
  const absl::MutexLock lock(&mu_);
  if (answer.has_validated()) *info_.mutable_models() = answer.validated().models();
  if (const auto awaited = answers_.find(id); awaited != answers_.end()) awaited->second = answer;
}

// A live worker always answers, since it gives up a validator that hangs.
absl::StatusOr<v1::ValidateNodeResponse> Member::WaitForVerdict(const v1::ValidateNodeRequest& request) {
  const uint64_t id = ++last_question_;
  cluster::v1::JoinResponse question;
  question.mutable_validate()->set_id(id);
  *question.mutable_validate()->mutable_request() = request;
  TW_ASSIGN_OR_RETURN(const auto answer, Ask(id, std::move(question), "a plugin's validator"));
  TW_RETURN_IF_ERROR(rpc::FromProto(answer.validated().status()));
  return answer.validated().response();
}

absl::StatusOr<v1::DeviceUse> Member::WaitForTrial(const v1::Graph& part) {
  const uint64_t id = ++last_question_;
  cluster::v1::JoinResponse question;
  question.mutable_trial()->set_id(id);
  *question.mutable_trial()->mutable_part() = part;
  TW_ASSIGN_OR_RETURN(const auto answer, Ask(id, std::move(question), "its compiler"));
  TW_RETURN_IF_ERROR(rpc::FromProto(answer.tried().status()));
  return answer.tried().use();
}

absl::StatusOr<cluster::v1::JoinRequest> Member::Ask(uint64_t id, cluster::v1::JoinResponse question,
                                                     const char* work) {
  std::shared_ptr<JoinCall> call;
  {
    const absl::MutexLock lock(&mu_);
    if (!call_) return absl::UnavailableError("it was lost");
    call = call_;
    answers_[id];
  }
  call->Send(std::move(question));

  const auto over = [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) { return answers_.at(id) || call_ != call; };
  for (bool settled = false; !settled && !call->interrupted();) {
    const absl::MutexLock lock(&mu_);
    settled = mu_.AwaitWithTimeout(absl::Condition(&over), kStopCheckPeriod);
  }
  const absl::MutexLock lock(&mu_);
  std::optional<cluster::v1::JoinRequest> answer = std::move(answers_.extract(id).mapped());
  if (!answer) return absl::UnavailableError(std::string("it was lost while it ran ") + work);
  return *std::move(answer);
}

void Member::Reconnect(std::shared_ptr<JoinCall> call) {
  const absl::MutexLock lock(&mu_);
  call_ = std::move(call);
  payers_.clear();
  for (auto& [key, order] : orders_) {
    if (!order.answer) order.answer = absl::UnavailableError("its connection to the coordinator broke");
  }
}

bool Member::MarkLost(const JoinCall& call) {
  const absl::MutexLock lock(&mu_);
  if (call_.get() != &call) return false;
  call_ = nullptr;
  return true;
}

void Member::WaitForHeartbeat(absl::Duration timeout) const {
  const absl::MutexLock lock(&mu_);
  const auto heard = [this, before = heartbeats_]()
                         ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) { return heartbeats_ != before || !call_; };
  mu_.AwaitWithTimeout(absl::Condition(&heard), timeout);
}

void Member::WaitForReconnection(const JoinCall& old_call, absl::Duration timeout) const {
  const auto replaced = [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) { return call_.get() != &old_call; };
  const absl::MutexLock lock(&mu_);
  mu_.AwaitWithTimeout(absl::Condition(&replaced), timeout);
}

void Member::Send(cluster::v1::JoinResponse message) {
  std::shared_ptr<JoinCall> call;
  {
    const absl::MutexLock lock(&mu_);
    call = call_;
  }
  if (call) call->Send(std::move(message));
}

}  // namespace tilewire::server
