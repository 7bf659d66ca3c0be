// Decides which strip of which job runs next. Pure: it owns no thread, clock or socket, so the same calls
// always give the same answers.
#pragma once

#include <compare>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "core/data/image.h"
#include "core/sched/contract.h"

namespace tilewire::sched {

using JobId = uint64_t;

// The lesser runs first. Times are on any one clock that the caller likes.
struct Priority {
  bool best_effort = true;
  int64_t deadline_ns = kNever;
  int64_t arrival_ns = 0;

  auto operator<=>(const Priority&) const = default;
};

// How a job's steps are cut. A strip is 1/`shares` of what is left, kept within the two bounds, so with
// several shares strips shrink toward the end and threads finish together. Only the last may be under
// `min_steps`.
struct Cut {
  int min_steps = 1;
  int max_steps = std::numeric_limits<int>::max();
  int shares = 1;
  double step_ns = 0;  // The predicted time of one step on one thread. 0 if unknown.
  int halo_steps = 0;  // What each strip computes again. Shorter strips would not end much sooner.
};

struct Strip {
  JobId job = 0;
  RowRange steps;
};

// Strips of one job are handed out top to bottom, and may finish in any order.
class RunQueue {
 public:
  // No step is ready yet. Ids rise, and break ties between equal priorities.
  JobId Add(Priority priority, RowRange steps, Cut cut);

  // The steps before `end` have their input.
  void SetReady(JobId job, int end);

  void SetPriority(JobId job, Priority priority);

  // Hands out no more of the job.
  void Cancel(JobId job);

  bool HasWork() const { return !runnable_.empty(); }
  JobId MostUrgent() const { return runnable_.back().second; }  // If it has work.

  // The next strip of the most urgent job that has one ready. It is predicted to take at most `bound_ns`,
  // even if that is under `min_steps`, but is not cut below about one halo, or one step.
  std::optional<Strip> Take(int64_t bound_ns = kNever);

  // The next strip of this job, however urgent the others are, if it has one ready.
  std::optional<Strip> TakeFrom(JobId job);

  // Returns the step before which all of the job is done.
  int Finish(const Strip& strip);

  // Nothing of it runs, or ever will.
  bool IsOver(JobId job) const;

  // Forgets a job that is over.
  void Remove(JobId job);

 private:
  struct Job {
    Priority priority;
    Cut cut;
    RowRange left;
    int ready_end = 0;
    absl::InlinedVector<int, 16> running;  // The first step of each strip that is out, ascending.

    int NextStripSteps() const;  // 0 if it must wait.
  };
  using Rank = std::pair<Priority, JobId>;

  std::vector<Rank>::iterator Position(const Rank& rank);

  JobId last_id_ = 0;
  absl::flat_hash_map<JobId, Job> jobs_;
  std::vector<Rank> runnable_;  // The jobs with a strip ready, most urgent last.
};

}  // namespace tilewire::sched
