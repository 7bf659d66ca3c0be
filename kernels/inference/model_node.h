// An `infer` node of an open stream.
#pragma once

#include <memory>
#include <string>

#include "kernels/inference/loaded_model.h"
#include "kernels/passes/batch_executable.h"

namespace tilewire::inference {

// With `batches`, cameras share calls of the runtime.
std::unique_ptr<BatchExecutable> MakeModelNode(const std::string& name, const ir::LibraryCall& call,
                                               std::shared_ptr<LoadedModel> model,
                                               std::shared_ptr<const Binding> binding, bool batches);

}  // namespace tilewire::inference
