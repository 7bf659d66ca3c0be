// What the ops that follow a network share with their code in kernels/library.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/ops/op_def.h"

namespace tilewire::ops {

PortDef NumbersPort(std::string name);  // A tensor of any format.
PortDef DetectionsPort(std::string name);

// The tensor's shape with exactly `rank` sides, by adding or dropping leading sides of 1.
std::optional<std::vector<int>> SidesOf(const ValueSpec& tensor, size_t rank);

// Adds a fault if the node has class names, but not that many.
void CheckClassCount(Signature& signature, int64_t classes);

// A step that maps results back to a picture is told its size, so that the pixels need not travel to it.
std::vector<ParamDef> SourceSizeParams();
Params SourceSize(const ImageSpec& picture);
ImageSpec SourceOf(const Params& params);

// Where a segmentation's tensor has the score of a class in a cell, or the cell's class.
struct ScoreGrid {
  int width = 0;
  int height = 0;
  int channels = 0;  // 0 if it holds classes.
  int64_t channel_step = 0;
  int64_t cell_step = 0;
};

std::optional<ScoreGrid> ScoreGridOf(const ValueSpec& tensor, const Params& params);

}  // namespace tilewire::ops
