file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(tilewire ${sources})
target_link_libraries(tilewire PRIVATE
  tilewire_server tilewire_sim tilewire_worker tilewire_client tilewire_graph_wire tilewire_media tilewire_transport
  tilewire_targets tilewire_cpu tilewire_cuda_emit tilewire_fpga_emit
  tilewire_telemetry CLI11::CLI11 OpenSSL::Crypto)
set(TILEWIRE_PRECOMPILED rpc)
tilewire_use_precompiled(tilewire)
set_source_files_properties(command_line.cc PROPERTIES
  COMPILE_DEFINITIONS TILEWIRE_VERSION="${PROJECT_VERSION}")
