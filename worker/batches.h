// Brings the cameras of a frame together for the tasks that run a model.
#pragma once

#include <map>

#include "worker/camera_run.h"

namespace tilewire::worker {

// Lets a task's held jobs run, as one, once no other camera can join them. They share the frame's deadline,
// and wait only for work that the frame needs anyway. Call it after every change to a frame that has started.
void StartBatches(FrameContext& frame, const std::map<int, CameraRun>& cameras);

}  // namespace tilewire::worker
