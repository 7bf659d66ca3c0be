// Whichever thread causes an event feeds it to the dispatcher and sends what follows from it, so a frame
// passes through no thread but the pusher's and the links'. Three threads sleep beside that path: the
// follower links to new placements, the keeper runs timers and closes old links, and the caller runs
// callbacks.
#include "client/cpp/direct_stream.h"

#include <algorithm>
#include <chrono>
#include <future>
#include <map>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "client/cpp/dispatcher.h"
#include "client/cpp/placer.h"
#include "client/cpp/queued_stream.h"
#include "client/cpp/service.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"

namespace tilewire::client {
namespace {

constexpr absl::Duration kResumePause = absl::Milliseconds(250);

NodeResult ResultOf(const Sighting& sighting) {
  const WatchedNode& node = sighting.cargo->wiring->watched[sighting.node];
  const Cargo::Share& share = sighting.cargo->shares[sighting.share];
  NodeResult result{node.name, share.job.sequence, share.job.camera, share.job.timestamp};
  for (const std::string& value : node.values) result.values[value] = share.results.at(value).typed();
  return result;
}

class DirectStream final : public QueuedStream, private Links::Listener {
 public:
  DirectStream(Client cluster, const StreamOptions& options, const QueueOptions& queue, InputTable inputs,
               std::vector<Buffers> constants, std::unique_ptr<Placer> placer, Placer::Placed first,
               GuaranteeLog guarantee)
      : QueuedStream(options, std::move(guarantee)),
        inputs_(std::move(inputs)),
        constants_(std::move(constants)),
        tunings_(options.spec, std::move(cluster)),
        placer_(std::move(placer)),
        dispatcher_(queue),
        stall_timeout_(options.stall_timeout) {
    Install(std::move(first));
    threads_.emplace_back([this] { Follow(); });
    threads_.emplace_back([this] { Keep(); });
    if (options.HasCallbacks()) threads_.emplace_back([this] { RunCallbacks(); });
  }

  ~DirectStream() override {
    Cancel();
    for (std::thread& thread : threads_) thread.join();
  }

  v1::Plan plan() const override {
    absl::MutexLock lock(&mu_);
    return plan_;
  }

  absl::StatusOr<Buffer> AcquireInput(const std::string& input) override { return inputs_.Acquire(input); }

  absl::StatusOr<uint64_t> Push(Frame frame, absl::Duration timeout) override {
    Job job = BeginJob(frame);
    const absl::Status fault = Load(std::move(frame), job);
    absl::MutexLock lock(&mu_);
    TW_ASSIGN_OR_RETURN(const uint64_t sequence, Enqueue(std::move(job), fault, timeout));
    Advance();
    return sequence;
  }

  absl::Status Tune(const std::string& node, const std::string& param, const graph::Literal& value,
                    std::optional<int> camera) override {
    return tunings_.Tune(node, param, value, camera);
  }

  void Finish() override {
    absl::MutexLock lock(&mu_);
    dispatcher_.queue().Finish();
    Advance();
  }

  void Cancel() override {
    absl::MutexLock lock(&mu_);
    Fail(absl::CancelledError("the stream was cancelled"));
  }

 private:
  // What the keeper does without the lock.
  struct Chores {
    std::vector<LinkFault> reports;
    std::vector<std::unique_ptr<Links>> to_close;
    int retired_epoch = 0;  // If there is one to announce.
    std::optional<Measurement> measurement;
    std::optional<v1::OpenStreamRequest::Results> results;
    bool last = false;
  };

  absl::Status Load(Frame frame, Job& job) {
    TW_RETURN_IF_ERROR(CheckCamera(frame.camera, CameraCount(options_.spec)));
    TW_ASSIGN_OR_RETURN(job.inputs, inputs_.Admit(std::move(frame.inputs), job.copied_bytes));
    job.tunings = tunings_.Of(frame.camera);
    return absl::OkStatus();
  }

  void Fail(const absl::Status& why) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    if (Over()) return;
    error_ = why;
    dispatcher_.Fail(why, absl::Now());
  }

  // Deals frames and sends the orders, releasing the lock for each. One thread sends at a time, which keeps
  // the orders in order; the others leave theirs to it.
  void Advance() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    dispatcher_.Deal(absl::Now());
    while (sending_on_ == nullptr) {
      std::optional<Order> order = dispatcher_.TakeOrder();
      if (!order) return;
      const uint64_t sequence = order->cargo->sequence;
      Links* links = sending_on_ = links_.at(order->cargo->wiring->epoch).get();
      mu_.Unlock();
      const v1::Traffic traffic = links->Send(*order, options_.trace);
      order.reset();
      mu_.Lock();
      sending_on_ = nullptr;
      const absl::Time now = absl::Now();
      dispatcher_.OnSent(sequence, traffic, now);
      dispatcher_.Deal(now);
    }
  }

  FrameQueue& queue() override ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) { return dispatcher_.queue(); }

  FrameResult PopResult() override ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    FrameResult result = dispatcher_.queue().PopResult();
    Advance();
    return result;
  }

  void OnStrip(const Peer& peer, const v1::Strip& strip, const transport::Pixels& pixels) override {
    absl::MutexLock lock(&mu_);
    if (const Buffer buffer = dispatcher_.Expect(peer, strip)) {
      const ImageView rows = CropRows(buffer.view(), {strip.rows().begin(), strip.rows().end()});
      mu_.Unlock();
      const absl::Status copied = peer.shared ? absl::OkStatus() : pixels.CopyTo(rows);
      mu_.Lock();
      dispatcher_.OnRows(peer, strip, copied, absl::Now());
    }
    Advance();
  }

  void OnDone(const Peer& peer, const v1::FrameDone& done) override {
    absl::MutexLock lock(&mu_);
    dispatcher_.OnDone(peer, done, absl::Now());
    Advance();
  }

  void OnFault(const LinkFault& fault) override {
    absl::MutexLock lock(&mu_);
    Lose(fault);
    Advance();
  }

  void Lose(const LinkFault& fault) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    if (Over() || !dispatcher_.Has(fault.epoch)) return;
    dispatcher_.Lose(fault.epoch, fault.status, absl::Now());
    if (fault.epoch != dispatcher_.newest_epoch()) return;  // The stream was leaving it anyway.
    last_fault_ = fault.status;
    reports_.push_back(fault);
  }

  void Install(Placer::Placed placed) ABSL_LOCKS_EXCLUDED(mu_) {
    placed.links->SendConstants(constants_);
    absl::MutexLock lock(&mu_);
    if (Over()) return;
    if (!placed.graceful) {
      dispatcher_.LoseAll(absl::UnavailableError("the coordinator gave up one of its workers"), absl::Now());
    }
    const bool first = dispatcher_.newest_epoch() == 0;
    stranded_since_ = absl::InfiniteFuture();
    plan_ = placed.links->plan();
    dispatcher_.Adopt(placed.links->wiring());
    if (first && plan_.guaranteed()) dispatcher_.StockResults();
    placed.links->Start(*this);  // Under the lock, so that an early fault finds its epoch.
    links_[dispatcher_.newest_epoch()] = std::move(placed.links);
    Advance();
  }

  void Follow() ABSL_LOCKS_EXCLUDED(mu_) {
    const auto on_notice = [this](const v1::GuaranteeNotice& notice) {
      absl::MutexLock lock(&mu_);
      guarantee_.Add(notice);
    };
    while (true) {
      absl::StatusOr<Placer::Placed> placed = placer_->Next(/*persist=*/true, on_notice);
      if (placed.ok()) {
        Install(*std::move(placed));
      } else if (AwaitResumption(placed.status())) {
        placer_->Resume();
      } else {
        return;
      }
    }
  }

  // The call has ended. Returns, after a pause, whether to call again.
  bool AwaitResumption(const absl::Status& why) ABSL_LOCKS_EXCLUDED(mu_) {
    absl::MutexLock lock(&mu_);
    const Placer::Cause cause = placer_->cause();
    const bool stranded = !dispatcher_.placed();
    stranded_since_ = stranded ? std::min(stranded_since_, absl::Now()) : absl::InfiniteFuture();
    if (cause != Placer::Cause::kCoordinatorGone && cause != Placer::Cause::kAbandoned) {
      Fail(WithContext(why, "the stream cannot be placed again"));
    } else if (stranded && (cause == Placer::Cause::kAbandoned ||
                            absl::Now() - stranded_since_ >= options_.coordinator_wait)) {
      Fail(absl::UnavailableError(absl::StrFormat("%s; and the coordinator cannot place the stream again: %s",
                                                  last_fault_.message(), why.message())));
    }
    if (Over()) return false;
    guarantee_.Lose("the coordinator that held its reservation is out of reach");
    const auto over = [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) { return Over(); };
    return !mu_.AwaitWithTimeout(absl::Condition(&over), kResumePause);
  }

  void Keep() ABSL_LOCKS_EXCLUDED(mu_) {
    while (true) {
      Chores chores = AwaitChores();
      if (chores.results) placer_->ReportResults(*std::move(chores.results), chores.last);
      if (chores.last) return placer_->Cancel();
      for (const LinkFault& fault : chores.reports) placer_->Report(fault);
      chores.to_close.clear();
      if (chores.retired_epoch > 0) placer_->Retire(chores.retired_epoch);
      if (chores.measurement) placer_->ReportLatency(chores.measurement->epoch, chores.measurement->latency);
    }
  }

  absl::Time NextAlarm() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    const std::optional<Silence> silence = dispatcher_.LongestSilence();
    return std::min({dispatcher_.NextDealTime(), dispatcher_.queue().tally().due(),
                     silence ? silence->since + stall_timeout_ : absl::InfiniteFuture()});
  }

  bool Closable(int epoch, const Links* links) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    return links != sending_on_ && (Over() || !dispatcher_.Has(epoch));
  }

  // The newest epoch that is closed, as all before it are, and has a successor.
  int RetiredEpoch() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    return links_.empty() ? announced_epoch_ : links_.begin()->first - 1;
  }

  bool HasChores() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    for (const auto& [epoch, links] : links_) {
      if (Closable(epoch, links.get())) return true;
    }
    return !reports_.empty() || dispatcher_.HasMeasurement() || RetiredEpoch() > announced_epoch_ ||
           (Over() && links_.empty());
  }

  Chores AwaitChores() ABSL_LOCKS_EXCLUDED(mu_) {
    absl::MutexLock lock(&mu_);
    // An alarm that moves later, as the stall's does with each frame, wakes nobody.
    absl::Time alarm = absl::InfiniteFuture();
    const auto woken = [&]()
                           ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) { return HasChores() || NextAlarm() < alarm; };
    ResultTally& tally = dispatcher_.queue().tally();
    while (!HasChores() && absl::Now() < tally.due()) {
      alarm = NextAlarm();
      if (!mu_.AwaitWithDeadline(absl::Condition(&woken), alarm)) RunTimers();
    }
    Chores chores{.reports = std::exchange(reports_, {}),
                  .measurement = dispatcher_.TakeMeasurement(),
                  .last = Over() && links_.empty()};
    if (chores.last || absl::Now() >= tally.due()) chores.results = tally.Take();
    for (auto& [epoch, links] : links_) {
      if (Closable(epoch, links.get())) chores.to_close.push_back(std::move(links));
    }
    std::erase_if(links_, [](const auto& entry) { return entry.second == nullptr; });
    if (RetiredEpoch() > announced_epoch_) chores.retired_epoch = announced_epoch_ = RetiredEpoch();
    return chores;
  }

  void RunTimers() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    const std::optional<Silence> silence = dispatcher_.LongestSilence();
    if (silence && absl::Now() >= silence->since + stall_timeout_) {
      const std::string& worker = silence->worker->name();
      Lose({silence->epoch, worker,
            absl::UnavailableError(absl::StrFormat("worker %s has been silent for %s", Quoted(worker),
                                                   absl::FormatDuration(stall_timeout_)))});
      stall_timeout_ *= 2;  // The frames may simply be slow.
    }
    Advance();
  }

  bool HasNodeResult() const override ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) { return dispatcher_.HasSighting(); }

  void AnswerNodeResult() override ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    const Sighting sighting = dispatcher_.TakeSighting();
    Verdict verdict = Verdict::kContinue;
    if (dispatcher_.Wanted(sighting)) {
      mu_.Unlock();
      const NodeResult result = ResultOf(sighting);
      verdict = options_.node_callbacks.at(result.node)(result);
      mu_.Lock();
    }
    dispatcher_.OnVerdict(sighting, verdict, absl::Now());
    Advance();
  }

  const InputTable inputs_;
  const std::vector<Buffers> constants_;  // By camera, kept for the next placement.
  TuningTable tunings_;
  const std::unique_ptr<Placer> placer_;

  Dispatcher dispatcher_ ABSL_GUARDED_BY(mu_);
  std::map<int, std::unique_ptr<Links>> links_ ABSL_GUARDED_BY(mu_);  // By epoch. Only the keeper removes.
  Links* sending_on_ ABSL_GUARDED_BY(mu_) = nullptr;                  // In use without the lock.
  v1::Plan plan_ ABSL_GUARDED_BY(mu_);
  std::vector<LinkFault> reports_ ABSL_GUARDED_BY(mu_);
  int announced_epoch_ ABSL_GUARDED_BY(mu_) = 0;
  absl::Duration stall_timeout_ ABSL_GUARDED_BY(mu_);
  absl::Status last_fault_ ABSL_GUARDED_BY(mu_);
  absl::Time stranded_since_ ABSL_GUARDED_BY(mu_) =
      absl::InfiniteFuture();  // With neither workers nor coordinator.

  std::vector<std::thread> threads_;
};

absl::StatusOr<Placer::Placed> FirstPlacement(Placer& placer, const StreamOptions& options,
                                              GuaranteeLog& guarantee) {
  const auto next = [&] {
    return placer.Next(/*persist=*/options.path == Path::kDirect,
                       [&](const v1::GuaranteeNotice& notice) { guarantee.Add(notice); });
  };
  if (!options.cancelled) return next();
  auto placed = std::async(std::launch::async, next);
  while (placed.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
    if (options.cancelled()) {
      placer.Cancel();
      return absl::CancelledError("the stream was cancelled while it opened");
    }
  }
  return placed.get();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Stream>> OpenDirectStream(const std::shared_ptr<grpc::Channel>& channel,
                                                         const rpc::Credentials& credentials,
                                                         const StreamOptions& options, bool& unreachable) {
  auto placer = std::make_unique<Placer>(
      channel, options.spec,
      transport::DialOptions{.shared_memory = options.shared_memory, .credentials = credentials});
  GuaranteeLog guarantee(options);
  absl::StatusOr<Placer::Placed> first = FirstPlacement(*placer, options, guarantee);
  unreachable = !first.ok() && placer->cause() == Placer::Cause::kWorkersUnreachable;
  TW_RETURN_IF_ERROR(first.status());

  // The queue keeps this size if the stream later has fewer replicas, since its caller may count on it.
  const Wiring& wiring = *first->links->wiring();
  const QueueOptions queue{
      .newest_only = options.queue_mode == v1::QUEUE_MODE_NEWEST_ONLY,
      .cameras = CameraCount(options.spec),
      .slots = wiring.slots * std::max<int>(wiring.replicas.size(), options.spec.replicas()),
      .deadline = DeadlineOf(options.spec),
      .drop_late = options.spec.drop_late(),
      .batch_wait = options.batch_wait,
      .reports_resets = wiring.stateful};
  TW_ASSIGN_OR_RETURN(InputTable inputs,
                      InputTable::Create(first->links->plan(), Dispatcher::MaxBuffers(queue)));
  TW_ASSIGN_OR_RETURN(auto constants, inputs.AdmitConstants(options.constants, queue.cameras));
  return std::make_unique<DirectStream>(Client(channel, credentials), options, queue, std::move(inputs),
                                        std::move(constants), std::move(placer), *std::move(first),
                                        std::move(guarantee));
}

}  // namespace tilewire::client
