#include "core/sched/scheduler.h"

#include <algorithm>

#include "core/base/status_macros.h"

namespace tilewire::sched {
namespace {

// Stands in for the deadline of a stream that has none, so that other best-effort work cannot starve it.
constexpr int64_t kPatienceNs = 1'000'000'000;

// A frame is never dropped on a prediction with more than this share of its deadline to go. It can then still
// start on a free thread, and so correct a prediction that is too high.
constexpr double kMostForeseen = 0.8;

}  // namespace

Scheduler::Scheduler(Order order, int threads) : order_(order), threads_(threads) { TW_CHECK(threads > 0); }

StreamId Scheduler::AddStream(const Contract& contract) {
  TW_CHECK(contract.burst >= 1 && contract.deadline_ns >= 0);
  TW_CHECK(!contract.guaranteed || (contract.period_ns > 0 && contract.deadline_ns > 0));
  streams_.emplace(++last_id_, Stream{contract, TokenBucket(contract.period_ns, contract.burst)});
  if (contract.deadline_ns > 0) ++streams_with_deadline_;
  return last_id_;
}

void Scheduler::SetGuaranteed(StreamId id, bool guaranteed) {
  Stream& stream = streams_.at(id);
  stream.contract.guaranteed = guaranteed && stream.contract.period_ns > 0 && stream.contract.deadline_ns > 0;
  while (!guaranteed && !stream.waiting.empty()) StopWaiting(stream.waiting.back());
}

bool Scheduler::HasGuarantees() const {
  return std::ranges::any_of(streams_, [](const auto& entry) { return entry.second.contract.guaranteed; });
}

void Scheduler::RemoveStream(StreamId id) {
  if (streams_.at(id).contract.deadline_ns > 0) --streams_with_deadline_;
  streams_.erase(id);
}

FrameId Scheduler::BeginFrame(StreamId stream, int64_t start_ns, int64_t now_ns) {
  frames_[++last_id_] = {.stream = stream, .start_ns = std::min(start_ns, now_ns), .arrival_ns = now_ns};
  frames_[last_id_].fed_ns = frames_[last_id_].start_ns;
  UpdateExpiry(last_id_);
  return last_id_;
}

void Scheduler::EndFrame(FrameId id) {
  const Frame& frame = frames_.at(id);
  TW_CHECK(frame.jobs.empty());
  StopWaiting(id);
  expiries_.erase({frame.expiry_ns, id});
  frames_.erase(id);
  if (frames_.empty()) ++idle_spells_;
}

JobId Scheduler::AddJob(FrameId frame_id, const JobSpec& spec, int64_t now_ns) {
  Frame& frame = frames_.at(frame_id);
  if (!frame.release_ns) {
    frame.release_ns = spec.window.release_ns;
    AskForToken(frame_id, now_ns);
  }
  const Job job{.frame = frame_id, .spec = spec, .input_ns = now_ns};
  const JobId id = queue_.Add(PriorityOf(frame, job), spec.steps, spec.cut);
  jobs_[id] = job;
  frame.jobs.push_back(id);
  UpdateExpiry(frame_id);
  return id;
}

void Scheduler::SetReady(JobId id, int end, int64_t now_ns) {
  Job& job = jobs_.at(id);
  job.input_ns = now_ns;
  Frame& frame = frames_.at(job.frame);
  const Window& window = job.spec.window;
  if (!window.follows()) frame.fed_ns = std::max(frame.fed_ns, now_ns - window.release_ns);
  queue_.SetPriority(id, PriorityOf(frame, job));
  queue_.SetReady(id, end);
}

std::optional<Strip> Scheduler::Take(int64_t now_ns) {
  while (!next_tokens_.empty() && next_tokens_.begin()->first <= now_ns) {
    GrantTokens(next_tokens_.begin()->second, now_ns);
  }
  const std::optional<Strip> strip = queue_.Take(streams_with_deadline_ > 0 ? kStripBoundNs : kNever);
  if (!strip) return std::nullopt;
  Job& job = jobs_.at(strip->job);
  if (!std::exchange(job.begun, true)) UpdateExpiry(job.frame);
  return strip;
}

std::optional<Strip> Scheduler::TakeFrom(JobId id) {
  const std::optional<Strip> strip = queue_.TakeFrom(id);
  Job& job = jobs_.at(id);
  if (strip && !std::exchange(job.begun, true)) UpdateExpiry(job.frame);
  return strip;
}

void Scheduler::Remove(JobId id) {
  queue_.Remove(id);
  auto& siblings = frames_.at(jobs_.at(id).frame).jobs;
  siblings.erase(std::ranges::find(siblings, id));
  jobs_.erase(id);
}

std::vector<FrameId> Scheduler::Expire(int64_t now_ns) {
  std::vector<FrameId> expired;
  while (!expiries_.empty() && NextExpiryNs() <= now_ns) {
    const FrameId id = expiries_.begin()->second;
    expiries_.erase(expiries_.begin());
    frames_.at(id).expired = true;
    StopWaiting(id);
    expired.push_back(id);
  }
  return expired;
}

void Scheduler::AskForToken(FrameId id, int64_t now_ns) {
  const Frame& frame = frames_.at(id);
  Stream& stream = streams_.at(frame.stream);
  if (!stream.contract.guaranteed || frame.expired || frame.expiry_ns <= now_ns) return;
  // What ran before the worker was last idle delays nobody any more, so the debt for it is forgiven.
  if (std::exchange(stream.idle_spells, idle_spells_) != idle_spells_) stream.bucket.Fill();
  stream.waiting.insert(std::ranges::upper_bound(stream.waiting, id), id);
  GrantTokens(frame.stream, now_ns);
}

void Scheduler::StopWaiting(FrameId id) {
  const StreamId stream_id = frames_.at(id).stream;
  Stream& stream = streams_.at(stream_id);
  if (std::erase(stream.waiting, id) > 0 && stream.waiting.empty()) {
    next_tokens_.erase({stream.bucket.AvailableNs(), stream_id});
  }
}

void Scheduler::GrantTokens(StreamId id, int64_t now_ns) {
  Stream& stream = streams_.at(id);
  next_tokens_.erase({stream.bucket.AvailableNs(), id});
  while (!stream.waiting.empty() && stream.bucket.AvailableNs() <= now_ns) {
    Frame& frame = frames_.at(stream.waiting.front());
    stream.waiting.erase(stream.waiting.begin());
    frame.guaranteed = true;
    // A frame that comes after its release counts as a later one, whatever age it claims.
    frame.token_ns = stream.bucket.Take(std::max(frame.start_ns, now_ns - frame.release_ns.value_or(0)));
    for (const JobId job : frame.jobs) queue_.SetPriority(job, PriorityOf(frame, jobs_.at(job)));
  }
  if (!stream.waiting.empty()) next_tokens_.emplace(stream.bucket.AvailableNs(), id);
}

Priority Scheduler::PriorityOf(const Frame& frame, const Job& job) const {
  Priority priority{.best_effort = !frame.guaranteed, .arrival_ns = frame.arrival_ns};
  if (order_ == Order::kFirstCome) return priority;
  const int64_t stream_deadline_ns = streams_.at(frame.stream).contract.deadline_ns;
  if (stream_deadline_ns == 0) {
    priority.deadline_ns = frame.arrival_ns + kPatienceNs;
    return priority;
  }
  const Window& window = job.spec.window;
  const int64_t origin_ns = frame.guaranteed ? frame.token_ns : frame.start_ns;
  const int64_t fed_ns = window.follows() ? frame.fed_ns : job.input_ns - window.release_ns;
  priority.deadline_ns =
      std::max(origin_ns, fed_ns) + (window.deadline_ns > 0 ? window.deadline_ns : stream_deadline_ns);
  return priority;
}

// A guaranteed stream's frames are dropped only once they are late, never on a prediction.
void Scheduler::UpdateExpiry(FrameId id) {
  Frame& frame = frames_.at(id);
  const Contract& contract = streams_.at(frame.stream).contract;
  if (!contract.drop_late || contract.deadline_ns == 0 || frame.expired) return;
  double needed_ns = 0;
  for (const JobId job_id : frame.jobs) {
    const Job& job = jobs_.at(job_id);
    const int steps = job.spec.steps.size();
    const double compute_ns = job.begun ? 0 : job.spec.cut.step_ns * steps / std::clamp(steps, 1, threads_);
    needed_ns = std::max(needed_ns, compute_ns + static_cast<double>(job.spec.after_ns));
  }
  const double most_ns = contract.guaranteed ? 0 : kMostForeseen * static_cast<double>(contract.deadline_ns);
  expiries_.erase({frame.expiry_ns, id});
  // A frame that ends exactly at its deadline is on time.
  frame.expiry_ns =
      frame.start_ns + contract.deadline_ns + 1 - static_cast<int64_t>(std::min(needed_ns, most_ns));
  expiries_.emplace(frame.expiry_ns, id);
}

}  // namespace tilewire::sched
