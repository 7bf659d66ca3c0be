// A plan, for Graphviz to draw.
#pragma once

#include <string>

#include "tilewire/v1/plan.pb.h"

namespace tilewire::cli {

std::string PlanAsDot(const v1::Plan& plan);

}  // namespace tilewire::cli
