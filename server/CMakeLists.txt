tilewire_library(policies DIR planner/policies PUBLIC tilewire_graph)
tilewire_library(planner DIR planner PUBLIC tilewire_graph PRIVATE tilewire_policies)
tilewire_library(sim DIR sim PUBLIC tilewire_planner tilewire_sched PRIVATE tilewire_media)
set(TILEWIRE_PRECOMPILED rpc)
tilewire_library(server
  PUBLIC tilewire_base tilewire_metrics
  PRIVATE tilewire_planner tilewire_targets tilewire_client tilewire_media tilewire_telemetry tilewire_cluster_proto SQLite::SQLite3)

# A seed must give the same bytes everywhere, so multiplications and additions round apart, as on plain x86-64.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  foreach(library planner passes sched sim)
    target_compile_options(tilewire_${library} PRIVATE -ffp-contract=off)
  endforeach()
endif()
