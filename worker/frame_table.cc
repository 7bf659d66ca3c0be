#include "worker/frame_table.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_format.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/rpc/status.h"
#include "core/telemetry/log.h"
#include "worker/batches.h"

namespace tilewire::worker {

FrameTable::FrameTable(const Deployment& deployment, ComputePool& pool, ImageStore& store, Outbox& outbox,
                       CostLog& costs, std::atomic<int64_t>& frames_done, Metrics* metrics)
    : deployment_(deployment),
      pool_(pool),
      store_(store),
      outbox_(outbox),
      frames_done_(frames_done),
      metrics_(metrics),
      stream_(pool.AddStream(deployment.contract, *this)),
      slots_(deployment.slots),
      history_(deployment) {
  // Each slot's memory is first touched by a frame of its own.
  const int cold_runs = deployment.slots * deployment.cameras;
  for (const Task& task : deployment.tasks)
    meters_.emplace_back(costs, task.cost_key, task.compute, cold_runs);
}

absl::Status FrameTable::Start(const v1::FrameStart& start, std::vector<CameraOrder> orders) {
  absl::Status status;
  Update(start.slot(), [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    if (stopped_) return;
    Frame* frame = Find(start.slot(), start.sequence()).value_or(nullptr);
    if (frame == nullptr) {
      status = absl::InvalidArgumentError(
          absl::StrFormat("frame %d was put in slot %d, which is not free before every worker's FrameDone",
                          start.sequence(), start.slot()));
      return;
    }
    frame->started = true;
    frame->context.id = pool_.BeginFrame(stream_, ReadSpan(start.age()));
    if (start.trace()) frame->context.log.KeepStrips();
    for (CameraOrder& order : orders) {
      CameraRun& run = frame->Camera(order.camera);
      history_.Join(order.camera, run);
      if (metrics_ != nullptr) CountSharedInputs(order, frame->context.log);
      run.Start(std::move(order));
    }
  });
  return status;
}

absl::Status FrameTable::AddStrip(const v1::Strip& strip, const transport::Pixels& pixels,
                                  transport::Link& link) {
  absl::StatusOr<Frame*> frame;
  Update(strip.slot(), [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    frame = Find(strip.slot(), strip.sequence());
    if (!frame.ok() || *frame == nullptr) return;
    const absl::Status taken = TakeStrip(**frame, strip, pixels, link);
    if (!taken.ok()) (*frame)->Camera(strip.camera()).Fail(taken);
  });
  return frame.status();
}

// Drops the lock while it copies.
absl::Status FrameTable::TakeStrip(Frame& frame, const v1::Strip& strip, const transport::Pixels& pixels,
                                   transport::Link& link) {
  CameraRun& run = frame.Camera(strip.camera());
  TW_RETURN_IF_ERROR(run.failure());
  const Route& route = deployment_.routes[strip.route()];
  const Value& value = deployment_.values[route.value];
  if (!strip.closed_gate().empty() && route.from != kClient) {
    run.Skip(strip.route(), strip.closed_gate());
    return absl::OkStatus();
  }
  if (!strip.has_rows() && route.from != kClient) {
    return absl::CancelledError("worker " + Quoted(deployment_.parties[route.from].name()) +
                                " gave the frame up");
  }
  TW_ASSIGN_OR_RETURN(const RowRange rows, CheckStripRows(deployment_, strip, run.NextRow(strip.route())));
  std::optional<transport::SharedImage> shared;
  if (strip.has_buffer()) {
    TW_ASSIGN_OR_RETURN(shared, ResolveBuffer(link, strip.buffer(), value));
  }
  if (shared && !route.gathered) {
    if (metrics_ != nullptr) frame.context.log.AddReceived(link.kind(), CropRows(shared->view, rows).spec);
    run.Receive(strip.route(), *shared, rows.end);
    return absl::OkStatus();
  }

  TW_ASSIGN_OR_RETURN(const transport::SharedImage own,
                      store_.Get(route.value, strip.slot(), strip.camera()));
  const ImageView target = CropRows(own.view, rows);
  absl::Status copied;
  ++frame.copies;
  mu_.Unlock();
  if (shared) {
    CopyPixels(CropRows(shared->view, rows), target);
  } else {
    copied = pixels.CopyTo(target);
  }
  mu_.Lock();
  --frame.copies;
  if (!copied.ok()) return WithContext(copied, Quoted(value.name));
  if (shared) frame.context.log.AddCopied(target.spec);
  if (metrics_ != nullptr) frame.context.log.AddReceived(link.kind(), target.spec);
  run.Receive(strip.route(), own, rows.end);
  return absl::OkStatus();
}

void FrameTable::Judge(const v1::Verdict& verdict) {
  UpdateFrames([&](Frame& frame) {
    const auto run = frame.cameras.find(verdict.camera());
    if (frame.context.sequence != verdict.sequence() || run == frame.cameras.end()) return;
    if (verdict.abandon()) return run->second.Fail(absl::CancelledError("the client abandoned the frame"));
    run->second.Pass(verdict.node());
  });
}

void FrameTable::OnExpired(sched::FrameId id) {
  UpdateFrames([&](Frame& frame) {
    if (frame.context.id != id) return;
    for (auto& [camera, run] : frame.cameras) {
      if (!run.over()) run.Fail(absl::DeadlineExceededError("the frame could no longer meet its deadline"));
    }
  });
}

void FrameTable::LosePool(const transport::Pool& pool) {
  UpdateFrames([&](Frame& frame) {
    for (auto& [camera, run] : frame.cameras) {
      if (!run.Uses(pool)) continue;
      run.Fail(absl::InvalidArgumentError(
          "one of the frame's buffers was released early; keep a pool attached until its frames are done"));
    }
  });
}

void FrameTable::Stop() {
  {
    absl::MutexLock lock(&mu_);
    stopped_ = true;
  }
  UpdateFrames([](Frame& frame) {
    for (auto& [camera, run] : frame.cameras) run.Fail(absl::CancelledError("the stream ended"));
  });
}

void FrameTable::AwaitIdle() {
  {
    const auto empty = [this]() ABSL_SHARED_LOCKS_REQUIRED(mu_) {
      return std::ranges::none_of(slots_, [](const Slot& slot) { return slot.frame != nullptr; });
    };
    absl::MutexLock lock(&mu_, absl::Condition(&empty));
  }
  outbox_.AwaitIdle();
}

void FrameTable::Update(int slot, absl::FunctionRef<void()> change) {
  mu_.Lock();
  change();
  if (history_.PassTurns()) {
    for (Slot& other : slots_) FinishIfOver(other);
  } else {
    FinishIfOver(slots_[slot]);
  }
  UnlockAndSend();
}

void FrameTable::UpdateFrames(absl::FunctionRef<void(Frame&)> change) {
  mu_.Lock();
  for (Slot& slot : slots_) {
    if (slot.frame != nullptr) change(*slot.frame);
  }
  history_.PassTurns();
  for (Slot& slot : slots_) FinishIfOver(slot);
  UnlockAndSend();
}

// The claim is made under the lock so that `AwaitIdle` cannot miss it: without one, this thread touches
// nothing of the stream after the unlock.
void FrameTable::UnlockAndSend() {
  const bool send = !stopped_ && outbox_.Claim();
  mu_.Unlock();
  if (send) outbox_.Send();
}

absl::StatusOr<FrameTable::Frame*> FrameTable::Find(int index, uint64_t sequence) {
  Slot& slot = slots_[index];
  if (stopped_ || sequence < slot.sequence) return nullptr;
  if (sequence == slot.sequence) return slot.frame.get();
  if (slot.frame != nullptr) {
    return absl::InvalidArgumentError(absl::StrFormat("frame %d names slot %d, which frame %d still holds",
                                                      sequence, index, slot.sequence));
  }
  slot.sequence = sequence;
  slot.frame = std::make_unique<Frame>(Frame{.context = {deployment_, pool_, store_, gpu_, outbox_, *this,
                                                         meters_, sequence, index, FrameLog(deployment_)}});
  return slot.frame.get();
}

void FrameTable::CountSharedInputs(const CameraOrder& order, FrameLog& log) const {
  if (!order.status.ok()) return;
  for (const Route& route : deployment_.routes) {
    if (route.from != kClient || route.to != kSelf || deployment_.values[route.value].constant) continue;
    const transport::SharedImage& image = order.images[route.value];
    if (image.pool != nullptr)
      log.AddReceived(v1::LINK_KIND_SHARED_MEMORY, CropRows(image.view, route.rows).spec);
  }
}

// Only a stream's first failure is a warning, so that a bad client cannot flood the log.
void FrameTable::Report(const FrameLog& log, const v1::FrameDone& done) {
  if (metrics_ == nullptr && done.failures().empty() && !IsLogged(LogLevel::kDebug)) return;
  const FrameReport report = log.Report(done);
  if (metrics_ != nullptr) metrics_->AddFrame(report);
  const bool warn = report.outcome == FrameReport::kFailed && !std::exchange(warned_, true);
  const LogLevel level = warn ? LogLevel::kWarning : LogLevel::kDebug;
  if (!IsLogged(level)) return;
  std::string line =
      absl::StrFormat("a frame ended as %s after %s of computing", FrameReport::kOutcomeNames[report.outcome],
                      absl::FormatDuration(absl::FromChrono(report.compute)));
  for (const v1::FrameDone::Failure& failure : done.failures())
    absl::StrAppendFormat(&line, "; camera %d: %s", failure.camera(), failure.status().message());
  Log(level, line,
      {deployment_.stream_id, deployment_.epoch, done.sequence(), deployment_.parties[kSelf].name()});
}

void FrameTable::FinishIfOver(Slot& slot) {
  Frame* frame = slot.frame.get();
  if (frame != nullptr) StartBatches(frame->context, frame->cameras);
  if (frame == nullptr || frame->copies > 0 || !(frame->started || stopped_)) return;
  if (!std::ranges::all_of(frame->cameras, [](const auto& entry) { return entry.second.over(); })) return;
  if (!stopped_) {
    Letter letter{.to = kClient, .slot = frame->context.slot};
    v1::FrameDone& done = *letter.message.mutable_frame_done();
    done.set_sequence(slot.sequence);
    for (const auto& [camera, run] : frame->cameras) {
      if (!run.started() || run.failure().ok()) continue;
      v1::FrameDone::Failure& failure = *done.add_failures();
      failure.set_camera(camera);
      *failure.mutable_status() = rpc::ToProto(run.failure());
    }
    Report(frame->context.log, done);
    frame->context.log.MoveTo(done);
    outbox_.Post(std::move(letter));
    ++frames_done_;
  }
  if (frame->started) pool_.EndFrame(frame->context.id);
  for (auto& [camera, run] : frame->cameras) history_.Leave(camera, run);
  slot.frame.reset();
}

}  // namespace tilewire::worker
