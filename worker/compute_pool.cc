#include "worker/compute_pool.h"

#include "core/base/arithmetic.h"
#include "core/base/cpu_time.h"
#include "core/base/status_macros.h"
#include "kernels/passes/batch_executable.h"
#include "worker/cuts.h"

namespace tilewire::worker {
namespace {

// About what sleeping and waking again would cost. Only `Run` spins: between the frames of a stream, the core
// is better left to the links.
constexpr std::chrono::microseconds kSpin{100};

// A batch waits this long for the strips before it, one of which may be a plugin's that hangs.
constexpr int64_t kLongestDrainNs = 100'000'000;

// A batch is abandoned after this many times its predicted time, and this much more.
constexpr double kOverdueFactor = 4;
constexpr int64_t kOverdueNs = 100'000'000;

int64_t NowNs() { return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count(); }

}  // namespace

std::span<std::byte> Scratch::Reserve(size_t bytes) {
  const size_t lines = CeilDiv(static_cast<int64_t>(bytes), kScratchAlignment);
  if (lines_.size() < lines) lines_ = std::vector<Line>(lines);
  return std::as_writable_bytes(std::span(lines_));
}

ComputePool::ComputePool(int threads, sched::Order order)
    : seats_(threads), queue_(order, threads), plain_stream_(queue_.AddStream({})) {
  for (int seat = threads - 1; seat >= 0; --seat) free_seats_.push_back(seat);
  for (int i = 0; i < threads; ++i) threads_.emplace_back([this] { Work(); });
  threads_.emplace_back([this] { WatchDeadlines(); });
}

ComputePool::~ComputePool() {
  {
    absl::MutexLock lock(&mu_);
    stopping_ = true;
    work_came_.SignalAll();
    expiry_moved_.Signal();
  }
  for (std::thread& thread : threads_) thread.join();
}

void ComputePool::Run(const Executable& executable, const FusedKernel& kernel, const FrameArgs& frame) {
  const Job job{.executable = &executable,
                .frame = frame,
                .steps = {0, kernel.steps()},
                .cut = CutIntoBands(ShapeOf(kernel), threads())};
  absl::MutexLock lock(&mu_);
  const sched::JobId id = Add(job, job.steps.end);
  while (jobs_.contains(id)) {
    if (CanRun()) {
      RunStrip();
    } else if (!SpinUntilChange()) {
      run_ended_.Wait(&mu_);
    }
  }
  WakeHelper();
}

sched::StreamId ComputePool::AddStream(const sched::Contract& contract, StreamObserver& observer) {
  absl::MutexLock lock(&mu_);
  const sched::StreamId stream = queue_.AddStream(contract);
  watches_[stream] = {&observer};
  return stream;
}

void ComputePool::SetGuaranteed(sched::StreamId stream, bool guaranteed) {
  absl::MutexLock lock(&mu_);
  queue_.SetGuaranteed(stream, guaranteed);
}

bool ComputePool::HasGuarantees() const {
  absl::MutexLock lock(&mu_);
  return queue_.HasGuarantees();
}

void ComputePool::RemoveStream(sched::StreamId stream) {
  absl::MutexLock lock(&mu_);
  while (watches_.at(stream).calls > 0) call_ended_.Wait(&mu_);
  watches_.erase(stream);
  queue_.RemoveStream(stream);
}

sched::FrameId ComputePool::BeginFrame(sched::StreamId stream, std::chrono::nanoseconds age) {
  absl::MutexLock lock(&mu_);
  const int64_t now_ns = NowNs();
  const sched::FrameId frame = queue_.BeginFrame(stream, now_ns - age.count(), now_ns);
  frames_[frame] = stream;
  RearmTimer();
  return frame;
}

void ComputePool::EndFrame(sched::FrameId frame) {
  absl::MutexLock lock(&mu_);
  frames_.erase(frame);
  queue_.EndFrame(frame);
}

sched::JobId ComputePool::Submit(const Job& job, int ready_end) {
  absl::MutexLock lock(&mu_);
  const sched::JobId id = Add(job, ready_end);
  WakeHelper();
  return id;
}

void ComputePool::SetReady(sched::JobId job, int ready_end) {
  absl::MutexLock lock(&mu_);
  if (!jobs_.contains(job)) return;
  queue_.SetReady(job, ready_end, NowNs());
  changes_.fetch_add(1, std::memory_order_relaxed);
  WakeHelper();
}

void ComputePool::StartBatch(std::span<const sched::JobId> jobs) {
  absl::MutexLock lock(&mu_);
  for (const sched::JobId job : jobs) {
    if (!jobs_.contains(job)) continue;
    Entry& entry = jobs_.at(job);
    entry.batch.assign(jobs.begin(), jobs.end());
    queue_.SetReady(job, entry.job.steps.end, NowNs());
  }
  // Even if it cannot start yet, so that some thread times its wait.
  if (batch_ == 0) work_came_.Signal();
}

bool ComputePool::Cancel(sched::JobId job) {
  absl::MutexLock lock(&mu_);
  if (!jobs_.contains(job)) return false;
  queue_.Cancel(job);
  return RemoveIfOver(job);
}

void ComputePool::ReleaseScratch() {
  absl::MutexLock lock(&mu_);
  for (const int seat : free_seats_) seats_[seat] = Scratch();
}

std::chrono::nanoseconds ComputePool::busy_time() const {
  absl::MutexLock lock(&mu_);
  return busy_time_;
}

sched::JobId ComputePool::Add(const Job& job, int ready_end) {
  TW_CHECK(!job.steps.empty());
  const int64_t now_ns = NowNs();
  const sched::FrameId frame = job.owner != 0 ? job.owner : queue_.BeginFrame(plain_stream_, now_ns, now_ns);
  const sched::JobId id = queue_.AddJob(frame, {job.steps, job.cut, job.window, job.after_ns}, now_ns);
  jobs_[id] = {job, frame};
  queue_.SetReady(id, ready_end, now_ns);
  RearmTimer();
  changes_.fetch_add(1, std::memory_order_relaxed);
  return id;
}

bool ComputePool::RemoveIfOver(sched::JobId job) {
  const Entry& entry = jobs_.at(job);
  if (entry.users > 0 || !queue_.IsOver(job)) return false;
  queue_.Remove(job);
  if (entry.job.owner == 0) queue_.EndFrame(entry.frame);
  jobs_.erase(job);
  return true;
}

// The strips that a batch waits for may bring more urgent work, which then goes first.
bool ComputePool::CanRun() const {
  if (!queue_.HasWork() || free_seats_.empty() || batch_ != 0) return false;
  return strips_out_ == 0 || jobs_.at(queue_.MostUrgent()).batch.empty() ||
         NowNs() >= last_strip_ns_ + kLongestDrainNs;
}

// Each thread that takes a strip calls this in turn, so as many wake as there is work for.
void ComputePool::WakeHelper() {
  if (CanRun() && spinning_ == 0) work_came_.Signal();
}

void ComputePool::Work() {
  absl::MutexLock lock(&mu_);
  bool expect_more = false;
  while (!stopping_) {
    if (queue_.NextExpiryNs() <= NowNs()) {
      ReportExpired();  // The timer's thread may be waiting for a core.
    } else if (CanRun()) {
      expect_more = RunStrip();
    } else if (expect_more && spinning_ + 1 < threads()) {
      ++spinning_;
      expect_more = SpinUntilChange();
      --spinning_;
    } else {
      expect_more = false;
      const bool batch_waits = queue_.HasWork() && !free_seats_.empty() && batch_ == 0;
      work_came_.WaitWithTimeout(&mu_,
                                 batch_waits ? absl::Nanoseconds(kLongestDrainNs) : absl::InfiniteDuration());
    }
  }
}

// For the frames that expire while every thread is in a long strip, or asleep.
void ComputePool::WatchDeadlines() {
  absl::MutexLock lock(&mu_);
  while (!stopping_) {
    timer_ns_ = std::min(queue_.NextExpiryNs(), batch_due_ns_);
    expiry_moved_.WaitWithTimeout(
        &mu_, timer_ns_ == sched::kNever ? absl::InfiniteDuration() : absl::Nanoseconds(timer_ns_ - NowNs()));
    if (batch_due_ns_ <= NowNs() && !stopping_) AbandonBatch();
    ReportExpired();
  }
}

void ComputePool::AbandonBatch() {
  batch_ = 0;
  batch_due_ns_ = sched::kNever;
  if (spare_threads_ > 0) {
    --spare_threads_;
  } else {
    threads_.emplace_back([this] { Work(); });
  }
  WakeHelper();
}

void ComputePool::RearmTimer() {
  if (std::min(queue_.NextExpiryNs(), batch_due_ns_) < timer_ns_) expiry_moved_.Signal();
}

void ComputePool::ReportExpired() {
  for (const sched::FrameId frame : queue_.Expire(NowNs())) {
    if (!frames_.contains(frame)) continue;  // It ended while an earlier one was reported.
    const sched::StreamId stream = frames_.at(frame);
    StreamObserver& observer = *watches_.at(stream).observer;
    ++watches_.at(stream).calls;
    mu_.Unlock();
    observer.OnExpired(frame);
    mu_.Lock();
    --watches_.at(stream).calls;
    call_ended_.SignalAll();
  }
}

bool ComputePool::RunStrip() {
  const int64_t now_ns = NowNs();
  const sched::Strip strip = *queue_.Take(now_ns);
  if (!jobs_.at(strip.job).batch.empty()) {
    RunBatch(strip);
    return false;
  }
  ++strips_out_;
  last_strip_ns_ = now_ns;
  StripReport report{.steps = strip.steps, .thread = free_seats_.back()};
  free_seats_.pop_back();
  Entry& entry = jobs_.at(strip.job);
  ++entry.users;
  const Job job = entry.job;
  WakeHelper();
  mu_.Unlock();

  const std::span<std::byte> scratch = seats_[report.thread].Reserve(job.executable->ScratchBytes());
  const std::chrono::nanoseconds before = ThreadTime();
  report.start = Clock::now();
  const RunOutcome outcome = job.executable->TryRun(job.frame, strip.steps, scratch);
  report.end = Clock::now();
  report.busy = ThreadTime() - before + outcome.elsewhere;
  report.failure = outcome.status;

  mu_.Lock();
  free_seats_.push_back(report.thread);
  const bool for_caller = EndStrip(strip, std::move(report));
  --strips_out_;
  return for_caller;
}

// It is charged for all the threads that it keeps from other work, however well it uses them.
void ComputePool::RunBatch(const sched::Strip& first) {
  std::vector<sched::Strip> strips;
  std::vector<FrameArgs> frames;
  double predicted_ns = 0;
  for (const sched::JobId id : jobs_.at(first.job).batch) {
    if (!jobs_.contains(id)) continue;
    const std::optional<sched::Strip> strip = id == first.job ? first : queue_.TakeFrom(id);
    if (!strip) continue;
    Entry& entry = jobs_.at(id);
    ++entry.users;
    strips.push_back(*strip);
    frames.push_back(entry.job.frame);
    predicted_ns += entry.job.cut.step_ns;
  }
  const auto& executable = static_cast<const BatchExecutable&>(*jobs_.at(first.job).job.executable);
  batch_ = first.job;
  batch_due_ns_ = NowNs() + kOverdueNs + static_cast<int64_t>(kOverdueFactor * predicted_ns);
  RearmTimer();
  mu_.Unlock();

  std::vector<absl::Status> statuses(frames.size());
  const Clock::time_point start = Clock::now();
  executable.RunBatch(frames, statuses);
  const Clock::duration share = (Clock::now() - start) / std::ssize(strips);

  mu_.Lock();
  for (int i = 0; i < std::ssize(strips); ++i) {
    EndStrip(strips[i], {.steps = strips[i].steps,
                         .start = start + i * share,
                         .end = start + (i + 1) * share,
                         .busy = share * threads(),
                         .failure = statuses[i]});
  }
  // Only now, so that what follows from its results is in the queue before the next batch can start.
  if (batch_ == first.job) {
    batch_ = 0;
    batch_due_ns_ = sched::kNever;
  } else {
    ++spare_threads_;
  }
}

bool ComputePool::EndStrip(const sched::Strip& strip, StripReport report) {
  JobObserver* const observer = jobs_.at(strip.job).job.observer;
  busy_time_ += report.busy;
  jobs_.at(strip.job).failure.Update(report.failure);
  report.failure = jobs_.at(strip.job).failure;
  report.done = queue_.Finish(strip);
  if (observer != nullptr) {
    mu_.Unlock();
    observer->OnStrip(report);
    mu_.Lock();
  }
  --jobs_.at(strip.job).users;
  if (!RemoveIfOver(strip.job)) return observer == nullptr;
  if (observer == nullptr) {
    changes_.fetch_add(1, std::memory_order_relaxed);
    run_ended_.SignalAll();
    return true;
  }
  mu_.Unlock();
  observer->OnEnd();
  mu_.Lock();
  return false;
}

bool ComputePool::SpinUntilChange() {
  const uint64_t seen = changes_.load(std::memory_order_relaxed);
  const auto changed = [&] { return changes_.load(std::memory_order_relaxed) != seen; };
  mu_.Unlock();
  const Clock::time_point give_up = Clock::now() + kSpin;
  while (!changed() && Clock::now() < give_up) {
  }
  mu_.Lock();
  return changed();
}

}  // namespace tilewire::worker
