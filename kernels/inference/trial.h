// Runs of a model on made-up inputs, which show what it does not declare.
#pragma once

#include <chrono>
#include <span>

#include "absl/status/statusor.h"
#include "kernels/inference/wiring.h"

namespace tilewire::inference {

// Wires the outputs, or adds to the signature's faults. `wiring` has its inputs. Returns how long a run
// takes.
absl::StatusOr<std::chrono::nanoseconds> TryModel(Model& model, ops::Signature& signature, Wiring& wiring);

// Whether a camera gets the same results in a batch as alone. Some models with an open first side mix the
// entries, or have a batch size of 1 further in.
bool TryBatch(Model& model, std::span<const ValueSpec> inputs, const Wiring& wiring);

}  // namespace tilewire::inference
