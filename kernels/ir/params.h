// A node's checked parameters.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace tilewire::ir {

using IntList = std::vector<int64_t>;
using IntMatrix = std::vector<IntList>;  // Rows of equal length, top row first.
using RealList = std::vector<double>;
using RealMatrix = std::vector<RealList>;

// A real is already rounded to f32; a choice is spelt as listed.
using ParamValue = std::variant<bool, int64_t, double, std::string, IntList, IntMatrix, RealMatrix, RealList>;
using Params = std::map<std::string, ParamValue, std::less<>>;

}  // namespace tilewire::ir
