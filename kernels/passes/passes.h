// The passes, each in a file of its own. Every one keeps every bit of every output.
#pragma once

#include "kernels/ir/pipeline.h"

namespace tilewire::passes {

// Drops the stages that no output depends on. Inputs stay.
ir::Pipeline RemoveDeadCode(const ir::Pipeline& pipeline);

// For each stage, whether an output depends on it.
std::vector<bool> LiveStages(const ir::Pipeline& pipeline);

// Works out what is constant, and drops operations that change nothing.
ir::Pipeline FoldConstants(const ir::Pipeline& pipeline);

// Turns costly work on one coordinate alone into a table with an entry for each column or row.
ir::Pipeline TabulateCoordinates(const ir::Pipeline& pipeline);

// Drops the clamps, tests and borders that ranges decide.
ir::Pipeline ApplyValueRanges(const ir::Pipeline& pipeline);

// Makes equal expressions one node.
ir::Pipeline ShareSubexpressions(const ir::Pipeline& pipeline);

// The same, and then makes equal stages, and a stage and its copy, one stage.
ir::Pipeline ShareStages(const ir::Pipeline& pipeline);

// Takes a minimum of minima, or a maximum of maxima, as one over a larger window.
ir::Pipeline MergeExtremes(const ir::Pipeline& pipeline);

// Splits a window into a pass down and a pass across, where that is less work.
ir::Pipeline SeparateFilters(const ir::Pipeline& pipeline);

// Builds a long, even window of one row or column from shorter ones, at a cost logarithmic in its length.
// Sums stay whole, to run at a constant cost.
ir::Pipeline ShortenWindows(const ir::Pipeline& pipeline);

// Unrolls small windows, folding their masks into the code. Large ones stay loops.
ir::Pipeline PropagateMasks(const ir::Pipeline& pipeline);

// Answers a question about a root or a phase without computing it.
ir::Pipeline ReplaceAggregates(const ir::Pipeline& pipeline);

// Writes the phases and sectors that remain in plain operations.
ir::Pipeline ExpandAggregates(const ir::Pipeline& pipeline);

// Turns products and quotients by constants into cheaper operations.
ir::Pipeline ReduceStrength(const ir::Pipeline& pipeline);

// Where readers skip most rows of an interleaved input's channel, unpacks only the rows that they take.
ir::Pipeline SelectRows(const ir::Pipeline& pipeline);

// Adds copies until each stage that is read past its sides is computed, and has one border rule there. Its
// line buffer can then hold that border, and inner loops need no clamps.
ir::Pipeline IsolateBorders(const ir::Pipeline& pipeline);

// Gives each stage a loop, and inlines the reads within a loop.
ir::Pipeline FuseStages(const ir::Pipeline& pipeline);

}  // namespace tilewire::passes
