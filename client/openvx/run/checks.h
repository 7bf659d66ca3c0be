// What verification does for one step. A run does it again for built-in kernels, whose parameters may have
// changed.
#pragma once

#include "client/openvx/kernels/call.h"
#include "client/openvx/run/steps.h"

namespace tilewire::openvx {

// Of a built-in kernel. It changes nothing, and reads the values of scalars and tables.
Recipe Describe(const Step& step, bool verifying);

// Reports the recipe's fault, or gives the outputs their attributes and valid regions.
vx_status ApplyRecipe(Graph& graph, const Step& step, const Recipe& recipe);

// Of a user kernel: calls its validator, and gives the outputs their attributes.
vx_status ValidateUserStep(Graph& graph, const Step& step);
vx_status SetUserValidRegions(Graph& graph, const Step& step);

}  // namespace tilewire::openvx
