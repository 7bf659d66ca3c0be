#pragma once

#include <VX/vx_compatibility.h>

#include <string>
#include <vector>

#include "client/openvx/objects/meta.h"
#include "client/openvx/objects/object.h"

namespace tilewire::openvx {

class Call;

// One parameter in a kernel's signature.
struct Port {
  vx_enum direction = VX_INPUT;
  vx_enum type = VX_TYPE_INVALID;
  bool optional = false;

  bool reads() const { return direction != VX_OUTPUT; }
  bool writes() const { return direction != VX_INPUT; }
};

struct Signature {
  vx_enum id = 0;
  std::string name;
  std::vector<Port> ports;
  void (*describe)(Call&) = nullptr;  // Null for a user kernel.
};

class Kernel : public Object {
 public:
  Kernel(Context& context, Signature declared)
      : Object(&context, VX_TYPE_KERNEL), signature(std::move(declared)) {}

  bool built_in() const { return signature.describe != nullptr; }

  Signature signature;
  bool finalized = built_in();
  size_t local_bytes = 0;
  vx_kernel_f function = nullptr;
  vx_kernel_initialize_f initialize = nullptr;
  vx_kernel_deinitialize_f deinitialize = nullptr;
  vx_kernel_validate_f validate = nullptr;
  vx_kernel_input_validate_f validate_input = nullptr;  // These two are OpenVX 1.0's form of `validate`.
  vx_kernel_output_validate_f validate_output = nullptr;
};

// Names a port of a kernel, or of a node, which it does not keep alive.
class Parameter : public Object {
 public:
  Parameter(Context& context, Port port, uint32_t index, Handle node)
      : Object(&context, VX_TYPE_PARAMETER), port(port), index(index), node(node) {}

  const Port port;
  const uint32_t index;
  const Handle node;
};

// What a user kernel's validator says of an output.
class MetaFormat : public Object {
 public:
  MetaFormat(Context& context, const Meta& known) : Object(&context, VX_TYPE_META_FORMAT), meta(known) {}

  Meta meta;
  vx_kernel_image_valid_rectangle_f valid_rectangle = nullptr;
};

}  // namespace tilewire::openvx
