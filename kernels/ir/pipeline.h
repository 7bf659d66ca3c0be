// A whole computation as a list of stages, each a pure expression over earlier ones.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/data/image.h"
#include "kernels/ir/expr.h"
#include "kernels/ir/fold.h"
#include "kernels/ir/library_call.h"

namespace tilewire::ir {

enum class Role {
  kInput,     // A plane of an input image, as a grid of samples.
  kComputed,  // A virtual image with one value a pixel.
  kOutput,    // A plane of an output image, as a grid of groups with one value a sample. Nothing reads it.
};

struct Stage {
  Role role = Role::kComputed;
  std::string name;  // For people. No code depends on it.
  int width = 0;
  int height = 0;
  std::vector<Expr> values;
  Interval range;            // Of what it stores.
  int image = 0;             // Of an input or an output: which one,
  int plane = 0;             // and which of its planes.
  int sheet = 0;             // A planar tensor's carrier is `sheets` equal pictures, one below the other,
  int sheets = 1;            // and each is an output stage.
  std::vector<int> nodes;    // The graph nodes whose work it does, ascending.
  bool temporary = false;    // A step inside an op, which the graph has no name for.
  std::optional<Fold> fold;  // Of an output: what is stored for each row, in place of its values.
  int loop = -1;  // Set by fusion: stages with one number are computed together, lower numbers first.

  int first_row() const { return sheet * height; }  // In its plane.
};

// Something that a pass did to a graph node's work, for `explain`.
struct Remark {
  int node = 0;
  std::string text;

  auto operator<=>(const Remark&) const = default;
};

struct Pipeline {
  std::vector<ImageSpec> inputs;
  std::vector<ImageSpec> outputs;
  std::vector<int64_t> scalars;  // Their values when the graph was lowered. No code depends on them.
  std::vector<Stage> stages;     // Each reads only earlier ones.
  std::vector<Remark> remarks;
  int strip_columns = 0;               // A hint: work in upright strips this wide; 0 if none.
  std::optional<LibraryCall> library;  // In place of stages.

  // A computed stage takes its range from its value.
  StageId Add(Stage stage);

  Expr Read(const Access& access) const;
  Expr Window(Reduction reduction, const Access& access, Mask mask) const;

  // The pixel at any (x, y), moved by the access. All of its stage is finished before the reader starts.
  Expr Gather(const Access& access, const Expr& x, const Expr& y) const;

  // True if `expr` reads a computed stage of `reader`'s size at the reader's own pixel. It can then be
  // replaced by that stage's value.
  bool IsPointwise(const Expr& expr, const Stage& reader) const;
};

}  // namespace tilewire::ir
