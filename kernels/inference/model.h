// What every model runtime offers.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "kernels/inference/tensor.h"

namespace tilewire::inference {

// An input or an output, as its model declares it.
struct Port {
  std::string name;
  std::optional<ElementType> type;  // These two are unset if the model does not say.
  std::optional<Shape> shape;       // It may have open sides.
  Quantisation quantisation;

  bool operator==(const Port&) const = default;
};

struct Ports {
  std::vector<Port> inputs;
  std::vector<Port> outputs;  // Empty if only a run shows them.

  bool operator==(const Ports&) const = default;
};

// An input of one run. `data` is null unless the elements already lie packed and aligned somewhere.
struct Feed : Tensor {
  std::function<void(std::byte*)> write;  // Packs them where the runtime wants them.

  size_t bytes() const { return CountElements(shape).value_or(0) * ElementBytes(type); }

  // The elements, packed into `room` if need be.
  const std::byte* Elements(std::vector<std::byte>& room) const {
    if (data != nullptr) return data;
    if (room.size() < bytes()) room.resize(bytes());
    write(room.data());
    return room.data();
  }
};

// Sees all of a run's outputs, which last until it returns.
using OutputReader = absl::FunctionRef<absl::Status(std::span<const Tensor>)>;

// For one thread at a time, but for `ports`, which is constant.
class Model {
 public:
  virtual ~Model() = default;

  virtual const Ports& ports() const = 0;

  // `inputs` has an entry for each of the model's. ABORTED if the runtime's process died or hung.
  virtual absl::Status Run(std::span<const Feed> inputs, OutputReader read) = 0;

  // Starts the runtime's process again, if it has one and that has died.
  virtual absl::Status Revive() { return absl::OkStatus(); }
};

}  // namespace tilewire::inference
