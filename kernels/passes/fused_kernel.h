// An optimised pipeline with its schedule: what every back end compiles.
#pragma once

#include <span>
#include <vector>

#include "core/data/image.h"
#include "kernels/ir/pipeline.h"

namespace tilewire {

// Row y of a loop reads rows `first(y)` to `last(y)` of a stage. The two maps differ only in their offsets.
struct RowDependence {
  ir::StageId stage = 0;
  ir::IndexMap first;
  ir::IndexMap last;

  auto operator<=>(const RowDependence&) const = default;
};

// Stages of one size that are computed together, a row at a time. None reads another.
struct RowLoop {
  int width = 0;
  int height = 0;
  std::vector<ir::StageId> stages;
  std::vector<ir::Expr> values;  // Those of its stages, in order.
  std::vector<RowDependence> sources;

  // The rows at which it runs, given the rows that are needed of every stage.
  RowRange Rows(std::span<const RowRange> stage_rows) const;
};

// Work on a frame is counted in steps, one for each row of the tallest output. Any range of steps can run by
// itself, on any thread or worker: it recomputes the halo that it needs. Disjoint ranges write disjoint rows.
struct FusedKernel {
  ir::Pipeline pipeline;
  std::vector<RowLoop> loops;  // Producers come before their consumers.

  int steps() const;

  // The steps' worth of input that a range reads beyond its own, and a step's work in pixels of a light
  // kernel.
  int HaloSteps() const;
  int64_t StepPixels() const;

  // The rows of an output that `steps` writes, and those of an input that it reads, halo included. They lie
  // on multiples of the format's `height_multiple`, and may be empty. The sheets of an output are written
  // side by side, so all but the first count as the last step's, and are whole once every step has run.
  RowRange OutputRows(int output, RowRange steps) const;
  std::vector<RowRange> InputRows(RowRange steps) const;  // One for each input.

  // The rows that `steps` writes of each sheet of an output, from the sheet's top. Most outputs have one.
  int Sheets(int output) const;
  RowRange SheetRows(int output, RowRange steps) const;
  std::vector<RowRange> WrittenRows(int output, RowRange steps) const;  // The same, from the carrier's top.

  // The fewest steps that write all of `rows` of an output.
  RowRange StepsFor(int output, RowRange rows) const;

  // The rows of every stage that `steps` needs. `rows` has an entry for each stage.
  void StageRows(RowRange steps, std::span<RowRange> rows) const;
};

// Runs the passes. The result computes the same bits as `pipeline`.
FusedKernel Optimize(ir::Pipeline pipeline);

}  // namespace tilewire
