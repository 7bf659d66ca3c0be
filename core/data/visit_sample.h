#pragma once

#include <cstdint>

#include "core/data/format.h"

namespace tilewire {

// Calls `visit` with a zero of the C++ type of the format's samples.
template <typename Visitor>
auto VisitSample(Format format, Visitor visit) {
  switch (Info(format).sample) {
    case SampleType::kU8: return visit(uint8_t{});
    case SampleType::kS16: return visit(int16_t{});
    case SampleType::kU16: return visit(uint16_t{});
    case SampleType::kU32: return visit(uint32_t{});
    case SampleType::kS32: return visit(int32_t{});
    case SampleType::kF32: break;
  }
  return visit(float{});
}

}  // namespace tilewire
