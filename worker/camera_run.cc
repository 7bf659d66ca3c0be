#include "worker/camera_run.h"

#include <algorithm>

#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "kernels/passes/batch_executable.h"
#include "worker/gpu_stream.h"

namespace tilewire::worker {
namespace {

// Strips a frame, unless the stream says otherwise. Another worker can start on each, whereas the client only
// gains the overlap of sending with computing.
constexpr int kStripsForWorker = 12;
constexpr int kStripsForClient = 4;

bool LeadsToPeer(const Route& route) {
  return route.from == kSelf && route.to != kSelf && route.to != kClient;
}

}  // namespace

void CameraRun::TaskRun::OnStrip(const StripReport& report) {
  run->frame_.guard.Update(run->frame_.slot, [&] {
    busy += report.busy;
    run->frame_.log.AddStrip(index, run->camera_, report);
    if (!report.failure.ok()) return run->Fail(report.failure);
    run->Forward(run->deployment_.tasks[index], report.done);
  });
}

void CameraRun::TaskRun::OnEnd() {
  run->frame_.guard.Update(run->frame_.slot, [&] {
    state = State::kEnded;
    if (run->failure_.ok()) run->frame_.meters[index].Add(busy);
  });
}

CameraRun::CameraRun(FrameContext& frame, int camera)
    : frame_(frame), deployment_(frame.deployment), camera_(camera), tasks_(deployment_.tasks.size()) {
  for (int index = 0; index < std::ssize(tasks_); ++index) {
    TaskRun& run = tasks_[index];
    run.run = this;
    run.index = index;
    for (const int value : deployment_.parts[deployment_.tasks[index].part].inputs) {
      run.inputs.push_back({deployment_.values[value].spec});
    }
  }
  route_ends_.reserve(deployment_.routes.size());
  for (const Route& route : deployment_.routes) route_ends_.push_back(route.rows.begin);
}

void CameraRun::Start(CameraOrder order) {
  order_ = std::move(order);
  failure_.Update(order_.status);
  if (failure_.ok()) failure_ = PlaceOutputs();
  started_ = true;
  if (!failure_.ok()) return GiveUpRoutes();
  for (int index = 0; index < std::ssize(deployment_.routes); ++index) {
    const Route& route = deployment_.routes[index];
    if (route.from == kClient && route.to == kSelf && order_.images[route.value].pool != nullptr) {
      HandOver(index, order_.images[route.value], route.rows.end);
    }
  }
  for (TaskRun& run : tasks_) Advance(run);
}

// An output goes straight into the client's buffer, where there is one.
absl::Status CameraRun::PlaceOutputs() {
  written_ = order_.images;
  for (TaskRun& run : tasks_) {
    for (const int value : deployment_.parts[deployment_.tasks[run.index].part].outputs) {
      if (deployment_.values[value].ring_images) {
        run.outputs.emplace_back();  // Its place is known only with the turn.
        continue;
      }
      if (written_[value].pool == nullptr) {
        TW_ASSIGN_OR_RETURN(written_[value], frame_.store.Get(value, frame_.slot, camera_));
      }
      Hold(written_[value].pool);
      run.outputs.push_back(written_[value].view);
    }
  }
  return absl::OkStatus();
}

void CameraRun::Hold(const std::shared_ptr<transport::Pool>& pool) {
  if (!Uses(*pool)) pools_.push_back(pool);
}

bool CameraRun::Uses(const transport::Pool& pool) const {
  return std::ranges::any_of(pools_, [&](const auto& held) { return held.get() == &pool; });
}

// Gives a task rows that are already in this process.
void CameraRun::HandOver(int index, const transport::SharedImage& image, int end) {
  const Route& route = deployment_.routes[index];
  if (!route.gathered) return Receive(index, image, end);
  const absl::StatusOr<transport::SharedImage> meeting = frame_.store.Get(route.value, frame_.slot, camera_);
  if (!meeting.ok()) return Fail(meeting.status());
  if (meeting->pool != image.pool) {
    const ImageView rows = CropRows(image.view, {route_ends_[index], end});
    CopyPixels(rows, CropRows(meeting->view, {route_ends_[index], end}));
    frame_.log.AddCopied(rows.spec);
  }
  Receive(index, *meeting, end);
}

void CameraRun::Receive(int index, const transport::SharedImage& image, int end) {
  const Route& route = deployment_.routes[index];
  TaskRun& run = tasks_[route.task];
  ConstImageView& input = run.inputs[route.input];
  if (input.planes[0].data == nullptr) {
    input = image.view;
    Hold(image.pool);
  } else if (input.planes[0].data != image.view.planes[0].data) {
    return Fail(absl::InvalidArgumentError("the strips of " + Quoted(deployment_.values[route.value].name) +
                                           " lie in different buffers"));
  }
  route_ends_[index] = end;
  Advance(run);
}

void CameraRun::Pass(const std::string& node) {
  const auto awaits = [&](const Part& part) { return std::ranges::count(part.awaits, node) > 0; };
  if (std::ranges::count(passed_, node) > 0 || std::ranges::none_of(deployment_.parts, awaits)) return;
  passed_.push_back(node);
  for (TaskRun& run : tasks_) Advance(run);
}

// Tells the pool how far a task's inputs reach, submitting the task first if need be.
void CameraRun::Advance(TaskRun& run) {
  if (!started_ || !failure_.ok() || run.state == TaskRun::State::kEnded) return;
  const Task& task = deployment_.tasks[run.index];
  if (run.state == TaskRun::State::kWaiting) {
    ReadFlags(run);
    if (!run.closed_gate.empty()) return Omit(run);
    if (!MayStart(run)) return;
    if (run.needless) return Omit(run);
  }
  const auto from = task.checkpoints.begin() + run.checkpoints_passed;
  const auto unmet = std::partition_point(
      from, task.checkpoints.end(), [&](const Checkpoint& checkpoint) { return HasRows(task, checkpoint); });
  if (unmet == from) return;
  run.checkpoints_passed = unmet - task.checkpoints.begin();
  const int ready_end = std::prev(unmet)->step;
  if (run.state != TaskRun::State::kWaiting) return frame_.pool.SetReady(run.job, ready_end);
  run.state = TaskRun::State::kSubmitted;
  if (frame_.gpu != nullptr && frame_.gpu->KernelOf(run.index) != nullptr)
    run.on_gpu = frame_.gpu->Bind(run.index, {frame_.sequence, frame_.slot, camera_, counts_});
  sched::Cut cut = CutFor(run);
  // A device may be so slow that strips of the usual duration would be mostly halo.
  if (deployment_.accelerated) cut.halo_steps = std::max(cut.halo_steps, cut.min_steps);
  cut.step_ns = static_cast<double>(frame_.meters[run.index].expected().count()) / task.steps.size();
  const bool batched =
      dynamic_cast<const BatchExecutable*>(deployment_.parts[task.part].executable.get()) != nullptr;
  if (batched) cut.step_ns /= frame_.pool.threads();
  run.job = frame_.pool.Submit(
      {.executable = (run.on_gpu ? run.on_gpu : deployment_.parts[task.part].executable).get(),
       .frame = {run.inputs,
                 run.outputs,
                 run.scalars.empty() ? *order_.scalars[task.part] : run.scalars,
                 {task.resident_inputs, task.resident_outputs}},
       .steps = task.steps,
       .cut = cut,
       .owner = frame_.id,
       .window = task.window,
       .after_ns = task.after_ns,
       .observer = &run},
      batched ? task.steps.begin : ready_end);
  if (batched) frame_.held_jobs[run.index].push_back(run.job);
}

// A job's views must not change once it is submitted, so every input has to have shown its image.
bool CameraRun::MayStart(const TaskRun& run) const {
  const Task& task = deployment_.tasks[run.index];
  if (task.takes_turns && !has_turn_) return false;
  for (size_t input = 0; input < run.inputs.size(); ++input) {
    if (!task.input_routes[input].empty() && run.inputs[input].planes[0].data == nullptr) return false;
  }
  return std::ranges::all_of(deployment_.parts[task.part].awaits,
                             [&](const std::string& node) { return std::ranges::count(passed_, node) > 0; });
}

bool CameraRun::HasRows(const Task& task, const Checkpoint& checkpoint) const {
  for (size_t input = 0; input < task.input_routes.size(); ++input) {
    int end = task.input_rows[input].begin;
    for (const int route : task.input_routes[input]) {
      if (deployment_.routes[route].rows.begin <= end) end = std::max(end, route_ends_[route]);
    }
    if (end < checkpoint.input_ends[input]) return false;
  }
  return true;
}

sched::Cut CameraRun::CutFor(const TaskRun& run) const {
  const Task& task = deployment_.tasks[run.index];
  const KernelShape shape = deployment_.parts[task.part].shape;
  if (run.on_gpu) {
    const int strips = frame_.gpu->Overlaps(run.index) ? frame_.pool.threads() : 1;
    return CutForGpu(shape, deployment_.strip_rows > 0 ? deployment_.strip_rows
                                                       : GpuStripSteps(shape, task.steps.size(), strips));
  }
  int strips = 0;
  for (const std::vector<int>& routes : task.output_routes) {
    for (const int index : routes) {
      const Route& route = deployment_.routes[index];
      if (LeadsToPeer(route)) strips = kStripsForWorker;
      if (route.to == kClient && order_.images[route.value].pool == nullptr)
        strips = std::max(strips, kStripsForClient);
    }
  }
  if (strips == 0) return CutIntoBands(shape, frame_.pool.threads());
  const int strip_steps =
      deployment_.strip_rows > 0 ? deployment_.strip_rows : StripSteps(shape, task.steps.size(), strips);
  return CutIntoStrips(shape, frame_.pool.threads(), strip_steps);
}

void CameraRun::Forward(const Task& task, int steps_done) {
  if (steps_done == task.steps.begin) return;
  const FusedKernel& kernel = deployment_.parts[task.part].kernel;
  for (int output = 0; output < std::ssize(task.output_routes); ++output) {
    const RowRange rows = kernel.OutputRows(output, {task.steps.begin, steps_done});
    if (rows.empty()) continue;
    for (const int route : task.output_routes[output]) Forward(route, rows.end);
  }
}

void CameraRun::Forward(int index, int rows_done) {
  const Route& route = deployment_.routes[index];
  const RowRange rows{route_ends_[index], std::min(rows_done, route.rows.end)};
  if (rows.empty() || !failure_.ok()) return;
  const transport::SharedImage& image = written_[route.value];
  if (route.to == kSelf) return HandOver(index, image, rows.end);

  const bool in_place = route.to == kClient && order_.images[route.value].pool != nullptr;
  const bool travels_whole = in_place || deployment_.strip_rows >= image.view.spec.height;
  if (travels_whole && rows.end < route.rows.end) return;
  route_ends_[index] = rows.end;
  if (in_place) frame_.log.AddShared(CropRows(image.view, rows).spec);
  if (in_place && !deployment_.values[route.value].watched) return;

  Letter letter = StripLetter(index);
  letter.message.mutable_strip()->mutable_rows()->set_begin(rows.begin);
  letter.message.mutable_strip()->mutable_rows()->set_end(rows.end);
  if (!in_place) letter.image = image;
  frame_.outbox.Post(std::move(letter));
}

Letter CameraRun::StripLetter(int route) const {
  Letter letter{.to = deployment_.routes[route].to, .slot = frame_.slot};
  v1::Strip& strip = *letter.message.mutable_strip();
  strip.set_sequence(frame_.sequence);
  strip.set_slot(frame_.slot);
  strip.set_camera(camera_);
  strip.set_route(route);
  return letter;
}

void CameraRun::Fail(const absl::Status& reason) {
  if (!failure_.ok()) return;
  failure_ = reason;
  for (TaskRun& run : tasks_) {
    if (run.state == TaskRun::State::kSubmitted && frame_.pool.Cancel(run.job))
      run.state = TaskRun::State::kEnded;
  }
  if (started_) GiveUpRoutes();
}

// The client cannot do this for us: it hears of a failure only with `FrameDone`, and two workers that each
// wait for the other on a different camera would never send one.
void CameraRun::GiveUpRoutes() {
  for (int index = 0; index < std::ssize(deployment_.routes); ++index) {
    const Route& route = deployment_.routes[index];
    if (LeadsToPeer(route) && route_ends_[index] < route.rows.end) frame_.outbox.Post(StripLetter(index));
  }
}

bool CameraRun::IsOver(const TaskRun& run) const {
  return run.state == TaskRun::State::kEnded ||
         (run.state == TaskRun::State::kWaiting && (!started_ || !failure_.ok()));
}

bool CameraRun::over() const {
  return std::ranges::all_of(tasks_, [&](const TaskRun& run) { return IsOver(run); });
}

}  // namespace tilewire::worker
