#include "worker/batches.h"

#include <algorithm>

namespace tilewire::worker {

void StartBatches(FrameContext& frame, const std::map<int, CameraRun>& cameras) {
  std::erase_if(frame.held_jobs, [&](const auto& held) {
    const auto may_join = [&](const auto& camera) { return camera.second.MayYetSubmit(held.first); };
    if (std::ranges::any_of(cameras, may_join)) return false;
    frame.pool.StartBatch(held.second);
    return true;
  });
}

}  // namespace tilewire::worker
