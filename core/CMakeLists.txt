tilewire_library(base DIR base
  PUBLIC absl::status absl::statusor absl::strings absl::str_format absl::synchronization absl::time
         absl::flat_hash_map absl::flat_hash_set Threads::Threads
  PRIVATE OpenSSL::Crypto)
tilewire_library(data DIR data PUBLIC tilewire_base)
tilewire_library(telemetry DIR telemetry PUBLIC tilewire_base PRIVATE spdlog::spdlog)
tilewire_library(sched DIR sched PUBLIC tilewire_data)
add_subdirectory(media)
add_subdirectory(metrics)

set(TILEWIRE_PRECOMPILED rpc)
tilewire_library(rpc DIR rpc PUBLIC tilewire_data tilewire_proto gRPC::grpc++
  PRIVATE gRPC::grpc++_reflection OpenSSL::SSL)
tilewire_library(transport DIR transport PUBLIC tilewire_data tilewire_rpc tilewire_telemetry)
