#pragma once

#include <string>
#include <vector>

namespace tilewire::cpu {

// An instruction set that loops can be compiled for.
struct VectorUnit {
  std::string name;
  int vector_bytes = 16;
  // Has x86's own multiply-adds and saturating packs. Without it, code is written in portable LLVM operations
  // only.
  bool x86 = false;
  std::string cpu;  // In LLVM's terms, as are the features.
  std::string features;

  // Otherwise a mask lies in ordinary lanes, and has their width.
  bool HasMaskRegisters() const { return x86 && vector_bytes > 32; }

  // Such a unit has 16 registers, and is slow to move lanes from one block of 16 bytes to another.
  bool IsBeforeAvx512() const { return x86 && vector_bytes <= 32; }

  bool Has(const std::string& feature) const {
    return (features + ",").find("+" + feature + ",") != std::string::npos;
  }
};

// What this host can run, widest first.
std::vector<VectorUnit> DetectVectorUnits();

}  // namespace tilewire::cpu
