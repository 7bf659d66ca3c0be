// Verifies and runs graphs, on the caller's thread or one of their own. All of it needs the `ApiLock`.
#pragma once

#include "client/openvx/objects/graph.h"

namespace tilewire::openvx {

vx_status Verify(Graph& graph);
vx_status Process(Graph& graph);

// How many runs the queues have objects for.
size_t QueuedRuns(const Graph& graph);

// What takes the place of `current` when `queued` is given. For a replicated node that is its first item.
Data& StandIn(Data& queued, const Data& current);

// Starts the graph's thread, if there are runs due and it has none.
void RunInBackground(Graph& graph);

}  // namespace tilewire::openvx
