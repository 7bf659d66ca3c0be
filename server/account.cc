#include "server/account.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "core/base/cpu_time.h"
#include "core/base/limits.h"
#include "core/base/names.h"

namespace tilewire::server {
namespace {

constexpr absl::Duration kCompileWindow = absl::Minutes(1);

// Beside two calls for each stream, since one that resumes has both for a moment. For those that are ending.
constexpr int64_t kSpareVisits = 8;

std::string Mebibytes(int64_t bytes) {
  return absl::StrFormat("%.1f MiB", static_cast<double>(bytes) / kMiB);
}

}  // namespace

absl::Status Account::PastLimit(const std::string& limit, const std::string& remedy) const {
  return absl::ResourceExhaustedError(absl::StrFormat(
      "the limit for %s is %s; %s", name_.empty() ? "clients" : "client " + Quoted(name_), limit, remedy));
}

absl::Status Account::PastStreamLimit() const {
  const int limit = limits_.streams;
  return PastLimit(absl::StrFormat("%d open stream%s", limit, limit == 1 ? "" : "s"), "close one first");
}

absl::Status Account::CheckCompileTime(absl::Time now) {
  const absl::Duration limit = limits_.compile_time;
  const absl::MutexLock lock(&mu_);
  Drain(now);
  if (limit == absl::ZeroDuration() || debt_ < limit) return absl::OkStatus();
  const absl::Duration wait = kCompileWindow * absl::FDivDuration(debt_ - limit, limit);
  return PastLimit(
      absl::FormatDuration(limit) + " of compile time a minute",
      "try again in " + absl::FormatDuration(absl::Floor(wait, absl::Seconds(1)) + absl::Seconds(1)));
}

void Account::SpendCompileTime(absl::Duration time, absl::Time now) {
  const absl::MutexLock lock(&mu_);
  Drain(now);
  debt_ += std::max(time, absl::ZeroDuration());
}

void Account::Drain(absl::Time now) {
  const absl::Duration elapsed = now - std::exchange(drained_, now);
  if (elapsed <= absl::ZeroDuration()) return;
  debt_ -= std::min(debt_, limits_.compile_time * absl::FDivDuration(elapsed, kCompileWindow));
}

Account::Lease::Lease(Account& account, std::shared_ptr<CallHandle> owner) : account_(account) {
  const absl::MutexLock lock(&account_.mu_);
  claim_ = account_.claims_.insert(account_.claims_.end(), {std::move(owner)});
}

Account::Lease::~Lease() {
  const absl::MutexLock lock(&account_.mu_);
  account_.claims_.erase(claim_);
}

absl::Status Account::Lease::CheckStreams() const {
  const int limit = account_.limits_.streams;
  const absl::MutexLock lock(&account_.mu_);
  const auto open = [](const Claim& claim) { return !claim.owner->interrupted(); };
  if (limit == 0 || std::count_if(account_.claims_.begin(), claim_, open) < limit) return absl::OkStatus();
  return account_.PastStreamLimit();
}

absl::Status Account::Lease::Reserve(int64_t memory_bytes) {
  const int64_t limit = account_.limits_.memory_bytes;
  if (limit == 0) return absl::OkStatus();
  const absl::MutexLock lock(&account_.mu_);
  int64_t others = 0;
  for (const Claim& claim : account_.claims_) {
    if (&claim != &*claim_ && !claim.owner->interrupted()) others += claim.memory_bytes;
  }
  if (others + memory_bytes > limit) {
    return account_.PastLimit(
        Mebibytes(limit) + " of memory on workers",
        absl::StrFormat(
            "this stream needs %s and its others hold %s, so close some, or lower frames_in_flight",
            Mebibytes(memory_bytes), Mebibytes(others)));
  }
  claim_->memory_bytes = memory_bytes;
  return absl::OkStatus();
}

void Account::Lease::Assume(int64_t memory_bytes) {
  const absl::MutexLock lock(&account_.mu_);
  claim_->memory_bytes = memory_bytes;
}

Account::Visit::Visit(Account& account, Door door) : account_(account), door_(door) {
  const int64_t limit = account_.limits_.streams;
  const absl::MutexLock lock(&account_.mu_);
  if (limit > 0 && account_.visits_[door_] >= 2 * limit + kSpareVisits) {
    status_ = account_.PastStreamLimit();
  } else {
    ++account_.visits_[door_];
  }
}

Account::Visit::~Visit() {
  const absl::MutexLock lock(&account_.mu_);
  if (status_.ok()) --account_.visits_[door_];
}

Account::Stopwatch::Stopwatch(Account& account) : account_(account), start_(ThreadTime()) {}

Account::Stopwatch::~Stopwatch() {
  account_.SpendCompileTime(absl::FromChrono(ThreadTime() - start_), absl::Now());
}

}  // namespace tilewire::server
