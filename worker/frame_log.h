#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tilewire/v1/link.pb.h"
#include "worker/compute_pool.h"
#include "worker/deployment.h"
#include "worker/frame_report.h"

namespace tilewire::worker {

// Where one frame's time and bytes went, over all its cameras.
class FrameLog {
 public:
  explicit FrameLog(const Deployment& deployment)
      : deployment_(deployment), tasks_(deployment.tasks.size()) {}

  void KeepStrips();
  void AddStrip(int task, int camera, const StripReport& report);

  // For pixels that no message of this worker's accounts for.
  void AddCopied(const ImageSpec& rows) { copied_bytes_ += static_cast<int64_t>(rows.PackedBytes()); }
  void AddShared(const ImageSpec& rows) { shared_bytes_ += static_cast<int64_t>(rows.PackedBytes()); }

  void MoveTo(v1::FrameDone& done);

  // Rows from the client or a peer are here now.
  void AddReceived(v1::LinkKind link, const ImageSpec& rows);

  // `done` has the frame's failures.
  FrameReport Report(const v1::FrameDone& done) const;

 private:
  struct TaskLog {
    Clock::time_point first_start = Clock::time_point::max();
    Clock::time_point last_end;
    Clock::duration compute{};
    v1::TaskTiming timing;
  };

  const Deployment& deployment_;
  const Clock::time_point begun_ = Clock::now();  // When this worker heard of the frame.
  std::vector<TaskLog> tasks_;
  int strips_to_keep_ = 0;
  int64_t copied_bytes_ = 0;
  int64_t shared_bytes_ = 0;
  LinkBytes received_;
  std::optional<Clock::time_point> first_rows_;
  Clock::time_point last_rows_ = begun_;
};

}  // namespace tilewire::worker
