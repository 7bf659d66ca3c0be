add_subdirectory(plugins)
set(TILEWIRE_PRECOMPILED rpc)
tilewire_library(worker
  PUBLIC tilewire_device tilewire_inference tilewire_plugins tilewire_sched
  PRIVATE tilewire_cpu tilewire_cuda tilewire_targets tilewire_graph_wire tilewire_transport tilewire_telemetry
          tilewire_cluster_proto tilewire_metrics)
