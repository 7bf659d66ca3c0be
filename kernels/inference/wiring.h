// How the ports of a node meet those of its model, and the checks that they fit.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/inference/model.h"
#include "kernels/ops/op_def.h"

namespace tilewire::inference {

struct InputWire {
  int port = 0;  // The node's.
  ElementType type = ElementType::kF32;
  Shape shape;  // For one camera, as the model sees it.
  Quantisation quantisation;
};

struct OutputWire {
  int index = 0;  // Among the model's outputs.
  std::string name;
  ElementType type = ElementType::kF32;
  Shape shape;                      // For one camera.
  std::optional<int> counted_side;  // It has `max_count` there, and a run may give any length.
  Quantisation quantisation;
  ValueSpec spec;
};

struct Wiring {
  std::vector<InputWire> inputs;    // In the model's order.
  std::vector<OutputWire> outputs;  // In the node's.
};

// Each of these adds to the signature's faults, or else to the wiring. `trial` is what a run gave.
void WireInputs(const Ports& ports, ops::Signature& signature, Wiring& wiring);
void WireOutputs(const Ports& ports, std::span<const Tensor> trial, ops::Signature& signature,
                 Wiring& wiring);

// Whether nothing that the model declares speaks against joining cameras along the first side.
bool MayBatch(const Ports& ports, const Wiring& wiring);

// One camera's carriers, by the node's ports. An unconnected output has null data.
struct Carriers {
  std::vector<ConstImageView> inputs;
  std::vector<ImageView> outputs;
};

// One call of the runtime for all the cameras.
absl::Status RunWired(Model& model, const Wiring& wiring, std::span<const Carriers> cameras);

// Its first half. The result borrows from the arguments.
std::vector<Feed> MakeFeeds(const Wiring& wiring, std::span<const Carriers> cameras);

}  // namespace tilewire::inference
