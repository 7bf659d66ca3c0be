// The kernels that every context starts with.
#pragma once

#include <VX/vx_ext_tilewire.h>

#include <string>
#include <vector>

#include "client/cpp/graph_builder.h"
#include "client/openvx/kernels/call.h"
#include "client/openvx/objects/kernel.h"

namespace tilewire::openvx {

std::vector<Signature> PointwiseKernels();
std::vector<Signature> SpatialKernels();
std::vector<Signature> PyramidKernels();
std::vector<Signature> AnalysisKernels();

// What those are written with.

using client::MakeLiteral;

inline constexpr vx_df_image kU8 = VX_DF_IMAGE_U8;
inline constexpr vx_df_image kS16 = VX_DF_IMAGE_S16;

constexpr Port In(vx_enum type) { return {VX_INPUT, type}; }
constexpr Port Out(vx_enum type) { return {VX_OUTPUT, type}; }
constexpr Port Optional(Port port) { return {port.direction, port.type, true}; }
inline constexpr Port kImageIn = In(VX_TYPE_IMAGE);
inline constexpr Port kImageOut = Out(VX_TYPE_IMAGE);
inline constexpr Port kScalarIn = In(VX_TYPE_SCALAR);

inline Signature Standard(vx_enum id, const std::string& name, std::vector<Port> ports,
                          void (*describe)(Call&)) {
  return {id, "org.khronos.openvx." + name, std::move(ports), describe};
}

}  // namespace tilewire::openvx
