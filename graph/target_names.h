// The kinds of worker that a node, a stream or a scenario may name. graph/targets gives each its device.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tilewire::graph {

inline constexpr std::string_view kTargetNames[] = {"cpu", "cuda", "dsp", "fpga"};

inline std::vector<std::string> TargetNames() { return {std::begin(kTargetNames), std::end(kTargetNames)}; }

}  // namespace tilewire::graph
