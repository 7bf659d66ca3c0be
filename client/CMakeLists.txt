set(TILEWIRE_PRECOMPILED rpc)
tilewire_library(client DIR cpp PUBLIC tilewire_graph_wire PRIVATE tilewire_transport tilewire_telemetry)
add_subdirectory(gstreamer)
