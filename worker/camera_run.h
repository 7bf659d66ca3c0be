// One camera's share of one frame on this worker: rows come in, tasks run as far as they allow, rows go out.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "worker/compute_pool.h"
#include "worker/deployment.h"
#include "worker/frame_log.h"
#include "worker/intake.h"
#include "worker/memory.h"
#include "worker/outbox.h"

namespace tilewire::worker {

class GpuStream;

// Holds the lock that guards camera runs.
class FrameGuard {
 public:
  virtual ~FrameGuard() = default;

  // Runs `change` under the lock. That may end the slot's frame, and so destroy its runs.
  virtual void Update(int slot, absl::FunctionRef<void()> change) = 0;
};

// What the runs of one frame share.
struct FrameContext {
  const Deployment& deployment;
  ComputePool& pool;
  ImageStore& store;
  GpuStream* gpu;  // Null without one.
  Outbox& outbox;
  FrameGuard& guard;
  std::span<TaskMeter> meters;  // By task.
  uint64_t sequence;
  int slot;
  FrameLog log;
  sched::FrameId id = 0;                               // The pool's, once the frame has started.
  std::map<int, std::vector<sched::JobId>> held_jobs;  // By task: those that wait for `StartBatches`.
};

// Every call is made under the guard's lock. Rows may arrive before `Start`.
class CameraRun {
 public:
  CameraRun(FrameContext& frame, int camera);
  CameraRun(const CameraRun&) = delete;

  void Start(CameraOrder order);

  // The row that a route's next strip starts at.
  int NextRow(int route) const { return route_ends_[route]; }

  // The rows of an incoming route before `end` lie in `image`.
  void Receive(int route, const transport::SharedImage& image, int end);

  // An incoming route will bring no rows, because of a closed gate.
  void Skip(int route, const std::string& gate);

  // Lets the tasks that take turns go on. `counts` has the frames that each memory has remembered. Only the
  // first call counts.
  void TakeTurn(std::span<const int64_t> counts);

  // False while one of those tasks may yet run. Otherwise, unless the run has failed, counts the frame for
  // each memory that it wrote.
  bool EndTurn(std::span<int64_t> counts) const;

  // Lets the tasks that await a watched node go on.
  void Pass(const std::string& node);

  // Stops its tasks, and tells the workers that wait for its rows. The first reason stands.
  void Fail(const absl::Status& reason);

  bool MayYetSubmit(int task) const {
    return !IsOver(tasks_[task]) && tasks_[task].state == TaskRun::State::kWaiting;
  }
  bool Uses(const transport::Pool& pool) const;
  bool started() const { return started_; }
  const absl::Status& failure() const { return failure_; }

  // Nothing of it runs, or will unless it has yet to be started.
  bool over() const;

 private:
  struct TaskRun final : JobObserver {
    enum class State { kWaiting, kSubmitted, kEnded };

    void OnStrip(const StripReport& report) override;
    void OnEnd() override;

    CameraRun* run = nullptr;
    int index = 0;
    State state = State::kWaiting;
    sched::JobId job = 0;
    size_t checkpoints_passed = 0;
    std::chrono::nanoseconds busy{};
    std::vector<ConstImageView> inputs;
    std::vector<ImageView> outputs;
    std::unique_ptr<Executable> on_gpu;  // Its kernel, with this share's images there.
    std::vector<int64_t> scalars;        // If they are not the order's.
    bool needless = false;               // It would seed memories that are filled.
    std::string closed_gate;             // Why it is skipped, if it is.
  };

  absl::Status PlaceOutputs();
  void Hold(const std::shared_ptr<transport::Pool>& pool);
  void HandOver(int route, const transport::SharedImage& image, int end);

  void Advance(TaskRun& run);
  bool MayStart(const TaskRun& run) const;
  bool HasRows(const Task& task, const Checkpoint& checkpoint) const;
  sched::Cut CutFor(const TaskRun& run) const;

  void Forward(const Task& task, int steps_done);
  void Forward(int route, int rows_done);
  Letter StripLetter(int route) const;
  void GiveUpRoutes();
  bool IsOver(const TaskRun& run) const;

  void ReadFlags(TaskRun& run) const;
  void Omit(TaskRun& first);
  void ForwardSkip(int route, const std::string& gate);
  absl::Status PlaceMemories(std::span<const int64_t> counts);

  FrameContext& frame_;
  const Deployment& deployment_;
  const int camera_;
  bool started_ = false;
  absl::Status failure_;
  CameraOrder order_;
  std::vector<TaskRun> tasks_;
  std::vector<transport::SharedImage> written_;  // By value: where this worker's tasks write it.
  std::vector<int> route_ends_;                  // The row before which each route has been sent or received.
  std::vector<std::string> passed_;
  std::vector<std::shared_ptr<transport::Pool>> pools_;  // Keeps every view mapped.
  bool has_turn_ = false;
  std::vector<int64_t> counts_;  // As they were at its turn.
  std::list<TaskRun*> omitted_;  // Those whose routes have yet to hear of it.
};

}  // namespace tilewire::worker
