#include "core/sched/run_queue.h"

#include <algorithm>
#include <functional>

#include "core/base/arithmetic.h"
#include "core/base/status_macros.h"

namespace tilewire::sched {

int RunQueue::Job::NextStripSteps() const {
  const int ready = std::min(ready_end, left.end) - left.begin;
  if (ready < std::min(cut.min_steps, left.size())) return 0;
  const int share = static_cast<int>(CeilDiv(left.size(), cut.shares));
  return std::min(ready, std::clamp(share, cut.min_steps, cut.max_steps));
}

std::vector<RunQueue::Rank>::iterator RunQueue::Position(const Rank& rank) {
  return std::lower_bound(runnable_.begin(), runnable_.end(), rank, std::greater<>());
}

JobId RunQueue::Add(Priority priority, RowRange steps, Cut cut) {
  TW_CHECK(steps.size() >= 0 && cut.shares > 0 && cut.min_steps > 0 && cut.min_steps <= cut.max_steps);
  jobs_[++last_id_] = {.priority = priority, .cut = cut, .left = steps, .ready_end = steps.begin};
  return last_id_;
}

void RunQueue::SetReady(JobId id, int end) {
  Job& job = jobs_.at(id);
  const bool was_runnable = job.NextStripSteps() > 0;
  job.ready_end = std::max(job.ready_end, end);
  const Rank rank{job.priority, id};
  if (!was_runnable && job.NextStripSteps() > 0) runnable_.insert(Position(rank), rank);
}

void RunQueue::SetPriority(JobId id, Priority priority) {
  Job& job = jobs_.at(id);
  if (job.NextStripSteps() > 0) {
    runnable_.erase(Position({job.priority, id}));
    runnable_.insert(Position({priority, id}), {priority, id});
  }
  job.priority = priority;
}

void RunQueue::Cancel(JobId id) {
  Job& job = jobs_.at(id);
  if (job.NextStripSteps() > 0) runnable_.erase(Position({job.priority, id}));
  job.left.end = job.left.begin;
}

std::optional<Strip> RunQueue::Take(int64_t bound_ns) {
  if (runnable_.empty()) return std::nullopt;
  const JobId id = runnable_.back().second;
  Job& job = jobs_.at(id);
  int count = job.NextStripSteps();
  if (count * job.cut.step_ns > static_cast<double>(bound_ns)) {
    const int most =
        std::max({1, job.cut.halo_steps, static_cast<int>(static_cast<double>(bound_ns) / job.cut.step_ns)});
    count = static_cast<int>(CeilDiv(count, CeilDiv(count, most)));  // Even pieces, so that none is a sliver.
  }
  const RowRange steps{job.left.begin, job.left.begin + count};
  job.left.begin = steps.end;
  job.running.push_back(steps.begin);
  if (job.NextStripSteps() == 0) runnable_.pop_back();
  return Strip{id, steps};
}

std::optional<Strip> RunQueue::TakeFrom(JobId id) {
  const Job& job = jobs_.at(id);
  if (job.NextStripSteps() == 0) return std::nullopt;
  const Priority priority = job.priority;
  SetPriority(id, {.best_effort = false, .deadline_ns = std::numeric_limits<int64_t>::min()});
  const std::optional<Strip> strip = Take();
  SetPriority(id, priority);
  return strip;
}

int RunQueue::Finish(const Strip& strip) {
  Job& job = jobs_.at(strip.job);
  const auto running = std::find(job.running.begin(), job.running.end(), strip.steps.begin);
  TW_CHECK(running != job.running.end());
  job.running.erase(running);
  return job.running.empty() ? job.left.begin : job.running.front();
}

bool RunQueue::IsOver(JobId id) const {
  const Job& job = jobs_.at(id);
  return job.left.empty() && job.running.empty();
}

void RunQueue::Remove(JobId id) {
  TW_CHECK(IsOver(id));
  jobs_.erase(id);
}

}  // namespace tilewire::sched
