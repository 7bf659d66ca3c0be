// Follows precompiled.h for the sources that handle messages. Parsing these took a third of their time.
#include "tilewire/cluster/v1/cluster.grpc.pb.h"
#include "tilewire/v1/link.grpc.pb.h"
#include "tilewire/v1/vision_graph.grpc.pb.h"
