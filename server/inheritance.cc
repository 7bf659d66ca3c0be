#include "server/inheritance.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/names.h"
#include "core/telemetry/log.h"
#include "server/chart_proto.h"
#include "server/plugins.h"

namespace tilewire::server {
namespace {

// A worker without a coordinator calls at least twice a second.
constexpr absl::Duration kRejoinTime = absl::Seconds(2);

constexpr absl::Duration kReportPoll = absl::Milliseconds(10);
constexpr absl::Duration kOrphanPoll = absl::Milliseconds(200);

}  // namespace

// Stands for the client's call until there is one.
class Inheritance::Proxy final : public CallHandle {
 public:
  void Attach(std::shared_ptr<CallHandle> call) {
    const absl::MutexLock lock(&mu_);
    call_ = std::move(call);
  }

  void Wake() override {
    const absl::MutexLock lock(&mu_);
    if (call_) call_->Wake();
  }

  void Interrupt(const absl::Status& why) override {
    const absl::MutexLock lock(&mu_);
    interrupted_ = true;
    if (call_) call_->Interrupt(why);
  }

  bool interrupted() const override {
    const absl::MutexLock lock(&mu_);
    return interrupted_ || (call_ && call_->interrupted());
  }

 private:
  mutable absl::Mutex mu_;
  std::shared_ptr<CallHandle> call_ ABSL_GUARDED_BY(mu_);
  bool interrupted_ ABSL_GUARDED_BY(mu_) = false;
};

Inheritance::Inheritance(Registry& registry, Planning& planning, Roster& roster, const Accounts& accounts)
    : registry_(registry), planning_(planning), roster_(roster), accounts_(accounts), thread_([this] {
        Run();
      }) {}

Inheritance::~Inheritance() {
  {
    const absl::MutexLock lock(&mu_);
    stopping_ = true;
  }
  thread_.join();
}

bool Inheritance::Receive(const cluster::v1::JoinRequest& first) {
  std::vector<std::optional<cluster::v1::StreamRecord>> records;
  for (const cluster::v1::KeptStream& kept : first.kept_streams()) {
    auto& record = records.emplace_back(std::in_place);
    const bool usable = record->ParseFromString(kept.record()) && record->chart().crews_size() > 0 &&
                        record->coordinator() != run_ && !roster_.Has(kept.stream_id());
    if (!usable) record.reset();
  }
  if (std::ranges::none_of(records, [](const auto& record) { return record.has_value(); })) return false;

  const v1::WorkerEndpoint& worker = first.register_().endpoint();
  const absl::MutexLock lock(&mu_);
  if (!std::exchange(holding_, true)) planning_.Hold(true);
  for (int i = 0; const cluster::v1::KeptStream& kept : first.kept_streams()) {
    const auto [entry, is_new] = reports_.try_emplace({kept.stream_id(), kept.epoch()});
    Report& report = entry->second;
    if (is_new) report.deadline = absl::Now() + kRejoinTime;
    if (auto& record = records[i++]) report.record = std::move(record);
    report.guaranteed &= kept.guaranteed();
    report.instance_of_worker[worker.name()] = worker.instance();
  }
  return true;
}

void Inheritance::AwaitReports() const {
  const auto done = [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) { return !holding_; };
  const absl::MutexLock lock(&mu_, absl::Condition(&done));
}

bool Inheritance::Settled(const std::string& id) const {
  const absl::MutexLock lock(&mu_);
  return orphans_.contains(id) || (!holding_ && (roster_.Has(id) || absl::Now() > started_ + kRejoinTime));
}

std::unique_ptr<Tenancy> Inheritance::Claim(const EpochKey& key, std::shared_ptr<CallHandle> call) {
  const absl::MutexLock lock(&mu_);
  const auto found = orphans_.find(key.first);
  if (found == orphans_.end() || found->second.tenancy->current->epoch() != key.second) return nullptr;
  found->second.proxy->Attach(std::move(call));
  return std::move(orphans_.extract(found).mapped().tenancy);
}

void Inheritance::Run() {
  const auto has_work = [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) { return holding_ || stopping_; };
  const auto ripe = [this](const auto& entry) {
    const Report& report = entry.second;
    const bool all_came = report.record ? Complete(report) : !Reporters(report).empty();
    return all_came || absl::Now() > report.deadline;
  };
  const absl::MutexLock lock(&mu_);
  while (!stopping_) {
    if (const auto found = std::ranges::find_if(reports_, ripe); found != reports_.end()) {
      const auto report = reports_.extract(found);
      mu_.Unlock();
      Settle(report.key(), report.mapped());
      mu_.Lock();
    } else if (!reports_.empty()) {
      mu_.AwaitWithTimeout(absl::Condition(&stopping_), kReportPoll);
    } else {
      if (std::exchange(holding_, false)) planning_.Hold(false);
      TendOrphans();
      mu_.AwaitWithTimeout(absl::Condition(&has_work),
                           orphans_.empty() ? absl::InfiniteDuration() : kOrphanPoll);
    }
  }
}

// Those that are registered by now.
Members Inheritance::Reporters(const Report& report) const {
  Members members;
  for (const auto& [name, instance] : report.instance_of_worker) {
    std::shared_ptr<Member> member = registry_.Find(name);
    if (member && member->endpoint().instance() == instance) members.push_back(std::move(member));
  }
  return members;
}

bool Inheritance::Complete(const Report& report) const {
  const Members members = Reporters(report);
  return std::ranges::all_of(report.record->chart().crews(), [&](const auto& crew) {
    return std::ranges::all_of(crew.workers(), [&](const std::string& name) {
      return std::ranges::count(members, name, &Member::name) > 0;
    });
  });
}

// A stream that is in no books must not take time from those that are. Its client will have it placed anew.
void Inheritance::Settle(const EpochKey& key, const Report& report) {
  const LogFields fields{.stream = key.first, .epoch = key.second};
  absl::StatusOr<Orphan> orphan = Adopt(key, report);
  if (orphan.ok()) {
    Log(LogLevel::kInfo, "took a stream over from the previous coordinator", fields);
    const absl::MutexLock lock(&mu_);
    orphans_[key.first] = *std::move(orphan);
    return;
  }
  Log(LogLevel::kWarning, absl::StrCat("cannot take a stream over: ", orphan.status().message()), fields);
  for (const auto& member : Reporters(report)) {
    if (absl::IsPermissionDenied(orphan.status())) {
      member->Release(key);
    } else {
      member->SetGuarantee(key, false);
    }
  }
}

absl::StatusOr<Inheritance::Orphan> Inheritance::Adopt(const EpochKey& key, const Report& report) {
  if (!report.record || roster_.Has(key.first)) return absl::NotFoundError("it has moved, or left no record");
  const cluster::v1::StreamRecord& record = *report.record;
  Account* account = accounts_.Find(record.client(), record.token_sha256());
  if (account == nullptr)
    return absl::PermissionDeniedError("its client " + Quoted(record.client()) +
                                       " has had its token revoked");
  if (!Complete(report)) return absl::UnavailableError("not all of its workers have come back");

  TW_ASSIGN_OR_RETURN(const Plugins plugins, PluginOpsOf(registry_));
  TW_ASSIGN_OR_RETURN(CheckedSpec spec,
                      CheckSpec(record.spec(), record.client_host(), GraphStore(), plugins));
  Orphan orphan{std::make_shared<Proxy>()};
  orphan.tenancy =
      std::make_unique<Tenancy>(key.first, std::move(spec), *account, roster_, planning_, orphan.proxy);
  Tenancy& tenancy = *orphan.tenancy;
  tenancy.entry.AddTicket(record.ticket_sha256());
  TW_ASSIGN_OR_RETURN(const Staffed staffed,
                      tenancy.booking.Adopt(FromProto(record.chart()), report.guaranteed));
  tenancy.lease.Assume(staffed.plan.memory_bytes);
  tenancy.current = std::make_unique<Deployment>(registry_, key, tenancy.spec, staffed);
  tenancy.record = record;
  return orphan;
}

void Inheritance::TendOrphans() {
  for (auto entry = orphans_.begin(); entry != orphans_.end();) {
    Tenancy& tenancy = *entry->second.tenancy;
    const auto runs_it = [&](const auto& worker) { return !worker->lost() && worker->Keeps(entry->first); };
    const std::optional<Standing> standing = tenancy.booking.TakeStanding();
    if (standing && std::ranges::all_of(tenancy.current->workers(), runs_it)) {
      tenancy.current->SetGuaranteed(standing->guaranteed);
      ++entry;
    } else {
      tenancy.current->Disown();
      entry = orphans_.erase(entry);
    }
  }
}

}  // namespace tilewire::server
