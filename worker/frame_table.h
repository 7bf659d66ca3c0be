// The frames that one stream has in its slots on this worker.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "worker/camera_run.h"
#include "worker/history.h"
#include "worker/metrics.h"

namespace tilewire::worker {

// Thread-safe. An error from any call means that the sender broke the protocol; what is merely wrong with a
// frame is reported in its `FrameDone`.
class FrameTable final : private FrameGuard, private StreamObserver {
 public:
  FrameTable(const Deployment& deployment, ComputePool& pool, ImageStore& store, Outbox& outbox,
             CostLog& costs, std::atomic<int64_t>& frames_done, Metrics* metrics);

  // After `AwaitIdle`.
  ~FrameTable() override { pool_.RemoveStream(stream_); }

  // Before the first frame.
  void UseGpu(GpuStream& gpu) { gpu_ = &gpu; }

  void SetGuaranteed(bool guaranteed) { pool_.SetGuaranteed(stream_, guaranteed); }

  absl::Status Start(const v1::FrameStart& start, std::vector<CameraOrder> orders);

  // `strip` has passed `CheckStripAddress`.
  absl::Status AddStrip(const v1::Strip& strip, const transport::Pixels& pixels, transport::Link& link);

  void Judge(const v1::Verdict& verdict);

  // Fails the shares that have a buffer in `pool`.
  void LosePool(const transport::Pool& pool);

  // Drops every frame, now and later, without a `FrameDone`.
  void Stop();

  // After `Stop`: waits until no thread works on a frame or sends for one.
  void AwaitIdle();

 private:
  struct Frame {
    FrameContext context;
    bool started = false;
    int copies = 0;  // Strips that are being copied in, outside the lock.
    std::map<int, CameraRun> cameras;

    CameraRun& Camera(int camera) { return cameras.try_emplace(camera, context, camera).first->second; }
  };

  struct Slot {
    uint64_t sequence = 0;         // Of its present or last frame.
    std::unique_ptr<Frame> frame;  // Null while it is free.
  };

  void Update(int slot, absl::FunctionRef<void()> change) override;
  void OnExpired(sched::FrameId id) override;
  void UpdateFrames(absl::FunctionRef<void(Frame&)> change);

  // The frame, which is begun if it is new. Null if it is over.
  absl::StatusOr<Frame*> Find(int slot, uint64_t sequence) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  absl::Status TakeStrip(Frame& frame, const v1::Strip& strip, const transport::Pixels& pixels,
                         transport::Link& link) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  void CountSharedInputs(const CameraOrder& order, FrameLog& log) const;
  void Report(const FrameLog& log, const v1::FrameDone& done) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  void FinishIfOver(Slot& slot) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  void UnlockAndSend() ABSL_UNLOCK_FUNCTION(mu_);

  const Deployment& deployment_;
  ComputePool& pool_;
  ImageStore& store_;
  Outbox& outbox_;
  std::atomic<int64_t>& frames_done_;
  Metrics* const metrics_;  // May be null.
  const sched::StreamId stream_;
  GpuStream* gpu_ = nullptr;

  absl::Mutex mu_;
  std::vector<Slot> slots_ ABSL_GUARDED_BY(mu_);
  std::vector<TaskMeter> meters_ ABSL_GUARDED_BY(mu_);  // By task.
  History history_ ABSL_GUARDED_BY(mu_);
  bool stopped_ ABSL_GUARDED_BY(mu_) = false;
  bool warned_ ABSL_GUARDED_BY(mu_) = false;
};

}  // namespace tilewire::worker
