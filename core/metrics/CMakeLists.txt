# Only the daemons link this. Client libraries must not.
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(civetweb CONFIG REQUIRED)
tilewire_library(metrics
  PUBLIC tilewire_base prometheus-cpp::core
  PRIVATE tilewire_transport tilewire_telemetry civetweb::civetweb)
