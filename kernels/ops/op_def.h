// An op's contract and body. The verifier, the op listing and every back end work from this one definition.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/data/value.h"
#include "kernels/ir/library_call.h"

namespace tilewire::ops {

class Expansion;
class OpBuilder;

using ir::IntList;
using ir::IntMatrix;
using ir::Params;
using ir::ParamValue;
using ir::RealList;
using ir::RealMatrix;

// kLines is written as a list of texts or as one text, and held as one text with an entry in each line.
enum class ParamType {
  kBool,
  kInt,
  kReal,
  kChoice,
  kIntList,
  kIntMatrix,
  kRealList,
  kRealMatrix,
  kLines,
  kText
};

struct ParamDef {
  std::string name;
  ParamType type;
  std::string doc;
  std::optional<ParamValue> default_value;  // Without one the parameter is required, unless it is `derived`.
  bool derived = false;                     // When left out, the op works it out from the others.
  double min = 0;                           // Inclusive bounds on a number, or on each entry.
  double max = 0;
  std::vector<std::string> choices;
  bool tunable = false;  // A node may list it as `tunable`, to change it between frames.
};

struct PortDef {
  std::string name;
  std::vector<Format> formats;
  bool optional = false;                    // For trailing inputs. Any output may be left unconnected.
  std::optional<Kind> kind = Kind::kImage;  // Without one, any.
  bool whole = false;  // The body may read it anywhere, so it is finished in memory before the node starts.
};

// A fault that an op's own rules find. The verifier adds the node and the line.
struct OpFault {
  std::string port;  // An input's or a parameter's name.
  std::string expected;
  std::string got;
  std::string fix;
};

// What `OpDef::infer` sees and fills in. Each input already has a format that its port lists, and each
// parameter its type and bounds, with defaults applied. Inputs may be unsized, and then so are the outputs.
struct Signature {
  std::vector<ValueSpec> inputs;
  Params params;
  std::vector<ValueSpec> outputs;  // One for each output port, when `faults` is empty.
  std::vector<OpFault> faults;
};

struct OpDef {
  std::string name;
  std::string group;  // Its section of the reference.
  std::string doc;    // The exact result.
  std::vector<PortDef> inputs;
  std::vector<PortDef> outputs;
  std::vector<ParamDef> params;
  std::function<void(Signature&)> infer;  // Checks the rules that span ports, and sizes the outputs.

  // Exactly one of these three is set.
  std::function<void(OpBuilder&)> body;                       // Writes the op as IR.
  std::function<void(Expansion&)> expand;                     // Writes it as other nodes.
  std::function<ir::LibraryShape(const Signature&)> library;  // Describes what kernels/library does for it.

  bool internal = false;  // A step of other ops, which users cannot name.

  std::string plugin_version;  // Empty for a built-in op. A plugin's op is a library op that a worker hosts.
};

// Every op that users can name, in the order of the reference.
std::span<const OpDef> AllOps();

// Ignores case and separators, so "Gaussian3x3" is found. Null if there is no such op.
const OpDef* FindOp(std::string_view name);
const OpDef* FindAnyOp(std::string_view name);  // Internal ones too.

}  // namespace tilewire::ops
