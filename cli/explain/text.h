// A plan, for people to read.
#pragma once

#include <string>

#include "tilewire/v1/plan.pb.h"

namespace tilewire::cli {

std::string PlanAsText(const v1::Plan& plan);

}  // namespace tilewire::cli
