#include "kernels/inference/model_node.h"

#include <algorithm>

#include "core/base/names.h"
#include "core/base/status_macros.h"

namespace tilewire::inference {
namespace {

// A runtime's memory grows with the batch, and its speed hardly does beyond this.
constexpr size_t kMostCamerasInCall = 16;

struct ModelNode final : BatchExecutable {
  void RunBatch(std::span<const FrameArgs> frames, std::span<absl::Status> statuses) const override {
    std::vector<Carriers> cameras;
    for (const FrameArgs& frame : frames) cameras.push_back(ByPort(frame));
    for (size_t first = 0; first < cameras.size(); first += cameras_in_call) {
      const size_t count = std::min(cameras_in_call, cameras.size() - first);
      RunTogether(std::span(cameras).subspan(first, count), statuses.subspan(first, count));
    }
  }

  Carriers ByPort(const FrameArgs& frame) const {
    Carriers carriers;
    for (const int image : call.input_images) carriers.inputs.push_back(frame.inputs[image]);
    for (const int image : call.output_images)
      carriers.outputs.push_back(image == ir::kUnconnected ? ImageView() : frame.outputs[image]);
    return carriers;
  }

  void RunTogether(std::span<const Carriers> cameras, std::span<absl::Status> statuses) const {
    const absl::Status status = model->Run(*binding, cameras);
    // One camera's data may be to blame, and a bad frame fails alone.
    if (absl::IsInvalidArgument(status) && cameras.size() > 1) {
      for (size_t i = 0; i < cameras.size(); ++i) RunTogether(cameras.subspan(i, 1), statuses.subspan(i, 1));
    } else if (!status.ok()) {
      std::ranges::fill(statuses, WithContext(status, "node " + Quoted(name)));
    }
  }

  std::string name;
  ir::LibraryCall call;
  std::shared_ptr<LoadedModel> model;
  std::shared_ptr<const Binding> binding;
  size_t cameras_in_call = 1;
};

}  // namespace

std::unique_ptr<BatchExecutable> MakeModelNode(const std::string& name, const ir::LibraryCall& call,
                                               std::shared_ptr<LoadedModel> model,
                                               std::shared_ptr<const Binding> binding, bool batches) {
  auto node = std::make_unique<ModelNode>();
  node->name = name;
  node->call = call;
  node->model = std::move(model);
  node->binding = std::move(binding);
  node->cameras_in_call = batches ? kMostCamerasInCall : 1;
  return node;
}

}  // namespace tilewire::inference
